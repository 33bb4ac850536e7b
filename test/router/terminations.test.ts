import { once } from 'node:events';
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { echoOf, expectAnswers } from './answers.ts';
import { route, service, tls, WILDCARD } from './manifests.ts';
import { MANAGED, PROXIES, TEMPLATE, watchReloads, withProxies } from './proxies.ts';
import { liveAndRestarted, RUN_WILDCARDS, serve, WHEN } from './served.ts';
import { newSite } from './site.ts';

const ca = authority('pods');
const podCertificate = certificate('pod', { issuer: ca });

const insecure = (termination: string, policy?: string) =>
  tls(termination, undefined, {
    insecureEdgeTerminationPolicy: policy,
    ...(termination === 'reencrypt' && { destinationCACertificate: ca.cert }),
  });

async function siteWithPods(proxy: string) {
  const site = await newSite(proxy);
  const plain = await site.pod('plain');
  const secure = await site.pod('secure', { tls: podCertificate });
  return { site, services: [...service('plain', plain), ...service('secure', secure)] };
}

test.for(withProxies(WHEN))(
  'each termination and insecure policy, added %s, answers on each port as it should, with %s',
  async ([when, proxy]) => {
    const { site, services } = await siteWithPods(proxy);
    const rows = [
      ['edge', undefined, 503, 'plain'],
      ['edge', 'None', 503, 'plain'],
      ['edge', 'Allow', 'plain', 'plain'],
      ['edge', 'Redirect', 302, 'plain'],
      ['reencrypt', undefined, 503, 'secure'],
      ['reencrypt', 'None', 503, 'secure'],
      ['reencrypt', 'Allow', 'secure', 'secure'],
      ['reencrypt', 'Redirect', 302, 'secure'],
      ['passthrough', undefined, 503, 'secure'],
      ['passthrough', 'None', 503, 'secure'],
      ['passthrough', 'Redirect', 302, 'secure'],
    ] as const;
    const hostOf = (termination, policy = 'unset') => `${policy.toLowerCase()}.${termination}.example.com`;
    const routes = rows.map(([kind, policy, , to], i) =>
      route(`r${i}`, hostOf(kind, policy), to, insecure(kind, policy)),
    );
    await serve(site, [services, routes, route('plain', 'plain.example.com', 'plain')], { when });

    await expectAnswers(site.client, Object.fromEntries(rows.map((row) => [hostOf(row[0], row[1]), row[2]])));
    await expectAnswers(site.https, Object.fromEntries(rows.map((row) => [hostOf(row[0], row[1]), row[3]])));
    await expectAnswers(site.https, { 'plain.example.com': 503, 'unknown.example.com': 503 });

    expect((await site.https.handshake(hostOf('passthrough'))).name).toBe('pod');
    expect((await site.https.handshake(hostOf('reencrypt'))).name).not.toBe('pod');
    expect((await echoOf(site.https, hostOf('passthrough'))).headers).not.toHaveProperty('forwarded');
    for (const host of [hostOf('edge'), hostOf('reencrypt')]) {
      const { echo } = await site.https.send(`${host}:8443/a?b`, { method: 'PUT', body: 'x'.repeat(100_000) });
      expect(echo).toMatchObject({ method: 'PUT', url: '/a?b', body: 'x'.repeat(100_000) });
      expect(echo!.headers).toMatchObject({
        'x-forwarded-for': ['127.0.0.1'],
        'x-forwarded-port': ['8443'],
        'x-forwarded-proto': ['https'],
        forwarded: [`for=127.0.0.1;host=${host}:8443;proto=https`],
      });
    }
  },
);

test.for(PROXIES)('a route changes from any termination to the next, with %s', async (proxy) => {
  const { site, services } = await siteWithPods(proxy);
  const router = await serve(site, [services, route('web', 'app.example.com', 'secure', insecure('passthrough'))]);
  const expectReloadOnlyWith = watchReloads(router);
  for (const [spec, to, overHttp, overHttps, fromPod] of [
    [insecure('edge', 'Redirect'), 'plain', 302, 'plain', false],
    [insecure('reencrypt', 'Allow'), 'secure', 'secure', 'secure', false],
    [insecure('passthrough', 'Redirect'), 'secure', 302, 'secure', true],
    [insecure('reencrypt'), 'secure', 503, 'secure', false],
    [{}, 'plain', 'plain', 503, false],
  ] as const) {
    await router.edit([services, route('web', 'app.example.com', to, spec)]);
    expect(await site.client.outcome('app.example.com')).toBe(overHttp);
    expect(await site.https.outcome('app.example.com')).toBe(overHttps);
    expect((await site.https.handshake('app.example.com')).name === 'pod').toBe(fromPod);
  }
  expectReloadOnlyWith(TEMPLATE, MANAGED);
});

