import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Command } from '../../../haproxy/commands.ts';
import { aliasOfRoute } from '../alias.ts';
import { byRank, mapEntries } from '../maps.ts';
import { checkedBlueprint, fits, poolSizeOf } from './blueprints.ts';
import { readDeclarations } from './declarations.ts';
import { planMap } from './map-edits.ts';
import { habitsOf, membersOf } from './server-options.ts';
import { declaredServers, planServers } from './servers.ts';

const routeWith = (spec = {}, annotations = {}) => ({
  metadata: { name: 'app', annotations },
  spec: { host: 'app.test', to: { name: 'web' }, ...spec },
});
const endpoint = (id: string, fields = {}) => ({
  id,
  ip: '10.0.0.1',
  port: '80',
  targetName: id,
  portName: '',
  idHash: `hash-${id}`,
  noHealthCheck: false,
  ...fields,
});
const declared = (lines: string) => readDeclarations(`backend be\n${lines}`).get('be')!;

test('after any changes, a map answers each request as one that is written anew', () => {
  const hosts = ['a.x.test', 'b.x.test', 'a.y.test'];
  const paths = ['', '/a', '/a/', '/a/b', '/ab'];
  const place = fc.record({
    host: fc.constantFrom(...hosts),
    path: fc.constantFrom(...paths),
    wildcardPolicy: fc.constantFrom('None', 'Subdomain'),
  });
  const changes = fc.array(fc.tuple(fc.constantFrom(...'pqrstu'), fc.option(place, { nil: undefined }), fc.nat(2)), {
    maxLength: 30,
    size: 'max',
  });
  const answers = (lines: string[][]) =>
    hosts.flatMap((host) => paths.map((path) => lines.find(([key]) => new RegExp(key!).test(host + path))?.[1]));
  const property = fc.property(changes, (steps) => {
    const map = { name: 'm', version: 0, entries: new Map() };
    let [lines, draft]: [string[][], string[][]] = [[], []];
    const run = ({ words }: Command) => {
      const [verb, , name, key, value] = words;
      if (verb === 'prepare') draft = [];
      else if (verb === 'commit') lines = draft;
      else if (verb === 'add') (name === 'm' ? lines : draft).push(words.slice(-2));
      else lines = lines.flatMap((line) => (line[0] !== key ? [line] : verb === 'set' ? [[key!, value!]] : []));
    };
    for (const [id, spec, value] of steps) {
      const alias = spec && aliasOfRoute(routeWith(spec));
      const entry = alias && {
        ...alias,
        ...mapEntries('os_http_be.map', id, alias, 'current')[0]!,
        value: String(value),
      };
      if (
        [...map.entries].some(([other, each]) => other !== id && each.key === entry?.key && each.value !== entry?.value)
      ) {
        expect(() => planMap(map, id, entry)).toThrow('still has its host and path');
        continue;
      }
      const { writes, deletions, version } = planMap(map, id, entry);
      [...writes, ...deletions].forEach(run);
      map.version = version;
      if (entry) map.entries.set(id, entry);
      else map.entries.delete(id);
      expect(answers(lines)).toEqual(
        answers([...map.entries.values()].sort(byRank).map(({ key, value }) => [key, value])),
      );
    }
  });
  fc.assert(property, { seed: 7, numRuns: 150 });
});

