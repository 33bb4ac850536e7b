import { expect, test } from 'vitest';
import { standardHost } from '../lab/host.ts';
import { apply, eventsDuring, routingTable, rule, ruleLines, ruleSet, via } from '../lab/routing.ts';

test('every selector reaches the kernel, zeros and high marks too, and a second apply writes nothing', async () => {
  const host = await standardHost();
  const rules = ruleSet('all', [
    rule(0, { to: ['10.99.0.0/16'], uidRange: { start: 0 } }),
    rule(1, { from: ['10.1.0.0/16', '2001:db8:1::/48'], to: ['10.2.0.0/16', '10.3.0.0/16', '2001:db8:2::/48'] }),
    rule(2, { not: true, from: ['10.4.0.0/16'], tos: '0X10' }, 70000),
    rule(3, { fwMark: '0x80000000/0xF0000000', iif: 'eth0', oif: 'later0' }),
    rule(4, { from: ['0.0.0.0/0'], ipProto: 6, sportRange: { start: 1024, end: 65535 }, dportRange: { start: 443 } }),
    rule(5, { from: ['::/0'], fwMark: '0x0' }),
  ]);
  expect((await apply(host, rules)).stderr).toMatch(/warning: sportRange is cut to 1024-65534/);
  expect(await ruleLines(host)).toEqual([
    '0: from all to 10.99.0.0/16 uidrange 0-0 lookup 100 proto 218',
    '1: from 10.1.0.0/16 to 10.2.0.0/16 lookup 100 proto 218',
    '1: from 10.1.0.0/16 to 10.3.0.0/16 lookup 100 proto 218',
    '2: not from 10.4.0.0/16 tos 0x10 lookup 70000 proto 218',
    '3: from all fwmark 0x80000000/0xf0000000 iif eth0 oif later0 [detached] lookup 100 proto 218',
    expect.stringMatching(/^4: from all ipproto (ipproto-)?6 sport 1024-65534 dport 443 lookup 100 proto 218$/),
  ]);
  expect(await ruleLines(host, 6)).toEqual([
    '1: from 2001:db8:1::/48 to 2001:db8:2::/48 lookup 100 proto 218',
    '3: from all fwmark 0x80000000/0xf0000000 iif eth0 oif later0 [detached] lookup 100 proto 218',
    '5: from all fwmark 0 lookup 100 proto 218',
  ]);
  expect(await eventsDuring(host, () => apply(host, rules))).toEqual([]);
  await host.fairlead('cleanup');
  expect([...(await ruleLines(host)), ...(await ruleLines(host, 6))]).toEqual([]);
});

test.each([
  ['a more specific one', { from: ['10.0.0.0/8'], iif: 'eth0' }, '100: from 10.0.0.0/8 iif eth0 lookup 100 proto 218'],
  ['its negation', { from: ['10.0.0.0/8'], not: true }, '100: not from 10.0.0.0/8 lookup 100 proto 218'],
])('deleting a rule spares %s ahead of it', async (_, selectors, left) => {
  const host = await standardHost();
  await apply(host, ruleSet('r', [rule(100, selectors), rule(100, { from: ['10.0.0.0/8'] })]));
  expect(await ruleLines(host)).toHaveLength(2);
  await apply(host, ruleSet('r', [rule(100, selectors)]));
  expect(await ruleLines(host)).toEqual([left]);
});

test('of two overlapping ipruler rules the later wins, whichever was applied first', async () => {
  const host = await standardHost();
  const routes = [
    { to: 'default', via: '192.0.2.1', table: 100 },
    { to: 'default', via: '192.0.2.2', table: 200 },
  ];
  const [wide, narrow] = [
    { from: '192.0.2.0/24', table: 100 },
    { from: '192.0.2.10', table: 200 },
  ];
  const gateway = async () => (await host.ip('route get 203.0.113.1 from 192.0.2.10'))[0].gateway;
  await apply(host, { routes, rules: [wide] });
  await apply(host, { routes, rules: [wide, narrow] });
  expect(await gateway()).toBe('192.0.2.2');
  await apply(host, { routes, rules: [narrow, wide] });
  expect(await gateway()).toBe('192.0.2.1');
  expect(await ruleLines(host)).toHaveLength(2);
});

test('thousands of rules, more than one datagram holds, settle', async () => {
  const host = await standardHost();
  const from = Array.from({ length: 2000 }, (_, i) => `10.${i >> 8}.${i & 255}.0/24`);
  const documents = [routingTable('a', [via('0.0.0.0/0')]), ruleSet('r', [rule(100, { from })])];
  await apply(host, documents);
  expect(await ruleLines(host)).toHaveLength(2000);
  expect((await apply(host, documents)).stdout).toBe('No changes.\n');
});
