import fc from 'fast-check';
import { dump } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { formatDiagnostic, sortDiagnostics } from './diagnostic.ts';
import { isCutShort } from './half-written.ts';
import { combine, parseSource } from './parse.ts';
import { decodeText } from './sources.ts';

const read = (text) => combine([parseSource({ name: 'f', text })]);
const errorsOf = (text) => sortDiagnostics(read(text).errors).map((error) => formatDiagnostic(error));
const head = (kind) =>
  `apiVersion: network.deckhouse.io/v1alpha1\nkind: ${kind}\nmetadata: {name: a}\nspec:\n  nodeSelector: {}\n`;
const withRoute = (route) => `${head('RoutingTable')}  routes:\n  - ${route}\n`;
const withSelectors = (selectors) =>
  `${head('IPRuleSet')}  rules:\n  - {priority: 1, actions: {lookup: {ipRoutingTableID: 1}},\n     selectors: ${selectors}}\n`;
const table = withRoute('{destination: 10.0.0.0/8, gateway: 192.0.2.1, dev: "007", metric: 5, onLink: true}');

describe('files as people save them', () => {
  const clean = read(table).resources;
  test.each([
    ['CRLF', table.replaceAll('\n', '\r\n')],
    ['a BOM', decodeText(Buffer.from(`\ufeff${table}`))],
    ['empty documents', `---\n# note\n---\n${table}...\n---\n`],
    ['a directive', `# note\n%YAML 1.1\n---\n${table}`],
    ['a quoted number and YAML 1.1', table.replace('5', '"5.0"').replace('true', 'Yes').replace('"007"', '007')],
    ['a tag', table.replace('metric: 5', 'metric: !!int 5')],
    ['JSON with tabs', JSON.stringify(clean[0], undefined, '\t')],
    ['a List', dump({ apiVersion: 'v1', kind: 'List', metadata: { resourceVersion: '' }, items: clean })],
    [
      "the API's own list",
      dump({
        apiVersion: clean[0].apiVersion,
        kind: 'RoutingTableList',
        items: [{ metadata: { name: 'a' }, spec: clean[0].spec }],
      }),
    ],
    ['nulls', table.replace('{name: a}', '{name: a, creationTimestamp: null, labels: }')],
  ])('%s changes nothing', (_, text) => {
    expect(clean).toHaveLength(1);
    expect(read(text)).toMatchObject({ errors: [], resources: clean });
  });

  test('anchors and merges work, and a label keeps its spelling', () => {
    const text = withRoute(
      '&first {destination: 10.0.0.0/8, gateway: 192.0.2.1}\n  - {<<: *first, destination: 11.0.0.0/8}',
    );
    const [{ spec }] = read(text.replace('nodeSelector: {}', 'nodeSelector: {version: 1.10, edge: true}')).resources;
    expect(spec).toMatchObject({
      nodeSelector: { version: '1.10', edge: 'true' },
      routes: [{}, { destination: '11.0.0.0/8', gateway: '192.0.2.1' }],
    });
  });
});

