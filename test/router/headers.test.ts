import { X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { replyWith } from '../lab/echo.ts';
import { authority, certificate } from '../lab/pki.ts';
import { echoOf } from './answers.ts';
import { actions, haproxy, route, service, tls } from './manifests.ts';
import { liveAndRestarted, RUN_EVERYWHERE, serve } from './served.ts';
import { newSite } from './site.ts';

const ca = authority('ca');

async function siteWithPod() {
  const site = await newSite();
  return { site, web: service('web', await site.pod('pod')) };
}

test('each policy for forwarded headers treats what the client sent in its own way, and changes live', async () => {
  const { site, web } = await siteWithPod();
  const sent = { 'x-forwarded-for': ['203.0.113.9'], 'x-forwarded-proto': ['ftp'] };
  const own = (host: string) => ({
    'x-forwarded-for': ['127.0.0.1'],
    'x-forwarded-host': [host],
    'x-forwarded-port': ['8080'],
    'x-forwarded-proto': ['http'],
    forwarded: [`for=127.0.0.1;host=${host};proto=http`],
  });
  const appended = { 'x-forwarded-for': ['203.0.113.9', '127.0.0.1'], 'x-forwarded-proto': ['ftp', 'http'] };
  const results = {
    append: (host: string) => ({ ...own(host), ...appended }),
    replace: own,
    'if-none': (host: string) => ({ ...own(host), ...sent }),
    never: () => sent,
  };
  const objects = (policies: string[]) => [
    web,
    policies.map((policy, i) => route(`r${i}`, `r${i}.test`, 'web', {}, haproxy({ 'set-forwarded-headers': policy }))),
  ];
  const expectPolicies = async (policies: string[]) => {
    for (const [i, policy] of policies.entries()) {
      const { headers } = await echoOf(site.client, `r${i}.test`, { ...sent, proxy: 'x', 'x-ssl-client-cn': 'admin' });
      expect({ ...headers, host: undefined, connection: undefined }, policy).toEqual(results[policy](`r${i}.test`));
    }
  };

  const policies = Object.keys(results);
  const router = await serve(site, objects(policies));
  await expectPolicies(policies);
  await router.edit(objects(policies.reverse()));
  await expectPolicies(policies);
});

test('behind TLS the pod learns of an IPv6 client in quotes, and of HTTP/2 only when it is used', async () => {
  const { site, web } = await siteWithPod();
  await site.host.sh('ip address add 2001:db8::1 dev lo nodad');
  await serve(site, [web, route('web', 'app.test', 'web', tls('edge', certificate('app')))], { args: RUN_EVERYWHERE });
  for (const http2 of [false, true]) {
    const { headers } = await echoOf(site.https.with({ address: '::1', from: '2001:db8::1', http2 }), 'App.test');
    expect(headers).toMatchObject({
      host: ['app.test'],
      'x-forwarded-for': ['2001:db8::1'],
      forwarded: ['for="[2001:db8::1]";host=app.test;proto=https'],
    });
    expect(headers['x-forwarded-proto-version']).toEqual(http2 ? ['h2'] : undefined);
  }
});

test("HSTS replaces the pod's own on edge and re-encrypt routes alone, and changes live", async () => {
  const { site, web } = await siteWithPod();
  const secure = service('secure', await site.pod('secure', { tls: certificate('pod', { issuer: ca }) }));
  const reencrypt = tls('reencrypt', undefined, { destinationCACertificate: ca.cert });
  const objects = (annotations: object) => [
    web,
    secure,
    route('plain', 'plain.test', 'web', {}, annotations),
    route('edge', 'edge.test', 'web', tls('edge'), annotations),
    route('reencrypt', 'reencrypt.test', 'secure', reencrypt, annotations),
  ];
  const expectHsts = async (...directives: string[]) => {
    for (const host of ['edge.test', 'reencrypt.test']) {
      const { headers } = await site.https.get(host, replyWith({ 'strict-transport-security': 'max-age=7' }));
      expect(headers['strict-transport-security']!.toLowerCase().split(/; */).sort()).toEqual(directives);
    }
    expect((await site.client.get('plain.test')).headers).not.toHaveProperty('strict-transport-security');
  };

  const router = await serve(site, objects(haproxy({ hsts_header: 'max-age=31536000' })));
  await expectHsts('max-age=31536000');
  await router.edit(objects(haproxy({ hsts_header: 'PRELOAD; Max-Age=0;includeSubDomains' })));
  await expectHsts('includesubdomains', 'max-age=0', 'preload');
  await router.edit(objects({}));
  await expectHsts('max-age=7');
});

test("the router's list of letter cases applies towards the pods of the routes that ask for it", async () => {
  const { site, web } = await siteWithPod();
  const objects = (asking: string) => [
    web,
    ['a', 'b'].map((name) =>
      route(name, `${name}.test`, 'web', {}, haproxy({ 'h1-adjust-case': `${name === asking}` })),
    ),
  ];
  const spelling = async (host: string) =>
    (await echoOf(site.client, host, { 'X-ODD-CASE': '1' })).rawNames.find((name) => /^x-odd/i.test(name));

  const router = await serve(site, objects('a'), { env: { ROUTER_H1_CASE_ADJUST: 'X-oDd-CaSe' } });
  expect([await spelling('a.test'), await spelling('b.test')]).toEqual(['X-oDd-CaSe', 'x-odd-case']);
  await router.edit(objects('b'));
  expect([await spelling('a.test'), await spelling('b.test')]).toEqual(['x-odd-case', 'X-oDd-CaSe']);
});

test("a Route's header actions run in order, after the forwarded headers, with fetches and converters", async () => {
  const { site, web } = await siteWithPod();
  const alice = certificate('alice', { issuer: ca });
  const request = [
    ['X-Plain', `100%% "a" 'b' \\n #c $HOME  if {x}`],
    ['X-Replaced', 'new'],
    ['X-Copy', '<%[req.hdr(X-Gone)]|%[req.hdr(x-replaced)]|%[req.hdr(X-Absent)]>'],
    ['X-Gone'],
    ['X-Late', '<%[req.hdr(X-Gone)]>'],
    ['X-Lower', '%[req.hdr(X-In),lower]'],
    ['X-Both', '%[req.hdr(X-In),lower,base64]'],
    ['X-Quoted', '%{+Q}[req.hdr(X-In)]'],
    ['X-Escaped', '%{+Q,+E}[req.hdr(X-Odd)]'],
    ['X-Unquoted', '%{-Q,+X}[req.hdr(X-In)]'],
    ['X-Der', '%[ssl_c_der,base64]'],
    ['X-Forwarded-Proto', 'was %[req.hdr(X-Forwarded-Proto)]'],
    ['Forwarded'],
    ['Host', 'inner.test'],
  ];
  const response = [['X-Origin', '%[res.hdr(Server),lower]'], ['Server'], ['X-Frame-Options', 'DENY']];
  const objects = [
    web,
    route('web', 'app.test', 'web', { ...tls('edge'), ...actions(request, response) }),
    route('other', 'app.test/other', 'web', tls('edge')),
  ];
  const env = { ROUTER_MUTUAL_TLS_AUTH: 'optional', ROUTER_MUTUAL_TLS_AUTH_CA: site.host.write('ca.pem', ca.cert) };
  const client = site.https.with({ tls: { cert: alice.cert, key: alice.key } });
  const sent = {
    'x-in': 'MiXed',
    'x-odd': 'a"b',
    'x-gone': 'old',
    'x-replaced': ['one', 'two'],
    ...replyWith({ server: 'Secret/1', 'x-frame-options': ['a', 'b'] }),
  };

  await liveAndRestarted(await serve(site, objects, { when: 'live', env }), async () => {
    const { echo, headers } = await client.get('app.test', sent);
    expect(echo!.headers).toMatchObject({
      'x-plain': [`100% "a" 'b' \\n #c $HOME  if {x}`],
      'x-replaced': ['new'],
      'x-copy': ['<old|new|>'],
      'x-late': ['<>'],
      'x-lower': ['mixed'],
      'x-both': [btoa('mixed')],
      // Whether +Q adds quotes in a header depends on HAProxy's version.
      'x-quoted': [expect.stringMatching(/^("?)MiXed\1$/)],
      'x-escaped': [expect.stringMatching(/^("?)a\\"b\1$/)],
      'x-unquoted': ['MiXed'],
      'x-der': [new X509Certificate(alice.cert).raw.toString('base64')],
      'x-forwarded-proto': ['was https'],
      host: ['inner.test'],
    });
    expect([echo!.headers['x-gone'], echo!.headers.forwarded, headers.server]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(headers).toMatchObject({ 'x-origin': 'secret/1', 'x-frame-options': 'DENY' });

    const other = await client.get('app.test/other', sent);
    expect([other.echo!.headers['x-plain'], other.headers.server]).toEqual([undefined, 'Secret/1']);
  });
});

test('header actions are added, changed and removed live, and no request fails', async () => {
  const { site, web } = await siteWithPod();
  const objects = (spec: object) => [web, route('web', 'app.test', 'web', spec)];
  const router = await serve(site, objects({}));
  const endLoad = site.load('app.test', ['pod']);
  for (const value of ['one', 'two', undefined]) {
    await router.edit(objects(value ? actions([['X-Value', value]], [['X-Value', value]]) : {}));
    const { echo, headers } = await site.client.get('app.test');
    expect([echo!.headers['x-value']?.[0], headers['x-value']]).toEqual([value, value]);
  }
  expect(await endLoad()).toEqual([]);
});

test('a malformed annotation is reported, and counts as absent', async () => {
  const { site, web } = await siteWithPod();
  const malformed = Object.entries({
    ...haproxy({
      balance: 'fastest',
      timeout: '5 fortnights',
      'timeout-tunnel': '-1s',
      'rate-limit-connections': 'perhaps',
      'rate-limit-connections.concurrent-tcp': 'few',
      'rate-limit-connections.rate-tcp': '1.5',
      'rate-limit-connections.rate-http': '-1',
      'pod-concurrent-connections': 'many',
      disable_cookies: 'perhaps',
      hsts_header: 'preload',
      'set-forwarded-headers': 'sometimes',
      'h1-adjust-case': 'perhaps',
      'rewrite-target': 'elsewhere',
    }),
    'router.openshift.io/haproxy.health.check.interval': 'often',
    'router.openshift.io/cookie_name': 'a=b',
    'router.openshift.io/cookie-same-site': 'Loose',
  });
  const limits = haproxy({ 'rate-limit-connections': 'true' });
  const routes = malformed.map(([key, value], i) =>
    route(`r${i}`, `r${i}.test`, 'web', tls('edge'), { ...(key.includes('rate-limit') && limits), [key]: value }),
  );
  const router = await serve(site, [web, routes]);

  for (const [i, [key]] of malformed.entries()) {
    await router.printed(new RegExp(`default/r${i}\\b.*${key}|${key}.*default/r${i}\\b`));
    const { echo, headers } = await site.https.get(`r${i}.test/a`);
    expect(echo, key).toMatchObject({ url: '/a', headers: { 'x-forwarded-proto': ['https'] } });
    expect(headers['set-cookie'], key).toEqual([expect.stringMatching(/^[0-9a-f]{32}=.*SameSite=None/)]);
    expect(headers, key).not.toHaveProperty('strict-transport-security');
  }
});
