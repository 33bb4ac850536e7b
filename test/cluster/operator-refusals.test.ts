/** What the operator holds back, and how it says so. */
import { loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { example, IMAGE, operatorCluster } from '../lab/operator-cluster.ts';
import { certificate } from '../lab/pki.ts';
import { secret } from '../router/manifests.ts';

const UPLINK = 'fairlead.io/uplink';
const onPorts = (hostNetwork: object) => ({ endpointPublishingStrategy: { type: 'HostNetwork', hostNetwork } });

test('clashes, bad edits and missing objects are explained, and change nothing that serves', async () => {
  const cluster = await operatorCluster();
  const { get, has, says, patch, create, addShard, kubectl } = cluster;
  for (const name of ['edge-1', 'edge-2']) await cluster.addNode(name, { role: 'edge' });
  await cluster.addNode('inner-1');
  const operator = await cluster.startOperator();
  const templateOf = async (name: string) => (await get('Deployment', `router-${name}`))?.spec.template;
  const edit = (name: string, spec: object) => patch('IngressController', name, { spec });
  const moveTo = (name: string, uplink: string | null) =>
    patch('IngressController', name, { metadata: { annotations: { [UPLINK]: uplink } } });
  await addShard('default');
  await says('default', 'Admitted', 'True');
  const serving = await templateOf('default');

  await addShard('twin', onPorts({ httpPort: 81, httpsPort: 444, statsPort: 1999 }));
  await says('twin', 'Admitted', /False Invalid.*domain apps.example.com is taken by the IngressController default/);
  await edit('twin', { domain: 'twin.example.com', ...onPorts({ statsPort: null }) });
  await says('twin', 'Admitted', /False Invalid: port 1936 on edge-1, edge-2, inner-1 .* default, as its stats port/);
  expect(await templateOf('twin')).toBeUndefined();
  await edit('twin', onPorts({ statsPort: 1937 }));
  await has('Deployment', 'router-twin', {});

  // The older shard cannot take the younger's ports either. Held back, it is still scaled and repaired.
  await edit('default', { ...onPorts({ httpPort: 81 }), replicas: 3 });
  await says('default', 'Degraded', /True Invalid: port 81 .* twin.*keep their last good settings/);
  await has('IngressController', 'default', {
    status: { endpointPublishingStrategy: { hostNetwork: { httpPort: 80 } } },
  });
  await cluster.remove('Deployment', 'router-default');
  await has('Deployment', 'router-default', { spec: { replicas: 3, template: serving } });
  await edit('default', { endpointPublishingStrategy: null });

  const logging = { access: { destination: { type: 'Container' }, httpLogFormat: '%nonsense' } };
  const wrongKey = { ...certificate('a.example.com'), key: certificate('b.example.com').key };
  await cluster.apply([secret('openshift-ingress/mismatched', wrongKey)]);
  await create('ConfigMap', { metadata: { name: 'pages' }, data: { 'error-page-503.http': '<h1>Sorry</h1>' } });
  for (const [spec, message] of [
    [{ logging }, /Invalid: spec.logging.access.httpLogFormat .*nonsense/],
    [
      { tuningOptions: { headerBufferMaxRewriteBytes: 40_000 } },
      /Invalid: spec.tuningOptions.headerBufferMaxRewriteBytes/,
    ],
    [{ tlsSecurityProfile: { type: 'Custom', custom: { ciphers: ['NONE'] } } }, /Invalid: spec.tlsSecurityProfile/],
    [{ routeSelector: { matchLabels: { 'a b': 'c' } } }, /Invalid: spec.routeSelector.matchLabels/],
    [{ defaultCertificate: { name: 'absent' } }, /SecretMissing.*openshift-ingress\/absent/],
    [{ defaultCertificate: { name: 'mismatched' } }, /SecretInvalid/],
    [{ clientTLS: { clientCertificatePolicy: 'Optional', clientCA: { name: 'absent' } } }, /ConfigMapMissing/],
    [{ httpErrorCodePages: { name: 'pages' } }, /ConfigMapInvalid.*whole HTTP response/],
    [{ nodePlacement: { tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] } }, /WriteRefused.*tolerations/],
    [{ domain: 'moved.example.com' }, /FieldIsFixed: spec.domain is fixed at apps.example.com/],
  ] as const) {
    await edit('default', spec);
    await says('default', 'Degraded', message);
    expect(await templateOf('default')).toEqual(serving);
    await edit('default', { [Object.keys(spec)[0]]: null });
  }
  const refused = await kubectl(
    'patch -n openshift-ingress-operator ingresscontroller/default --type merge -p {"spec":{"endpointPublishingStrategy":{"type":"HostNetwork","hostNetwork":{"httpPort":443}}}}',
  );
  expect(refused.stderr).toContain('must differ');

  expect(await kubectl('apply --dry-run=server -f -', example('shards.yaml'))).toMatchObject({ status: 0 });

  // Uplinks.
  await addShard('dmz', { domain: 'dmz.example.com' }, { [UPLINK]: 'dmz' });
  await says('dmz', 'Degraded', 'True UplinkMissing: the Uplink dmz does not exist');
  await cluster.addUplink('dmz', { role: 'edge' }, { 'edge-1': '198.51.100.11' });
  await says('dmz', 'Admitted', /False.*port 80 on edge-1, edge-2 .* default, which listens on every address/);
  // It is never ready before: the operator's two watches keep no order between them.
  const pending = { type: 'Ready', status: 'False', reason: 'Pending', message: 'edge-2: no carrier' };
  await cluster.addUplink('office', {}, { 'edge-1': '192.0.2.11' }, pending);
  await moveTo('default', 'office');
  await says('default', 'Degraded', /UplinkNotReady.*no carrier/);
  expect(await templateOf('default')).toEqual(serving);
  await patch('Uplink', 'office/status', { status: { conditions: [{ ...pending, status: 'True' }] } });
  await says('dmz', 'Degraded', 'False');
  const { spec } = await templateOf('dmz');
  expect(spec.containers[0].ports).toEqual([{ name: 'metrics', containerPort: 1938, hostPort: 1938, protocol: 'TCP' }]);
  expect(spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
    { matchExpressions: [{ key: 'role', operator: 'In', values: ['edge'] }] },
  ]);
  await has('IngressController', 'dmz', {
    status: { endpointPublishingStrategy: { hostNetwork: { statsPort: 1938 } } },
  });
  await moveTo('default', 'dmz');
  await says('default', 'Admitted', /False.*on the same uplink, dmz/);
  await moveTo('default', null);
  await says('default', 'Admitted', /False.*this one would listen on every address/);
  await cluster.remove('IngressController', 'dmz');
  await expect.poll(() => templateOf('default')).toEqual(serving);

  // Someone else's object is neither changed nor deleted.
  const theirs = await create('Service', {
    metadata: { name: 'router-internal-quiet' },
    spec: { ports: [{ port: 9 }] },
  });
  await addShard('quiet', { domain: 'quiet.example.com', endpointPublishingStrategy: { type: 'Private' } });
  await says('quiet', 'Degraded', /NameTaken: the Service openshift-ingress\/router-internal-quiet/);
  await cluster.remove('IngressController', 'quiet');
  await cluster.gone('IngressController', 'quiet');
  expect(await get('Service', 'router-internal-quiet')).toEqual(theirs);
  expect(operator.stderr).not.toMatch(/"level":"error"|PRIVATE KEY/);
});

