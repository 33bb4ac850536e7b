import { createPrivateKey, X509Certificate } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { authority } from '../../../test/lab/pki.ts';
import { authorityIn, dataOf } from '../../kube/tls-secrets.ts';
import { freshAuthority, serverSecret } from './certificates.ts';
import { desiredServices } from './companions.ts';
import { desiredDeployment } from './deployment.ts';
import { isAsDesired } from './drift.ts';
import { tlsProfileOf, variablesOf } from './environment.ts';
import { labelValue, namesOf } from './names.ts';
import { placementOf } from './placement.ts';
import { acceptedIn, readShard } from './shard.ts';
import { statusOf } from './status.ts';

const DAY_MS = 86_400_000;
const metadata = { name: 'default', uid: '1', resourceVersion: '1', generation: 1 };
const shardOf = (spec: object) => readShard({ metadata, spec }, 'apps.example.com').shard!;
const environment = (spec: object) =>
  Object.fromEntries(variablesOf(shardOf(spec)).map(({ name, value }) => [name, value]));

function deploymentOf(spec: object, around = {}) {
  const shard = shardOf(spec);
  const plan = { shard, placement: placementOf(shard, []), contents: { problems: [] }, obstacles: [], avoid: [] };
  return desiredDeployment(plan, { image: 'fairlead:1', resources: {}, replicas: 2, ipv6: false, ...around });
}

test('any name gives valid names and labels, which no other name gives', () => {
  const name = fc.stringMatching(/^[a-z0-9]([-a-z0-9]{0,120}[a-z0-9])?(\.[a-z0-9]{1,120})?$/, { size: 'max' });
  const property = fc.property(name, (shard) => {
    const { internalService, nodePortService, loadBalancer, ...others } = namesOf(shard);
    for (const each of [internalService, nodePortService, loadBalancer])
      expect(each).toMatch(/^[a-z][-a-z0-9]{0,61}[a-z0-9]$/);
    for (const each of Object.values(others)) expect(each).toMatch(/^[a-z][-.a-z0-9]{0,251}[a-z0-9]$/);
    expect(labelValue(shard).length).toBeLessThanOrEqual(63);
    for (const other of [`${shard}x`, `${shard.replace('.', '-')}`].filter((each) => each !== shard)) {
      expect(namesOf(other).internalService).not.toBe(internalService);
    }
  });
  fc.assert(property, { seed: 63 });
});

test('times are held to their limits, and zero means the default', () => {
  const tuningOptions = {
    reloadInterval: '1h',
    healthCheckInterval: '10ms',
    tunnelTimeout: '9999h',
    clientTimeout: '0s',
    maxConnections: -1,
    threadCount: 0,
  };
  const variables = environment({ tuningOptions });
  expect(variables).toMatchObject({
    FAIRLEAD_RELOAD_INTERVAL: '120000ms',
    ROUTER_BACKEND_CHECK_INTERVAL: '1000ms',
    ROUTER_DEFAULT_TUNNEL_TIMEOUT: '2147483647ms',
    ROUTER_MAX_CONNECTIONS: 'auto',
    ROUTER_THREADS: '4',
  });
  expect(variables).not.toHaveProperty('ROUTER_DEFAULT_CLIENT_TIMEOUT');
});

test('selectors, an IPv6 syslog server and a cookie prefix are written as the router reads them', () => {
  const matchExpressions = [
    { key: 'a', operator: 'NotIn', values: ['1', '2'] },
    { key: 'b', operator: 'DoesNotExist' },
    { key: 'c', operator: 'Exists' },
  ];
  const destination = { type: 'Syslog', syslog: { address: '2001:db8::1', port: 514 } };
  const logging = {
    access: { destination, httpCaptureCookies: [{ matchType: 'Prefix', namePrefix: 'id', maxLength: 9 }] },
  };
  expect(
    environment({
      routeSelector: { matchLabels: { d: '' }, matchExpressions },
      logging,
      httpHeaders: { forwardedHeaderPolicy: 'IfNone' },
    }),
  ).toMatchObject({
    ROUTE_LABELS: 'd=,a notin (1,2),!b,c',
    ROUTER_SYSLOG_ADDRESS: '[2001:db8::1]:514',
    ROUTER_CAPTURE_HTTP_COOKIE: 'id:9',
    ROUTER_SET_FORWARDED_HEADERS: 'if-none',
  });
});

test.for([
  [{ type: 'Old' }, 'VersionTLS11'],
  [{ type: 'Custom', custom: { minTLSVersion: 'VersionTLS10' } }, 'VersionTLS11'],
  [{ type: 'Custom', custom: { minTLSVersion: 'VersionTLS12', ciphers: ['TLS_AES_128_GCM_SHA256'] } }, 'VersionTLS13'],
] as const)('the profile %j starts at %s', ([tlsSecurityProfile, version]) => {
  expect(tlsProfileOf(shardOf({ tlsSecurityProfile }).spec).minTLSVersion).toBe(version);
});

test("off the host's network, pods surge and have no host ports", () => {
  const spec = { endpointPublishingStrategy: { type: 'NodePortService', nodePort: { protocol: 'PROXY' } } };
  const strategy = (maxUnavailable: string) => ({
    spec: { strategy: { rollingUpdate: { maxSurge: '25%', maxUnavailable } } },
  });
  expect(deploymentOf(spec).body).toMatchObject(strategy('50%'));
  expect(deploymentOf(spec, { replicas: 4 }).body).toMatchObject(strategy('25%'));
  const text = JSON.stringify(deploymentOf(spec, { ipv6: true }).body);
  expect(text).not.toMatch(/hostPort|hostNetwork/);
  expect(text).toMatch(/ROUTER_USE_PROXY_PROTOCOL.*v4v6/);
});

