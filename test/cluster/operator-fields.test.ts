/** The Deployment that the operator writes, run as a real router and judged by requests. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Client } from '../lab/client.ts';
import { replyWith, startEcho } from '../lab/echo.ts';
import { runPod } from '../lab/kubelet.ts';
import { OPERATOR_USER, operatorCluster } from '../lab/operator-cluster.ts';
import { authority, certificate } from '../lab/pki.ts';
import { grant } from '../lab/router-cluster.ts';
import { Sockets } from '../lab/sockets.ts';
import { actions, labelled, namespace, route, secret, service, tls, WILDCARD } from '../router/manifests.ts';

const APP = 'app.example.com';
const HUB = '192.0.2.1';
const ON_UPLINK = '198.51.100.11';
const SYSLOG = `
  const socket = require('node:dgram').createSocket('udp4').on('message', (line) => process.stdout.write(line));
  socket.bind(5140, '${HUB}', () => console.log('listening'));`;

const TUNING = {
  threadCount: 2,
  maxConnections: 2000,
  headerBufferBytes: 20_000,
  headerBufferMaxRewriteBytes: 5000,
  clientTimeout: '31s',
  clientFinTimeout: '2.5s',
  serverTimeout: '1m3s',
  serverFinTimeout: '3500ms',
  tunnelTimeout: '2h',
  connectTimeout: '6s',
  httpKeepAliveTimeout: '7s',
  tlsInspectDelay: '8s',
  healthCheckInterval: '9s',
  reloadInterval: '1s',
};

/** A ConfigMap where OpenShift has it, and the operator's right to read it. */
function inOpenShiftConfig(name: string, data: object) {
  const metadata = { name, namespace: 'openshift-config' };
  const [role, binding] = grant(
    name,
    '',
    [{ apiGroups: [''], resources: ['configmaps'], verbs: ['list', 'watch'] }],
    metadata.namespace,
  );
  const subjects = [{ kind: 'User', name: OPERATOR_USER }];
  return [
    namespace(metadata.namespace),
    role,
    { ...binding, subjects },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data },
  ];
}

function everyField() {
  return {
    domain: 'full.example.com',
    endpointPublishingStrategy: {
      type: 'HostNetwork',
      hostNetwork: { httpPort: 8080, httpsPort: 8443, statsPort: 1940, protocol: 'PROXY' },
    },
    routeSelector: { matchExpressions: [{ key: 'shard', operator: 'In', values: ['full', 'both'] }] },
    namespaceSelector: { matchLabels: { open: 'yes' } },
    routeAdmission: { namespaceOwnership: 'InterNamespaceAllowed', wildcardPolicy: 'WildcardsAllowed' },
    defaultCertificate: { name: 'own' },
    tlsSecurityProfile: {
      type: 'Custom',
      custom: {
        minTLSVersion: 'VersionTLS12',
        ciphers: ['ECDHE-ECDSA-AES256-GCM-SHA384', 'TLS_CHACHA20_POLY1305_SHA256'],
      },
    },
    clientTLS: {
      clientCertificatePolicy: 'Required',
      clientCA: { name: 'clients' },
      allowedSubjectPatterns: ['^/CN=alice$', '^/CN=carol$'],
    },
    logging: {
      access: {
        destination: { type: 'Container', container: { maxLength: 480 } },
        httpLogFormat: '{"got": %ST} $(POD_IP) $$ %hr %hs %CC %HP',
        httpCaptureHeaders: {
          request: [{ name: 'X-One', maxLength: 4 }],
          response: [{ name: 'X-Back', maxLength: 9 }],
        },
        httpCaptureCookies: [{ matchType: 'Exact', name: 'id', maxLength: 20 }],
        logEmptyRequests: 'Ignore',
      },
    },
    httpHeaders: {
      forwardedHeaderPolicy: 'Replace',
      uniqueId: { name: 'X-Id', format: 'from %ci' },
      headerNameCaseAdjustments: ['X-ODD-Case'],
      ...actions([['X-Set', 'a, b: 100%% + $(POD_IP)'], ['X-Drop']], [['X-Odd-Case', 'yes']]).httpHeaders,
    },
    tuningOptions: TUNING,
    httpErrorCodePages: { name: 'pages' },
    httpCompression: { mimeTypes: ['text/css; charset=utf-8', 'application/json'] },
    httpEmptyRequestsPolicy: 'Ignore',
    idleConnectionTerminationPolicy: 'Deferred',
    closedClientConnectionPolicy: 'Abort',
  };
}

