import { expect, test } from 'vitest';
import { CUT_OFF, monitors, runningCluster } from '../lab/routed-cluster.ts';
import { routingTable, via } from '../lab/routing.ts';

const main = (...routes) => routingTable('main', routes, { ipRoutingTableID: 254 });
const GOOD = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 216'];
const HALTED = { status: 'False', reason: 'ReconciliationFailed', rollout: { state: 'Halted' } };
const retry = (value) => ({ metadata: { annotations: { 'fairlead.io/retry': value } } });

test('a route that cuts nodes off reaches one of three and is gone within 10 s; the halt outlives its leader, and ends at a retry or an edit', async () => {
  const cluster = await runningCluster();
  const { put, status, routes, ready, hosts } = cluster;
  await put(main(via('10.0.0.0/8')));
  await ready('main');
  const count = await monitors(hosts);
  const cuts = () => count(/^203.0.113.5 via 192.0.2.99/);

  await put(main(via('10.0.0.0/8'), CUT_OFF));
  await expect.poll(cuts).toEqual([0, 1, 0]);
  await expect.poll(() => routes(254), { timeout: 10_000 }).toEqual([GOOD, GOOD, GOOD]);
  await expect
    .poll(() => status('main'))
    .toMatchObject({ ...HALTED, message: expect.stringMatching(/halted: node node-2: .*rolled back/) });
  const perNode = (await cluster.get('SDNInternalNodeRoutingTable')).items.find(
    ({ spec }) => spec.nodeName === 'node-2',
  );
  expect(perNode.status.conditions).toMatchObject([{ status: 'False', reason: 'RolledBack' }]);

  await Promise.all([cluster.controller.stop(), cluster.agents[1].stop('SIGKILL')]);
  await Promise.all([cluster.startController().printed('ready: '), cluster.startAgent(2), cluster.addNode(4)]);
  await cluster.startAgent(4);
  await expect.poll(() => routes(254)).toEqual([GOOD, GOOD, GOOD, GOOD]);
  expect([await status('main'), cuts()]).toMatchObject([HALTED, [0, 1, 0]]);
  const events = (await cluster.request('GET', '/api/v1/namespaces/default/events?fieldSelector=reason=RolloutHalted'))
    .body.items;
  expect(events).toMatchObject([{ type: 'Warning', involvedObject: { name: 'main' } }]);

  // The gateway appears, so the same spec works now.
  await cluster.hub.sh('ip address add 192.0.2.99/24 dev br0');
  await cluster.patch('RoutingTable', 'main', retry('1'));
  await ready('main');
  expect([cuts(), count(/^Deleted 10.0.0.0/)]).toEqual([
    [1, 2, 1],
    [0, 0, 0],
  ]);

  // Now the nodes depend on that route, so its removal stops at the first one too.
  for (const host of hosts) await host.sh('ip route del default');
  await cluster.remove('RoutingTable', 'main');
  await expect.poll(() => status('main')).toMatchObject(HALTED);
  expect(count(/^Deleted 203.0.113.5/)).toEqual([0, 2, 0]);
  expect((await routes(254)).map(({ length }) => length)).toEqual([2, 2, 2, 2]);
  for (const host of hosts) await host.sh('ip route add default via 192.0.2.1');
  await cluster.patch('RoutingTable', 'main', retry('2'));
  await expect.poll(() => cluster.get('RoutingTable', 'main')).toMatchObject({ code: 404 });
  expect([await routes(254), cluster.forbidden()]).toEqual([[[], [], [], []], []]);
});

test('silence halts a rollout and an edit resumes it; a node that was down does not halt one; an annotation turns waves off', async () => {
  const cluster = await runningCluster('--wave-timeout 2s');
  const { put, status, routes, ready, agents } = cluster;
  const lengths = async () => (await routes()).map(({ length }) => length);
  const withRoutes = (count) =>
    routingTable(
      't',
      Array.from({ length: count }, (_, i) => via(`10.${i}.0.0/16`)),
    );
  agents[1].child.kill('SIGSTOP');
  await put(withRoutes(1));
  await expect
    .poll(() => status('t'))
    .toMatchObject({ ...HALTED, message: expect.stringMatching(/no answer from node-2/) });
  expect(await lengths()).toEqual([0, 0, 0]);

  await put({ ...withRoutes(2), metadata: { name: 't', annotations: { 'fairlead.io/waves': 'off' } } });
  await expect.poll(lengths).toEqual([2, 0, 2]);
  agents[1].child.kill('SIGCONT');
  await ready('t');

  await agents[1].stop();
  await put(withRoutes(3));
  await expect
    .poll(() => status('t'))
    .toMatchObject({ reason: 'Pending', readyNodeRoutingTables: 2, rollout: { state: 'Complete', wave: 2 } });
  await cluster.startAgent(2);
  await ready('t');
  expect(await lengths()).toEqual([3, 3, 3]);

  // A rollback by hand on one node shows in the status, and holds until a retry.
  expect((await cluster.hosts[2].fairlead('rollback --owner-id 216')).status).toBe(0);
  await expect.poll(() => status('t')).toMatchObject({ message: expect.stringMatching(/node-3: fairlead rollback/) });
  expect(await lengths()).toEqual([3, 3, 2]);
  await cluster.patch('RoutingTable', 't', retry('again'));
  await expect.poll(lengths).toEqual([3, 3, 3]);
  await ready('t');
});
