import fc from 'fast-check';
import { expect, test } from 'vitest';
import { expectAnswers } from './answers.ts';
import { route, service, WILDCARD } from './manifests.ts';
import { ALL_PROXIES, PROXIES, TEMPLATE, watchReloads, withProxies } from './proxies.ts';
import { RUN_WILDCARDS, serve, WHEN } from './served.ts';
import { newSite, RUN } from './site.ts';

test.for(withProxies(WHEN))(
  'requests go by host, then longest path, for routes added %s, with %s',
  async ([when, proxy]) => {
    const site = await newSite(proxy);
    const pods = await site.pods('root', 'a', 'a-slash', 'deep', 'wild');
    const services = pods.flatMap((pod) => service(pod.name, pod));
    const first = route('root', 'app.example.com', 'root');
    const objects = [
      services,
      first,
      route('a', 'app.example.com/a', 'a'),
      route('a-slash', 'app.example.com/a/', 'a-slash'),
      route('deep', 'app.example.com/a/b', 'deep'),
      route('only', 'only.example.com/x/', 'a'),
      route('wild', 'any.example.com', 'wild', WILDCARD),
    ];
    const router = await serve(site, when === 'live' ? [services, first] : objects, { args: RUN_WILDCARDS });
    if (when === 'live') {
      const expectReloadOnlyWith = watchReloads(router);
      await router.edit(objects);
      expectReloadOnlyWith(TEMPLATE);
    }

    await expectAnswers(site.client, {
      'app.example.com/': 'root',
      'app.example.com/ab': 'root',
      'app.example.com/A': 'root',
      'app.example.com/%61': 'root',
      'app.example.com/?/a': 'root',
      'app.example.com/a': 'a',
      'app.example.com/a?b/c': 'a',
      'app.example.com/a/': 'a-slash',
      'app.example.com/a/bc': 'a-slash',
      'app.example.com/a/b': 'deep',
      'app.example.com/a/b/c': 'deep',
      'APP.Example.com.:8080/a': 'a',
      'app.example.com../a': 503,
      'app.example.com.au/': 503,
      'only.example.com/x/y': 'a',
      'only.example.com/x': 'wild',
      'any.example.com/': 'wild',
      'example.com/': 503,
      '.example.com/': 503,
      'two.labels.example.com/': 503,
    });
  },
);

test.for(ALL_PROXIES)('a crafted Host reaches no other route, with %s', async (proxy) => {
  const site = await newSite(proxy);
  const [open, admin] = await site.pods('open', 'admin');
  await site.run([
    service('open', open),
    service('admin', admin),
    route('open', 'app.example.com', 'open'),
    route('admin', 'app.example.com/admin', 'admin'),
  ]);
  const ask = (head: string) => site.client.raw(`${head}\r\nConnection: close\r\n\r\n`);

  for (const tail of [
    '/admin',
    '/admin?',
    '/admin/',
    '?',
    ',app.example.com',
    ':80/admin',
    ':80;for=192.0.2.1',
    ' x',
  ]) {
    expect(await ask(`GET / HTTP/1.1\r\nHost: app.example.com${tail}`), tail).toMatch(/^HTTP\/1.1 400/);
  }
  expect(await ask('GET / HTTP/1.1\r\nHost: x.example.com\r\nHost: app.example.com')).toMatch(/^HTTP\/1.1 400/);
  expect(await ask('GET http://app.example.com/admin HTTP/1.1\r\nHost: x.example.com')).toMatch(/^HTTP\/1.1 400/);
  expect(await ask('GET http://app.example.com HTTP/1.1\r\nHost: app.example.com')).toContain('"name":"open"');
  expect(await ask('GET /app.example.com/ HTTP/1.1\r\nHost:')).toMatch(/^HTTP\/1.1 (400|503)/);
  expect(await ask('GET /admin HTTP/1.0')).toMatch(/^HTTP\/1.. 503/);
});

test.for(PROXIES)(
  'a path is literal whatever its characters, when added live, after a restart, and when removed, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const [odd, root] = await site.pods('odd', 'root');
    const characters = fc.constantFrom(...';\\"\'%|$(){}[]*+^<>,&=@:.a', '<<');
    const words = fc.sample(fc.string({ unit: characters, minLength: 1 }), { seed: 7, numRuns: 60 });
    const paths = words.map((word, i) => `/${i}${word}`);
    const unmatchable = ['/a b', '/a\nshutdown frontend public', '/a\tb', '/a#b', '/a?b', '/é'];
    const base = [service('odd', odd), service('root', root), route('root', 'app.example.com', 'root')];
    const routes = [...unmatchable, ...paths].map((path, i) => route(`r${i}`, `app.example.com${path}`, 'odd'));
    const expectPaths = async (who: string) => {
      for (const path of paths) await site.answers(`app.example.com${path}`, who);
      for (const path of paths) expect(await site.client.who(`app.example.com${path}x`)).toBe('root');
      expect(await site.client.who('app.example.com/a')).toBe('root');
    };

    const fairlead = await serve(site, base, { env: { ROUTER_BLUEPRINT_ROUTE_POOL_SIZE: '70' } });
    const expectReloadOnlyWith = watchReloads(fairlead);
    await fairlead.edit([...base, routes]);
    await expectPaths('odd');
    expectReloadOnlyWith(TEMPLATE);

    await fairlead.restart();
    await expectPaths('odd');

    const expectRemovalReloadOnlyWith = watchReloads(fairlead);
    await fairlead.edit(base);
    await expectPaths('root');
    expectRemovalReloadOnlyWith(TEMPLATE);
    expect(fairlead.stderr).not.toContain('live change failed');
  },
);

test.for([503, 404])('no route gives an uncacheable %d page, and no endpoint a 503 page', async (status) => {
  const site = await newSite();
  await site.run([service('empty'), route('empty', 'app.example.com', 'empty')], `${RUN} --no-route-status ${status}`);
  for (const [target, expected] of [
    ['other.example.com', status],
    ['app.example.com', 503],
  ] as const) {
    expect(await site.client.get(target)).toMatchObject({
      status: expected,
      headers: {
        'content-type': expect.stringContaining('text/html'),
        'cache-control': expect.stringContaining('no-store'),
      },
      body: expect.stringContaining(expected === 404 ? '<h1>Not found' : '<h1>Not available'),
    });
  }
});

test.for(PROXIES)(
  'a refused route fails alone, and is served once the older claim has gone, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const [a, b] = await site.pods('a', 'b');
    const rest = [
      service('a/web', a),
      service('b/web', b),
      route('b/web', 'app.example.com/b', 'web'),
      route('b/bad', 'Not_A_Host', 'web'),
    ];
    const fairlead = await site.run([route('a/web', 'app.example.com/a', 'web'), ...rest]);
    await expectAnswers(site.client, { 'app.example.com/a': 'a', 'app.example.com/b': 503 });
    await fairlead.printed('Route b/web is refused (HostAlreadyClaimed): Route a/web is older');
    await fairlead.printed('Route b/bad is refused (InvalidHost)');

    site.write(rest);
    await fairlead.printed('Route b/web is admitted for app.example.com/b');
    await expectAnswers(site.client, { 'app.example.com/a': 503, 'app.example.com/b': 'b' });
  },
);
