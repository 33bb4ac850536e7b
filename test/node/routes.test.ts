import { expect, test } from 'vitest';
import { standardHost } from '../lab/host.ts';
import {
  allRoutes,
  apply,
  eventsDuring,
  routesIn,
  routingTable,
  rule,
  ruleLines,
  ruleSet,
  via,
} from '../lab/routing.ts';

test('every field of a route reaches the kernel, in both families, and a second apply writes nothing', async () => {
  const host = await standardHost();
  const table = routingTable(
    'all',
    [
      { destination: '10.1.0.0/16', gateway: '192.0.2.1', metric: 7, source: '192.0.2.10', mtu: 1400 },
      { destination: '10.2.0.0/16', gateway: '203.0.113.9', dev: 'eth1', onLink: true },
      { destination: '10.3.0.0/16', nextHops: [{ gateway: '192.0.2.1', weight: 3 }, { gateway: '198.18.0.1' }] },
      { destination: '10.4.0.0/16', type: 'prohibit' },
      { destination: '2001:db8:a::/48', gateway: '2001:db8::1', metric: 7, source: '2001:db8::10', mtu: 1300 },
      { destination: '2001:db8:b::/48', gateway: 'fe80::1', dev: 'eth1' },
      {
        destination: '2001:db8:c::/48',
        nextHops: [{ gateway: '2001:db8::1', weight: 256 }, { gateway: '2001:db8:1::1' }],
      },
      { destination: '2001:db8:d::/48', type: 'throw' },
    ],
    { ipRoutingTableID: 4294967295 },
  );
  await apply(host, table);
  const common = { table: '4294967295', protocol: '218' };
  expect(await allRoutes(host)).toMatchObject([
    {
      ...common,
      dst: '10.1.0.0/16',
      gateway: '192.0.2.1',
      dev: 'eth0',
      metric: 7,
      prefsrc: '192.0.2.10',
      metrics: [{ mtu: 1400 }],
    },
    { ...common, dst: '10.2.0.0/16', gateway: '203.0.113.9', dev: 'eth1', flags: ['onlink'] },
    {
      ...common,
      dst: '10.3.0.0/16',
      nexthops: [
        { dev: 'eth0', weight: 3 },
        { dev: 'eth1', weight: 1 },
      ],
    },
    { ...common, dst: '10.4.0.0/16', type: '8' },
    { ...common, dst: '2001:db8:a::/48', metric: 7, prefsrc: '2001:db8::10', metrics: [{ mtu: 1300 }] },
    { ...common, dst: '2001:db8:b::/48', gateway: 'fe80::1', dev: 'eth1', metric: 1024 },
    {
      ...common,
      dst: '2001:db8:c::/48',
      nexthops: [
        { dev: 'eth0', weight: 256 },
        { dev: 'eth1', weight: 1 },
      ],
    },
    { ...common, dst: '2001:db8:d::/48', type: '9' },
  ]);
  expect(await eventsDuring(host, () => apply(host, table))).toEqual([]);
  expect((await host.fairlead('cleanup')).status).toBe(0);
  expect(await allRoutes(host)).toEqual([]);
});

test('a changed metric is added before the old route goes, and the old one stays if the new is refused', async () => {
  const host = await standardHost();
  await apply(host, routingTable('a', [via('10.0.0.0/8')]));
  await apply(host, routingTable('a', [{ ...via('10.0.0.0/8', '203.0.113.1'), metric: 5 }]), '', 1);
  expect(await routesIn(host)).toEqual(['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 218']);
  const events = await eventsDuring(host, () => apply(host, routingTable('a', [{ ...via('10.0.0.0/8'), metric: 5 }])));
  expect(events).toEqual([expect.stringMatching(/^10.0.0.0.*metric 5/), expect.stringMatching(/^Deleted/)]);
});

test("a refused route is reported in the kernel's words and holds back no other, in a batch of many", async () => {
  const host = await standardHost();
  const routes = Array.from({ length: 1000 }, (_, i) =>
    via(`10.${i >> 8}.${i & 255}.0/24`, i % 2 ? '203.0.113.1' : '192.0.2.1'),
  );
  const { stdout } = await apply(host, routingTable('a', routes), '-o json', 1);
  const { changes, refused } = JSON.parse(stdout);
  expect(changes).toHaveLength(500);
  expect(refused.map(({ destination }) => destination)).toEqual(
    routes.filter((_, i) => i % 2).map(({ destination }) => destination),
  );
  expect(refused[0]).toMatchObject({ resource: 'RoutingTable/a', reason: 'Nexthop has invalid gateway' });
  expect(await routesIn(host)).toHaveLength(500);
});

test('a route follows its gateway when the route to that moves to another link', async () => {
  const host = await standardHost();
  const on = (dev) => routingTable('a', [via('10.0.0.0/8', '203.0.113.1'), { destination: '203.0.113.1/32', dev }]);
  await apply(host, on('eth0'));
  await apply(host, on('eth1'));
  expect(await routesIn(host)).toEqual([
    '10.0.0.0/8 via 203.0.113.1 dev eth1 proto 218',
    '203.0.113.1 dev eth1 proto 218',
  ]);
});

