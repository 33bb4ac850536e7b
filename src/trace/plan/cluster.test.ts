import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clusterOf, settled } from '../../../test/lab/cluster-view.ts';
import { routingTable, rule, ruleSet, uplink, via } from '../../../test/lab/routing.ts';
import { combine, parseSource } from '../../manifests/parse.ts';
import { describeEntry } from '../../node/describe.ts';
import { planCluster } from './cluster.ts';

const EDGE = routingTable('edge', [via('10.1.0.0/16')]);

function plan(view, ...documents: object[]) {
  const text = documents.map((document) => JSON.stringify(document)).join('\n---\n');
  return planCluster(view, combine([parseSource({ name: 'next.yaml', text })]));
}

const linesOf = ({ changes }) => changes.map((change) => `${change.action} ${describeEntry(change)}`);

test('every node is reached once, in waves that double, and ends with just the routes of the files', () => {
  const routes = fc.uniqueArray(fc.tuple(fc.nat(5), fc.integer({ min: 1, max: 2 })), {
    minLength: 1,
    selector: ([n]) => n,
  });
  const tableOf = (list) =>
    routingTable(
      'edge',
      list.map(([n, gateway]) => via(`10.${n}.0.0/16`, `192.0.2.${gateway}`)),
    );
  const property = fc.property(fc.integer({ min: 1, max: 40 }), fc.nat(3), routes, routes, (count, away, from, to) => {
    fc.pre(JSON.stringify(from) !== JSON.stringify(to));
    const view = clusterOf(count, [settled(tableOf(from), count)]);
    const { objects, groups } = plan({ ...view, agents: view.agents.slice(away) }, tableOf(to));
    const [{ waves, unawaited }] = objects;
    expect(unawaited).toHaveLength(Math.min(away, count));
    expect([...waves.flat(), ...unawaited].sort()).toEqual(view.nodes.map(({ metadata }) => metadata.name).sort());
    waves.slice(0, -1).forEach((wave, index) => expect(wave).toHaveLength(2 ** index));

    expect(groups.length).toBeLessThan(2);
    const kernel = new Map(from);
    for (const { action, entry } of groups[0]?.changes ?? []) {
      const n = (entry.address >> 16) & 255;
      expect(kernel.has(n)).toBe(action !== 'add');
      if (action === 'delete') kernel.delete(n);
      else kernel.set(n, entry.nextHops[0].gateway & 255);
    }
    expect(kernel).toEqual(new Map(to));
  });
  fc.assert(property, { seed: 9 });
});

test('a route that another object also has stays on a node that the selector drops', () => {
  const both = routingTable('both', [via('10.1.0.0/16'), via('10.2.0.0/16')]);
  const narrowed = { ...both, spec: { ...both.spec, nodeSelector: { name: 'node-1' } } };
  const { groups } = plan(clusterOf(3, [settled(EDGE, 3), settled(both, 3)]), narrowed);
  expect(groups.map((group) => [group.nodes, linesOf(group)])).toEqual([
    [['node-2', 'node-3'], ['delete route 10.2.0.0/16 via 192.0.2.1 table 100']],
  ]);
});

test("a contradiction of the cluster's own object, and a table that nobody has, are conflicts", () => {
  const rival = routingTable('rival', [via('10.1.0.0/16', '192.0.2.2')]);
  const rules = ruleSet('rules', [rule(5, { from: ['10.0.0.0/8'] }, 'nowhere')]);
  expect(plan(clusterOf(2, [settled(EDGE, 2)]), rival, rules)).toMatchObject({
    groups: [],
    conflicts: [
      { resource: 'IPRuleSet/rules', reason: expect.stringContaining('no RoutingTable nowhere') },
      {
        resource: 'RoutingTable/rival',
        nodes: ['node-1', 'node-2'],
        reason: expect.stringContaining('RoutingTable/edge'),
      },
    ],
  });
});

test("a change of a RoutingTable's ID is refused with its position, as the API server would", () => {
  const moved = routingTable('edge', [via('10.1.0.0/16')], { ipRoutingTableID: 101 });
  expect(() => plan(clusterOf(1, [settled(EDGE, 1)]), moved)).toThrow(/^next.yaml:1:\d+: ipRoutingTableID is 100/);
});

test('a label that was patched into the selector outlasts kubectl apply', () => {
  const edge = settled({ ...EDGE, spec: { ...EDGE.spec, nodeSelector: { name: 'node-1' } } }, 1);
  edge.object.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(EDGE) };
  expect(plan(clusterOf(3, [edge]), EDGE)).toMatchObject({ objects: [{ action: 'none' }], groups: [] });
});

test("an uplink on the nodes' own addresses shows its VLAN and route, and says that rules follow", () => {
  const dmz = uplink('dmz', { interface: 'eth1', vlan: { id: 30 }, gateways: ['198.51.100.1'] });
  const [group] = plan(clusterOf(2, []), dmz).groups;
  expect(linesOf(group)).toEqual([
    'add vlan eth1.30 id 30 on eth1',
    'add route 0.0.0.0/0 via 198.51.100.1 dev eth1.30 table 10000',
  ]);
  expect(group.notes).toEqual(['Uplink/dmz also adds two rules for each address that eth1.30 has']);
});