test.each([
  [
    withRoute('{destination: 10.0.0.0/8, gateway: "2001:db8::1"}'),
    'f:7:40: gateway 2001:db8::1 is IPv6, but destination 10.0.0.0/8 is IPv4',
  ],
  [
    withRoute('{destination: 10.0.0.1/8, dev: eth0}'),
    'f:7:19: destination 10.0.0.1/8 has host bits set: the network is 10.0.0.0/8',
  ],
  [withRoute('{destination: 10.0.0.0/8, gatway: 192.0.2.1}'), 'f:7:31: unknown field "gatway": did you mean gateway?'],
  [withRoute('{Destination: 10.0.0.0/8, dev: eth0}'), 'f:7:6: unknown field "Destination": did you mean destination?'],
  [withRoute('{destination: 10.0.0.0/8, via: 192.0.2.1}'), 'f:7:31: unknown field "via": did you mean gateway?'],
  [withRoute('{destination: 10.0.0.0/8}'), 'f:7:5: routes[0] needs a gateway, a dev or both'],
  [withRoute('{dev: eth0}'), 'f:7:5: destination is missing'],
  [
    withRoute('{destination: 10.0.0.0/8, dev: eth0, metric: 010}'),
    'f:7:50: metric must be a whole number from 0 to 4294967295 with no leading zero, not "010"',
  ],
  [
    withRoute('{destination: 10.0.0.0/8, type: Blackhole, dev: eth0}'),
    'f:7:53: dev has no meaning in a route of type blackhole',
  ],
  [
    withRoute('{destination: "::/0", gateway: "fe80::1"}'),
    'f:7:36: gateway fe80::1 is link-local, so the route needs a dev too',
  ],
  [withRoute('{destination: 10.0.0.0/8, dev: a, dev: b}'), 'f:7:39: not valid YAML: duplicated mapping key'],
  [table.replace('nodeSelector: {}', 'nodeSelector:'), 'f:5:3: nodeSelector is missing'],
  [table.replace('nodeSelector: {}', 'nodeSelector: {edge: }'), 'f:5:18: edge is missing'],
  [`${table}---\n${table}`, 'f:11:18: RoutingTable/a is already defined at f:3:18'],
  [withSelectors('{not: true}'), 'f:8:6: selectors needs at least one selector besides not'],
  [
    withSelectors('{not: true, from: [10.0.0.0/8, 11.0.0.0/8]}'),
    expect.stringMatching(/^f:8:23: not cannot be used with several prefixes/),
  ],
  [
    withSelectors('{from: [10.0.0.0/8, "::/0"], to: [11.0.0.0/8]}'),
    'f:8:37: from[1] ::/0 is IPv6, but to has no IPv6 prefix',
  ],
  [withSelectors('{tos: 0xb8}'), 'f:8:23: tos 0xb8 cannot be matched: an IPv4 rule may use only the bits 0x1c'],
  [withSelectors('{dportRange: {start: 9, end: 8}}'), 'f:8:46: end 8 is below start 9'],
  [withSelectors('{dportRange: {strat: 9}}'), 'f:8:31: unknown field "strat": did you mean start?'],
  [withSelectors('{from: 10.0.0.0/8}'), 'f:8:24: from must be a list, not text'],
  ['routes:\n- {to: default, via: 192.0.2.1, onlink: true}', 'f:2:33: unknown field "onlink": did you mean on-link?'],
  ['```yaml\nroutes: []\n```', 'f:1:1: not valid YAML: this is a Markdown fence: remove the line'],
  ['rules:\u00a0[]\nroutes: []', 'f:1:7: not valid YAML: this is a no-break space: type a plain one'],
  ['Routes: []', 'f:1:1: unknown field "Routes": did you mean routes?'],
  ['- to: default', expect.stringMatching(/^f:1:1: a document must be a mapping, not a list/)],
  ['ipruler-config: {routes: []}', expect.stringMatching(/pass only what is under ipruler-config/)],
])('a mistake gives one message with its position (%#)', (text, message) => {
  expect(errorsOf(text)).toEqual([message]);
  expect(errorsOf(text.replaceAll('\n', '\r\n'))).toEqual([message]);
});

test('in an ipruler config, an unknown key that is no near miss only warns', () => {
  const { errors, warnings, resources } = read('owner: ops\nvlans:\n- {name: v, link: eth0, id: 5, ip: 10.0.0.1}');
  expect({ errors, resources }).toMatchObject({ errors: [], resources: [{ vlans: [{ id: 5 }] }] });
  expect(warnings.map(({ line, column }) => [line, column]).sort()).toEqual([
    [1, 1],
    [3, 32],
  ]);
});

describe('kinds', () => {
  const object = (apiVersion, kind) =>
    `routes: []\n---\n${dump({ apiVersion, kind, metadata: { name: 'x' } }, { skipInvalid: true })}`;
  test.each([
    ['rbac.authorization.k8s.io/v1', 'Role'],
    ['serving.knative.dev/v1', 'Service'],
    ['serving.knative.dev/v1', 'Route'],
    ['gateway.networking.k8s.io/v1', 'HTTPRoute'],
    ['network.deckhouse.io/v1alpha1', 'EgressGateway'],
    ['internal.network.deckhouse.io/v1alpha1', 'SDNInternalNodeRoutingTable'],
    ['gateway.solo.io/v1', 'RouteTable'],
    ['v1', 'ServiceAccount'],
    ['v1', 'Node'],
    ['v1', 'ConfigMap'],
  ])('%s %s is skipped', (apiVersion, kind) => {
    expect(read(object(apiVersion, kind))).toMatchObject({ errors: [], unused: [kind] });
  });

  test.each([
    ['network.deckhouse.io/v1alpha1', 'routingtable', /did you mean RoutingTable/],
    ['network.deckhouse.io/v1alpha1', 'RouteTable', /did you mean RoutingTable/],
    ['network.deckhouse.io/v1alpha1', 'IPRule', /did you mean IPRuleSet/],
    ['network.deckhouse.io/v1alpha1', 'IPRoutingRuleSet', /did you mean IPRuleSet/],
    ['deckhouse.io/v1alpha1', 'IPRuleSet', /has network.deckhouse.io\/v1alpha1/],
    ['example.com/v1', 'RoutingTable', /has network.deckhouse.io\/v1alpha1/],
    [undefined, 'RoutingTable', /apiVersion is missing/],
    ['network.deckhouse.io/v1alpha1', undefined, /kind is missing/],
    ['v1', 'Route', /has route.openshift.io\/v1/],
    ['route.openshift.io/v1', 'Rute', /did you mean Route/],
    ['routes.openshift.io/v1', 'Route', /has route.openshift.io\/v1/],
    ['v1', 'Endpoint', /did you mean Endpoints/],
    ['discovery.k8s.io/v1beta1', 'EndpointSlice', /has discovery.k8s.io\/v1$/],
    ['v1', 'list', /did you mean List/],
  ])('%s %s is a slip', (apiVersion, kind, message) => {
    expect(errorsOf(object(apiVersion, kind))).toEqual([expect.stringMatching(message)]);
  });
});

