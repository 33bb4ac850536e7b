/** The life of an IngressController's objects. No pod runs here. */
import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { issue, makeAuthority } from '../../src/pki/authority.ts';
import { IMAGE, operatorCluster, POD_LABEL } from '../lab/operator-cluster.ts';
import { ingress, route, rule } from '../router/manifests.ts';

const DAY_MS = 86_400_000;
const KINDS = ['Deployment', 'Service', 'Secret', 'PodDisruptionBudget', 'IngressClass', 'ServiceMonitor'] as const;

/** As `oc get -o yaml` prints them, with fields that Fairlead does not act on. */
const FROM_OPENSHIFT = `
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: { name: default, namespace: openshift-ingress-operator }
spec:
  clientTLS: { clientCA: { name: "" }, clientCertificatePolicy: "" }
  httpCompression: {}
  httpEmptyRequestsPolicy: Respond
  httpErrorCodePages: { name: "" }
  nodePlacement: { tolerations: [{ key: edge, operator: Exists, value: "", effect: "" }] }
  tlsSecurityProfile: { type: Intermediate, intermediate: {} }
  tuningOptions: { reloadInterval: 0s, maxConnections: 0 }
  unsupportedConfigOverrides: null
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: { name: cloud, namespace: openshift-ingress-operator }
spec:
  domain: Cloud.example.com
  endpointPublishingStrategy:
    type: LoadBalancerService
    loadBalancer:
      scope: Internal
      dnsManagementPolicy: Managed
      allowedSourceRanges: [192.0.2.0/24]
      providerParameters: { type: AWS, aws: { type: NLB, networkLoadBalancer: {} } }
  unsupportedConfigOverrides: { localWithFallback: "false" }
status:
  endpointPublishingStrategy: { type: LoadBalancerService, loadBalancer: { providerParameters: { type: AWS } } }
`;

