import { expect, test } from 'vitest';
import { API_SERVER } from '../lab/cluster.ts';
import { authority, certificate } from '../lab/pki.ts';
import { grant, routerCluster } from '../lab/router-cluster.ts';
import { ingress, ingressClass, route, rule, secret, service, slice, tls } from '../router/manifests.ts';

const HOST = { ip: API_SERVER.host };
const EDGE = { hostname: 'edge.example.com' };
const FOREIGN = { ip: '192.0.2.200' };
const external = (name: string) => tls('edge', undefined, { externalCertificate: { name } });
const classed = (name: string, ingressClassName: string, spec = {}) =>
  ingress(name, [rule(`${name}.example.com`, 'web')], { ingressClassName, ...spec });

test('a cluster with no Routes gets Ingresses served, with their classes, Secrets and addresses', async () => {
  const cluster = await routerCluster({ routeCrd: false });
  const { put, listed, start, events } = cluster;
  const [ca, shop, renewed] = [authority('pods'), certificate('shop.example.com'), certificate('shop.example.com')];
  const secured = (name: string) => ({ tls: [{ hosts: [`${name}.example.com`], secretName: 'shop' }] });
  const reencrypt = {
    'route.openshift.io/termination': 'reencrypt',
    'route.openshift.io/destination-ca-certificate-secret': 'ca',
  };
  await put(
    service('web', await cluster.pod('web')),
    service('safe', await cluster.pod('safe', { tls: certificate('safe', { issuer: ca }) })),
    [secret('shop', shop), secret('ca', { chain: ca.cert, key: '' }, 'Opaque'), ingressClass('other', 'example.com/x')],
    ingress('plain', [rule('plain.example.com', 'web')]),
    ingress('safe', [rule('safe.example.com', 'safe')], {}, reencrypt),
    [
      classed('shop', 'fairlead', secured('shop')),
      classed('alien', 'other'),
      classed('early', 'late', secured('early')),
    ],
  );
  // Another controller on this host shows the same address.
  await cluster.setStatus('Ingress', 'alien', { loadBalancer: { ingress: [HOST] } });
  await cluster.setStatus('Ingress', 'plain', { loadBalancer: { ingress: [FOREIGN] } });
  const router = await start('--log-level debug');
  const shown = async (host: string) => (await router.https.handshake(host)).fingerprint;
  expect(await router.http.who('plain.example.com')).toBe('web');
  expect(await router.https.who('safe.example.com')).toBe('safe');
  expect(await shown('shop.example.com')).toBe(shop.fingerprint);
  expect([await router.http.who('alien.example.com'), await router.http.who('early.example.com')]).toEqual([503, 503]);
  await listed('plain', FOREIGN, HOST);
  await listed('shop', HOST);
  expect(await cluster.addresses('early')).toEqual([]);

  await put(secret('shop', renewed), ingressClass('late'));
  await expect.poll(() => shown('early.example.com')).toBe(renewed.fingerprint);
  await expect.poll(() => shown('shop.example.com')).toBe(renewed.fingerprint);
  await listed('early', HOST);
  await cluster.remove('IngressClass', 'late');
  await listed('early');

  const edge = await start('--name edge --router-canonical-hostname edge.example.com --watch-endpoints');
  const pod = await cluster.pod('legacy');
  const subsets = [{ addresses: [{ ip: pod.address }], ports: [{ name: 'http', port: pod.port }] }];
  await put({ apiVersion: 'v1', kind: 'Endpoints', metadata: { name: 'web' }, subsets });
  await expect.poll(() => edge.http.who('plain.example.com')).toBe('legacy');
  await listed('plain', FOREIGN, HOST, EDGE);
  await listed('shop', HOST, EDGE);
  await edge.stop();
  await cluster.remove('Secret', 'shop');
  await listed('shop', EDGE);
  await expect.poll(() => events('shop')).toEqual(['ExternalCertificateSecretDeleted']);

  // A replica's address goes when it leaves the routers' Service.
  const replicas = (...ips: string[]) => slice('routers', 'routers', ips, [{ name: 'http', port: router.port }]);
  const replica = await start('', { POD_IP: '192.0.2.77' });
  await put(replicas(HOST.ip, '192.0.2.77'));
  await listed('safe', HOST, EDGE, { ip: '192.0.2.77' });
  await replica.stop();
  await put(replicas(HOST.ip));
  await listed('safe', HOST, EDGE);
  // That the replica wrote last does not make it a dispute, which would be left alone for a long pause.
  expect(router.stderr).not.toContain('was changed by');
  await put(classed('plain', 'other'));
  await listed('plain', FOREIGN, EDGE);
  expect(cluster.statusWrites('alien')).toEqual([]);
  expect([await events('early'), await events('safe')]).toEqual([[], []]);

  // Routes are picked up when their CRD comes. This one checks and prunes nothing.
  await cluster.installCrd(({ spec }) => {
    spec.versions[0].schema.openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  });
  await put(route('web', 'app.example.com', 'web', { fromTheFuture: true }), route('by', 'by.example.com', 'web'));
  await cluster.admitted('web');
  expect(await router.http.who('app.example.com')).toBe('web');
  await put(route('web', 'app.example.com', 'web', { to: { name: 'web', weight: 999 } }));
  await expect.poll(async () => (await cluster.entries('web'))[0].conditions[0].message).toContain('spec.to.weight');
  expect([await router.http.who('app.example.com'), await router.http.who('by.example.com')]).toEqual([503, 'web']);
  await put(route('web', 'App_.example.com', 'web'));
  await cluster.admitted('web', { public: 'InvalidHost' });
  expect(router.stderr.match(/has no Routes/g)).toHaveLength(1);
  expect(cluster.logs()).not.toMatch(/forbidden|PRIVATE KEY-/i);
});

