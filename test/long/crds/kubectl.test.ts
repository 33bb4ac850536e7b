import { expect, test } from 'vitest';
import { bareHost } from '../../lab/host.ts';
import { clusterWithCrds, collection, manifest, patch, ROUTE, rule, ruleSet, table } from './objects.ts';

test('kubectl shows the status in columns, and explains the fields', async () => {
  const cluster = await clusterWithCrds();
  const ready = {
    type: 'Ready',
    status: 'True',
    reason: 'ReconciliationSucceed',
    lastHeartbeatTime: '2025-01-01T00:00:00Z',
  };
  const rollout = {
    id: 'a',
    state: 'Halted',
    wave: 1,
    lastGood: { id: 'c', revision: 'b', nodeSelector: { role: 'edge' } },
  };
  const owned = {
    ownerReferences: [{ apiVersion: 'network.deckhouse.io/v1alpha1', kind: 'RoutingTable', name: 'owner', uid: '1' }],
  };
  const rules = [rule({ iif: 'lo', not: false })];
  for (const [object, fields, columns] of [
    [
      table([ROUTE]),
      { ipRoutingTableID: 4294967295, readyNodeRoutingTables: 2, affectedNodeRoutingTables: 3, rollout },
      /^NAME IPROUTINGTABLEID READY READYNODES DESIREDNODES ROLLOUT AGE dmz 4294967295 True 2 3 Halted \d+s $/,
    ],
    [
      ruleSet(rules),
      { readyNodeIPRuleSets: 2, affectedNodeIPRuleSets: 3, rollout },
      /^NAME READY READYNODES DESIREDNODES ROLLOUT AGE dmz True 2 3 Halted \d+s $/,
    ],
    [
      manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes: [ROUTE] }, owned),
      { appliedRoutes: [ROUTE], observedRollout: 'a/1' },
      /^NAME READY NODENAME ROUTINGTABLENAME ROUTINGTABLEID AGE dmz True a owner 100 \d+s $/,
    ],
    [
      manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules }, owned),
      { appliedRules: rules, observedRollout: 'a/1' },
      /^NAME READY NODENAME IPRULESETNAME AGE dmz True a owner \d+s $/,
    ],
  ] as const) {
    await cluster.request('POST', collection(object), object);
    const status = { observedGeneration: 1, conditions: [ready], ...fields };
    expect((await patch(cluster, object, { status }, '/status')).body.status).toEqual(status);
    expect((await patch(cluster, object, { status: { conditions: [ready, ready] } }, '/status')).status).toBe(422);
    expect((await cluster.kubectl(`get ${object.kind} -o wide`)).stdout.replace(/\s+/g, ' ')).toMatch(columns);
  }
  expect((await cluster.kubectl('get routingtables')).stdout).not.toContain('ROLLOUT');

  const explain = async (field: string) => (await cluster.kubectl(`explain ${field}`)).stdout.replace(/\s+/g, ' ');
  await expect.poll(() => explain('routingtable.spec.routes.nextHops.weight')).toContain("This path's share");
  await expect.poll(() => explain('sdninternalnodeipruleset.status.appliedRules.selectors')).toContain('Inverts');
  for (const field of ['routingtable', 'ipruleset.spec.rules.selectors', 'ipruleset.status.rollout']) {
    expect(await explain(field)).toMatch(/^(?!.*no description).*FIELDS/);
  }
});

test('every field of every kind has a description', async () => {
  const { items } = JSON.parse((await (await bareHost()).fairlead('crds -o json')).stdout);
  interface Schema {
    description?: string;
    properties?: Record<string, Schema>;
    items?: Schema;
  }
  const bare = (schema: Schema, path: string): string[] =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...bare(field, `${path}.${name}`),
    ]);
  expect(items.map(({ spec }) => spec.names.kind)).toEqual(expect.arrayContaining(['Route', 'Uplink', 'NodeUplink']));
  for (const { spec } of items) {
    expect(bare(spec.versions[0].schema.openAPIV3Schema, '')).toEqual(['.apiVersion', '.kind', '.metadata']);
  }
});
