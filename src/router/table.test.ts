import fc from 'fast-check';
import { expect, test } from 'vitest';
import { route, service, slice, WILDCARD } from '../../test/router/manifests.ts';
import { checkRoutes } from './check.ts';
import { DEFAULT_POLICY, DEFAULT_SETTINGS } from './settings.ts';
import { RouteTable } from './table.ts';

const HTTP = [{ name: 'http', port: 80 }];

function pods(count: number) {
  return Array.from({ length: count }, (_, i) => ({ address: `10.0.${i >> 8}.${i & 255}`, port: 80 }));
}

function outcomeOf(objects: object[], settings = {}) {
  const table = new RouteTable({ ...DEFAULT_SETTINGS, ...settings });
  table.replaceAll(objects.flat());
  return table.settle()[0].after!;
}

const serversOf = (objects: object[], settings = {}) => outcomeOf(objects, settings).served!.servers;

test.for([
  [[90, 2, 10, 1], [256, 256, 56], 'roundrobin'],
  [[256, 1, 1, 3], [256, 1, 1, 1], 'roundrobin'],
  [[30, 3, 10, 1], [256, 256, 256, 256], 'roundrobin'],
  [[90, 0, 10, 2], [1, 1], 'roundrobin'],
  [[0, 1, 10, 1], [0, 1], 'random'],
  [[0, 1, 0, 1], [0, 0], 'random'],
])('weights and pod counts %j give the server weights %j', ([[first, onA, second, onB], weights, balance]) => {
  const spec = { to: { name: 'a', weight: first }, alternateBackends: [{ name: 'b', weight: second }] };
  const { served } = outcomeOf([
    route('r', 'app.test', 'a', spec),
    service('a', ...pods(onA)),
    service('b', ...pods(onB)),
  ]);
  expect(served!.servers.map(({ weight }) => weight)).toEqual(weights);
  expect(served!.balance).toBe(balance);
});

test('health checks run only with more than one active endpoint', () => {
  const web = route('r', 'app.test', 'web');
  expect(serversOf([web, service('web', ...pods(1))])).toMatchObject([{ checked: false }]);
  expect(serversOf([web, service('web', ...pods(2))])).toMatchObject([{ checked: true }, { checked: true }]);
});

test('only ready addresses and ports that are not UDP become servers, each once', () => {
  const servers = serversOf([
    route('r', 'app.test', 'web'),
    slice('a', 'web', ['10.0.0.1'], [...HTTP, { port: 53, protocol: 'UDP' }, { name: 'any' }]),
    slice('b', 'web', ['10.0.0.1'], HTTP),
    slice('c', 'web', ['10.0.0.2'], HTTP, { conditions: { ready: false } }),
    slice('d', 'web', ['2001:DB8:0::1'], HTTP),
    slice('other/e', 'web', ['10.0.0.3'], HTTP),
    { kind: 'Endpoints', metadata: { name: 'web' }, subsets: [{ addresses: [{ ip: '10.0.0.4' }], ports: HTTP }] },
  ]);
  expect(servers.map(({ address, port }) => `${address} ${port}`)).toEqual(['10.0.0.1 80', '2001:db8::1 80']);
});

test('special addresses are dropped, and loopback unless it is allowed', () => {
  const loopback = ['127.0.0.9', '::1', '::ffff:127.0.0.1'];
  const special = [
    '0.0.0.0',
    '::',
    '169.254.0.1',
    '::ffff:169.254.0.1',
    'fe80::1',
    '224.0.0.1',
    'ff02::1',
    'fd00:ec2::254',
  ];
  const objects = [route('r', 'app.test', 'web'), slice('s', 'web', [...loopback, ...special], HTTP)];
  expect(serversOf(objects)).toHaveLength(loopback.length);
  expect(serversOf(objects, { allowLoopbackEndpoints: false })).toEqual([]);
});

test('an idled Service is reached by its cluster IP, unchecked', () => {
  const metadata = { name: 'web', annotations: { 'idling.alpha.openshift.io/idled-at': '2026-01-01T00:00:00Z' } };
  const idled = { kind: 'Service', metadata, spec: { clusterIP: '10.96.0.5', ports: [{ port: 80 }, { port: 81 }] } };
  expect(serversOf([route('r', 'app.test', 'web'), idled])).toMatchObject([
    { address: '10.96.0.5', port: 80, checked: false },
    { address: '10.96.0.5', port: 81, checked: false },
  ]);
});

