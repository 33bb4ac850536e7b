import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/host.ts';
import { NAMES, routedCluster } from '../lab/routed-cluster.ts';
import type { Process } from '../lab/process.ts';
import { addressesOn, eventsDuring, routingTable, rule, ruleLines, ruleSet, uplink, via } from '../lab/routing.ts';

/** With no link-local addresses, whose routes would appear late. */
const ADD_ETH1 = `echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode
  ip link add eth1 up type veth peer name far1; ip link set far1 up`;
const ADDRESSES = { 'node-1': ['198.51.100.11/24'], 'node-2': ['198.51.100.12/24'] };
const dmz = (spec = {}) =>
  uplink('dmz', { interface: 'eth1', gateways: ['198.51.100.1'], addresses: ADDRESSES, ...spec });
const ROUTE = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 216'];
const ROLES = readFileSync(path.join(ROOT, 'examples/cluster/rbac.yaml'), 'utf8');

type Cluster = Awaited<ReturnType<typeof routedCluster>>;

async function rollOutAndEdit({ put, get, status, ready, hosts, kubectl }: Cluster) {
  const dmzStatus = () => status('dmz', 'Uplink');
  const addresses = () => Promise.all(hosts.map((host) => addressesOn(host, 'eth1')));
  await put(dmz());
  await expect.poll(dmzStatus).toMatchObject({
    ipRoutingTableID: 10001,
    rollout: { state: 'Complete', wave: 2 },
    reason: 'ReconciliationFailed',
    nodes: [
      { name: 'node-1', ready: true, addresses: ['198.51.100.11'] },
      { name: 'node-2', ready: true, addresses: ['198.51.100.12'] },
      { name: 'node-3', ready: false, message: expect.stringContaining('eth1 has no IPv4 address') },
    ],
  });
  await hosts[2].sh('ip address add 198.51.100.99/24 dev eth1; echo 1 >/proc/sys/net/ipv4/conf/eth1/rp_filter');
  const warning = expect.stringContaining('rp_filter is strict on eth1');
  await expect.poll(dmzStatus).toMatchObject({
    status: 'True',
    message: warning,
    nodes: [{}, {}, { ready: true, addresses: ['198.51.100.99'], message: warning }],
  });
  expect((await kubectl('get uplinks')).stdout).toMatch(/dmz +eth1 +10001 +True +3 +3 /);
  expect((await kubectl('get nodeuplinks')).stdout).toMatch(/True +node-3 +dmz +eth1 +\["198.51.100.99"\]/);

  // One node's address concerns no other node, and a spec that cannot work concerns none.
  const moved = { ...ADDRESSES, 'node-2': ['198.51.100.22/24'] };
  const inForce = [['198.51.100.11/24'], ['198.51.100.22/24'], ['198.51.100.99/24']];
  await put(dmz({ addresses: moved }));
  await ready('dmz', 'Uplink');
  await put(dmz({ addresses: moved, gateways: ['198.51.101.1'] }));
  await expect.poll(dmzStatus).toMatchObject({ message: expect.stringContaining('is outside 198.51.100.0/24') });
  const generations = (await get('NodeUplink')).items.map(({ spec, metadata }) => [spec.nodeName, metadata.generation]);
  expect(Object.fromEntries(generations)).toEqual({ 'node-1': 1, 'node-2': 2, 'node-3': 1 });

  // This subnet swallows the API server's address.
  const greedy = Object.fromEntries(NAMES.map((name, index) => [name, [`203.0.113.${11 + index}/24`]]));
  await put(dmz({ addresses: greedy, gateways: ['203.0.113.1'] }));
  await expect.poll(dmzStatus).toMatchObject({ rollout: { state: 'Halted', rolledBackBy: 'node-2' } });
  expect(await addresses()).toEqual(inForce);
  await put(dmz({ addresses: moved }));
  await ready('dmz', 'Uplink');

  await put(routingTable('pinned', [via('10.0.0.0/8')], { ipRoutingTableID: 10001 }));
  await expect
    .poll(dmzStatus)
    .toMatchObject({ status: 'True', ipRoutingTableID: 10002, rollout: { state: 'Complete' } });
  await expect.poll(() => ruleLines(hosts[0])).toContain('32101: from 198.51.100.11 lookup 10002 proto 216');
  await ready('pinned');
}

