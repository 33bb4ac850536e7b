// From the request that deletes one of 100,000 routes to the event of its return.
import { setTimeout as sleep } from 'node:timers/promises';
import { alternate, median, ms } from '../figures.js';
import { printed, withHost } from '../host.js';
import { destination, writeRoutes } from '../routes.js';

export async function measure(scratch) {
  const times = await withHost(scratch, async (host) => {
    await host.startAgent(writeRoutes(scratch, 'ipruler', 100_000));
    const [monitor, ip] = [host.start(['ip', 'monitor', 'route']), host.start(['ip', '-batch', '-'])];
    let next = 0;
    const backAfter = (commands) => async () => {
      await sleep(50);
      const to = destination((next += 997));
      const back = printed(monitor.stdout, `\n${to} via`);
      const started = performance.now();
      ip.stdin.write(commands(to));
      await back;
      return performance.now() - started;
    };
    await host.run(['ip', 'route', 'add', 'blackhole', 'default', 'table', '200']);
    return alternate(49, {
      ours: backAfter((to) => `route del ${to} table 100\n`),
      // The same two events from ip alone, in a table that the agent ignores.
      floor: backAfter(
        (to) => `route replace blackhole default table 200 metric ${next}\nroute add ${to} via 192.0.2.1 table 200\n`,
      ),
    });
  });
  const [ours, floor] = [median(times.ours), median(times.floor)];
  const work = 'A deleted route is back, with 100,000 in place (median)';
  return [
    {
      work,
      ours: ms(ours),
      peer: `two requests from ip ${ms(floor)}`,
      ratio: ours / floor,
      target: 'under 50 ms',
      met: ours < 50,
    },
  ];
}
