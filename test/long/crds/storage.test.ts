import { expect, test } from 'vitest';
import { startCluster } from '../../lab/cluster.ts';
import {
  clusterWithCrds,
  collection,
  install,
  manifest,
  patch,
  prefixes,
  route,
  ROUTE,
  rule,
  ruleSet,
  table,
  v4,
  verdict,
  type Manifest,
} from './objects.ts';

test('a table of 10,000 routes and a set of 1,000 rules are stored, also as the objects of a node', async () => {
  const cluster = await clusterWithCrds();
  const routes = prefixes(10_000).map((destination) => ({ destination, gateway: '192.0.2.1', dev: 'eth0' }));
  const rules = prefixes(1000).map((from) => rule({ from: [from], to: prefixes(10), tos: '0x10' }));
  const nodeTable = manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes });
  const nodeRules = manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules });
  for (const object of [table(routes), ruleSet(rules), nodeTable, nodeRules]) {
    expect(await verdict(cluster, object, '')).toBe('accepted');
  }
  expect((await patch(cluster, nodeTable, { status: { appliedRoutes: routes } }, '/status')).status).toBe(200);
  expect((await patch(cluster, nodeRules, { status: { appliedRules: rules } }, '/status')).status).toBe(200);
  expect(await verdict(cluster, table([...routes, ROUTE]))).toContain('at most 10000');
});

test("a table's ID and an object's node cannot change, and not is the only default", async () => {
  const cluster = await clusterWithCrds();
  const rules = [rule({ iif: 'lo' })];
  const routes = table([ROUTE]);
  const nodeTable = manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes: [ROUTE] });
  const nodeRules = manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules });
  const stored = async (object: Manifest) => (await cluster.request('POST', collection(object), object)).body.spec;
  expect(await stored(routes)).toEqual(routes.spec);
  expect(await stored(nodeTable)).toEqual(nodeTable.spec);
  expect((await stored(nodeRules)).rules).toEqual([rule({ iif: 'lo', not: false })]);
  expect((await stored(ruleSet(rules))).rules).toEqual([rule({ iif: 'lo', not: false })]);

  for (const [object, spec, refusal] of [
    [routes, { ipRoutingTableID: 100 }, undefined],
    [routes, { routes: [v4({ dev: 'eth0' })] }, undefined],
    [routes, { ipRoutingTableID: 101 }, 'cannot be changed or removed'],
    [routes, { ipRoutingTableID: null }, 'cannot be changed or removed'],
    [nodeTable, { routes: [v4({ dev: 'eth0' })] }, undefined],
    [nodeTable, { ipRoutingTableID: 101 }, 'cannot be changed'],
    [nodeTable, { nodeName: 'b' }, 'cannot be changed'],
    [nodeRules, { nodeName: 'b' }, 'cannot be changed'],
    [nodeRules, { rules: [rule({ iif: 'lo' }, { routingTableName: 'dmz' })] }, 'ipRoutingTableID: Required'],
  ] as const) {
    const { body } = await patch(cluster, object, { spec });
    expect(body.message, JSON.stringify(spec)).toEqual(refusal && expect.stringContaining(refusal));
  }
});

test('the CRDs apply over looser ones, and an object that they would refuse can still be reported on and mended', async () => {
  const cluster = await startCluster();
  const loose = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'routingtables.network.deckhouse.io', labels: { heritage: 'deckhouse' } },
    spec: {
      group: 'network.deckhouse.io',
      scope: 'Cluster',
      names: { kind: 'RoutingTable', plural: 'routingtables', singular: 'routingtable' },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  };
  await cluster.kubectl('apply -f -', JSON.stringify(loose));
  const old = route({ destination: '10.0.0.1/8', gateway: '192.0.2.1' });
  await expect.poll(() => verdict(cluster, old, '')).toBe('accepted');

  expect(await install(cluster, 'crds -o json')).toContain('routingtables.network.deckhouse.io configured');
  await expect.poll(() => verdict(cluster, old)).toContain('no host bits');
  expect((await patch(cluster, old, { metadata: { finalizers: ['example.com/hold'] } })).status).toBe(200);
  expect((await patch(cluster, old, { status: { observedGeneration: 1 } }, '/status')).status).toBe(200);
  expect((await patch(cluster, old, { spec: { routes: [ROUTE] } })).status).toBe(200);
  expect(await install(cluster)).not.toMatch(/configured|created/);
});