/** A RoutingTable asks for an uplink's table, and the older Uplink is edited onto its interface. */
async function trespass({ put, remove, status, ready, hosts }: Cluster) {
  const [host] = hosts;
  await host.sh('ip link add eth2 up type veth peer name far2; ip link set far2 up');
  const nodeSelector = { 'node-role.kubernetes.io/control-plane': '' };
  const addresses = { 'node-1': ['100.64.0.11/24'] };
  await put(
    uplink('new', { nodeSelector, interface: 'eth2', gateways: ['100.64.0.1'], addresses, ipRoutingTableID: 7 }),
  );
  await ready('new', 'Uplink');
  await put(routingTable('rival', [via('0.0.0.0/0')], { ipRoutingTableID: 7 }));
  await expect
    .poll(() => status('rival'))
    .toMatchObject({ message: expect.stringContaining('Uplink/new has table 7 on node node-1') });
  await put(dmz({ interface: 'eth2' }));
  await expect
    .poll(() => status('dmz', 'Uplink'))
    .toMatchObject({ message: expect.stringContaining('Uplink/new is already on eth2') });
  expect(await addressesOn(host, 'eth2')).toEqual(addresses['node-1']);
  expect(await ruleLines(host)).toContain('32101: from 100.64.0.11 lookup 7 proto 216');

  await put(dmz());
  await remove('Uplink', 'new');
  await ready('rival');
  await ready('dmz', 'Uplink');
}

async function stripFinalizers(cluster: Cluster, controller: Process) {
  const { get, patch, hosts } = cluster;
  const kinds = ['RoutingTable', 'IPRuleSet']
    .flatMap((kind) => [kind, `SDNInternalNode${kind}`])
    .concat('Uplink', 'NodeUplink');
  const everything = async () => (await Promise.all(kinds.map((kind) => get(kind)))).flatMap(({ items }) => items);
  const events = await eventsDuring(hosts[0], async () => {
    await controller.stop();
    for (const { kind, metadata } of await everything())
      await patch(kind, metadata.name, { metadata: { finalizers: null } });
    cluster.startController();
    await expect.poll(async () => (await everything()).filter(({ metadata }) => !metadata.finalizers)).toEqual([]);
  });
  expect(events).toEqual([]);
}

/** node-1's agent starts without its role for NodeUplinks, and then without its state too. */
async function loseTheRole(cluster: Cluster, agent: Process) {
  const { put, ready, routes, kubectl, hosts } = cluster;
  const [host] = hosts;
  await agent.stop();
  await kubectl('apply -f -', ROLES.replace(/.*\[nodeuplinks\], verbs: \[get.*\n/, ''));
  await host.sh('ip address flush dev eth1');
  const restarted = await cluster.startAgent(1);
  expect(restarted.stderr).toContain('Uplinks wait until nodeuplinks can be listed');
  await put(routingTable('later', [via('10.0.0.0/8')]));
  await ready('later');
  expect([(await routes())[0], await addressesOn(host, 'eth1')]).toEqual([ROUTE, ['198.51.100.11/24']]);

  await restarted.stop();
  await host.sh(`rm -r ${host.stateDir}`);
  const forgetful = cluster.launchAgent(1);
  await forgetful.printed('this node has an uplink');
  expect(await ruleLines(host)).toHaveLength(3);
  await kubectl('apply -f -', ROLES);
  await forgetful.printed('ready: ');
}

test('an older install picks Uplinks up; one goes out in waves, and survives bad edits and the loss of finalizers and roles', async () => {
  const cluster = await routedCluster();
  const { put, get, remove, ready, hosts, hub, kubectl } = cluster;
  // One kind is not found, and the other is forbidden.
  await kubectl('delete crd nodeuplinks.fairlead.io');
  await kubectl('apply -f -', ROLES.replace(/.*\[uplinks\], verbs.*\n/, ''));
  for (const host of hosts) await host.sh(`echo 0 | tee /proc/sys/net/ipv4/conf/*/rp_filter; ${ADD_ETH1}`);
  const [agent] = await Promise.all([1, 2, 3].map(cluster.startAgent));
  const controller = cluster.startController();
  await put(routingTable('static', [via('10.0.0.0/8')], {}));
  await put(ruleSet('rules', [rule(100, { from: ['10.1.0.0/16'] }, 'static')]));
  await ready('rules', 'IPRuleSet');

  await kubectl('apply -f -', `${ROLES}---\n${(await hub.fairlead('crds --only routing')).stdout}`);
  await kubectl('wait --for=condition=Established crd --all');
  const refusals = cluster.forbidden();
  await rollOutAndEdit(cluster);
  await trespass(cluster);
  await stripFinalizers(cluster, controller);
  expect(cluster.forbidden()).toEqual(refusals);
  await loseTheRole(cluster, agent);

  await remove('Uplink', 'dmz');
  await expect.poll(() => get('Uplink', 'dmz')).toMatchObject({ code: 404 });
  expect(await Promise.all(hosts.map((host) => addressesOn(host, 'eth1')))).toEqual([[], [], ['198.51.100.99/24']]);
  expect(await ruleLines(hosts[2])).toEqual(['100: from 10.1.0.0/16 lookup 10000 proto 216']);
});
