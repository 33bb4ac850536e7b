import { expect, test } from 'vitest';
import { nodes, onEachNode, watchKernels } from '../nodes.ts';
import { routeOf, routerPods } from '../routers.ts';
import { apply, becomes, list, REGISTRY, sh } from '../site.ts';
import { load } from '../traffic.ts';

const HELD = 'routingtables,iprulesets,uplinks,ingresscontrollers,sdninternalnoderoutingtables,nodeuplinks -A';

const uids = (objects) => objects.map(({ metadata }) => metadata.uid);
const finalizers = async () => (await list(HELD)).map(({ metadata }) => metadata.finalizers?.length ?? 0);

test("an uninstall keeps users' objects and the kernel's routes, and a reinstall adopts them with no gap", async () => {
  const spare = { nodeSelector: { nowhere: 'true' }, interface: 'spare0', gateways: ['192.168.9.1'] };
  await apply({ apiVersion: 'fairlead.io/v1alpha1', kind: 'Uplink', metadata: { name: 'spare' }, spec: spare });
  await becomes('uplink/spare', 'Ready');
  const [objects, routers] = [uids(await list(HELD)), uids(await routerPods('office'))];
  const changes = await watchKernels();
  const end = load(
    'shop.office.example.net',
    (await nodes()).map(({ address }) => ({ host: address })),
  );

  await sh('helm uninstall fairlead --wait --timeout 2m');
  for (const namespace of ['d8-static-routing-manager', 'openshift-ingress-operator'])
    await expect.poll(() => list(`pods -n ${namespace}`)).toEqual([]);
  expect(uids(await list(HELD))).toEqual(objects);
  expect(new Set(await finalizers())).toEqual(new Set([0]));
  await sh('kubectl delete uplink/spare --timeout 10s');
  // The routers still follow the cluster.
  const late = routeOf('office');
  await apply({
    ...late,
    metadata: { ...late.metadata, name: 'late' },
    spec: { ...late.spec, host: 'late.example.net' },
  });
  await sh(`kubectl wait route/late --for=jsonpath='{.status.ingress[0].routerName}'=office --timeout 1m`);

  await sh(`helm install fairlead oci://${REGISTRY}/charts/fairlead --set global.image.tag=next --wait`);
  await expect.poll(async () => new Set(await finalizers())).toEqual(new Set([1]));
  await expect
    .poll(async () => (await list('leases -n d8-static-routing-manager -l fairlead.io/agent')).length)
    .toBeGreaterThanOrEqual(3);
  expect((await end()).failures).toEqual([]);
  expect(changes()).toEqual([]);
  expect(uids(await routerPods('office'))).toEqual(routers);

  // They are Fairlead's again, so deleting the objects empties the kernel.
  await sh('kubectl delete routingtables,iprulesets,uplinks --all --timeout 2m');
  const owned = (what: string) =>
    onEachNode(async (node) => (await node.ip(`-d ${what}`)).filter(({ protocol }) => protocol === '216'));
  expect([await owned('route show table all'), await owned('rule')].flat(2)).toEqual([]);
});
