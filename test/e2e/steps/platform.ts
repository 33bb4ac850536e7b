import { expect, test } from 'vitest';
import { VERSION } from '../../../scripts/checkout.js';
import { configMap } from '../../lab/platform.ts';
import { FLANNEL } from '../flannel.ts';
import { nodes, onEachNode } from '../nodes.ts';
import { appendFiles, fairlead, isReady, moduleConfig, UPGRADE, within } from '../platform.ts';
import { apply, becomes, get, list, REGISTRY, sh } from '../site.ts';

const PLACES = [
  '/var/run/secrets/kubernetes.io/serviceaccount/token',
  '/deckhouse/modules/ingress',
  '/var/lib/fairlead/platform/debug.sock',
];

const PRYING = {
  'templates/seen.yaml': configMap('prying', { seen: '.Values.prying.seen' }),
  'hooks/look': `#!/bin/bash
source /deckhouse/shell_lib.sh
__config__() { echo '{configVersion: v1, beforeHelm: 1}'; }
__main__() {
  python3 -c 'import deckhouse, dotmap, yaml'
  values::set prying.seen "$(ls -d ${PLACES.join(' ')} 2>/dev/null | wc -l) files, capabilities $(grep -c 'CapEff.*[1-9]' /proc/self/status)"
}
hook::run "$@"`,
};

const seen = () => sh(`kubectl get configmap prying -o jsonpath='{.data.seen}'`);

test('in the platform mode, a ModuleConfig enables static routing, and a route appears on the nodes', async () => {
  const modules = {
    ...within('deckhouse/modules/prying', PRYING),
    ...within('deckhouse/modules/cni-flannel', FLANNEL),
  };
  await appendFiles(`fairlead:${VERSION}`, modules, 'fairlead:modules');
  await sh(UPGRADE);
  await expect.poll(() => list('pods -n d8-static-routing-manager')).toEqual([]);
  await expect(
    moduleConfig('static-routing-manager', { version: 1, settings: { waveTimeout: 'soon' } }),
  ).rejects.toThrow(/denied the request: spec.settings.waveTimeout/);

  const settings = { routingTableIDMin: 12000, routingTableIDMax: 12100, agent: { trace: false } };
  await moduleConfig('static-routing-manager', { enabled: true, version: 1, settings });
  await isReady('static-routing-manager');
  const { gateway } = await (await nodes())[0].primary();
  const spec = { nodeSelector: {}, routes: [{ destination: '192.168.8.0/24', gateway }] };
  await apply({
    apiVersion: 'network.deckhouse.io/v1alpha1',
    kind: 'RoutingTable',
    metadata: { name: 'modular' },
    spec,
  });
  await becomes('routingtable/modular', 'Ready');
  await expect
    .poll(async () => (await onEachNode((node) => node.ip('route show table all 192.168.8.0/24'))).flat())
    .toMatchObject((await nodes()).map(() => ({ gateway, table: '12000' })));
  const [agent] = await list('pods -n d8-static-routing-manager -l app=fairlead-routing-agent');
  expect(agent.spec.containers[0].image).toBe(`${REGISTRY}/fairlead:modules`);
  expect(agent.metadata.labels).not.toHaveProperty(['fairlead.io/inspect']);
  expect(await fairlead('module values static-routing-manager')).toContain('routingTableIDMin: 12000');
});

test("webhook-handler's pod applies a ValidationWebhook under the chart's own role", async () => {
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  await apply({
    ...{ apiVersion: 'deckhouse.io/v1alpha1', kind: 'ValidationWebhook', metadata: { name: 'counted' } },
    validationObject: {
      name: 'counted.e2e.example.com',
      rules,
      matchConditions: [{ name: 'one', expression: "request.name == 'counted'" }],
    },
    context: [{ name: 'nodes', kubernetes: { kind: 'Node', jqFilter: '.metadata.name' } }],
    handler: { python: 'def validate(ctx):\n  return f"{len(ctx.snapshots.nodes)} nodes", False' },
  });
  await becomes('validationwebhook/counted', 'Ready');
  await expect
    .poll(() => sh('kubectl create configmap counted --dry-run=server').catch(String))
    .toMatch(/denied the request: [1-9]\d* nodes/);
});

test('chroot-mode and highAvailability replace the pods, isolate the hooks, and outlast a helm upgrade', async () => {
  await moduleConfig('prying', { enabled: true });
  await expect.poll(seen).toBe('3 files, capabilities 0');
  await sh('kubectl -n d8-system create configmap chroot-mode');
  await expect.poll(seen).toBe('0 files, capabilities 0');
  await isReady('prying');

  await moduleConfig('deckhouse', { version: 1, settings: { highAvailability: true } });
  const states = async () =>
    (await list('deployments -n d8-system')).map(({ status }) => [status.replicas, status.readyReplicas]);
  await expect.poll(states).toEqual([
    [2, 2],
    [2, 2],
  ]);
  const { generation } = (await get('deployment/deckhouse -n d8-system')).metadata;
  await sh(UPGRADE);
  expect((await get('deployment/deckhouse -n d8-system')).metadata.generation).toBe(generation);
  for (const { metadata } of await list('pods -n d8-system -l app=deckhouse'))
    expect(await sh(`kubectl -n d8-system exec ${metadata.name} -c deckhouse -- fairlead queue list`)).toContain(
      'Tasks: ',
    );
});