test.for(PROXIES)(
  'plain HTTP is redirected only if the best match among all routes says so, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const pods = await site.pods('root', 'login', 'open', 'secret');
    const objects = [
      pods.flatMap((pod) => service(pod.name, pod)),
      route('root', 'app.example.com', 'root'),
      route('login', 'app.example.com/login', 'login', insecure('edge', 'Redirect')),
      route('open', 'app.example.com/login/open', 'open'),
      route('secret', 'app.example.com/login/secret', 'secret', insecure('edge')),
      route('moved', 'any.moved.test', 'login', { ...WILDCARD, ...insecure('edge', 'Redirect') }),
      route('moved-part', 'part.moved.test/x', 'open'),
      route('moved-none', 'none.moved.test', 'secret', insecure('edge')),
      route('clear', 'any.clear.test', 'open', WILDCARD),
      route('clear-none', 'none.clear.test', 'secret', insecure('edge')),
      route('clear-moved', 'moved.clear.test', 'login', insecure('edge', 'Redirect')),
    ];
    const router = await serve(site, [], { args: RUN_WILDCARDS });
    const expectReloadOnlyWith = watchReloads(router);
    await router.edit(objects);
    expectReloadOnlyWith(TEMPLATE);

    await liveAndRestarted(router, async () => {
      await expectAnswers(site.client, {
        'app.example.com/': 'root',
        'app.example.com/loginx': 'root',
        'app.example.com/login': 302,
        'app.example.com/login/x': 302,
        'app.example.com/login/open': 'open',
        'app.example.com/login/secret': 'root',
        'other.moved.test': 302,
        'part.moved.test/x': 'open',
        'part.moved.test/y': 302,
        'none.moved.test': 503,
        'none.clear.test': 'open',
        'moved.clear.test': 302,
      });
      await expectAnswers(site.https, {
        'app.example.com/': 503,
        'app.example.com/login/open': 'login',
        'app.example.com/login/secret/x': 'secret',
        'part.moved.test/x': 'login',
        'none.moved.test': 'secret',
        'other.clear.test': 503,
      });
      for (const [target, location] of [
        ['App.Example.com:8080/login/A%20b?c=%2F&d', 'https://app.example.com/login/A%20b?c=%2F&d'],
        ['other.moved.test', 'https://other.moved.test/'],
        ['other.moved.test//elsewhere.test/', 'https://other.moved.test//elsewhere.test/'],
      ]) {
        expect((await site.client.get(target)).headers.location).toBe(location);
      }
      const absolute =
        'GET http://app.example.com/login?a HTTP/1.1\r\nHost: app.example.com\r\nConnection: close\r\n\r\n';
      expect(await site.client.raw(absolute)).toMatch(/^location: https:\/\/app\.example\.com\/login\?a\r$/im);
    });
  },
);

test.for(PROXIES)(
  'the SNI picks passthrough or a certificate, and only then does the Host pick a route, with %s',
  async (proxy) => {
    const { site, services } = await siteWithPods(proxy);
    const [a, b] = await site.pods('a', 'b');
    const objects = [
      services,
      service('a', a),
      service('b', b),
      route('a', 'a.example.com', 'a', tls('edge', certificate('a'))),
      route('b', 'b.example.com', 'b', tls('edge', certificate('b'))),
      route('through', 'through.example.com', 'secure', tls('passthrough')),
      route('wild', 'any.wild.test', 'secure', { ...WILDCARD, ...tls('passthrough') }),
      route('exact', 'exact.wild.test', 'a', tls('edge')),
    ];
    const router = await serve(site, objects, { when: 'live', args: RUN_WILDCARDS });
    const naming = (servername: string) => site.https.with({ tls: { servername } });

    await liveAndRestarted(router, async () => {
      expect((await site.https.handshake('A.Example.COM')).name).toBe('a');
      for (const sni of ['a.example.com', 'unknown.example.com', '']) {
        await expectAnswers(naming(sni), { 'b.example.com': 'b', 'through.example.com': 503, 'x.wild.test': 503 });
      }
      expect(await echoOf(naming('Through.Example.com'), 'b.example.com')).toMatchObject({ name: 'secure' });
      await expectAnswers(site.https, {
        'x.wild.test': 'secure',
        'exact.wild.test': 'a',
        'wild.test': 503,
        'two.labels.wild.test': 503,
      });
    });
  },
);

