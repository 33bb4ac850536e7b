// The worst place for another daemon's routes: the agent's own table, which each of its passes has to read.
import { setTimeout as sleep } from 'node:timers/promises';
import { mib } from '../figures.js';
import { cpuMs, residentMiB, withHost } from '../host.js';
import { writeRoutes } from '../routes.js';

const [OURS, CHURNING, WINDOW_MS] = [20, 5000, 45_000];

function beside(scratch, foreign) {
  return withHost(scratch, async (host) => {
    const batch = (format, count) => ['ip', '-batch', writeRoutes(scratch, format, count, OURS)];
    await host.run(batch('add', foreign));
    const agent = await host.startAgent(writeRoutes(scratch, 'ipruler', OURS));
    const [churn, started, cpuBefore] = [
      [batch('delete', CHURNING), batch('add', CHURNING)],
      performance.now(),
      cpuMs(agent),
    ];
    while (performance.now() - started < WINDOW_MS) {
      for (const command of churn) await host.run(command);
      await sleep(50);
    }
    await host.expectRoutes(OURS + foreign);
    return {
      peak: residentMiB(agent, 'VmHWM'),
      core: (100 * (cpuMs(agent) - cpuBefore)) / (performance.now() - started),
    };
  });
}

export async function measure(scratch) {
  const [few, many] = [await beside(scratch, CHURNING), await beside(scratch, 500_000)];
  const describe = ({ peak, core }) => `${mib(peak)}, ${core.toFixed(1)}% of a core`;
  return [
    {
      work: 'Peak memory of an agent beside 500,000 foreign routes that keep changing',
      ours: describe(many),
      peer: `beside 5,000 ${describe(few)}`,
      ratio: many.peak / few.peak,
      target: 'no growth (within 10%)',
      met: many.peak <= 1.1 * few.peak,
    },
  ];
}
