import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { echoOf } from './answers.ts';
import { haproxy, ingress, route, rule, service, tls } from './manifests.ts';
import { liveAndRestarted, serve } from './served.ts';
import { newSite } from './site.ts';

/** A route's path, its target, and what the pod gets for each request. */
const REWRITES: [string, string, Record<string, string>][] = [
  ['/foo', '/', { '/foo': '/', '/foo/': '/', '/foo/x': '/x', '/foo/x/': '/x/', '/foo?q': '/?q' }],
  ['/foo', '/bar', { '/foo': '/bar', '/foo/': '/bar/', '/foo/x': '/bar/x', '/foo/foo/a//b': '/bar/foo/a//b' }],
  ['/foo', '/bar/', { '/foo': '/bar/', '/foo/': '/bar/', '/foo/x': '/bar/x' }],
  ['/foo/', '/', { '/foo/': '/', '/foo/x': '/x' }],
  ['/foo/', '/bar', { '/foo/x': '/bar/x' }],
  ['/foo/', '/bar/', { '/foo/': '/bar/', '/foo/x': '/bar/x' }],
  ['', '/bar', { '/x': '/bar/x' }],
  ['/', '/', { '/': '/', '/x': '/x' }],
  ['/foo', '/bar', { '/foo/%2F%20?a=/foo&b=%20?': '/bar/%2F%20?a=/foo&b=%20?', '/foo?/x': '/bar?/x' }],
  ['/x', '/a b%', { '/x': '/a%20b%25', '/x/y': '/a%20b%25/y' }],
  ['/x', '/$1&$0;(.*)', { '/x/y': '/$1&$0;(.*)/y' }],
  ['/c++', '/cpp', { '/c++': '/cpp', '/c++/x': '/cpp/x' }],
  ['/a(', '/b', { '/a(/x': '/b/x' }],
  ['/.*|\\1', '/b', { '/.*|\\1/x\\1': '/b/x\\1' }],
];

const to = (target: string) => haproxy({ 'rewrite-target': target });

test('a rewrite joins its target and the rest of the path with one slash, and keeps the query', async () => {
  const site = await newSite();
  const web = service('web', await site.pod('pod'));
  const routes = (all: typeof REWRITES) =>
    all.map(([path, target], i) => route(`r${i}`, `r${i}.test${path}`, 'web', {}, to(target)));
  const router = await serve(site, [web, routes([...REWRITES].reverse())]);
  const before = router.haproxies();
  await router.edit([web, routes(REWRITES)]);
  expect(router.haproxies()).toEqual(before);

  await liveAndRestarted(router, async () => {
    const seen: unknown[] = [];
    for (const [i, [path, target, requests]] of REWRITES.entries()) {
      const urls = {};
      for (const request of Object.keys(requests))
        urls[request] = (await echoOf(site.client, `r${i}.test${request}`)).url;
      seen.push([path, target, urls]);
    }
    expect(seen).toEqual(REWRITES);
  });
});

test('a rewrite applies over HTTP/2 and to an Ingress, and ends with its annotation', async () => {
  const site = await newSite();
  const own = certificate('app');
  const web = service('web', await site.pod('pod'));
  const objects = (annotations: object) => [
    web,
    route('web', 'app.test/foo', 'web', tls('edge', own), annotations),
    ingress('web', [rule('in.test/foo/', 'web'), rule('in.test/exact', 'web', 'Exact')], {}, annotations),
  ];
  const urls = async () => [
    (await echoOf(site.https.with({ http2: true }), 'app.test/foo/x?q')).url,
    (await echoOf(site.client, 'in.test/foo/x')).url,
    (await echoOf(site.client, 'in.test/exact?q')).url,
  ];
  const router = await serve(site, objects(to('/bar')));
  expect(await urls()).toEqual(['/bar/x?q', '/bar/x', '/bar?q']);
  await router.edit(objects({}));
  expect(await urls()).toEqual(['/foo/x?q', '/foo/x', '/exact?q']);
});