test("an interface's alternative name settles like its name", async () => {
  const host = await standardHost();
  await host.sh('ip link property add dev eth0 altname enp0s1');
  const config = { routes: [{ to: '10.0.0.0/8', dev: 'enp0s1', table: 100, protocol: 'static' }] };
  await apply(host, config);
  expect((await apply(host, config)).stdout).toBe('No changes.\n');
  await apply(host, { routes: [] });
  expect(await routesIn(host)).toEqual([]);
});

test("ipruler's defaults, masking and on-link without a dev work as there", async () => {
  const host = await standardHost();
  await host.sh('ip route add 203.0.113.0/24 via 198.18.0.1');
  await apply(
    host,
    `
routes:
  - {to: default, via: 192.0.2.1, table: 100}
  - {to: default, via: "2001:db8::1", table: 100, dev: ""}
  - {to: 10.9.9.9/8, via: 203.0.113.7, on-link: yes, table: "100", protocol: BOOT}
  - {to: 172.16.0.1, dev: eth0, scope: link}
rules:
  - {from: 192.0.2.10, table: 100}
  - {from: 198.18.0.77/24, table: 100}`,
  );
  expect(await routesIn(host)).toEqual([
    '10.0.0.0/8 via 203.0.113.7 dev eth1 proto 3',
    'default via 192.0.2.1 dev eth0 proto 218',
    'default via 2001:db8::1 dev eth0 proto 218',
  ]);
  expect(await routesIn(host, 254)).toContain('172.16.0.1 dev eth0 proto 218');
  expect(await ruleLines(host)).toEqual([
    '32000: from 198.18.0.0/24 lookup 100 proto 218',
    '32000: from 192.0.2.10 lookup 100 proto 218',
  ]);
});

test('tables keep their IDs as others come and go, and a table that the host uses is passed over', async () => {
  const host = await standardHost();
  await host.sh('ip route add blackhole default table 10000; ip rule add priority 9 lookup 10002');
  const [a, m, z] = ['a', 'm', 'z'].map((name, i) => routingTable(name, [via(`10.${i}.0.0/16`)], {}));
  const rules = ruleSet('r', [rule(100, { from: ['192.0.2.10/32'] }, 'z')]);
  const ids = async () => Object.fromEntries((await allRoutes(host)).map(({ dst, table }) => [dst, Number(table)]));
  await apply(host, [z, rules, m]);
  expect(await ids()).toEqual({ default: 10000, '10.1.0.0/16': 10001, '10.2.0.0/16': 10003 });
  await apply(host, [a, z, rules]);
  expect(await ids()).toEqual({ default: 10000, '10.0.0.0/16': 10004, '10.2.0.0/16': 10003 });
  expect(await ruleLines(host)).toContain('100: from 192.0.2.10 lookup 10003 proto 218');
});

test('routes go in before the rules that use them, and come out after', async () => {
  const host = await standardHost();
  const kinds = (events) => events.map((event) => (event.includes('lookup') ? 'rule' : 'route'));
  const documents = [ruleSet('r', [rule(100, { from: ['192.0.2.10/32'] })]), routingTable('a', [via('0.0.0.0/0')])];
  expect(kinds(await eventsDuring(host, () => apply(host, documents)))).toEqual(['route', 'rule']);
  expect(kinds(await eventsDuring(host, () => host.fairlead('cleanup')))).toEqual(['rule', 'route']);
});

test('--no-prune adds and replaces, and leaves the rest for a later apply', async () => {
  const host = await standardHost();
  await apply(host, {
    routes: [{ to: '10.1.0.0/16', via: '192.0.2.1', table: 100, protocol: 'static' }],
    rules: [{ from: '10.0.0.1', table: 100 }],
  });
  const next = routingTable('b', [via('10.2.0.0/16')]);
  await apply(host, next, '--no-prune');
  expect([(await routesIn(host)).length, (await ruleLines(host)).length]).toEqual([2, 1]);
  await apply(host, next);
  expect([await routesIn(host), await ruleLines(host)]).toEqual([['10.2.0.0/16 via 192.0.2.1 dev eth0 proto 218'], []]);
});

test('a dead next hop follows its gateway to another link, and a setting that someone added is taken off', async () => {
  const host = await standardHost();
  const nextHops = [{ gateway: '192.0.2.1' }, { gateway: '198.18.0.1' }];
  const table = routingTable('a', [{ destination: '10.0.0.0/8', nextHops }, via('11.0.0.0/8')]);
  await apply(host, table);
  await host.sh(`ip address del 198.18.0.10/24 dev eth1; ip address add 198.18.0.10/24 dev far1
    ip route change 11.0.0.0/8 via 192.0.2.1 table 100 proto 218 advmss 500`);
  await apply(host, table);
  const [multipath, plain] = await allRoutes(host);
  expect([multipath.nexthops.map(({ dev }) => dev), plain.metrics]).toEqual([['eth0', 'far1'], undefined]);
});
