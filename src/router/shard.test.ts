import { expect, test } from 'vitest';
import { ingress, ingressClass, labelled, namespace, route, rule } from '../../test/router/manifests.ts';
import { tableWith, verdictsOf } from '../../test/router/verdicts.ts';
import { parseFieldSelector, parseLabelSelector } from './shard.ts';

const LABELS = { tier: 'web', 'example.com/size': '5', blank: '' };

test.for([
  [
    true,
    ['', ' ', 'tier', '!zone', 'tier=web', 'tier == web', 'zone!=a', 'blank=', 'tier in (db, web)', '!constructor'],
  ],
  [true, ['zone notin (a,b),tier in(web) , example.com/size>4', 'example.com/size < 6', 'blank in ()']],
  [
    false,
    ['zone', '! tier', 'tier=Web', 'tier!=web', 'zone=', 'zone in (a)', 'tier notin (web)', 'tier>1', 'tier,zone'],
  ],
] as const)('label selectors that give %s do', ([selected, texts]) => {
  expect(texts.filter((text) => parseLabelSelector(text)(LABELS) !== selected)).toEqual([]);
});

test.for(['a,', 'a b', 'a=b c', '!a=b', 'a in b', 'a in (b', '=b', 'a=b=c', 'A/b', 'a>b', 'a: b', '-a'])(
  'the label selector %j is refused with the part at fault',
  (text) => expect(() => parseLabelSelector(text)).toThrow(/"/),
);

test('a field selector takes escapes, and only the fields of a Route', () => {
  const selects = parseFieldSelector(String.raw`metadata.name!=a, spec.path==/x\,y\=`);
  expect([selects({ 'spec.path': '/x,y=' }), selects({ 'spec.path': '/x' })]).toEqual([true, false]);
  expect(() => parseFieldSelector('spec.hots=a')).toThrow('did you mean spec.host?');
  expect(() => parseFieldSelector('spec.host')).toThrow('not a requirement');
});

test.for([
  [{ namespace: 'b' }, ['b']],
  [{ labels: 'shard=b' }, ['b']],
  [{ fields: 'spec.to.name=two' }, ['b']],
  [{ namespaceLabels: 'kubernetes.io/metadata.name=b' }, ['b']],
  [{ namespaceLabels: 'team' }, ['a']],
] as const)('with the shard %j, the others have no verdict and hold no claim', ([shard, names]) => {
  const objects = [
    namespace('a', { team: 'x' }),
    route('a/a', 'app.test', 'one'),
    labelled(route('b/b', 'app.test', 'two'), { shard: 'b' }),
  ];
  const verdicts = verdictsOf(objects, { shard });
  expect(verdicts.map(({ object, routes }) => routes[0].refusal ?? object.metadata.name)).toEqual(names);
});

test('an Ingress is ours with no class or with one of our controller, and moves when its class does', () => {
  const table = tableWith();
  const classed = (spec = {}, annotations = {}) => ingress('i', [rule('app.test', 'web')], spec, annotations);
  table.upsert(ingressClass('ours', 'openshift.io/ingress-to-route'));
  table.upsert(classed({ ingressClassName: 'late' }));
  expect(table.settle().transitions).toEqual([{ key: 'Ingress default/i' }]);
  expect(table.owns(classed())).toBe(true);
  expect(table.owns(classed({ ingressClassName: 'ours' }))).toBe(true);
  expect(table.owns(classed({ ingressClassName: 'ours' }, { 'kubernetes.io/ingress.class': 'nginx' }))).toBe(false);
  table.upsert(ingressClass('late'));
  expect([...table.settle().changes.values()]).toMatchObject([{ host: 'app.test' }]);
  table.remove('IngressClass late');
  expect([...table.settle().changes.values()]).toEqual([undefined]);
});
