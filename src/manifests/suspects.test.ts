import { expect, test } from 'vitest';
import { ingress, ingressClass, namespace, route, rule, tls } from '../../test/router/manifests.ts';
import { combine, parseSource } from './parse.ts';

function read(...documents: (object | string)[]) {
  const text = documents.map((each) => (typeof each === 'string' ? each : JSON.stringify(each))).join('\n---\n');
  const { errors, warnings, resources } = combine([parseSource({ name: 'f', text })]);
  const messages = (diagnostics) => diagnostics.map(({ message }) => message);
  return { errors: messages(errors), warnings: messages(warnings), kinds: resources.map(({ kind }) => kind) };
}

const ROUTE = route('r', 'app.test', 'web');
const ODD_SECRET = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, data: 'hunter2' };
const oddIngress = (spec = {}) => ingress('i', [], { ruels: [], ...spec });

test.for([
  [ODD_SECRET],
  [namespace('Not A Name')],
  [namespace('a'), namespace('a', { team: 'b' })],
  [{ ...ingressClass('c'), spec: [] }],
  [{ ...ingress('i', []), apiVersion: 'extensions/v1beta1' }],
  [{ ...ingress('i', []), kind: 'Ingres' }],
  [{ ...ingress('i', []), kind: 'Ｉｎｇｒｅｓｓ' }],
  [oddIngress({ ingressClassName: 'nginx' })],
])('odd document %# that no route needs only warns', (documents) => {
  expect(read(ROUTE, ...documents)).toMatchObject({ errors: [], warnings: [expect.stringContaining('is skipped')] });
});

test("another project's kind of a like name, and an object that is repeated as it is, pass in silence", () => {
  const foreign = { apiVersion: 'config.openshift.io/v1', kind: 'Ingress', metadata: { name: 'cluster' } };
  expect(read(ROUTE, foreign, namespace('a'), namespace('a'))).toMatchObject({ errors: [], warnings: [] });
});

test.for([
  [oddIngress()],
  [oddIngress({ ingressClassName: 'c' }), ingressClass('c')],
  [
    ingress('i', [rule('app.test', 'web')], { ingressClassName: 'c' }),
    { ...ingressClass('c'), spec: { controler: 'x' } },
  ],
  [route('r', 'app.test', 'web', tls('edge', undefined, { externalCertificate: { name: 's' } })), ODD_SECRET],
])('a slip %# that would take routes away is an error', (documents) => {
  expect(read(...documents).errors).toEqual([expect.stringMatching(/did you mean|must be a mapping, not text/)]);
});

test('an Ingress is usable input, also in a list, and what only serves routes is not', () => {
  const list = {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'IngressList',
    items: [{ metadata: { name: 'i' }, spec: {} }],
  };
  expect(read(list)).toEqual({ errors: [], warnings: [], kinds: ['Ingress'] });
  expect(read(namespace('a'), ingressClass('c'), ODD_SECRET).errors).toEqual([
    expect.stringMatching(/nothing that Fairlead uses.*only Namespace, IngressClass, Secret/),
  ]);
});

test.for([
  'stringData: {password: *hunter2}',
  'stringData: {password: !hunter2 }',
  'stringData: {password: !hunter2!x }',
  'stringData: {password: "hunter2}',
  'apiVersion: route.openshift.io/v1\nkind: Route\nspec:\n  tls:\n    termination: edge\n      -----BEGIN PRIVATE KEY-----\n      hunter2',
])('no message about %j quotes the secret', (text) => {
  const { errors } = read(text);
  expect(errors.length).toBeGreaterThan(0);
  expect(errors.join()).not.toContain('hunter2');
});