const MONITOR_CRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: servicemonitors.monitoring.coreos.com }
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: { kind: ServiceMonitor, plural: servicemonitors }
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true } } }
`;

const certificateIn = (secret) => new X509Certificate(atob(secret.data['tls.crt']));
const dataOf = ({ certificate, key }) => ({ 'tls.crt': btoa(certificate), 'tls.key': btoa(key) });

test('the objects of each strategy are made, scaled, repaired, renewed, left alone and removed', async () => {
  const cluster = await operatorCluster();
  const { get, has, gone, says, patch, names, kubectl, addShard } = cluster;
  const resources = { ROUTER_RESOURCES: '{"requests": {"cpu": 0.5, "memory": "1024Mi"}}' };
  await cluster.addNode('node-1');
  let operator = await cluster.startOperator(resources);
  await cluster.apply(MONITOR_CRD);
  await cluster.apply(FROM_OPENSHIFT);

  // One node, with no worker label.
  await says('default', 'Admitted', 'True');
  const ports = [80, 443, 1936].map((port) => ({ containerPort: port, hostPort: port }));
  const pod = {
    hostNetwork: true,
    serviceAccountName: 'router',
    containers: [{ name: 'router', image: IMAGE, ports }],
  };
  await has('Deployment', 'router-default', { spec: { replicas: 1, template: { spec: pod } } });
  const template = async () => (await get('Deployment', 'router-default')).spec.template;
  expect((await template()).spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux' });
  expect(await names('PodDisruptionBudget')).toEqual([]);
  await has('IngressController', 'default', {
    metadata: { finalizers: ['ingresscontroller.operator.openshift.io/finalizer-ingresscontroller'] },
    status: {
      domain: 'apps.example.com',
      selector: `${POD_LABEL}=default`,
      endpointPublishingStrategy: { type: 'HostNetwork' },
    },
  });
  for (const name of ['node-2', 'node-3']) await cluster.addNode(name, { 'node-role.kubernetes.io/worker': '' });
  const onWorkers = { spec: { nodeSelector: { 'node-role.kubernetes.io/worker': '' } } };
  await has('Deployment', 'router-default', { spec: { replicas: 2, template: onWorkers } });
  await has('PodDisruptionBudget', 'router-default', { spec: { maxUnavailable: '50%' } });

  const scale = 'scale -n openshift-ingress-operator ingresscontroller/default --replicas 3';
  expect(await kubectl(scale)).toMatchObject({ status: 0 });
  await has('Deployment', 'router-default', { spec: { replicas: 3 } });
  await patch('Node', 'node-3', { spec: { unschedulable: true } });
  await says(
    'default',
    'PodsScheduled',
    /False.*3 replicas, but 1 eligible node \(cordoned: node-3; not selected.*node-1\)/,
  );
  const counts = { replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 3 };
  const observedGeneration = (await get('Deployment', 'router-default')).metadata.generation;
  await patch('Deployment', 'router-default/status', { status: { ...counts, observedGeneration } });
  await says('default', 'Available', 'True');
  await says('default', 'Progressing', 'False');
  expect((await kubectl('get ingresscontrollers -A')).stdout).toMatch(
    /default +apps.example.com +HostNetwork +3 +True +False/,
  );

  // The other strategies, and a name that no Service or label could have.
  const long = `a.${'long-'.repeat(48)}name`;
  await addShard('ports', { domain: 'ports.example.com', endpointPublishingStrategy: { type: 'NodePortService' } });
  await addShard(long, { domain: 'long.example.com', endpointPublishingStrategy: { type: 'Private' } });
  await says(long, 'Degraded', 'False');
  await has('Service', 'router-cloud', {
    metadata: { labels: { 'fairlead.io/scope': 'Internal' } },
    spec: { type: 'LoadBalancer', externalTrafficPolicy: 'Local', loadBalancerSourceRanges: ['192.0.2.0/24'] },
  });
  await says('cloud', 'LoadBalancerReady', 'False');
  await patch('Service', 'router-cloud/status', { status: { loadBalancer: { ingress: [{ ip: '192.0.2.80' }] } } });
  await says('cloud', 'LoadBalancerReady', /True.*192.0.2.80/);
  await has('Service', 'router-nodeport-ports', { spec: { type: 'NodePort', externalTrafficPolicy: 'Local' } });
  await patch('Service', 'router-nodeport-ports', [
    { op: 'replace', path: '/spec/ports/0/nodePort', value: 30_010 },
    { op: 'add', path: '/spec/ports/-', value: { name: 'intruder', port: 9 } },
  ]);
  await has('Service', 'router-nodeport-ports', {
    spec: { ports: [{ nodePort: 30_010 }, { port: 443 }, { port: 1936 }] },
  });

  // Repairs keep a restart, and other people's labels.
  expect(await kubectl('rollout restart -n openshift-ingress deployment/router-default')).toMatchObject({ status: 0 });
  const restarted = await template();
  expect(restarted.metadata.annotations).toHaveProperty(['kubectl.kubernetes.io/restartedAt']);
  await patch('Deployment', 'router-default', [
    { op: 'add', path: '/spec/template/spec/containers/0/env/-', value: { name: 'INTRUDER', value: '1' } },
    { op: 'add', path: '/spec/template/spec/containers/0/ports/-', value: { containerPort: 9, hostPort: 9 } },
    { op: 'replace', path: '/metadata/labels', value: { team: 'edge' } },
  ]);
  await expect.poll(template).toEqual(restarted);
  await has('Deployment', 'router-default', { metadata: { labels: { team: 'edge' } } });
  for (const [kind, name] of [
    ['Service', 'router-internal-default'],
    ['Secret', 'router-stats-default'],
    ['IngressClass', 'openshift-default'],
    ['Deployment', 'router-ports'],
  ] as const) {
    await cluster.remove(kind, name);
    await has(kind, name, {});
  }

  // A CA and a certificate near their ends.
  const ca = await makeAuthority('old', 100, Date.now() - 90 * DAY_MS);
  await patch('OperatorSecret', 'router-ca', { data: dataOf(ca) });
  const daysLeft = async (kind, name) =>
    (Date.parse(certificateIn(await get(kind, name)).validTo) - Date.now()) / DAY_MS;
  await expect.poll(() => daysLeft('OperatorSecret', 'router-ca')).toBeGreaterThan(3000);
  const renewed = { ...ca, certificate: atob((await get('OperatorSecret', 'router-ca')).data['tls.crt']) };
  await has('Secret', 'router-certs-default', { data: { 'ca.crt': btoa(renewed.certificate) } });
  const ageing = await issue(renewed, ['*.apps.example.com'], 100, Date.now() - 90 * DAY_MS);
  await patch('Secret', 'router-certs-default', { data: dataOf(ageing) });
  await expect.poll(() => daysLeft('Secret', 'router-certs-default')).toBeGreaterThan(300);
  const trustedBefore = new X509Certificate(ca.certificate);
  expect(certificateIn(await get('Secret', 'router-certs-default')).verify(trustedBefore.publicKey)).toBe(true);
  expect(await template()).toEqual(restarted);

  // A restart with nothing changed writes nothing: the removal of an orphan shows that a whole pass has been made.
  await expect.poll(() => names('ServiceMonitor')).toHaveLength(4);
  await operator.stop();
  expect(operator.stderr).not.toMatch(/"level":"error"/);
  await patch('IngressController', 'ports', { metadata: { finalizers: null } });
  await cluster.remove('IngressController', 'ports');
  const before = cluster.operatorWrites().length;
  operator = await cluster.startOperator(resources);
  await gone('Service', 'router-internal-ports');
  await gone('Service', 'router-nodeport-ports');
  await operator.stop();
  const writes = cluster.operatorWrites().slice(before);
  // A grace period may have run out meanwhile.
  const aged = ({ resource, name }) => resource.endsWith('/status') && name !== 'default';
  expect(writes.filter((write) => !(write.verb === 'delete' && write.name.endsWith('-ports')) && !aged(write))).toEqual(
    [],
  );

  operator = await cluster.startOperator({ FAIRLEAD_IMAGE: 'registry.example.com/fairlead:2' });
  await expect.poll(async () => (await template()).spec.containers[0].image).toMatch(/:2$/);

  // Deletion.
  await cluster.apply([route('web', 'web.example.com', 'web'), ingress('web', [rule('web.example.com', 'web')])]);
  await patch('Route', 'web/status', {
    status: { ingress: [{ routerName: 'default' }, { routerName: 'other', host: 'a' }] },
  });
  const addresses = [{ hostname: 'router-default.apps.example.com' }, { ip: '192.0.2.7' }];
  await patch('Ingress', 'web/status', { status: { loadBalancer: { ingress: addresses } } });
  await cluster.create('Pod', { metadata: { ...restarted.metadata, name: 'last' }, spec: restarted.spec });
  expect(await kubectl('delete ingresscontrollers --all -A --wait=false')).toMatchObject({ status: 0 });
  // A router that still runs would write its entry again.
  await expect.poll(() => names('IngressController')).toEqual(['default']);
  expect((await get('Route', 'web')).status.ingress).toHaveLength(2);
  await cluster.remove('Pod', 'last');
  await gone('IngressController', 'default');
  for (const kind of KINDS) expect(await names(kind)).toEqual([]);
  expect((await get('Route', 'web')).status.ingress).toEqual([{ routerName: 'other', host: 'a' }]);
  expect((await get('Ingress', 'web')).status.loadBalancer.ingress).toEqual([{ ip: '192.0.2.7' }]);
  expect(operator.stderr).not.toMatch(/"level":"error"/);
});
