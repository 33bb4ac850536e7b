// 1,000,000 routes in ten files, beside one of those files.
import path from 'node:path';
import { BINARY } from '../../scripts/checkout.js';
import { alternate, median, mib, ms } from '../figures.js';
import { printed, withHost } from '../host.js';
import { writeRoutes } from '../routes.js';

const REPORT_PEAK = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';

/** Asks every 20 ms until its input closes, and prints the waits. Until the port is first open, a refusal is no wait. */
const ASK_HEALTH = `
  const waits = [];
  let asking = true;
  process.stdin.on('end', () => (asking = false)).resume();
  console.error('asking');
  while (asking) {
    const started = performance.now();
    const answer = await fetch('http://127.0.0.1:9302/health').then((response) => response.json(), () => undefined);
    if (answer) waits.push(performance.now() - started);
    else if (waits.length > 0) throw new Error('/health did not answer');
    await new Promise((resolve) => setTimeout(resolve, 20));
  }
  console.log(JSON.stringify(waits));`;

function healthWhileLoading(scratch, folder) {
  return withHost(scratch, async (host) => {
    const asker = host.start([process.execPath, '--input-type=module', '-e', ASK_HEALTH]);
    await printed(asker.stderr, 'asking');
    await host.startAgent(folder, { METRICS_ADDRESS_PORT: '127.0.0.1:9302' });
    await host.expectRoutes(1_000_000);
    asker.stdin.end();
    return JSON.parse(Buffer.concat(await asker.stdout.toArray()));
  });
}

export async function measure(scratch) {
  const tenFiles = (format) =>
    Array.from({ length: 10 }, (_, i) => writeRoutes(path.join(scratch, format), format, 100_000, i * 100_000));
  const [[oneFile], [iprulerFile]] = [tenFiles('table'), tenFiles('ipruler')];
  const applied = (input, routes) => () =>
    withHost(scratch, async (host) => {
      const result = await host.run([process.execPath, '--import', REPORT_PEAK, BINARY, 'apply', '-f', input]);
      await host.expectRoutes(routes);
      return { time: result.ms, peak: Number(result.stderr) / 1024 };
    });
  const { small, large } = await alternate(3, {
    small: applied(oneFile, 100_000),
    large: applied(path.dirname(oneFile), 1_000_000),
  });
  const row = (work, field, format) => {
    const [ours, peer] = [large, small].map((results) => median(results.map((result) => result[field])));
    return {
      work,
      ours: format(ours),
      peer: `100,000 routes ${format(peer)}`,
      ratio: ours / peer,
      target: 'at most 12×',
      met: ours <= 12 * peer,
    };
  };
  const waits = await healthWhileLoading(scratch, path.dirname(iprulerFile));
  const longest = Math.max(...waits);
  return [
    row('Apply of 1,000,000 routes: time', 'time', ms),
    row('Apply of 1,000,000 routes: peak memory', 'peak', mib),
    {
      work: 'Longest wait for /health while an agent loads 1,000,000 routes',
      ours: ms(longest),
      peer: `median wait ${ms(median(waits))}`,
      ratio: longest / median(waits),
      target: "under a kubelet probe's 1 s",
      met: longest < 1000,
    },
  ];
}
