import { expect, test } from 'vitest';
import { CUT_OFF, runningCluster } from '../lab/routed-cluster.ts';
import { routingTable, via } from '../lab/routing.ts';

const main = (...routes) => routingTable('main', routes, { ipRoutingTableID: 254 });
const GOOD = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 216'];
const HALTED = { status: 'False', reason: 'ReconciliationFailed', rollout: { state: 'Halted' } };
const retry = (value) => ({ metadata: { annotations: { 'fairlead.io/retry': value } } });

/** Each host's route events from now on. */
async function monitors(hosts) {
  const started = hosts.map((host) => host.start(['ip', '-4', '-N', 'monitor', 'route']));
  for (const [i, host] of hosts.entries()) {
    await expect
      .poll(() =>
        host.sh('ip route add blackhole default table 7; ip route flush table 7').then(() => started[i].stdout),
      )
      .toContain('table 7');
  }
  return (pattern) => started.map(({ stdout }) => stdout.split('\n').filter((line) => pattern.test(line)).length);
}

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

test('a leader killed in mid-rollout, a restart of the API server and a watch whose packets vanish all end right, and delete no route', async () => {
  const cluster = await runningCluster('--wave-timeout 2m');
  const { put, status, routes, ready, agents, hosts } = cluster;
  const through = (n) => routingTable('t', [via('10.0.0.0/8', `192.0.2.${n}`)]);
  const everywhere = (n) => Array(3).fill([`10.0.0.0/8 via 192.0.2.${n} dev eth0 proto 216`]);
  await put(through(1));
  await ready('t');
  const count = await monitors(hosts);

  const standby = cluster.startController('--wave-timeout 2m');
  agents[1].child.kill('SIGSTOP');
  await put(through(2));
  await expect.poll(() => status('t')).toMatchObject({ rollout: { state: 'Progressing', wave: 1 } });
  await cluster.controller.stop('SIGKILL');
  agents[1].child.kill('SIGCONT');
  await standby.printed('ready: ');
  await ready('t');
  expect([await routes(), (await status('t')).rollout.wave]).toEqual([everywhere(2), 2]);

  await cluster.stopApiServer();
  await cluster.startApiServer();
  await expect
    .poll(() =>
      put(through(3)).then(
        () => true,
        () => false,
      ),
    )
    .toBe(true);
  await ready('t');
  expect(await routes()).toEqual(everywhere(3));

  // Only the connections that are open now lose their packets, as when a firewall forgets them.
  const ports = (await hosts[1].sh('ss -Htn state established dport 6443')).match(/(?<=192\.0\.2\.12:)\d+/g);
  await hosts[1].sh(ports.map((port) => `ip rule add ipproto tcp sport ${port} blackhole`).join('\n'));
  await cluster.hub.sh(ports.map((port) => `ip rule add to 192.0.2.12 ipproto tcp dport ${port} blackhole`).join('\n'));
  await put(through(4));
  await expect.poll(() => status('t'), { timeout: 90_000 }).toMatchObject({ status: 'True' });
  expect([await routes(), count(/^Deleted 10/)]).toEqual([everywhere(4), [0, 0, 0]]);
}, 300_000);