test("under an OpenShift router's role, Routes are served with the Secrets granted, through an API outage", async () => {
  const cluster = await routerCluster({ allSecrets: false });
  const { put, admitted, events } = cluster;
  const [shop, renewed] = [certificate('shop.example.com'), certificate('shop.example.com')];
  const follow = (group: string, ...resources: string[]) => ({
    apiGroups: [group],
    resources,
    verbs: ['list', 'watch'],
  });
  const allow = (name: string) =>
    grant(name, 'shift', [{ ...follow('', 'secrets'), resourceNames: [name] }], 'default');
  const metadata = { name: 'web', labels: { team: 'a' }, annotations: { note: 'b' } };
  await put(
    grant('shift', 'shift', [
      follow('', 'services', 'endpoints', 'namespaces'),
      follow('discovery.k8s.io', 'endpointslices'),
      follow('route.openshift.io', 'routes'),
      { apiGroups: ['route.openshift.io'], resources: ['routes/status'], verbs: ['update'] },
    ]),
    [...allow('shop'), ...allow('opaque'), ...service('web', await cluster.pod('web'))],
    [secret('shop', shop), secret('closed', renewed), secret('opaque', shop, 'Opaque')],
    ['shop', 'closed', 'opaque'].map((name) => route(name, `${name}.example.com`, 'web', external(name))),
    { ...route('web', 'app.example.com', 'web'), metadata },
  );
  const [KUBECONFIG, scraper, stranger] = [
    await cluster.kubeconfigFor('fairlead', 'shift'),
    await cluster.tokenFor('fairlead', 'scraper'),
    await cluster.tokenFor('fairlead', 'stranger'),
  ];
  const [, binding] = grant('fairlead-router-metrics', 'scraper', []);
  await put(binding);
  const router = await cluster.start('', { KUBECONFIG });
  const shown = async (host: string) => (await router.https.handshake(host)).fingerprint;
  expect(await shown('shop.example.com')).toBe(shop.fingerprint);
  for (const id of ['web', 'shop']) await admitted(id);
  expect((await cluster.get('Route', 'web')).metadata).toMatchObject(metadata);
  await admitted('closed', { public: 'ExternalCertificateGetFailed' });
  await admitted('opaque', { public: 'ExternalCertificateValidationFailed' });
  await put(allow('closed'));
  await admitted('closed');

  // A route that turns to a Secret which has yet to be fetched is never refused.
  await put(allow('next'), secret('next', renewed), route('shop', 'shop.example.com', 'web', external('next')));
  await expect.poll(() => shown('shop.example.com')).toBe(renewed.fingerprint);

  await cluster.stopApiServer();
  const late = cluster.launch('--name late');
  await late.printed('cannot watch');
  expect([await late.isReady(), (await late.stats.get('router/healthz')).status]).toEqual([false, 200]);
  expect([await router.isReady(), await router.https.who('shop.example.com')]).toEqual([true, 'web']);
  await cluster.startApiServer();
  await late.printed('ready: ');
  expect(await late.http.who('app.example.com')).toBe('web');
  await put(secret('next', shop));
  await expect.poll(() => shown('shop.example.com')).toBe(shop.fingerprint);
  expect(router.stderr).not.toMatch(/Route default\/shop is refused/);
  for (const once of [/Ingresses are not followed/g, /cannot watch all TLS Secrets/g]) {
    expect(router.stderr.match(once)).toHaveLength(1);
  }

  const metrics = async (token: string) =>
    (await late.stats.get('router/metrics', { authorization: `Bearer ${token}` })).status;
  expect([await metrics(scraper), await metrics(stranger), await metrics('wrong')]).toEqual([200, 403, 401]);
  const { body } = await late.stats.get('router/metrics', { authorization: `Bearer ${scraper}` });
  expect(body).toMatch(/^haproxy_backend_up\{.*route="web".*\} 1$/m);
  const reviews = () => cluster.writes().filter(({ resource }) => resource === 'tokenreviews');
  await expect.poll(reviews).toHaveLength(3);
  expect(await metrics(scraper)).toBe(200);
  expect(reviews()).toHaveLength(3);
  await late.stop();

  // A replica that never saw the Secret leaves the word of one that saw it go.
  await cluster.remove('Secret', 'closed');
  const deleted = { public: 'ExternalCertificateSecretDeleted' };
  await expect.poll(() => cluster.admissions('closed')).toMatchObject(deleted);
  await router.stop();
  await put(route('last', 'last.example.com', 'web'));
  await cluster.start('', { KUBECONFIG });
  await admitted('last');
  expect(await cluster.admissions('closed')).toMatchObject(deleted);
  await put(secret('closed', shop));
  await expect.poll(() => cluster.admissions('closed')).toMatchObject({ public: 'True' });
  expect(await events('web')).toEqual([]);

  // A router for one namespace needs no right outside it.
  await put(
    grant(
      'tenant',
      'tenant',
      [
        follow('', 'services', 'secrets'),
        follow('discovery.k8s.io', 'endpointslices'),
        follow('route.openshift.io', 'routes'),
        follow('networking.k8s.io', 'ingresses'),
        { apiGroups: ['route.openshift.io'], resources: ['routes/status'], verbs: ['patch'] },
      ],
      'default',
    ),
    ingress('plain', [rule('plain.example.com', 'web')]),
  );
  const tenant = await cluster.start('--name tenant --namespace default', {
    KUBECONFIG: await cluster.kubeconfigFor('fairlead', 'tenant'),
  });
  expect([await tenant.https.who('shop.example.com'), await tenant.http.who('plain.example.com')]).toEqual([
    'web',
    'web',
  ]);
  await admitted('last', { public: 'True', tenant: 'True' });
  for (const hidden of [scraper, shop.key.split('\n')[1]]) expect(cluster.logs()).not.toContain(hidden);
});
