import { expect, test } from 'vitest';
import { echoOf, expectAnswers, tally } from './answers.ts';
import { backend, haproxy, ingress, ingressClass, route, rule, service, slice } from './manifests.ts';
import { liveAndRestarted, RUN_WILDCARDS, serve, WHEN } from './served.ts';
import { newSite, RUN } from './site.ts';

/** A Service of each name, with one pod of that name. */
async function siteWith(...ids: string[]) {
  const site = await newSite();
  const pods = await site.pods(...ids.map((id) => id.replace(/.*\//, '')));
  return { site, services: ids.flatMap((id, i) => service(id, pods[i])) };
}

test.for(WHEN)("the paths of an Ingress that is added %s match by Kubernetes' rules", async (when) => {
  const { site, services } = await siteWith('exact', 'short', 'long', 'other');
  const rules = [
    rule('exact.test/cart', 'exact', 'Exact'),
    rule('exact.test/dir/', 'exact', 'Exact'),
    rule('exact.test/.well-known/acme-challenge/t', 'other', 'Exact'),
    rule('prefix.test/cart', 'short'),
    rule('prefix.test/cart/items', 'long'),
    rule('prefix.test/dir/', 'other'),
    rule('both.test/cart', 'short'),
    rule('both.test/cart', 'exact', 'Exact'),
    rule('both.test/', 'other'),
    rule('both.test/', 'exact', 'Exact'),
    rule('specific.test/cart', 'other', 'ImplementationSpecific'),
  ];
  await serve(site, [services, ingress('web', rules)], { when });

  await expectAnswers(site.client, {
    'exact.test/cart': 'exact',
    'exact.test/cart?a=/': 'exact',
    'exact.test/cart/': 404,
    'exact.test/Cart': 404,
    'exact.test/carts': 404,
    'exact.test/dir/': 'exact',
    'exact.test/dir': 404,
    'exact.test/dir/x': 404,
    'exact.test/.well-known/acme-challenge/t': 'other',
    'exact.test/.well-known/acme-challenge/t/x': 404,
    'prefix.test/': 404,
    'prefix.test/cart': 'short',
    'prefix.test/cart/': 'short',
    'prefix.test/CART': 404,
    'prefix.test/carts': 404,
    'prefix.test/cart/itemsx': 'short',
    'prefix.test/cart/items': 'long',
    'prefix.test/cart/items/1': 'long',
    'prefix.test/dir': 'other',
    'prefix.test/dir/x': 'other',
    'prefix.test/dirt': 404,
    'both.test/cart': 'exact',
    'both.test/cart/': 'short',
    'both.test/': 'exact',
    'both.test/x': 'other',
    'specific.test/cart/x': 'other',
    'specific.test/carts': 404,
  });
});

test('an Exact path hands its requests back to the Prefix beside it when it goes', async () => {
  const { site, services } = await siteWith('exact', 'prefix');
  const exact = ingress('exact', [rule('app.test/a', 'exact', 'Exact')]);
  const prefix = route('prefix', 'app.test/a', 'prefix');
  const router = await serve(site, [services, prefix, exact]);
  await expectAnswers(site.client, { 'app.test/a': 'exact', 'app.test/a/': 'prefix' });
  await router.edit([services, prefix]);
  await expectAnswers(site.client, { 'app.test/a': 'prefix', 'app.test/a/': 'prefix' });
  await router.edit([services, exact]);
  await expectAnswers(site.client, { 'app.test/a': 'exact', 'app.test/a/': 404 });
});

test('an unmatched path is 404 only while Ingresses alone claim its host', async () => {
  const { site, services } = await siteWith('web');
  const base = [services, service('empty'), ingress('web', [rule('app.test/a', 'web'), rule('app.test/e', 'empty')])];
  const router = await serve(site, base);
  await expectAnswers(site.client, { 'app.test/a': 'web', 'app.test/e': 503, 'app.test/x': 404, 'other.test': 503 });
  await router.edit([...base, route('web', 'app.test/b', 'web')]);
  await expectAnswers(site.client, { 'app.test/a': 'web', 'app.test/b': 'web', 'app.test/x': 503 });
  await router.edit(base);
  await expectAnswers(site.client, { 'app.test/b': 404 });
  await router.edit([services]);
  await expectAnswers(site.client, { 'app.test/a': 503, 'app.test/x': 503 });
});

test.for([true, false])('a wildcard host covers one label if wildcards are allowed: %s', async (allowed) => {
  const { site, services } = await siteWith('wild', 'exact');
  const objects = [services, ingress('web', [rule('*.shop.test', 'wild'), rule('www.shop.test', 'exact')])];
  const router = await serve(site, objects, { args: `${allowed ? RUN_WILDCARDS : RUN} --no-route-status 404` });
  await expectAnswers(site.client, {
    'www.shop.test': 'exact',
    'any.shop.test': allowed ? 'wild' : 404,
    'shop.test': 404,
    'two.labels.shop.test': 404,
    'unknown.test': 404,
  });
  if (!allowed) await router.printed(/Ingress default\/web.* is refused \(RouteNotAdmitted\)/);
});

test("an Ingress is served if it has no class or one of this router's, as classes come and go", async () => {
  const { site, services } = await siteWith('web');
  const classed = (name: string, ingressClassName?: string, annotation?: string) =>
    ingress(name, [rule(`${name}.test`, 'web')], { ingressClassName }, { 'kubernetes.io/ingress.class': annotation });
  const base = [
    services,
    ingressClass('openshift-default', 'openshift.io/ingress-to-route'),
    ingressClass('nginx', 'k8s.io/ingress-nginx'),
    classed('none'),
    classed('ours', 'fairlead'),
    classed('openshift', 'openshift-default'),
    classed('foreign', 'nginx'),
    classed('unknown', 'later'),
    classed('won', 'nginx', 'fairlead'),
    classed('lost', 'fairlead', 'nginx'),
  ];
  const router = await serve(site, [...base, ingressClass('fairlead')]);
  const steady = { 'none.test': 'web', 'openshift.test': 'web', 'foreign.test': 503, 'lost.test': 503 };
  await expectAnswers(site.client, { ...steady, 'ours.test': 'web', 'won.test': 'web', 'unknown.test': 503 });
  await router.edit([...base, ingressClass('later')]);
  await expectAnswers(site.client, { ...steady, 'ours.test': 503, 'won.test': 503, 'unknown.test': 'web' });
});

test('a rule without a host serves any host but those that another namespace owns', async () => {
  const { site, services } = await siteWith('a/any', 'a/own', 'b/foreign');
  const base = [services, ingress('a/any', [rule('/api', 'any')]), route('a/own', 'own.test/x', 'own')];
  const foreign = [route('b/route', 'route.test/x', 'foreign'), ingress('b/web', [rule('ingress.test/x', 'foreign')])];
  const router = await serve(site, [...base, foreign], { when: 'live' });

  await liveAndRestarted(router, async () => {
    await expectAnswers(site.client, {
      'unknown.test/api/x': 'any',
      '127.0.0.1:8080/api': 'any',
      '[::1]/api': 'any',
      'own.test/x': 'own',
      'own.test/api': 'any',
      'route.test/x': 'foreign',
      'route.test/api': 503,
      'ingress.test/api': 404,
    });
    expect(await site.client.who('unknown.test/apis')).toBeOneOf([404, 503]);
  });
  await router.edit(base);
  await expectAnswers(site.client, { 'route.test/api': 'any', 'ingress.test/api': 'any' });
});

test('a default backend gets what is left of the hosts of its rules, or without rules everything', async () => {
  const { site, services } = await siteWith('web', 'rest', 'all');
  const hosts = ingress('web', [rule('app.test/a', 'web'), { host: 'bare.test' }], { defaultBackend: backend('rest') });
  const base = [services, hosts, route('other', 'other.test/a', 'web')];
  const router = await serve(site, base);
  const steady = { 'app.test/a': 'web', 'app.test/b': 'rest', 'bare.test/x': 'rest', 'other.test/a': 'web' };
  await expectAnswers(site.client, { ...steady, 'other.test/b': 503, 'unknown.test': 503 });

  await router.edit([...base, ingress('all', [], { defaultBackend: backend('all') })]);
  await expectAnswers(site.client, { ...steady, 'other.test/b': 'all', 'unknown.test/x/y': 'all', '192.0.2.1': 'all' });
  for (const method of ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']) {
    expect(
      (await site.client.send('any.test/a/b?c', { method, headers: { 'user-agent': 'tester' } })).echo,
    ).toMatchObject({
      name: 'all',
      method,
      url: '/a/b?c',
      version: '1.1',
      headers: { host: ['any.test'], 'user-agent': ['tester'] },
    });
  }
  expect(await site.client.raw('GET / HTTP/1.0\r\n\r\n')).toContain('"name":"all"');

  await router.edit([...base, ingress('root', [rule('app.test/', 'all')])]);
  await expectAnswers(site.client, { 'app.test/a': 'web', 'app.test/b': 'all', 'bare.test/x': 'rest' });
});

test("a backend names its Service's port by name or by number, and follows the Service", async () => {
  const site = await newSite();
  const pods = await site.pods('web', 'admin');
  const [definition] = service('app');
  const objects = (web: number, admin: number) => [
    {
      ...definition,
      spec: {
        ports: [
          { name: 'web', port: web, targetPort: 'listener' },
          { name: 'admin', port: admin, targetPort: pods[1].port },
        ],
      },
    },
    slice(
      'app',
      'app',
      ['127.0.0.1'],
      pods.map(({ name, port }) => ({ name, port })),
    ),
    { ...service('lone')[0], spec: { ports: [{ port: 80 }] } },
    slice('lone', 'lone', ['127.0.0.1'], [{ port: pods[0].port }]),
    ingress('web', [
      ...[80, 81, 'admin', 'absent', pods[0].port].map((port, i) => rule(`r${i}.test`, 'app', 'Prefix', port)),
      rule('lone.test', 'lone'),
      rule('missing.test', 'missing'),
    ]),
  ];
  const router = await serve(site, objects(80, 81));
  const tallies = () => Promise.all([0, 1, 2, 3, 4].map((i) => tally(site.client, `r${i}.test`, 8)));
  expect(await tallies()).toEqual([{ web: 8 }, { admin: 8 }, { admin: 8 }, { 503: 8 }, { 503: 8 }]);
  await expectAnswers(site.client, { 'lone.test': 'web', 'missing.test': 503 });
  await router.edit(objects(81, 80));
  expect(await tallies()).toEqual([{ admin: 8 }, { web: 8 }, { admin: 8 }, { 503: 8 }, { 503: 8 }]);
});

test("an Ingress has a Route's annotations and claims, and loses only the rules that are refused", async () => {
  const { site, services } = await siteWith('a/older', 'b/web');
  const annotations = { ...haproxy({ ip_allowlist: '127.0.0.1' }), 'router.openshift.io/cookie_name': 'own' };
  const rules = [rule('taken.test/b', 'web'), rule('free.test', 'web'), rule('Not_A_Host', 'web')];
  const router = await serve(site, [
    services,
    route('a/older', 'taken.test/a', 'older'),
    ingress('b/web', rules, {}, annotations),
    route('a/younger', 'free.test/a', 'older'),
  ]);
  await expectAnswers(site.client, { 'taken.test/a': 'older', 'taken.test/b': 503, 'free.test/a': 'web' });
  await router.printed(/Ingress b\/web.* is refused \(HostAlreadyClaimed\)/);
  await router.printed('Route a/younger is refused (HostAlreadyClaimed)');

  expect((await echoOf(site.client, 'free.test')).headers).toMatchObject({ host: ['free.test'] });
  expect((await site.client.get('free.test')).headers['set-cookie']![0]).toMatch(/^own=/);
  expect(await site.client.with({ from: '127.0.0.2' }).outcome('free.test')).toBe('closed');
});