test.for(PROXIES)('a websocket goes through each termination, and outlives its route, with %s', async (proxy) => {
  const { site, services } = await siteWithPods(proxy);
  const kinds = { edge: 'plain', reencrypt: 'secure', passthrough: 'secure' };
  const routes = Object.entries(kinds).map(([kind, to]) => route(kind, `${kind}.example.com`, to, insecure(kind)));
  const router = await serve(site, [services, routes], { when: 'live' });
  const sockets = await Promise.all(Object.keys(kinds).map((kind) => site.https.websocket(`${kind}.example.com`)));
  const talk = () => Promise.all(sockets.map((say) => say('hello')));
  expect(await talk()).toEqual(['plain:hello', 'secure:hello', 'secure:hello']);

  await router.edit([services]);
  expect(await talk()).toEqual(['plain:hello', 'secure:hello', 'secure:hello']);
});

test.for(PROXIES)(
  'gRPC streams both ways and ends with its trailers, over each termination, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const reencrypt = tls('reencrypt', certificate('reencrypt'), { destinationCACertificate: ca.cert });
    const objects = [
      service('h2c', await site.pod('h2c', { http2: true })),
      service('h2', await site.pod('h2', { http2: true, tls: podCertificate })),
      route('edge', 'edge.example.com', 'h2c', tls('edge', certificate('edge'))),
      route('reencrypt', 'reencrypt.example.com', 'h2', reencrypt),
      route('passthrough', 'passthrough.example.com', 'h2', tls('passthrough')),
    ];
    const router = await serve(site, objects, { when: 'live' });
    const client = site.https.with({ http2: true });
    const headers = { 'content-type': 'application/grpc', te: 'trailers' };

    await liveAndRestarted(router, async () => {
      for (const [host, pod] of Object.entries({ edge: 'h2c', reencrypt: 'h2', passthrough: 'h2' })) {
        const call = await client.stream(`${host}.example.com/shop.Cart/Watch`, { method: 'POST', headers });
        for (const message of ['one', 'two']) {
          const frame = Buffer.from([0, 0, 0, 0, message.length, ...Buffer.from(message)]);
          call.write(frame);
          expect(await once(call, 'data'), host).toEqual([frame]);
        }
        const [trailers] = await once(call.end(), 'trailers');
        expect(trailers, host).toMatchObject({ 'grpc-status': '0', 'grpc-message': pod });
        expect(await echoOf(client, `${host}.example.com`, { te: 'trailers' })).toMatchObject({
          version: '2.0',
          headers: { te: ['trailers'] },
        });
      }
    });
  },
);

test.for(PROXIES)(
  'over TLS too, a crafted Host, absolute URI, authority or SNI reaches no other route, with %s',
  async (proxy) => {
    const { site, services } = await siteWithPods(proxy);
    await serve(site, [
      services,
      service('admin', await site.pod('admin')),
      route('open', 'app.example.com', 'plain', tls('edge', certificate('app'))),
      route('admin', 'app.example.com/admin', 'admin', tls('edge')),
      route('through', 'through.example.com', 'secure', tls('passthrough')),
    ]);
    const ask = (head: string) => site.https.raw(`${head}\r\nConnection: close\r\n\r\n`, 'app.example.com');
    const http2 = site.https.with({ http2: true, tls: { servername: 'app.example.com' } });
    expect(await http2.who('app.example.com/admin')).toBe('admin');

    for (const tail of ['/admin', '/admin?', '/admin/', '?', '#', '|', ':443/admin', ',app.example.com', '@x', '\\']) {
      const host = `app.example.com${tail}`;
      expect(await ask(`GET / HTTP/1.1\r\nHost: ${host}`), host).toMatch(/^HTTP\/1.1 400/);
      const seen = await http2.get('app.example.com', { ':authority': host }).catch(() => undefined);
      // HAProxy 2.6 joins an authority with the default port to the path. The route and its pod then see that one path.
      if (seen?.echo) expect([tail, seen.echo.url]).toEqual([':443/admin', '/admin/']);
      else expect(seen?.status, host).toBeOneOf([400, undefined]);
    }
    expect(await ask('GET https://app.example.com/admin HTTP/1.1\r\nHost: x.example.com')).toMatch(/^HTTP\/1.1 400/);
    expect(await ask('GET / HTTP/1.1\r\nHost: x.example.com\r\nHost: app.example.com')).toMatch(/^HTTP\/1.1 400/);
    expect(await http2.outcome('app.example.com', { host: 'app.example.com/admin' })).not.toBe('admin');
    expect(await http2.outcome('app.example.com', { ':path': 'admin' })).not.toBe('admin');

    for (const servername of [
      'through.example.com/',
      'through.example.com/?',
      'through.example.com.x',
      '*.example.com',
    ]) {
      expect(await site.https.with({ tls: { servername } }).outcome('app.example.com'), servername).not.toBe('secure');
    }
  },
);
