import { expect, test } from 'vitest';
import { GOTO, LOOKUP } from '../../netlink/entries.ts';
import { lookUp } from './lookup.ts';

const packet = { source: 1, destination: 2, ipProto: 6, sport: 22, dport: 50_000, uid: 0, tos: 0x10 };
const rule = (priority: number, fields: object) => ({ family: 4, priority, action: LOOKUP, ...fields });
const route = (table: number, type = 'unicast') => ({ table, address: 0, length: 0, metric: 0, type, nextHops: [] });
const routes = [route(100), route(200), route(300, 'local')];

test.for([
  ['a jump to a priority that no rule has is passed over', [rule(1, { action: GOTO, goto: 15 })], 100],
  ['a jump leaves out the rules before its target', [rule(1, { action: GOTO, goto: 20 })], 200],
  ['a local route can be suppressed', [rule(1, { table: 300, suppressPrefixLength: 0 })], 100],
  [
    "a rule takes the packet's own type of service",
    [rule(1, { table: 300, tos: 8 }), rule(2, { table: 200, tos: 0x10 })],
    200,
  ],
] as const)('%s', ([, first, table]) => {
  const rules = [...first, rule(10, { table: 100 }), rule(20, { table: 200 })];
  expect(lookUp({ rules, routes }, packet)?.table).toBe(table);
});
