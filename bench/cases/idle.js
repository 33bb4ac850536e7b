// An agent with its API and a small config, beside a Node process that only listens.
import { setTimeout as sleep } from 'node:timers/promises';
import { mib } from '../figures.js';
import { cpuMs, printed, residentMiB, withHost } from '../host.js';
import { writeRoutes } from '../routes.js';

const WINDOW_MS = 60_000;
const POST = `fetch('http://127.0.0.1:9301/update', { method: 'POST', body: fs.readFileSync(process.argv[1]) })`;

export function measure(scratch) {
  return withHost(scratch, async (host) => {
    const agent = await host.startAgent('', { MODE: 'api' });
    await host.run([process.execPath, '-e', POST, writeRoutes(scratch, 'ipruler', 20)]);
    await host.expectRoutes(20);
    const floor = host.start([process.execPath, '-e', "http.createServer().listen(8000, () => console.log('up'))"]);
    await printed(floor.stdout, 'up');
    await sleep(2000);
    const before = [agent, floor].map(cpuMs);
    await sleep(WINDOW_MS);
    const [ours, peer] = [agent, floor].map((each, i) => ({
      memory: residentMiB(each),
      core: (100 * (cpuMs(each) - before[i])) / WINDOW_MS,
    }));
    const describe = ({ memory, core }) => `${mib(memory)}, ${core.toFixed(2)}% of a core`;
    return [
      {
        work: 'Idle agent, over a minute',
        ours: describe(ours),
        peer: `bare Node server ${describe(peer)}`,
        ratio: ours.memory / peer.memory,
        target: 'at most 80 MiB, under 0.5%',
        met: ours.memory <= 80 && ours.core < 0.5,
      },
    ];
  });
}
