import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { standardHost, type Host } from '../lab/host.ts';
import { apply, routingTable, rule, ruleSet, run, uplink, via } from '../lab/routing.ts';
import { startInspector } from './inspector.ts';

const [FAR, FAR6] = ['203.0.113.7', '2001:db8:c::7'];

const ownersOf = ({ ways }) => ways.map(({ rule, route }) => `${rule.priority} ${rule.owner}, ${route.owner}`);

test('each rule, route and address is laid at the door of its resource, as exactly as the stored state allows', async () => {
  const host = await standardHost();
  const inspect = await startInspector(host);
  await host.sh(`
    echo 0 >/proc/sys/net/ipv4/conf/all/rp_filter; echo 2 >/proc/sys/net/ipv4/conf/eth0/rp_filter
    echo 1 >/proc/sys/net/ipv4/conf/eth1/rp_filter
    ip route add default via 192.0.2.1 proto dhcp
    ip route add 172.16.1.0/24 via 192.0.2.2; ip route add 172.16.2.0/24 via 192.0.2.2 proto 80`);
  // With untouched rules, the kernel takes a local route for one of the main table.
  expect((await inspect({ to: '198.18.0.10' })).ways).toMatchObject([
    { local: true, table: 255, rule: { priority: 0, owner: 'kernel' }, route: { owner: 'kernel' } },
  ]);

  const documents = [
    uplink('dmz', { interface: 'eth1', gateways: ['198.18.0.1'] }),
    routingTable('a', [via('10.1.0.0/16')]),
    routingTable('b', [via('10.2.0.0/16')]),
    ruleSet('to-a', [rule(100, { to: ['10.1.0.0/16'] })]),
    ruleSet('to-b', [rule(101, { to: ['10.2.0.0/16'] })]),
  ];
  const shared = [{ to: '10.1.0.1' }, { to: '10.2.0.1' }];
  await apply(host, documents, '--node-name edge');
  const replies = [FAR, '172.16.1.1'].map((to) => ({ to, from: '198.18.0.10' }));
  const finding = await inspect(...replies, { to: FAR }, { to: '172.16.2.1' }, shared[0]);
  expect(ownersOf(finding)).toEqual([
    '32101 Uplink/dmz, Uplink/dmz',
    '32100 Uplink/dmz, by hand',
    '32766 kernel, dhcp',
    '32766 kernel, protocol 80',
    '100 IPRuleSet/to-a or IPRuleSet/to-b, RoutingTable/a or RoutingTable/b',
  ]);
  expect(finding.node).toBe('edge');
  expect(finding.addresses.filter(({ address }) => address.includes('.'))).toEqual([
    expect.objectContaining({ address: '127.0.0.1', dev: 'lo', link: 'up' }),
    { address: '192.0.2.10', length: 24, dev: 'eth0', link: 'up', gateway: '192.0.2.1', strictFilter: false },
    {
      address: '198.18.0.10',
      length: 24,
      dev: 'eth1',
      link: 'up',
      gateway: '198.18.0.1',
      strictFilter: true,
      uplink: 'dmz',
    },
  ]);

  const daemon = await run(host, documents);
  expect(ownersOf(await inspect(...shared))).toEqual([
    '100 IPRuleSet/to-a, RoutingTable/a',
    '101 IPRuleSet/to-b, RoutingTable/b',
  ]);
  await host.sh('ip link set eth1 down');
  await daemon.printed('eth1 is down');
  const down = await inspect(replies[0]);
  expect(down.ways[0].dev).toBe('eth0');
  expect(down.addresses.find(({ dev }) => dev === 'eth1')).toMatchObject({ link: 'down', uplink: 'dmz' });

  await daemon.stop();
  writeFileSync(path.join(host.stateDir, 'owners/218/state.json'), '{');
  expect(ownersOf(await inspect(shared[0]))).toEqual(['100 Fairlead (owner 218), Fairlead (owner 218)']);
});

