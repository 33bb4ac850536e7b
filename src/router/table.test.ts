import { expect, test } from 'vitest';
import { ingress, route, rule, service, slice, WILDCARD } from '../../test/router/manifests.ts';
import { verdictOf } from '../../test/router/verdicts.ts';
import { checkRoutes } from './check.ts';
import { DEFAULT_POLICY, DEFAULT_SETTINGS } from './settings.ts';
import { RouteTable } from './table.ts';

const HTTP = [{ name: 'http', port: 80 }];

function pods(count: number) {
  return Array.from({ length: count }, (_, i) => ({ address: `10.0.${i >> 8}.${i & 255}`, port: 80 }));
}

const outcomeOf = (objects: object[], settings = {}) => verdictOf(objects, settings).routes[0];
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
  expect(served!.traffic.balance).toBe(balance);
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
  const hostOf = (host: string, spec = {}) => outcomeOf([route('r', host, 'web', spec)], { policy }).host;
  expect(hostOf('app.test', { subdomain: 'sub' })).toBe('app.test');
  expect(hostOf('', { subdomain: 'sub' })).toBe('sub.apps.test');
  expect(hostOf('')).toBe('r-default.test');
  expect(outcomeOf([route('r', '', 'web')]).refusal!.reason).toBe('NoHostValue');
});

test('the template is forced on every Route, or on those in some domains', () => {
  const hostOf = (host: string, forced: object) =>
    outcomeOf([route('r', host, 'web')], { policy: { hostnameTemplate: '${name}.new', ...forced } }).host;
  expect(hostOf('app.test', { overrideHostname: true })).toBe('r.new');
  expect(hostOf('app.old', { overrideDomains: ['old'] })).toBe('r.new');
  expect(hostOf('app.bold', { overrideDomains: ['old'] })).toBe('app.bold');
});

test('a terminating pod keeps only its sticky clients, unless it is all that is left', () => {
  const leaving = slice('t', 'web', ['10.9.0.1'], HTTP, {
    conditions: { ready: false, serving: true, terminating: true },
  });
  const gone = slice('u', 'web', ['10.9.0.2'], HTTP, {
    conditions: { ready: false, serving: false, terminating: true },
  });
  const weights = (spec: object, ready: number) =>
    serversOf([
      route('r', 'app.test', 'web', spec),
      service('web', ...pods(ready)),
      service('b', ...pods(1)),
      leaving,
      gone,
    ]).map(({ address, weight }) => `${address} ${weight}`);
  expect(weights({}, 1)).toEqual(['10.9.0.1 0', '10.0.0.0 1']);
  expect(weights({}, 0)).toEqual(['10.9.0.1 1']);
  expect(weights({ alternateBackends: [{ name: 'b' }] }, 1)).toEqual(['10.9.0.1 0', '10.0.0.0 256', '10.0.0.0 256']);
  expect(weights({ tls: { termination: 'passthrough' } }, 1)).toEqual(['10.0.0.0 1']);
});

test('a new status yields a transition with the new object, and no change', () => {
  const table = new RouteTable(DEFAULT_SETTINGS);
  table.upsert(route('r', 'app.test', 'web'));
  const first = table.settle();
  const written = { ...route('r', 'app.test', 'web'), status: { ingress: [] } };
  table.upsert(written);
  const { transitions, changes } = table.settle();
  expect([first.changes.size, changes.size]).toEqual([1, 0]);
  expect(transitions[0].after!.routes).toBe(first.transitions[0].after!.routes);
  expect([transitions[0].after!.object, transitions[0].after!.warnings[0].object]).toEqual([written, written]);
});

test('a route that HAProxy refused stays refused until it is edited', () => {
  const table = new RouteTable(DEFAULT_SETTINGS);
  const after = (change: () => void) => (change(), table.settle().transitions[0].after!.routes[0].refusal?.message);
  expect(after(() => table.upsert(route('r', 'app.test', 'web')))).toBeUndefined();
  expect(after(() => table.refuseRoute('Route default/r', 'no'))).toBe('no');
  expect(after(() => table.upsert({ ...route('r', 'app.test', 'web'), status: {} }))).toBe('no');
  expect(after(() => table.upsert(route('r', 'app.test', 'web', {}, { a: 'b' })))).toBeUndefined();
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
    return table.settle().transitions.map(({ key }) => key);
  };
  expect(touchedBy(objects())).toHaveLength(201);
  expect(touchedBy(objects())).toEqual([]);
  expect(touchedBy([...objects(), ...app(200, 1)])).toEqual(['Route default/r200']);
  expect(touchedBy([...objects(), ...app(200, 2)])).toEqual(['Route default/r200']);
  expect(touchedBy([...app(201, 1), ...objects(), ...app(200, 2)])).toEqual(['Route default/r201']);
});

test('checkRoutes points at the field behind each error and warning', () => {
  const objects = [
    ...service('web', ...pods(1)),
    route('good', 'app.test', 'web'),
    route('same', 'app.test/', 'web'),
    route('keyless', 'keyless.test', 'web', { tls: { termination: 'edge', certificate: 'text' } }),
    ingress('paths', [rule('a.test', 'web', 'Prefix', 81), rule('B.test', 'web')]),
    ingress('foreign', [rule('c.test', 'web')], { ingressClassName: 'nginx' }),
    route('missing', 'missing.test', 'web', { alternateBackends: [{ name: 'gone' }] }),
    route('port', 'port.test', 'web', { port: { targetPort: 'https' } }),
    route('tls', 'tls.test', 'web', { tls: { termination: 'edge' } }, { 'router.openshift.io/cookie_name': 'x y' }),
    slice('stray', '', ['10.0.0.1'], HTTP),
  ];
  const { errors, warnings } = checkRoutes(objects, DEFAULT_SETTINGS);
  const places = (problems) => problems.map(({ object, path }) => `${object.metadata.name} ${path.join('.')}`);
  expect(places(errors)).toEqual(['same spec.host', 'keyless spec.tls', 'paths spec.rules.1.host']);
  expect(errors[0].object).toBe(objects[3]);
  expect(places(warnings)).toEqual([
    'paths spec.rules.0.http.paths.0.backend.service.port',
    'missing spec.alternateBackends.0.name',
    'port spec.port.targetPort',
    'tls metadata.annotations.router.openshift.io/cookie_name',
    'foreign spec.ingressClassName',
    'stray metadata',
  ]);
  expect(warnings[2].message).toContain('listen on 80 ("http")');
});
