import { expect, test } from 'vitest';
import { authority, certificate } from '../../../test/lab/pki.ts';
import { backend, haproxy, ingress, rule, secret, service, slice } from '../../../test/router/manifests.ts';
import { verdictOf, verdictsOf } from '../../../test/router/verdicts.ts';

const WEB = service('web', { address: '10.0.0.1', port: 8080 });
const [ca, pair] = [authority('ca'), certificate('app.test')];
const TERMINATION = 'route.openshift.io/termination';

const routesOf = (object: object, ...others: object[]) =>
  verdictOf([object, WEB, ...others], { policy: { allowWildcardRoutes: true } }).routes;
const places = (object: object, ...others: object[]) =>
  routesOf(object, ...others).map(({ served, refusal }) =>
    served
      ? `${served.match} ${served.host}${served.path} ${served.termination ?? 'plain'} ${served.http}`
      : refusal!.reason,
  );

test('each path type is a route, and one bad path or host fails alone', () => {
  const resource = { host: 'app.test', http: { paths: [{ path: '/r', backend: { resource: { kind: 'Bucket' } } }] } };
  const relative = { host: 'app.test', http: { paths: [{ path: 'r', backend: backend('web') }] } };
  const typed = ['Prefix', 'Exact', 'ImplementationSpecific'].map((type) => rule('app.test/a/', 'web', type));
  const rules = [...typed, rule('app.test/a', 'web', 'Exact'), rule('*.test', 'web'), rule('/any', 'web')];
  expect(places(ingress('i', [...rules, rule('a_b.test', 'web'), resource, relative]))).toEqual([
    'prefix app.test/a plain forward',
    'exact app.test/a/ plain forward',
    'prefix app.test/a/ plain forward',
    'exact app.test/a plain forward',
    'prefix *.test/ plain forward',
    'prefix /any plain forward',
    'InvalidHost',
    'RouteNotAdmitted',
    'RouteNotAdmitted',
  ]);
});

test('what an Ingress asks for in vain is reported', () => {
  const rules = [rule('app.test/a', 'web'), rule('app.test/a/', 'other'), rule('app.test/*', 'web')];
  const { routes, warnings } = verdictOf([ingress('i', rules, { tls: [{ hosts: ['ap.test'] }] }), WEB]);
  expect(routes[0].served!.servers).toHaveLength(1);
  expect(warnings.map(({ reason }) => reason)).toEqual(['LiteralPath', 'UnusedTlsHost', 'DuplicatePath']);
});

test("a default backend falls back on the rules' hosts, or on any host, where the oldest wins", () => {
  const spec = { defaultBackend: backend('web') };
  expect(places(ingress('i', [rule('app.test/a', 'web'), { host: 'bare.test' }], spec)).slice(1)).toEqual([
    'fallback app.test/ plain forward',
    'fallback bare.test/ plain forward',
  ]);
  const secured = ingress('i', [], { ...spec, tls: [{ hosts: ['app.test'], secretName: 's' }] });
  expect(places(secured, secret('s', pair))).toEqual(['fallback / plain forward', 'fallback app.test/ edge redirect']);
  const rivals = verdictsOf([ingress('a/i', [], spec), ingress('b/i', [], spec)]);
  expect(rivals.map(({ routes }) => routes[0].refusal?.reason)).toEqual([undefined, 'HostAlreadyClaimed']);
});

test("a Service's port leads to the endpoints' port of the same name, and a missing one to no server", () => {
  const ports = [
    { name: 'dns', port: 80, protocol: 'UDP' },
    { name: 'a', port: 80 },
    { name: 'b', port: 81 },
  ];
  const objects = [
    { kind: 'Service', metadata: { name: 's' }, spec: { ports } },
    slice(
      's',
      's',
      ['10.0.0.1'],
      [
        { name: 'a', port: 81 },
        { name: 'b', port: 80 },
      ],
    ),
  ];
  const rules = [80, 'b', 82].map((port, i) => rule(`app.test/${i}`, 's', 'Prefix', port));
  const { routes, warnings } = verdictOf([ingress('i', [...rules, rule('app.test', 'gone')]), objects]);
  expect(routes.map(({ served }) => served!.servers.map(({ port }) => port))).toEqual([[81], [80], [], []]);
  expect(new Set(routes.map(({ served }) => served!.traffic.cookie!.name)).size).toBe(4);
  expect(warnings).toHaveLength(2);
});

test('TLS applies to the hosts that it lists or covers, and a bad Secret refuses only its own', () => {
  const tls = [
    { hosts: ['*.test'], secretName: 's' },
    { hosts: ['gone.test'], secretName: 'gone' },
  ];
  const object = ingress(
    'i',
    ['app.test', 'gone.test', 'a.b.test'].map((host) => rule(host, 'web')),
    { tls },
  );
  expect(places(object, secret('s', pair))).toEqual([
    'prefix app.test/ edge redirect',
    'ExternalCertificateGetFailed',
    'prefix a.b.test/ plain forward',
  ]);
  expect(routesOf(object, secret('s', pair))[0].served!.presents!.certificate.fingerprint).toBe(pair.fingerprint);
  expect(places(ingress('i', [rule('app.test', 'web')], { tls: [{}] }))).toEqual(['prefix app.test/ edge redirect']);
});

test('an ACME challenge is served over plain HTTP, before its Secret exists and after', () => {
  const token = 'app.test/.well-known/acme-challenge/t0-K_n';
  const spec = { tls: [{ hosts: ['app.test'], secretName: 's' }] };
  const object = ingress(
    'i',
    [rule(token, 'web', 'Exact'), rule('app.test', 'web')],
    spec,
    haproxy({ 'rewrite-target': '/' }),
  );
  expect(places(object)).toEqual([`exact ${token} plain forward`, 'ExternalCertificateGetFailed']);
  expect(places(object, secret('s', pair))).toEqual([`exact ${token} edge forward`, 'prefix app.test/ edge redirect']);
  expect(routesOf(object)[0].served!.traffic.rewrite).toBeUndefined();
});

test('re-encryption takes its CA from a Secret, and passthrough only a whole host', () => {
  const annotations = { [TERMINATION]: 'reencrypt', 'route.openshift.io/destination-ca-certificate-secret': 'ca' };
  const [{ served }] = routesOf(ingress('i', [rule('app.test', 'web')], {}, annotations), secret('ca', ca, 'Opaque'));
  expect(served!.servers[0].trust).toMatchObject({ authority: { pem: ca.cert }, serverName: undefined });

  const rules = ['app.test', 'app.test/a', '/'].map((place) => rule(place, 'web'));
  expect(places(ingress('i', rules, { defaultBackend: backend('web') }, { [TERMINATION]: 'passthrough' }))).toEqual([
    'prefix app.test/ passthrough redirect',
    'RouteNotAdmitted',
    'RouteNotAdmitted',
  ]);
});
