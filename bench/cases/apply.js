// 100,000 routes into an empty kernel, beside ip -batch.
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../../scripts/checkout.js';
import { alternate, median, ms } from '../figures.js';
import { FAIRLEAD, withHost } from '../host.js';
import { writeRoutes } from '../routes.js';

const ROUTES = 100_000;

export async function measure(scratch) {
  const [table, ipruler, batch] = ['table', 'ipruler', 'add'].map((format) => writeRoutes(scratch, format, ROUTES));
  const writer = path.join(ROOT, 'node_modules/.cache/kernel-writes.mjs');
  const bundle = { bundle: true, format: 'esm', platform: 'node', external: ['koffi'] };
  await build({ ...bundle, entryPoints: [path.join(ROOT, 'bench/kernel-writes.ts')], outfile: writer });

  const timed =
    (command, timeOf = (result) => result.ms) =>
    () =>
      withHost(scratch, async (host) => {
        const time = timeOf(await host.run(command));
        await host.expectRoutes(ROUTES);
        return time;
      });
  const times = await alternate(7, {
    ip: timed(['ip', '-batch', batch]),
    table: timed([...FAIRLEAD, 'apply', '-f', table]),
    ipruler: timed([...FAIRLEAD, 'apply', '-f', ipruler]),
    writes: timed([process.execPath, writer, table], ({ stdout }) => Number(stdout)),
  });
  const row = (work, results, speedUp) => {
    const ratio = median(times.ip) / median(results);
    const peer = `ip -batch ${ms(median(times.ip))}`;
    return { work, ours: ms(median(results)), peer, ratio, target: `${speedUp}× as fast`, met: ratio >= speedUp };
  };
  return [
    row('Whole apply of 100,000 routes from a RoutingTable', times.table, 1),
    row('The same from an ipruler config', times.ipruler, 1),
    row('Its kernel writes alone', times.writes, 3),
  ];
}
