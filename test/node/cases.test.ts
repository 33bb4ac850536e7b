/** Inputs that broke comparable tools. The one about VLANs is in test/long/vlans.test.ts. */
import { expect, test } from 'vitest';
import { bareHost, standardHost } from '../lab/host.ts';
import {
  allRoutes,
  apply,
  eventsDuring,
  routesIn,
  routingTable,
  rule,
  ruleLines,
  ruleSet,
  run,
  via,
} from '../lab/routing.ts';
import { startStream } from '../lab/stream.ts';

const dependent = [via('198.51.100.0/24', '203.0.113.1'), { destination: '203.0.113.1/32', dev: 'eth0' }];
const dependentInForce = ['198.51.100.0/24 via 203.0.113.1 dev eth0 proto 218', '203.0.113.1 dev eth0 proto 218'];

test('a gateway change is one replace, with no delete and no lost packet', async () => {
  const host = await bareHost();
  const gateway = await host.connect('eth0', ['192.0.2.10/24'], ['192.0.2.1/24', '192.0.2.2/24', '198.51.100.1/32']);
  const through = (address) => routingTable('a', [via('198.51.100.0/24', address)], { ipRoutingTableID: 254 });
  await apply(host, through('192.0.2.1'));
  const stream = await startStream(host, gateway, '198.51.100.1');
  for (const address of ['192.0.2.2', '192.0.2.1', '192.0.2.2']) {
    const events = await eventsDuring(host, () => apply(host, through(address)));
    expect(events.filter((event) => !event.includes('fe80'))).toEqual([
      `198.51.100.0/24 via ${address} dev eth0 proto 218`,
    ]);
  }
  expect(await stream.stop()).toEqual({ lost: 0 });
});

test.each([[dependent], [dependent.toReversed()]])(
  'a route that depends on another goes in with it, in either order',
  async (routes) => {
    const host = await standardHost();
    await apply(host, routingTable('a', routes));
    expect(await routesIn(host)).toEqual(dependentInForce);
    expect((await host.ip('route show table 100 203.0.113.1'))[0].scope).toBe('link');
  },
);

test('routes are reported while their link is down, and return on its event, time after time', async () => {
  const host = await standardHost();
  const daemon = await run(host, routingTable('a', dependent));
  for (let flaps = 1; flaps <= 12; flaps++) {
    await host.sh('ip link set eth0 down');
    await expect.poll(() => daemon.stderr.match(/not in force.*203.0.113.1\/32/g)?.length).toBe(flaps);
    await host.sh('ip link set eth0 up');
    await expect.poll(() => daemon.stderr.match(/everything is in force again/g)?.length).toBe(flaps);
    expect(await routesIn(host)).toEqual(dependentInForce);
  }
  expect(daemon.stderr).not.toMatch(/backing off/);
});

test('a rule that another daemon deletes is restored once, and the repair is logged', async () => {
  const host = await standardHost();
  const daemon = await run(host, ruleSet('r', [rule(100, { fwMark: '0x2333' })]));
  const events = await eventsDuring(host, async () => {
    await host.sh('ip rule del priority 100');
    await daemon.printed('repaired drift');
  });
  expect(events).toHaveLength(2);
  expect(await ruleLines(host)).toEqual(['100: from all fwmark 0x2333 lookup 100 proto 218']);
  expect((await daemon.stop()).stderr.match(/"trigger":"drift"/g)).toHaveLength(1);
});

test('routes follow a label, and a selector, both ways', async () => {
  const host = await standardHost();
  const selecting = (nodeSelector) => routingTable('a', [via('10.0.0.0/8')], { ipRoutingTableID: 100, nodeSelector });
  const count = async (selector, flags = '') =>
    apply(host, selecting(selector), flags)
      .then(() => routesIn(host))
      .then(({ length }) => length);
  expect((await apply(host, selecting({ edge: 'true' }))).stdout).toMatch(/RoutingTable\/a is skipped.*edge=true/);
  expect(await count({ edge: 'true' }, '--node-label edge=true')).toBe(1);
  expect(await count({ edge: 'false' })).toBe(0);
  expect(await count({ edge: 'true' })).toBe(1);
  expect(await count({ edge: 'true' }, '--node-label edge-')).toBe(0);
});

test('after a reboot everything is installed again, under the same table ID', async () => {
  const [before, after] = [await standardHost(), await standardHost()];
  const documents = [
    routingTable('b', [via('0.0.0.0/0')], {}),
    ruleSet('r', [rule(100, { from: ['192.0.2.10/32'] }, 'b')]),
  ];
  await apply(before, [routingTable('a', [via('10.0.0.0/8')], {}), ...documents]);
  await run(after, documents, `--state-dir ${before.stateDir}`);
  expect(await allRoutes(after)).toMatchObject([{ dst: 'default', table: '10001' }]);
  expect(await ruleLines(after)).toEqual(['100: from 192.0.2.10 lookup 10001 proto 218']);
});

test('a rule that was dropped while Fairlead was down goes at the start, and only that one', async () => {
  const host = await standardHost();
  const rules = [
    { from: '192.0.2.0/25', table: 100 },
    { from: '192.0.2.128/25', table: 100 },
  ];
  expect((await (await run(host, { rules })).stop()).status).toBe(0);
  const events = await eventsDuring(host, () => run(host, { rules: rules.slice(0, 1) }));
  expect(events).toEqual([expect.stringMatching(/^Deleted.*192.0.2.128\/25/)]);
});

test('a rule that is applied 20 times is there once, at one priority', async () => {
  const host = await standardHost();
  for (let round = 0; round < 20; round++) await apply(host, { rules: [{ from: '192.0.2.240/28', table: 1 }] });
  expect(await ruleLines(host)).toEqual(['32000: from 192.0.2.240/28 lookup 1 proto 218']);
});

test('copies of a rule that piled up are adopted as one', async () => {
  const host = await standardHost();
  await host.sh('for i in $(seq 16); do ip rule add from 192.0.2.240/28 lookup 1; done');
  await apply(host, { rules: [{ from: '192.0.2.240/28', table: 1 }] }, '--adopt');
  expect(await ruleLines(host)).toEqual(['32750: from 192.0.2.240/28 lookup 1 proto 218']);
});

test('a table with a route that cannot work keeps its good route, names the bad one, and can be removed', async () => {
  const host = await standardHost();
  const table = routingTable('a', [via('198.51.100.0/24'), { destination: '203.0.113.0/24', dev: 'nope0' }]);
  for (let round = 0; round < 2; round++) {
    expect((await apply(host, table, '', 1)).stderr).toMatch(/203.0.113.0\/24.*no interface nope0/);
    expect(await routesIn(host)).toEqual(['198.51.100.0/24 via 192.0.2.1 dev eth0 proto 218']);
  }
  await apply(host, { routes: [] });
  expect(await routesIn(host)).toEqual([]);
});