test('every field reaches a running router, on the host network and on an uplink', async () => {
  const cluster = await operatorCluster();
  const { hub, get, says, addShard, create, patch } = cluster;
  const host = await cluster.addHost(1);
  const place = { host, node: 'node-1', address: '192.0.2.11' };
  await host.sh(`ip address add ${ON_UPLINK}/32 dev eth0`);
  await hub.sh(`ip route add ${ON_UPLINK} via ${place.address}`);
  const sockets = new Sockets(hub);
  const [own, routeOwn, clients] = [certificate('own.example.com'), certificate(APP), authority('clients')];
  const pod = await startEcho(sockets, 'pod', HUB);
  const syslog = hub.start([process.execPath, '-e', SYSLOG]);
  const both = (object) => labelled(object, { shard: 'both' });
  const edge = tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' });
  await cluster.addNode('node-1');
  await cluster.apply([
    ...['default', 'second'].map((name) => namespace(name, { open: 'yes' })),
    namespace('closed'),
    ...['default', 'second', 'closed'].flatMap((name) => service(`${name}/web`, pod)),
    both(route('app', APP, 'web', tls('edge', routeOwn, { insecureEdgeTerminationPolicy: 'Allow' }))),
    ...['default', 'second'].map((name) => both(route(`${name}/shared`, `shared.example.com/${name}`, 'web'))),
    both(route('wild', 'x.wild.example.com', 'web', WILDCARD)),
    both(route('closed/closed', 'closed.example.com', 'web')),
    both(route('empty', 'empty.example.com', 'none')),
    route('nameless', '', 'web', edge),
    secret('openshift-ingress/own', own),
    ...inOpenShiftConfig('clients', { 'ca-bundle.pem': clients.cert }),
  ]);
  const page = (status: number) => `HTTP/1.0 ${status} Sorry\r\nContent-Type: text/plain\r\n\r\npage ${status}`;
  await create('ConfigMap', {
    metadata: { name: 'pages' },
    data: { 'error-page-503.http': page(503), 'error-page-404.http': page(404) },
  });
  await cluster.addUplink('dmz', {}, { 'node-1': ON_UPLINK });

  await cluster.startOperator();
  const annotations = {
    'ingress.operator.openshift.io/default-enable-http2': 'true',
    'ingress.operator.openshift.io/hard-stop-after': '1h',
  };
  await addShard('full', everyField(), annotations);
  const toSyslog = { type: 'Syslog', syslog: { address: HUB, port: 5140, facility: 'local3' } };
  const plainSpec = {
    logging: { access: { destination: toSyslog } },
    tlsSecurityProfile: { type: 'Modern' },
    tuningOptions: { threadCount: 1, maxConnections: 2000 },
  };
  await addShard('default', plainSpec, { 'fairlead.io/uplink': 'dmz' });
  for (const name of ['full', 'default']) await says(name, 'Degraded', 'False');
  const [full, plain] = await Promise.all(
    ['router-full', 'router-default'].map((name) => runPod(cluster, name, place)),
  );

  // Ports, the PROXY protocol, selectors, admission and pages.
  const http = new Client(sockets, { address: place.address, port: 8080, proxy: '203.0.113.77' });
  for (const target of [APP, 'shared.example.com/default', 'shared.example.com/second', 'any.wild.example.com'])
    expect(await http.who(target)).toBe('pod');
  for (const target of ['closed.example.com', 'nameless-default.full.example.com']) {
    expect(await http.get(target)).toMatchObject({ status: 404, body: 'page 404' });
  }
  expect(await http.get('empty.example.com')).toMatchObject({ status: 503, body: 'page 503' });
  const entry = { routerName: 'full', routerCanonicalHostname: 'router-full.full.example.com' };
  await cluster.has('Route', 'app', { status: { ingress: expect.arrayContaining([expect.objectContaining(entry)]) } });

  // Headers, compression and the sidecar's log.
  const sent = {
    'x-forwarded-for': '10.0.0.1',
    'x-drop': '1',
    'x-one': 'abcdefg',
    cookie: 'idle=1; id=7',
    ...replyWith({ 'x-back': 'back' }),
  };
  const { echo, rawHeaders } = await http.get(`${APP}/logged`, sent);
  expect(echo!.headers).toMatchObject({
    'x-forwarded-for': ['203.0.113.77'],
    'x-id': ['from 203.0.113.77'],
    'x-set': ['a, b: 100% + $(POD_IP)'],
  });
  expect(echo!.headers).not.toHaveProperty('x-drop');
  expect(rawHeaders).toContain('X-ODD-Case');
  await full.logs.printed('{"got": 200} $(POD_IP) $$ {abcd} {back} id=7 /logged\n');
  await http.get(`${APP}/${'x'.repeat(600)}`);
  await full.logs.printed('xxx');
  expect(/^.*xxx.*/m.exec(full.logs.stdout)![0].length).toBeLessThanOrEqual(480);
  const zipped = await http.get(APP, {
    'accept-encoding': 'gzip',
    ...replyWith({ 'content-type': 'text/css; charset=utf-8' }),
  });
  expect(JSON.parse(gunzipSync(zipped.bytes).toString()).name).toBe('pod');
  expect(await http.outcome(APP, { 'x-large': 'x'.repeat(21_000) })).toBeOneOf([400, 'closed']);

  // TLS.
  const as = (name: string) => {
    const { cert, key } = certificate(name, { issuer: clients });
    return http.with({ port: 8443, tls: { cert, key } });
  };
  const alice = as('alice');
  expect(await alice.who(APP)).toBe('pod');
  expect(await as('bob').who(APP)).toBe(403);
  expect(await http.with({ port: 8443, tls: {} }).outcome(APP)).toBe('closed');
  expect(await alice.handshake(APP)).toMatchObject({ alpn: 'h2', cipher: 'TLS_CHACHA20_POLY1305_SHA256' });
  expect(await alice.with({ tls: { maxVersion: 'TLSv1.2' } }).handshake('other.example.com')).toMatchObject({
    fingerprint: own.fingerprint,
    cipher: 'ECDHE-ECDSA-AES256-GCM-SHA384',
  });

  // What only a long wait would show is read from the files that HAProxy runs with.
  const state = path.join(host.dir, 'router-full/state');
  const configFile = readdirSync(state, { recursive: true, encoding: 'utf8' }).find((file) => file.endsWith('.cfg'))!;
  const config = readFileSync(path.join(state, configFile), 'utf8');
  for (const line of [
    ...[
      'nbthread 2',
      'maxconn 2000',
      'tune.maxrewrite 5000',
      'hard-stop-after 3600000',
      'inspect-delay 8000',
      'inter 9000',
    ],
    ...[
      'client 31000',
      'client-fin 2500',
      'server 63000',
      'server-fin 3500',
      'tunnel 7200000',
      'connect 6000',
      'keep-alive 7000',
    ],
    ...['option http-ignore-probes', 'option idle-close-on-response', 'option abortonclose', 'option dontlognull'],
  ]) {
    expect.soft(config).toContain(line);
  }

  // The uplink's shard has the generated certificates, and its stats port on the node's address alone.
  const ca = atob((await get('OperatorSecret', 'router-ca')).data['tls.crt']);
  const dmz = new Client(sockets, { address: ON_UPLINK, port: 443, tls: { ca } });
  const NAMELESS = 'nameless-default.apps.example.com';
  expect(await dmz.who(NAMELESS)).toBe('pod');
  expect(await dmz.with({ tls: { ca: undefined } }).handshake(APP)).toMatchObject({ alpn: 'http/1.1' });
  await expect(dmz.with({ tls: { maxVersion: 'TLSv1.2' } }).handshake(NAMELESS)).rejects.toThrow();
  await syslog.printed(/^<158>.*default:nameless/m);
  await expect(sockets.connect({ host: place.address, port: 80 })).rejects.toThrow('ECONNREFUSED');
  const { port } = plain.container.readinessProbe.httpGet;
  await expect(sockets.connect({ host: ON_UPLINK, port })).rejects.toThrow('ECONNREFUSED');
  const stats = new Client(sockets, { address: place.address, port });
  for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe']) {
    expect(await stats.who(`router${plain.container[probe].httpGet.path}`)).toBe(200);
  }
  const { statsUsername, statsPassword } = (await get('Secret', 'router-stats-default')).data;
  const login = { authorization: `Basic ${btoa(`${atob(statsUsername)}:${atob(statsPassword)}`)}` };
  expect(
    (await stats.with({ tls: { ca } }).get('router-internal-default.openshift-ingress.svc/metrics', login)).body,
  ).toContain('haproxy_up 1');

  // A new certificate is served by the same process.
  const { fingerprint } = await dmz.handshake(NAMELESS);
  await patch('Secret', 'router-certs-default', { data: { 'tls.crt': btoa('spoilt') } });
  await expect.poll(async () => atob((await get('Secret', 'router-certs-default')).data['tls.crt'])).toContain('BEGIN');
  await plain.syncVolumes();
  await expect.poll(async () => (await dmz.handshake(NAMELESS)).fingerprint).not.toBe(fingerprint);

  // The canary asks for itself, whatever the pod's status claims.
  await says('default', 'CanaryChecksSucceeding', 'True');
  await host.sh(`ip address add 198.51.100.12/32 dev eth0`);
  await hub.sh(`ip route add 198.51.100.12 via ${place.address}`);
  await patch('Uplink', 'dmz/status', {
    status: { nodes: [{ name: 'node-1', ready: true, addresses: ['198.51.100.12'] }] },
  });
  await says('default', 'CanaryChecksSucceeding', /False.*router-default-node-1/);

  // The sidecar's hook lasts as long as the router. A second signal ends that at once.
  let outlasted = false;
  const hook = full.logs.preStop().finally(() => (outlasted = true));
  full.router.child.kill('SIGTERM');
  await expect.poll(() => stats.with({ port: 1940 }).who('router/healthz/ready')).toBe(500);
  expect(outlasted).toBe(false);
  await full.router.stop('SIGTERM');
  expect(await hook).toMatchObject({ status: 0 });
});