describe('limits', () => {
  const nested = (levels) => `kind: Other\na: ${'['.repeat(levels - 1)}x${']'.repeat(levels - 1)}`;
  test('100 levels of nesting pass, and 101 or 100,000 do not', () => {
    expect(errorsOf(`routes: []\n---\n${nested(100)}`)).toEqual([]);
    for (const levels of [101, 100_000])
      expect(errorsOf(nested(levels))).toEqual([expect.stringMatching(/limit of 100 levels/)]);
  });

  test('aliases may not explode a document, deepen it past the limit, or contain themselves', () => {
    const bomb = Array.from(
      { length: 30 },
      (_, i) => `k${i}: &a${i} [${i === 0 ? 'lol' : `*a${i - 1}, *a${i - 1}`}]`,
    ).join('\n');
    const chain = Array.from({ length: 120 }, (_, i) => `k${i}: &a${i} [${i === 0 ? 'x' : `*a${i - 1}`}]`).join('\n');
    expect(errorsOf(bomb)).toEqual([expect.stringMatching(/^f:\d+:\d+: aliases expand/)]);
    expect(errorsOf(chain)).toEqual([expect.stringMatching(/limit of 100 levels/)]);
    expect(errorsOf('kind: List\nitems: &a [*a]')).toEqual([expect.stringMatching(/aliases expand/)]);
  });

  test('an error in each of 200,000 routes is reported', () => {
    expect(read(`routes:\n${'- {to: x, dev: a}\n'.repeat(200_000)}`).errors).toHaveLength(200_000);
  });
});

test('any damage to a file gives resources or errors with a position, and never an exception', () => {
  const text = `${table}---\n${withSelectors('{from: [10.0.0.0/8], uidRange: {start: 0}}')}---\nroutes:\n- {to: default, via: 192.0.2.1}\n`;
  const insertion = fc.constantFrom(
    '',
    '\n',
    ' ',
    ':',
    '- ',
    '[',
    '}',
    '"',
    '*a',
    '&a ',
    '!',
    '\t',
    '\0',
    '---\n',
    '__proto__: ',
    'null',
    '? ',
    '<<: ',
  );
  const edits = fc.array(fc.tuple(fc.nat(text.length), fc.nat(12), insertion), { minLength: 1, maxLength: 3 });
  const property = fc.property(edits, (all) => {
    const damaged = all.reduce(
      (soFar, [at, cut, inserted]) => soFar.slice(0, at) + inserted + soFar.slice(at + cut),
      text,
    );
    const { errors, resources } = read(damaged);
    expect(errors.length + resources.length).toBeGreaterThan(0);
    for (const { line } of errors) expect(line).toBeLessThanOrEqual(damaged.split('\n').length);
  });
  fc.assert(property, { seed: 2, numRuns: 3000 });
});

test.each([
  ['a: 1', 'a: 10\nb: 2\n', true],
  ['a: 10\n', 'a: 10\nb: 2\n', false],
  ['a: 10', 'a: 10\r\nb: 2\r\n', false],
  ['a: 1', 'a: 10', false],
  ['a: 2', 'a: 10\nb: 2\n', false],
])('%j after %j is cut short: %s', (text, earlier, verdict) => {
  expect(isCutShort(text, earlier)).toBe(verdict);
});
