import { expect, test } from 'vitest';
import { VERSION } from '../../../scripts/checkout.js';
import { nodes, onEachNode, watchKernels } from '../nodes.ts';
import { routerCa, SITE } from '../routers.ts';
import { apply, becomes, conditionOf, get, list, REGISTRY, save, sh } from '../site.ts';
import { load, loadBalancer } from '../traffic.ts';

test('a RoutingTable and an IPRuleSet reach every node', async () => {
  const { gateway } = await (await nodes())[0].primary();
  const object = (kind: string, spec: object) => ({
    apiVersion: 'network.deckhouse.io/v1alpha1',
    kind,
    metadata: { name: 'office' },
    spec: { nodeSelector: {}, ...spec },
  });
  const rule = {
    priority: 500,
    selectors: { to: ['192.168.7.0/24'] },
    actions: { lookup: { routingTableName: 'office' } },
  };
  await apply(
    object('RoutingTable', { routes: [{ destination: '192.168.7.0/24', gateway }] }),
    object('IPRuleSet', { rules: [rule] }),
  );
  await becomes('routingtable/office', 'Ready');
  await becomes('ipruleset/office', 'Ready');
  for (const [way] of await onEachNode((node) => node.ip('route get 192.168.7.1')))
    expect(way).toMatchObject({ gateway, table: '10000' });
});

test('a helm upgrade fails no request behind a load balancer, touches no kernel route, and upgrades the CRDs', async () => {
  await sh(`crane mutate ${REGISTRY}/fairlead:${VERSION} --label e2e=next --tag ${REGISTRY}/fairlead:next`);
  // As an earlier release might have left it.
  const field = '/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/vlan';
  await sh(`kubectl patch crd uplinks.fairlead.io --type json -p '[{"op": "remove", "path": "${field}"}]'`);

  const balancer = await loadBalancer(
    (await nodes()).map(({ address }) => address),
    SITE,
  );
  const changes = await watchKernels();
  const end = load(SITE, [balancer.http, { ...balancer.https, ca: await routerCa() }]);
  // The routes with this label are for the shards of the next steps.
  const routeSelector = { matchExpressions: [{ key: 'shard', operator: 'DoesNotExist' }] };
  const values = save('next.yaml', {
    global: { image: { tag: 'next' } },
    ingress: { default: { spec: { routeSelector } } },
  });
  await sh(`helm upgrade fairlead oci://${REGISTRY}/charts/fairlead --reset-then-reuse-values -f ${values} --wait`);
  const states = async () => {
    const pods = (await list('pods -A')).filter(({ metadata }) =>
      /^(openshift-ingress|d8-static)/.test(metadata.namespace),
    );
    return [...new Set(pods.map((pod) => `${pod.spec.containers[0].image} ${conditionOf(pod, 'Ready')?.status}`))];
  };
  await expect.poll(states, { timeout: 400_000, interval: 2000 }).toEqual([`${REGISTRY}/fairlead:next True`]);

  const { sent, failures } = await end();
  expect(failures).toEqual([]);
  expect(sent).toBeGreaterThan(500);
  expect(changes()).toEqual([]);
  const [{ schema }] = (await get('crd/uplinks.fairlead.io')).spec.versions;
  expect(schema.openAPIV3Schema.properties.spec.properties).toHaveProperty('vlan');
});