test("the settings in force are read back from a Deployment, but not from another shard's", () => {
  const spec = { httpCompression: { mimeTypes: ['text/html'] } };
  const annotations = { ...deploymentOf(spec).annotations, 'fairlead.io/ingress-controller': 'default' };
  const object = JSON.parse(JSON.stringify({ metadata: { ...metadata, annotations } }));
  expect(JSON.stringify(acceptedIn(object, 'default'))).toBe(JSON.stringify(shardOf(spec)));
  expect(acceptedIn(object, 'other')).toBeUndefined();
});

test.for([
  [{ limits: { cpu: 0.5, memory: '1024Mi' } }, { limits: { cpu: '500m', memory: '1Gi' } }, true],
  [{ limits: { cpu: 1 } }, { limits: { cpu: '1', memory: '1Gi' } }, false],
  [
    { tolerations: [{ key: 'a', value: '' }], volumes: [] },
    { tolerations: [{ key: 'a' }], restartPolicy: 'Always' },
    true,
  ],
  [{}, { revisionHistoryLimit: 0 }, false],
  [{ allowPrivilegeEscalation: false }, {}, false],
  [{ nodeSelector: { os: 'linux', worker: '' } }, { nodeSelector: { os: 'linux' } }, false],
  [{ args: ['router'] }, { args: ['router', ''] }, false],
] as const)('%j against %j is as desired: %s', ([desired, current, same]) => {
  expect(isAsDesired(desired, current)).toBe(same);
});

test('a shard is degraded only when a grace period has run out, and an unchanged status stays equal', () => {
  const shard = shardOf({});
  const at = (seconds: number, availableReplicas: number, status?, pods = []) => {
    const deployment = {
      metadata,
      spec: { replicas: 2 },
      status: { observedGeneration: 1, replicas: 2, updatedReplicas: 2, availableReplicas },
    };
    const facts = {
      controller: { metadata, status },
      wanted: shard,
      inForce: shard,
      problems: [],
      deployment,
      pods,
    };
    return statusOf(facts, new Date(seconds * 1000));
  };
  const summary = ({ status }) =>
    status.conditions
      .slice(-3)
      .map((each) => `${each.type}=${each.status}`)
      .join();
  const down = at(0, 0);
  expect([summary(down), down.againInMs]).toEqual(['Available=False,Progressing=True,Degraded=False', 30_000]);
  expect(at(29, 0, down.status).status).toEqual(down.status);
  expect(summary(at(30, 0, down.status))).toContain('Degraded=True');
  const warming = { metadata, status: { conditions: [{ type: 'Ready', status: 'True' }] } };
  expect(summary(at(90, 0, down.status, [warming]))).toContain('Degraded=False');
  expect(summary(at(3599, 1, down.status))).toBe('Available=True,Progressing=True,Degraded=False');
  expect(summary(at(3600, 1, down.status))).toContain('Degraded=True');
  expect(summary(at(3600, 2, down.status))).toBe('Available=True,Progressing=False,Degraded=False');
});

test('a certificate is kept for two thirds of its life, and a renewed CA still vouches for it', async () => {
  const now = Date.now();
  const ca = await freshAuthority(undefined, now);
  const after = async (days: number, data?, hosts = ['*.example.com']) =>
    (await serverSecret('certs', hosts, ca, data && { metadata, data }, now + days * DAY_MS)).secret.body.data;
  const first = await after(0);
  expect(await after(240, first)).toEqual(first);
  expect(await after(245, first)).not.toEqual(first);
  expect(await after(0, first, ['*.example.net'])).not.toEqual(first);
  expect(await freshAuthority(ca, now + 2400 * DAY_MS)).toBe(ca);
  const { parsed } = await freshAuthority(ca, now + 2450 * DAY_MS);
  const leaf = new X509Certificate(atob(first['tls.crt']));
  expect([parsed.validTo === ca.parsed.validTo, leaf.checkIssued(parsed), leaf.verify(parsed.publicKey)]).toEqual([
    false,
    true,
    true,
  ]);
});

test("a user's RSA authority signs, and its key goes no further", async () => {
  const own = authority('Own CA', { type: 'rsa' });
  const key = createPrivateKey(own.key).export({ type: 'pkcs1', format: 'pem' }).toString();
  const ca = authorityIn({ metadata, data: dataOf({ certificate: own.cert + key, key }) })!;
  const { data } = (await serverSecret('certs', ['*.example.com'], ca, undefined, Date.now())).secret.body;
  expect(atob(data['tls.crt']) + atob(data['ca.crt'])).not.toContain('PRIVATE');
  const leaf = new X509Certificate(atob(data['tls.crt']));
  expect([leaf.checkIssued(ca.parsed), leaf.verify(ca.parsed.publicKey)]).toEqual([true, true]);
});

test('external addresses stay on every Service, also one whose type is put back', () => {
  const shard = shardOf({ endpointPublishingStrategy: { type: 'NodePortService' } });
  const externalIPs = ['192.0.2.80'];
  const services = desiredServices(shard, false, () => ({ metadata, spec: { type: 'ClusterIP', externalIPs } }));
  expect(services.map(({ body }) => body.spec)).toMatchObject([
    { type: 'ClusterIP', externalIPs },
    { type: 'NodePort', externalIPs },
  ]);
});
