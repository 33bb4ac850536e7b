import fc from 'fast-check';
import { expect, test } from 'vitest';
import { atOnce } from '../../reconcile/steps.ts';
import * as host from './host.ts';
import { allocateTables } from './tables.ts';

const resolveHost = (...args) => atOnce(host.resolveHost(...args));
const checkForAnyHost = (...args) => atOnce(host.checkForAnyHost(...args));
const table = (name, spec = {}, status = undefined) => ({
  kind: 'RoutingTable',
  metadata: { name },
  spec: { nodeSelector: {}, routes: [], ...spec },
  status,
});
const options = {
  mark: 218,
  tables: new Map([
    ['a', 1],
    ['b', 1],
    ['uplink', 2],
  ]),
  allowMainTableSync: false,
};
const defaultVia = (name, gateway, nodeSelector) =>
  table(name, { nodeSelector, routes: [{ destination: '0.0.0.0/0', gateway }] });
const messages = (resources) => checkForAnyHost(resources, options).errors.map(({ message }) => message);

test('a table ID comes from the spec, then the status, then the last run, then the lowest free one', () => {
  const tables = [
    table('new'),
    table('spec', { ipRoutingTableID: 10000 }, { ipRoutingTableID: 5 }),
    table('status', {}, { ipRoutingTableID: 10001 }),
    table('known'),
  ];
  const ids = allocateTables(
    tables,
    new Map([
      ['status', 7],
      ['known', 10003],
    ]),
    [10002],
  );
  expect(Object.fromEntries(ids)).toEqual({ spec: 10000, status: 10001, known: 10003, new: 10004 });
  expect(allocateTables([table('a'), table('b')], new Map(), [], { min: 300, max: 300 })).toEqual(
    new Map([['a', 300]]),
  );
});

test('through any series of edits, a table that stays keeps its ID, and no two share one', () => {
  const edits = fc.array(fc.shuffledSubarray([...'abcdefg']), { maxLength: 8 });
  const property = fc.property(edits, (series) => {
    series.reduce((before, names) => {
      const ids = allocateTables(
        names.map((name) => table(name)),
        before,
        [],
      );
      expect(new Set(ids.values()).size).toBe(names.length);
      for (const [name, id] of ids) expect(id).toBe(before.get(name) ?? id);
      return ids;
    }, new Map());
  });
  fc.assert(property, { seed: 4 });
});

test('a route that two resources ask for is there once', () => {
  const { desired, errors } = resolveHost(
    [defaultVia('a', '192.0.2.1', {}), defaultVia('b', '192.0.2.1', {})],
    { name: 'n' },
    options,
  );
  expect([desired.routes.all.length, errors]).toEqual([1, []]);
});

test('routes contradict each other only where their resources are sure to meet', () => {
  const [rack1, rack2] = [defaultVia('a', '192.0.2.1', { rack: '1' }), defaultVia('b', '192.0.2.2', { rack: '2' })];
  expect(messages([rack1, rack2])).toEqual([]);
  expect(messages([rack1, defaultVia('b', '192.0.2.2', {})])).toEqual([
    expect.stringMatching(/contradicts the one via 192.0.2.1 in RoutingTable\/a/),
  ]);
});

test('an unknown table name is an error that suggests the near one', () => {
  const rules = [{ priority: 1, selectors: { iif: 'eth0' }, actions: { lookup: { routingTableName: 'uplnk' } } }];
  expect(messages([{ kind: 'IPRuleSet', metadata: { name: 'r' }, spec: { nodeSelector: {}, rules } }])).toEqual([
    'there is no RoutingTable named "uplnk": did you mean uplink?',
  ]);
});

test('VLANs come parents first, and may not repeat a name or a tag, or be stacked in a ring', () => {
  const config = (...vlans) => [
    { kind: 'IprulerConfig', name: 'c', vlans: vlans.map(([name, link, id]) => ({ name, link, id })) },
  ];
  const { desired } = resolveHost(
    config(['in', 'out', 1], ['out', 'eth0', 1], ['out', 'eth0', 1]),
    { name: 'n' },
    options,
  );
  expect(desired.vlans.map(({ name }) => name)).toEqual(['out', 'in']);
  expect(messages(config(['a', 'eth0', 1], ['a', 'eth0', 2], ['b', 'eth0', 1]))).toHaveLength(2);
  expect(messages(config(['a', 'b', 1], ['b', 'a', 1]))).toEqual(['vlan a is stacked on itself']);
});
