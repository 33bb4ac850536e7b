import path from 'node:path';
import { expect, test } from 'vitest';
import { CHARTS, ROOT } from '../../scripts/checkout.js';
import { releaseProgram } from '../../scripts/setup/helm.js';
import { startCluster } from '../lab/cluster.ts';

const [, ROUTING, IPRULER, INGRESS] = CHARTS.map((chart) => path.join(ROOT, chart));

test('each part installs alone, beside what is already there, and its CRDs only go forward', async () => {
  const { hub, kubeconfig, kubectl, request } = await startCluster();
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: path.join(hub.dir, 'cache') };
  const helm = async (args: string) => {
    const { status, stdout, stderr } = await hub.run([releaseProgram('helm'), ...args.split(' ')], { env });
    expect(status, stderr).toBe(0);
    return stdout;
  };
  const fairlead = async (args: string) => (await hub.fairlead(args, { env })).stdout;

  // As someone makes it who needs a pull secret there first.
  await kubectl('create namespace openshift-ingress');
  await helm(`install routing ${ROUTING} -n d8-static-routing-manager --create-namespace`);
  expect(await helm(`install ingress ${INGRESS} --set domain=apps.example.com`)).toContain('Point *.apps.example.com');
  await helm(`install ipruler-agent ${IPRULER} -n kube-system`);
  const token = async () =>
    (await request('GET', '/api/v1/namespaces/kube-system/secrets/ipruler-agent')).body.data.token;
  const first = await token();
  await helm(`upgrade ipruler-agent ${IPRULER} -n kube-system`);
  expect([await token(), atob(first).length]).toEqual([first, 40]);

  expect(await fairlead('crds apply --only routing,router,ingress --field-manager helm')).toMatch(
    /^(\S+ is unchanged\n){8}$/,
  );
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
  const retitle = { op: 'replace', path: '/spec/versions/0/schema/openAPIV3Schema/description', value: 'Another' };
  const from = (value: string) => [
    retitle,
    { op: 'replace', path: '/metadata/annotations/fairlead.io~1version', value },
  ];
  await request('PATCH', `${crds}/uplinks.fairlead.io`, from('0.0.9'), 'application/json-patch+json');
  await request('PATCH', `${crds}/nodeuplinks.fairlead.io`, from('100.0.0'), 'application/json-patch+json');
  await request('DELETE', `${crds}/iprulesets.network.deckhouse.io`);
  await kubectl('wait --for=delete crd/iprulesets.network.deckhouse.io');
  const applied = await fairlead('crds apply --only routing --field-manager helm');
  expect(applied).toContain('\nuplinks.fairlead.io is upgraded');
  expect(applied).toContain('nodeuplinks.fairlead.io is kept: it is from Fairlead 100.0.0');
  expect(applied).toContain('iprulesets.network.deckhouse.io is created');

  const controller = '/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers/default';
  const finalizers = ['ingresscontroller.operator.openshift.io/finalizer-ingresscontroller', 'example.com/backup'];
  await request('PATCH', controller, { metadata: { finalizers } });
  expect(await fairlead('crds release')).toContain('IngressController: 1 released');
  expect((await request('GET', controller)).body.metadata.finalizers).toEqual(['example.com/backup']);
});