test('faults are named with what causes them, and asking provokes no ARP', async () => {
  const host = await standardHost();
  const inspect = await startInspector(host);
  await apply(host, [
    routingTable('bogons', [{ destination: '10.0.0.0/8', type: 'blackhole' }]),
    ruleSet('all', [rule(100, { to: ['10.0.0.0/8'] })]),
  ]);
  await host.sh(`
    ip rule add pref 50 to 10.9.0.0/16 uidrange 0-0 prohibit
    ip route add 172.16.1.0/24 via 192.0.2.1; ip route add 172.16.2.0/24 via 192.0.2.2
    ip route add 172.16.3.0/24 via 198.18.0.1; ip link set far1 down
    ip neighbour add 192.0.2.1 dev eth0 nud failed`);
  const { ways } = await inspect(
    ...['10.1.1.1', '10.9.1.1', '172.16.1.1', '172.16.2.1', '172.16.3.1', FAR, FAR6].map((to) => ({ to })),
    { to: '172.16.2.1', from: FAR },
    { to: '172.16.2.1', from: '127.0.0.1' },
    { to: FAR6, from: '192.0.2.10' },
  );
  expect(ways.map(({ fault }) => fault && `${fault.code}: ${fault.message}`)).toEqual([
    'blackhole: the route 10.0.0.0/8 blackhole table 100 discards packets to 10.1.1.1',
    'prohibit: rule 50 prohibits packets to 10.9.1.1',
    'neighbour-failed: gateway 192.0.2.1 did not answer ARP on eth0',
    undefined,
    'link-down: eth1 has no carrier',
    `no-route: there is no route to ${FAR} (tables tried: local, main, default)`,
    `no-route: there is no route to ${FAR6} (tables tried: local, main)`,
    `no-route: ${FAR} is not an address of this node`,
    'no-route: a packet from 127.0.0.1 cannot leave the node',
    `no-route: 192.0.2.10 and ${FAR6} are of different IP versions`,
  ]);
  expect(ways[0]).toMatchObject({
    table: 100,
    rule: { priority: 100, owner: 'IPRuleSet/all' },
    route: { owner: 'RoutingTable/bogons' },
  });
  expect(ways[1].rule?.text).toBe('50: from all to 10.9.0.0/16 uidrange 0 prohibit');
  // Any packet to a gateway would have begun with ARP.
  expect(await host.ip('-4 neighbour show nud all')).toEqual([{ dst: '192.0.2.1', dev: 'eth0', state: ['FAILED'] }]);
});

test('a route that refuses is not blamed while a suppressed one hides it', async () => {
  const host = await standardHost();
  const inspect = await startInspector(host);
  await host.sh(`
    ip route add blackhole default metric 9; ip route add blackhole default table 7
    ip rule add pref 10 lookup main suppress_prefixlength 0; ip rule add pref 20 from 198.18.0.10 lookup 7`);
  const blamed = async (from: string) => (await inspect({ to: FAR, from })).ways[0].rule?.priority;
  expect([await blamed('192.0.2.10'), await blamed('198.18.0.10')]).toEqual([10, 10]);
  await host.sh('ip route add default via 192.0.2.1');
  expect([await blamed('192.0.2.10'), await blamed('198.18.0.10')]).toEqual([32766, 20]);
});

/** The gateway that a real connection's first packet makes the kernel ask for. */
async function gatewayOfConnection(host: Host, to: string) {
  await host.sh('ip neighbour flush all');
  const client = host.start([process.execPath, '-e', `require('net').connect(80, '${to}').on('error', () => {})`]);
  const waiting = () => host.ip('-s neighbour show nud incomplete');
  await expect.poll(waiting).not.toEqual([]);
  const gateways = (await waiting()).map(({ dst }) => dst);
  await client.stop();
  return gateways;
}

test('a packet with no source goes the way of a real connection', async () => {
  const host = await standardHost();
  const inspect = await startInspector(host);
  // A host that does not forward may ask for an IPv6 gateway at any lookup, which would confuse the witness.
  await host.sh(`
    echo 1 >/proc/sys/net/ipv6/conf/all/forwarding
    ip route add default via 192.0.2.1; ip route add default via 198.18.0.1 table 7; ip rule add from 192.0.2.10 lookup 7
    ip route add ${FAR6} via 2001:db8::1; ip route add default via 2001:db8:1::1 table 7; ip -6 rule add from 2001:db8::/32 lookup 7`);
  const { ways } = await inspect(...[FAR, FAR6, '2001:db8:d::7'].map((to) => ({ to, toPort: 80 })));
  expect(ways.map(({ gateway }) => gateway)).toEqual(['198.18.0.1', '2001:db8::1', '2001:db8:1::1']);
  for (const { to, gateway } of ways) expect(await gatewayOfConnection(host, to)).toEqual([gateway]);
});

test('a route with a group of nexthop objects has all their interfaces', async () => {
  const host = await standardHost();
  await host.sh(`
    ip nexthop add id 1 via 192.0.2.1 dev eth0; ip nexthop add id 2 via 198.18.0.1 dev eth1
    ip nexthop add id 3 group 1/2; ip route add default nhid 3 proto bgp`);
  const inspect = await startInspector(host);
  expect((await inspect({ to: FAR })).ways).toMatchObject([{ devs: ['eth0', 'eth1'], route: { owner: 'bgp' } }]);
});
