import fc from 'fast-check';
import { expect, test } from 'vitest';
import { globalFacts } from './facts.ts';
import { extended } from './openapi.ts';
import { Schema } from './schema.ts';
import { convertSettings } from './settings.ts';
import { Values } from './values.ts';

const { signal } = new AbortController();
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });

function problem(schema: object, value: object, options?: object) {
  try {
    return new Schema(schema).check('s', value, options);
  } catch (error) {
    return error.message;
  }
}

test("the layers are the files, the settings' defaults, the settings, the values' defaults and the patches", () => {
  const config = object({ b: { default: 'config' }, c: { default: 'config' }, orphan: object({ x: { default: 1 } }) });
  const own = object({ a: { default: 'values' }, d: { default: 'values' }, e: { default: 'values' } });
  const values = new Values({
    key: 'm',
    settings: { schema: new Schema(config) },
    valuesSchema: new Schema(extended(own, config)),
  });
  values.configure({ a: 'file', b: 'file' }, { c: 'user' });
  values.patch([{ op: 'add', path: '/m/e', value: 'hook' }]);
  expect(values.current).toEqual({ a: 'file', b: 'config', c: 'user', d: 'values', e: 'hook' });
  expect(values.settings).toEqual({ c: 'user' });
});

test('a patch is applied whole or not at all, and is replayed where its path still exists', () => {
  const values = new Values({
    key: 'm',
    settings: {},
    valuesSchema: new Schema(object({ a: { additionalProperties: true }, n: { type: 'integer' } })),
  });
  values.configure({}, { a: {} });
  values.patch([
    { op: 'add', path: '/m/a/x', value: 1 },
    { op: 'add', path: '/m/n', value: 1 },
  ]);
  const first = { op: 'add', path: '/m/n', value: 2 };
  for (const [second, message] of [
    [{ op: 'add', path: '/m/n', value: 'x' }, /m.n must be integer/],
    [{ op: 'replace', path: '/m/n', value: 3 }, /use add/],
    [{ op: 'add', path: '/mm', value: 3 }, /only \/m/],
    [{ op: 'add', path: '/m/__proto__/x', value: 3 }, /cannot add/],
  ])
    expect(() => values.patch([first, second])).toThrow(message);
  expect(values.current).toEqual({ a: { x: 1 }, n: 1 });
  values.configure({}, {});
  expect(values.current).toEqual({ n: 1 });
});

test('replaying the patches on the same layers gives the same values', () => {
  const path = fc
    .array(fc.constantFrom('a', 'b', 'list', '0', '-'), { minLength: 1, maxLength: 3 })
    .map((steps) => `/m/${steps.join('/')}`);
  const operation = fc.record({
    op: fc.constantFrom('add', 'add', 'remove', 'copy', 'move'),
    path,
    from: path,
    value: fc.constantFrom(1, {}, [], { a: {} }),
  });
  fc.assert(
    fc.property(fc.array(operation, { maxLength: 30, size: 'max' }), (operations) => {
      const values = new Values({ key: 'm', settings: {} });
      const base = { a: { b: {} }, list: [{}, 2] };
      values.configure(base, {});
      for (const each of operations) {
        try {
          values.patch([each]);
        } catch {
          continue;
        }
      }
      const patched = values.current;
      values.configure(base, {});
      expect(values.current).toEqual(patched);
    }),
    { seed: 10, numRuns: 1000 },
  );
});

test('an object refuses unknown fields, down to one that has its own word on them', () => {
  const schema = object({
    bare: { type: 'object' },
    open: object({ inner: { type: 'object' } }, { additionalProperties: true }),
  });
  expect(problem(schema, { bare: { x: 1 } })).toBe('s.bare.x is not a known field');
  expect(problem(schema, { open: { x: 1, inner: { y: 1 } } })).toBeUndefined();
});

test('what only Helm needs is required only for Helm, and no message quotes a value', () => {
  const schema = object({ key: { type: 'string', pattern: '^(a+)+$' } }, { 'x-required-for-helm': ['key'] });
  expect([problem(schema, {}), problem(schema, {}, { forHelm: true })]).toEqual([undefined, 's.key is required']);
  expect(problem(schema, { key: `${'a'.repeat(100)}secret` })).toBe('s.key must match pattern "^(a+)+$"');
});

test('CEL rules hold at any depth, and one with oldSelf only against an old value', () => {
  const rule = (expression: string) => ({ 'x-deckhouse-validations': [{ expression, message: 'no' }] });
  const schema = object({
    list: { type: 'array', items: object({ n: { type: 'integer' } }, rule('self.n + 1 < 5')) },
    id: rule('self == oldSelf'),
  });
  expect(problem(schema, { list: [{ n: 1 }, { n: 4 }], id: 1 })).toBe('s.list[1]: no');
  expect(problem(schema, { id: 1 }, { old: { id: 2 } })).toBe('s.id: no');
  expect(problem(object({ a: rule('self ==') }), {})).toMatch(/is not CEL/);
  expect(problem(object({ a: { $ref: '#/properties/a' } }), {})).toMatch(/cycle/);
});

test('settings are converted by each step in turn, with real jq', async () => {
  const format = {
    version: 3,
    conversions: new Map([
      [2, ['.b = .a # why', 'del(.a)']],
      [3, ['.b |= ascii_upcase']],
    ]),
  };
  expect(await convertSettings(format, { version: 1, settings: { a: 'x' } }, signal)).toEqual({ b: 'X' });
  expect(await convertSettings(format, { version: 3, settings: { a: 'x' } }, signal)).toEqual({ a: 'x' });
  await expect(convertSettings(format, { version: 2, settings: { b: { key: 'secret' } } }, signal)).rejects.toThrow(
    /^spec.settings cannot be converted to version 3(?!.*secret)/,
  );
});

test("the global values count nodes by role, and name the cluster's domain and default classes", () => {
  const labelled = (...labels: string[]) => ({
    metadata: { labels: Object.fromEntries(labels.map((label) => [label, ''])) },
  });
  const master = labelled('node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master');
  const seen = {
    kubernetesVersion: '1.34.1',
    nodes: [master, master, labelled('node-role.deckhouse.io/load-balancer')],
    storageClasses: [
      { metadata: { name: 'fast', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } } },
    ],
    corefile: '.:53 {\n  kubernetes corp.example. in-addr.arpa {',
  };
  expect(
    globalFacts({ version: '1.0.0', image: 'registry.example.com:5000/a/fairlead:1@sha256:0' }, seen),
  ).toMatchObject({
    modulesImages: { registry: { base: 'registry.example.com:5000/a/fairlead', path: '/a/fairlead' } },
    discovery: {
      d8SpecificNodeCountByRole: { master: 2, loadBalancer: 1 },
      clusterControlPlaneIsHighlyAvailable: true,
      clusterDomain: 'corp.example',
      defaultStorageClass: 'fast',
    },
  });
});
