// From sending an edit of a RoutingTable to the route's event on the first of three nodes, beside a bare watch.
import { setTimeout as sleep } from 'node:timers/promises';
import { routingTable, TABLES, withCluster } from '../cluster.js';
import { alternate, median, mib, ms } from '../figures.js';
import { printed, residentMiB } from '../host.js';
import { destination } from '../routes.js';

const [ROUNDS, QUIET_MS] = [31, 100];

const routesVia = (gateway) => [{ destination: destination(0), gateway }];
const isRolledOut = (generation, { status }) =>
  status?.observedGeneration === generation && status.conditions[0].status === 'True';

async function timeEdits({ admin, startController }, nodes) {
  const controller = await startController();
  const monitors = nodes.map((node) => node.start(['ip', '-4', 'monitor', 'route']));
  const until = await admin.watch(TABLES);
  let generation = 1;
  const gateway = () => `192.0.2.${100 + generation}`;
  const settled = async () => {
    await until(([table]) => table && isRolledOut(generation, table));
    await sleep(QUIET_MS);
  };
  const timeEdit = async (arrival) => {
    generation++;
    const arrived = arrival().then(() => performance.now());
    const started = performance.now();
    const edit = admin.call('PATCH', `${TABLES}/edited`, { spec: { routes: routesVia(gateway()) } });
    return (await Promise.all([arrived, edit]))[0] - started;
  };
  const inKernel = ({ stdout }) => printed(stdout, `\n${destination(0)} via ${gateway()} `);

  await admin.call('POST', TABLES, routingTable('edited', 100, routesVia(gateway())));
  await settled();
  return alternate(ROUNDS, {
    async ours() {
      const [time] = await Promise.all([timeEdit(() => Promise.race(monitors.map(inKernel))), settled()]);
      return time;
    },
    // The same write to the same object. The controller is paused, so that its reaction takes no core from the watch.
    async floor() {
      controller.kill('SIGSTOP');
      const time = await timeEdit(() => until(([table]) => table.metadata.generation === generation));
      controller.kill('SIGCONT');
      await settled();
      return time;
    },
  });
}

export function measure(scratch) {
  return withCluster(scratch, async (cluster) => {
    const nodes = await Promise.all([1, 2, 3].map(cluster.addNode));
    const bare = nodes[0].start([process.execPath, '-e', "http.createServer().listen(8000, () => console.log('up'))"]);
    await printed(bare.stdout, 'up');
    const times = await timeEdits(cluster, nodes);
    const [ours, floor] = [median(times.ours), median(times.floor)];
    const [peak, barePeak] = [
      Math.max(...nodes.map(({ agent }) => residentMiB(agent, 'VmHWM'))),
      residentMiB(bare, 'VmHWM'),
    ];
    return [
      {
        work: "An edit of a RoutingTable reaches the first node's kernel (median)",
        ours: ms(ours),
        peer: `a bare watch ${ms(floor)}`,
        ratio: ours / floor,
        target: 'at most 5×',
        met: ours <= 5 * floor,
      },
      {
        work: `Peak memory of the largest of three agents, after ${2 * ROUNDS} rollouts`,
        ours: mib(peak),
        peer: `bare Node server ${mib(barePeak)}`,
        ratio: peak / barePeak,
        target: 'under 100 MiB',
        met: peak < 100,
      },
    ];
  });
}