test('a backend fits only a route that would get the same one', () => {
  const edge = (insecureEdgeTerminationPolicy?: string) => ({
    tls: { termination: 'edge', insecureEdgeTerminationPolicy },
  });
  const fit = (route, model = routeWith(), lines = '') =>
    fits(aliasOfRoute(route), aliasOfRoute(model), declared(lines));
  const rewrite = { 'haproxy.router.openshift.io/rewrite-target': '/' };
  expect(
    fit(routeWith({ host: 'other.test', path: '/a' }, { 'kubectl.kubernetes.io/last-applied-configuration': '{}' })),
  ).toBe(true);
  expect(fit(routeWith(edge('Redirect')), routeWith(edge()), 'cookie c secure')).toBe(true);
  expect(fit(routeWith(edge('Allow')), routeWith(edge()), 'cookie c')).toBe(true);
  expect(fit(routeWith(edge('Allow')), routeWith(edge()), 'cookie c secure')).toBe(false);
  expect(fit(routeWith(edge()))).toBe(false);
  expect(fit(routeWith({}, { any: 'x' }))).toBe(false);
  expect(fit(routeWith(), routeWith({}, { any: 'x' }))).toBe(false);
  expect(fit(routeWith({ alternateBackends: [{ name: 'b' }] }))).toBe(false);
  expect(fit(routeWith({ path: '/a' }, rewrite), routeWith({ path: '/b' }, rewrite))).toBe(false);
});

test('a blueprint is checked as a route is, and so is its pool size', () => {
  const request = [{ name: 'X', action: { type: 'Set', set: { value: '%[env(HOME)]' } } }];
  expect(() => checkedBlueprint(routeWith({ httpHeaders: { actions: { request } } }))).toThrow('must use %');
  expect(() => checkedBlueprint(routeWith({ tls: { termination: 'reencrypt' } }))).toThrow(
    'no destinationCACertificate',
  );
  const warnings: string[] = [];
  const sizes = ['0', '25', '-1', 'many', '10001'].map((size) =>
    poolSizeOf(routeWith({}, { 'router.openshift.io/pool-size': size }), (what) => warnings.push(what)),
  );
  expect(sizes).toEqual([0, 25, undefined, undefined, undefined]);
  expect(warnings).toHaveLength(3);
});

/** The commands that replace the server `a` with `b`. */
function replacing(lines: string, { branch = 300, spec = {}, fields = {} } = {}) {
  const [alias, next] = [endpoint('a'), endpoint('b', fields)].map((each) =>
    aliasOfRoute(routeWith(spec), () => [each]),
  );
  const declaration = declared(lines);
  const origin = { name: 'be', alias: alias!, declaration, habits: habitsOf([declaration], branch) };
  const { steps } = planServers(
    origin,
    declaredServers(origin),
    { members: membersOf(next!), cookieKey: 'k', busy: new Set() },
    () => 9,
  );
  return steps
    .flat()
    .map(({ words }) => words.join(' '))
    .join('\n');
}

test("a live server gets its sibling's options, the defaults, and a cookie of its own", () => {
  const commands = replacing(
    `cookie c insert\ndefault-server check inter 2s\nserver a :80 cookie hash-a send-proxy ssl ca-file '/a b' # note`,
  );
  expect(commands).toContain('pool-purge-delay 5s check inter 2s send-proxy ssl ca-file /a b cookie hash-b\n');
  expect(commands).toContain('enable health be/b');
});

const reencrypt = { tls: { termination: 'reencrypt' } };

test.for([
  ['only if the cookie is dynamic', 'cookie c insert\nserver a :80 cookie x', { branch: 206 }],
  ['reuses no connection', 'server a :80 ssl alpn h2,http/1.1', { branch: 206 }],
  ['which protocol it speaks', 'server a :80', { fields: { appProtocol: 'h2c' } }],
  ["the template's own options", 'server a :80 send-proxy', { fields: { appProtocol: 'http' } }],
  ['how it is verified', 'server a :80 ssl', { spec: reencrypt, fields: { appProtocol: 'https' } }],
  ['in the option verifyhost', 'server a :80 ssl verifyhost web\nserver _dynamic-pod-1 :1 ssl', { spec: reencrypt }],
  ['has been idled', 'server a :80', { fields: { noHealthCheck: true } }],
  ['declares no server a', 'server other :80', {}],
] as const)('a change of servers asks for a reload, with "%s"', ([message, lines, options]) => {
  expect(() => replacing(lines, options)).toThrow(message);
});
