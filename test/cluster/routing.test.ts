import { expect, test } from 'vitest';
import { routedCluster, runningCluster, urlOf } from '../lab/routed-cluster.ts';
import { eventsDuring, routesIn, routingTable, rule, ruleLines, ruleSet, via } from '../lab/routing.ts';
import { startStream } from '../lab/stream.ts';

const ROUTE = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 216'];
const NODE_TABLE = 'SDNInternalNodeRoutingTable';

test("Deckhouse's manifests give Deckhouse's objects and statuses, and follow labels, failures and departures", async () => {
  const cluster = await runningCluster();
  const { put, get, status, ready, routes, patch, remove, hosts } = cluster;

  await put(
    ruleSet('replies', [
      rule(100, { from: ['10.1.0.0/16'] }, 'myrt'),
      rule(101, { fwMark: '0x2333', to: ['10.2.0.0/16'] }, 7),
    ]),
  );
  await expect
    .poll(() => status('replies', 'IPRuleSet'))
    .toMatchObject({
      reason: 'ReconciliationFailed',
      message: expect.stringMatching(/no RoutingTable myrt/),
      readyNodeIPRuleSets: 3,
    });
  await put(routingTable('myrt', [via('10.0.0.0/8')], {}));
  expect(await cluster.kubectl('wait --for=condition=Ready routingtable/myrt')).toMatchObject({ status: 0 });
  expect(await routes(10000)).toEqual([ROUTE, ROUTE, ROUTE]);
  const table = await get('RoutingTable', 'myrt');
  expect(await status('myrt')).toMatchObject({
    ipRoutingTableID: 10000,
    readyNodeRoutingTables: 3,
    affectedNodeRoutingTables: 3,
    reason: 'ReconciliationSucceed',
    message: '',
  });
  expect(await get(NODE_TABLE, 'myrt-bf24b558f1')).toMatchObject({
    metadata: {
      labels: {
        'routing-manager.network.deckhouse.io/node-name': 'node-1',
        heritage: 'deckhouse',
        module: 'static-routing-manager',
      },
      finalizers: ['routing-tables-manager.network.deckhouse.io'],
      ownerReferences: [
        { kind: 'RoutingTable', name: 'myrt', uid: table.metadata.uid, controller: true, blockOwnerDeletion: true },
      ],
    },
    spec: { nodeName: 'node-1', ipRoutingTableID: 10000, routes: table.spec.routes },
    status: {
      observedGeneration: 1,
      appliedRoutes: table.spec.routes,
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  });
  await ready('replies', 'IPRuleSet');
  expect(await ruleLines(hosts[0])).toEqual([
    '100: from 10.1.0.0/16 lookup 10000 proto 216',
    '101: from all to 10.2.0.0/16 fwmark 0x2333 lookup 7 proto 216',
  ]);

  // A label, both ways.
  await put(routingTable('edge', [via('10.0.0.0/8')], { ipRoutingTableID: 100, nodeSelector: { edge: 'true' } }));
  await expect.poll(() => status('edge')).toMatchObject({ status: 'True', affectedNodeRoutingTables: 0 });
  await patch('Node', 'node-2', { metadata: { labels: { edge: 'true' } } });
  await expect.poll(() => status('edge')).toMatchObject({ status: 'True', readyNodeRoutingTables: 1 });
  expect(await routes()).toEqual([[], ROUTE, []]);
  await patch('Node', 'node-2', { metadata: { labels: { edge: null } } });
  await expect.poll(() => status('edge')).toMatchObject({ status: 'True', affectedNodeRoutingTables: 0 });
  expect([await routes(), (await get(NODE_TABLE)).items.length]).toEqual([[[], [], []], 3]);

  // A route that cannot work halts nothing, is named with its node and the kernel's reason, and blocks no deletion.
  await put(routingTable('bad', [via('10.0.0.0/8'), via('11.0.0.0/8', '198.18.0.1')]));
  await expect
    .poll(() => status('bad'))
    .toMatchObject({
      rollout: { state: 'Complete' },
      reason: 'ReconciliationFailed',
      message: expect.stringMatching(/node node-3: route 11.0.0.0\/8.*invalid gateway/),
    });
  expect(await routes()).toEqual([ROUTE, ROUTE, ROUTE]);
  for (const host of hosts) await host.sh('ip route add 198.18.0.0/24 dev eth0');
  await ready('bad');
  await hosts[0].sh('ip link add late0 up type veth peer name far0');
  await put(routingTable('bad', [via('10.0.0.0/8'), { destination: '11.0.0.0/8', dev: 'late0' }]));
  await expect
    .poll(() => status('bad'))
    .toMatchObject({ readyNodeRoutingTables: 1, message: expect.stringMatching(/node-2.*no interface late0/) });
  await hosts[0].sh('ip link set late0 down');
  await expect.poll(() => status('bad')).toMatchObject({ readyNodeRoutingTables: 0 });
  await remove('RoutingTable', 'bad');
  await expect.poll(() => get('RoutingTable', 'bad')).toMatchObject({ code: 404 });
  expect(await routes()).toEqual([[], [], []]);

  // An allocated table that a host already uses.
  await hosts[2].sh('ip route add blackhole default table 10001');
  await put(routingTable('second', [via('10.0.0.0/8')], {}));
  await expect
    .poll(() => status('second'))
    .toMatchObject({ readyNodeRoutingTables: 2, message: expect.stringMatching(/node-3: the allocated table 10001/) });

  // A node leaves, with no agent to remove the finalizers.
  await cluster.agents[2].stop('SIGKILL');
  await remove('Node', 'node-3');
  await expect.poll(() => status('myrt')).toMatchObject({ status: 'True', affectedNodeRoutingTables: 2 });
  await ready('second');
  await expect.poll(async () => (await get(NODE_TABLE)).items.length).toBe(4);
  await expect.poll(() => status('replies', 'IPRuleSet')).toMatchObject({ status: 'True', affectedNodeIPRuleSets: 2 });

  // Once settled, nothing but Leases is written, through a restart of each component and two heartbeats.
  const since = cluster.writes().length;
  const recent = () => cluster.writes().slice(since);
  await Promise.all([cluster.controller.stop(), cluster.agents[0].stop()]);
  await Promise.all([cluster.startController().printed('ready: '), cluster.startAgent(1)]);
  await expect
    .poll(() => recent().filter(({ name, verb }) => name === 'fairlead-agent-node-1' && verb === 'patch').length)
    .toBe(2);
  expect(recent().filter(({ resource }) => resource !== 'leases')).toEqual([]);
  expect(cluster.forbidden()).toEqual([]);
});

test('the agent takes over what Deckhouse left with no gap, and keeps it through a reboot while the API server is away', async () => {
  const cluster = await routedCluster();
  const [host] = cluster.hosts;
  const spec = { nodeSelector: { edge: 'true' } };
  const [routes, rules] = [
    [via('198.51.100.0/24')],
    [rule(100, { from: ['192.0.2.0/24'], to: ['198.51.100.0/24'] }, 10005), rule(101, { from: ['10.0.0.0/8'] }, 10005)],
  ];
  await cluster.patch('Node', 'node-1', { metadata: { labels: spec.nodeSelector } });
  await cluster.put(routingTable('myrt', routes, spec));
  await cluster.request('PATCH', `${urlOf('RoutingTable', 'myrt')}/status`, { status: { ipRoutingTableID: 10005 } });
  await cluster.put(ruleSet('myrt', rules, spec));
  await cluster.hub.sh('ip address add 198.51.100.1/32 dev lo');
  await host.sh(`ip route add unreachable 198.51.100.0/24
    ip route add 198.51.100.0/24 via 192.0.2.1 table 10005 realm 216
    ip route add 10.8.0.0/16 via 192.0.2.1 table 77 realm 216
    ip route add 10.9.0.0/16 via 192.0.2.1 table 77 realm 5
    ip rule add priority 100 from 192.0.2.0/24 to 198.51.100.0/24 lookup 10005 realms 216
    ip rule add priority 7 from 10.8.0.0/16 to 10.9.0.0/16 lookup 77 realms 216`);
  const stream = await startStream(host, cluster.hub, '198.51.100.1', '192.0.2.11', 5);
  cluster.startController();
  for (const kind of [NODE_TABLE, 'SDNInternalNodeIPRuleSet'])
    await expect.poll(async () => (await cluster.get(kind)).items.length).toBe(1);
  const agent = await cluster.startAgent(1);
  await Promise.all([cluster.ready('myrt'), cluster.ready('myrt', 'IPRuleSet')]);
  expect(await stream.stop()).toEqual({ lost: 0 });
  const state = async () => [await routesIn(host, 10005), await routesIn(host, 77), await ruleLines(host)];
  const adopted = [
    ['198.51.100.0/24 via 192.0.2.1 dev eth0 proto 216'],
    ['10.9.0.0/16 via 192.0.2.1 dev eth0 proto 3'],
    ['100: from 192.0.2.0/24 to 198.51.100.0/24 lookup 10005 proto 216', '101: from 10.0.0.0/8 lookup 10005 proto 216'],
  ];
  expect(await state()).toEqual(adopted);

  await cluster.stopApiServer();
  await agent.stop('SIGKILL');
  await host.sh('ip route flush table 10005; ip rule del priority 100; ip rule del priority 101');
  const rebooted = cluster.launchAgent(1);
  await expect.poll(state).toEqual(adopted);
  await rebooted.stop('SIGKILL');
  const events = await eventsDuring(host, async () => {
    await host.sh('rm -r state');
    const amnesiac = cluster.launchAgent(1);
    await amnesiac.printed('cannot');
    await cluster.startApiServer();
    await amnesiac.printed('ready: ');
  });
  expect([events, await state()]).toEqual([[], adopted]);
});