test('an install for routing alone is left in peace, and the operator then makes or names what it lacks', async () => {
  const cluster = await operatorCluster({ crds: 'crds --only routing', roles: 'rbac.yaml' });
  const { says, request, addShard } = cluster;
  const KUBECONFIG = await cluster.kubeconfigFor('fairlead', 'controller');
  const routing = await cluster.startOperator({ KUBECONFIG, FAIRLEAD_IMAGE: '', INGRESS_DOMAIN: '' }, '');
  await routing.printed('the ingress operator is idle');
  expect(await routing.stop()).toMatchObject({ status: 0 });
  expect(routing.stderr).not.toMatch(/"level":"(warn|error)"/);
  expect(cluster.writes().filter(({ name }) => name === 'fairlead-ingress')).toEqual([]);

  await cluster.installCrds('crds --only ingress');
  const admin = { KUBECONFIG: cluster.kubeconfig };
  let operator = await cluster.startOperator({ ...admin, FAIRLEAD_IMAGE: '' });
  await addShard('default');
  await says('default', 'Degraded', /True ImageMissing.*FAIRLEAD_IMAGE/);
  await operator.stop();

  const documents = loadAll(example('ingress-operator.yaml')) as {
    kind: string;
    metadata: { name: string; namespace?: string };
    rules?: object;
  }[];
  const forRouters = ({ metadata }) =>
    [metadata.name, metadata.namespace].some((name) => /^openshift-ingress(-router)?$/.test(name));
  await cluster.apply(documents.filter((each) => !forRouters(each)));
  operator = await cluster.startOperator();
  await says(
    'default',
    'Degraded',
    /Namespace openshift-ingress is missing.*ClusterRoleBinding.*may not list and watch pods/,
  );
  await operator.stop();

  await cluster.startOperator(admin);
  await cluster.has('Deployment', 'router-default', {
    spec: { template: { spec: { containers: [{ image: IMAGE }] } } },
  });
  const { labels } = (await request('GET', '/api/v1/namespaces/openshift-ingress')).body.metadata;
  expect(labels).toMatchObject({ 'pod-security.kubernetes.io/enforce': 'privileged' });
  const role = await request('GET', '/apis/rbac.authorization.k8s.io/v1/clusterroles/openshift-ingress-router');
  expect(role.body.rules).toEqual(documents.find((each) => each.kind === 'ClusterRole' && forRouters(each))!.rules);
  const asRouter = 'auth can-i list services -A --as system:serviceaccount:openshift-ingress:router';
  await expect.poll(async () => (await cluster.kubectl(asRouter)).stdout).toBe('yes\n');
});