test('a host comes from the route, else its subdomain, else the template', () => {
  const policy = { ...DEFAULT_POLICY, routerDomain: 'apps.test', hostnameTemplate: '${name}-${namespace}.test' };
  const hostOf = (host: string, spec = {}) => outcomeOf([route('r', host, 'web', spec)], { policy }).model.host;
  expect(hostOf('app.test', { subdomain: 'sub' })).toBe('app.test');
  expect(hostOf('', { subdomain: 'sub' })).toBe('sub.apps.test');
  expect(hostOf('')).toBe('r-default.test');
});

test('a change settles only the routes that it touches', () => {
  const table = new RouteTable({ ...DEFAULT_SETTINGS, policy: { ...DEFAULT_POLICY, allowWildcardRoutes: true } });
  const app = (i: number, count: number) => [
    route(`r${i}`, `r${i}.test`, `s${i}`),
    ...service(`s${i}`, ...pods(count)),
  ];
  const objects = () => [
    route('w', 'w.test', 's0', WILDCARD),
    ...Array.from({ length: 200 }, (_, i) => app(i, 1)).flat(),
  ];
  const touchedBy = (next: object[]) => {
    table.replaceAll(next);
    return table.settle().map(({ key }) => key);
  };
  expect(touchedBy(objects())).toHaveLength(201);
  expect(touchedBy(objects())).toEqual([]);
  expect(touchedBy([...objects(), ...app(200, 1)])).toEqual(['Route default/r200']);
  expect(touchedBy([...objects(), ...app(200, 2)])).toEqual(['Route default/r200']);
});

test('any series of states ends as the last one does from scratch', () => {
  const name = fc.constantFrom('a/x', 'a/y', 'a/z', 'b/x');
  const to = fc.constantFrom('x', 'y');
  const object = fc.oneof(
    fc
      .tuple(name, fc.constantFrom('p.test', 'p.test/a', 'q.test', 'Bad'), to, fc.constantFrom({}, WILDCARD))
      .map((args) => route(...args)),
    fc.tuple(name, to, fc.subarray(['10.0.0.1', '10.0.0.2'])).map((args) => slice(...args, HTTP)),
    name.map((id) => service(id)[0]),
  );
  const settings = { ...DEFAULT_SETTINGS, policy: { ...DEFAULT_POLICY, allowWildcardRoutes: true } };
  const endOf = (states: object[][]) => {
    const table = new RouteTable(settings);
    const outcomes = {};
    for (const state of states) {
      table.replaceAll(state);
      for (const { key, after } of table.settle()) outcomes[key] = after;
    }
    return outcomes;
  };
  fc.assert(
    fc.property(fc.array(fc.array(object), { minLength: 2 }), (states) => {
      expect(endOf(states)).toEqual(endOf(states.slice(-1)));
    }),
    { seed: 2, numRuns: 300 },
  );
});

test('checkRoutes points at the field behind each error and warning', () => {
  const objects = [
    ...service('web', ...pods(1)),
    route('good', 'app.test', 'web'),
    route('same', 'app.test/', 'web'),
    route('private', 'private.test', 'web', {}, { 'haproxy.router.openshift.io/ip_allowlist': '10.0.0.1' }),
    route('missing', 'missing.test', 'web', { alternateBackends: [{ name: 'gone' }] }),
    route('port', 'port.test', 'web', { port: { targetPort: 'https' } }),
    route('tls', 'tls.test', 'web', { tls: { termination: 'edge' } }, { 'router.openshift.io/cookie_name': 'x' }),
    slice('stray', '', ['10.0.0.1'], HTTP),
  ];
  const { errors, warnings } = checkRoutes(objects, DEFAULT_POLICY);
  const places = (problems) => problems.map(({ object, path }) => `${object.metadata.name} ${path.join('.')}`);
  expect(places(errors)).toEqual([
    'same spec.host',
    'private metadata.annotations.haproxy.router.openshift.io/ip_allowlist',
  ]);
  expect(errors[0].object).toBe(objects[3]);
  expect(places(warnings)).toEqual([
    'missing spec.alternateBackends.0.name',
    'port spec.port.targetPort',
    'tls spec.tls',
    'tls metadata.annotations.router.openshift.io/cookie_name',
    'stray metadata',
  ]);
  expect(warnings[1].message).toContain('listen on 80 ("http")');
});
