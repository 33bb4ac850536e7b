import { test } from 'vitest';
import { expectAnswers } from './answers.ts';
import { ingress, labelled, namespace, route, rule, service } from './manifests.ts';
import { newSite, RUN } from './site.ts';

async function siteWithTenants() {
  const site = await newSite();
  const [a, b] = await site.pods('a', 'b');
  return { site, services: [...service('a/web', a), ...service('b/web', b)] };
}

test('a router serves the Routes and Ingresses whose labels it selects, and the others hold no claim', async () => {
  const { site, services } = await siteWithTenants();
  const objects = (labels: object) => [
    services,
    labelled(route('a/web', 'shared.test', 'web'), labels),
    labelled(ingress('a/web', [rule('ingress.test', 'web')]), labels),
    labelled(route('b/web', 'shared.test', 'web'), { zone: 'edge' }),
    labelled(route('b/retired', 'retired.test', 'web'), { zone: 'dmz', retired: '' }),
    route('b/bare', 'bare.test', 'web'),
  ];
  await site.run(objects({ zone: 'inner' }), RUN, { ROUTE_LABELS: 'zone in (dmz, edge), !retired' });
  await expectAnswers(site.client, { 'shared.test': 'b', 'ingress.test': 503, 'retired.test': 503, 'bare.test': 503 });

  site.write(objects({ zone: 'dmz' }));
  await site.answers('shared.test', 'a');
  await site.answers('ingress.test', 'a');
  site.write(objects({}));
  await site.answers('shared.test', 'b');
  await site.answers('ingress.test', 503);
});

test.for([
  ['--fields metadata.namespace=a,metadata.name!=two', ['a', 503, 'a', 503]],
  ['--fields spec.host=two.test', [503, 'a', 503, 503]],
  ['--namespace b', [503, 503, 503, 'b']],
] as const)('%s selects its own routes', async ([flag, [one, two, three, four]]) => {
  const { site, services } = await siteWithTenants();
  const objects = [
    services,
    route('a/one', 'one.test', 'web'),
    route('a/two', 'two.test', 'web'),
    ingress('a/three', [rule('three.test', 'web')]),
    route('b/four', 'four.test', 'web'),
  ];
  await site.run(objects, `${RUN} ${flag}`);
  await expectAnswers(site.client, { 'one.test': one, 'two.test': two, 'three.test': three, 'four.test': four });
});

test('a router follows the labels of the Namespaces in its files', async () => {
  const { site, services } = await siteWithTenants();
  const base = [
    services,
    route('a/web', 'a.test', 'web'),
    ingress('a/web', [rule('ingress.test', 'web')]),
    route('b/web', 'b.test', 'web'),
  ];
  await site.run([...base, namespace('a', { zone: 'dmz' })], `${RUN} --namespace-labels zone=dmz`);
  await expectAnswers(site.client, { 'a.test': 'a', 'ingress.test': 'a', 'b.test': 503 });

  site.write([...base, namespace('a', { zone: 'inner' }), namespace('b', { zone: 'dmz' })]);
  await site.answers('b.test', 'b');
  await site.answers('a.test', 503);
  await site.answers('ingress.test', 503);
  site.write(base);
  await site.answers('b.test', 503);
});
