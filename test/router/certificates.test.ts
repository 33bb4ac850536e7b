import { readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { authority, certificate, newKey, type Pair } from '../lab/pki.ts';
import { expectAnswers } from './answers.ts';
import { route, secret, service, tls, WILDCARD } from './manifests.ts';
import { BUILT_IN, MANAGED, PROXIES, TEMPLATE, watchReloads, withProxies } from './proxies.ts';
import { liveAndRestarted, RUN_WILDCARDS, serve, WHEN, type Site } from './served.ts';
import { newSite } from './site.ts';

const root = authority('root');
const intermediate = authority('intermediate', { issuer: root });
const fallback = certificate('default');
const [one, two, three] = ['one', 'two', 'three'].map((name) => certificate(name));

const edge = (name: string, own?: Pair, fields?: object) =>
  route(name, `${name}.example.com`, 'web', tls('edge', own, fields));
const fromSecret = (name: string) => ({ externalCertificate: { name } });

async function started(proxy: string, objects: object[], when?: string) {
  const site = await newSite(proxy);
  const web = service('web', await site.pod('pod'));
  const env = { DEFAULT_CERTIFICATE_PATH: site.host.write('default.pem', fallback.pem) };
  return { site, web, router: await serve(site, [web, ...objects], { when, args: RUN_WILDCARDS, env }) };
}

/** By SNI, the common name of the certificate that is shown. */
async function expectShown({ https }: Site, names: Record<string, string>) {
  const seen = {};
  for (const sni of Object.keys(names)) seen[sni] = (await https.handshake(sni)).name;
  expect(seen).toEqual(names);
}

test.for(withProxies(WHEN))(
  'a host shows the certificate of its route or Secret, added %s, or else the default, with %s',
  async ([when, proxy]) => {
    const chained = certificate('chained.example.com', { issuer: intermediate });
    const { site } = await started(
      proxy,
      [
        edge('ecdsa', one),
        edge('rsa', certificate('rsa', { type: 'rsa' })),
        edge('ed25519', certificate('ed25519', { type: 'ed25519' })),
        edge('expired', certificate('expired', { issuer: root, expired: true }), { caCertificate: root.cert }),
        edge('sha1', certificate('self-signed', { type: 'rsa', digest: 'sha1' })),
        edge('joined', undefined, { certificate: two.pem }),
        edge('typed', undefined, {
          certificate: `my own\n\n${two.cert}\n`.replaceAll('\n', '\r\n'),
          key: two.key.trim(),
        }),
        edge('chained', chained),
        edge('split', undefined, { certificate: chained.cert, key: chained.key, caCertificate: intermediate.cert }),
        edge('greedy', certificate('greedy', { sans: ['bare.example.com', '*.example.com', 'rsa.example.com'] })),
        edge('bare'),
        edge('secret', undefined, fromSecret('own')),
        secret('own', three),
        route('wild', 'any.wild.test', 'web', { ...WILDCARD, ...tls('edge', two) }),
      ],
      when,
    );

    const hosts = {
      'ecdsa.example.com': 'one',
      'rsa.example.com': 'rsa',
      'ed25519.example.com': 'ed25519',
      'expired.example.com': 'expired',
      'sha1.example.com': 'self-signed',
      'joined.example.com': 'two',
      'typed.example.com': 'two',
      'greedy.example.com': 'greedy',
      'bare.example.com': 'default',
      'secret.example.com': 'three',
      'x.wild.test': 'two',
    };
    await expectShown(site, hosts);
    await expectAnswers(site.https, Object.fromEntries(Object.keys(hosts).map((host) => [host, 'pod'])));
    await expectShown(site, { '': 'default', 'x.example.com': 'default', 'wild.test': 'default', one: 'default' });
    for (const servername of ['chained.example.com', 'split.example.com']) {
      const verifying = site.https.with({ tls: { ca: root.cert, servername, checkServerIdentity: () => undefined } });
      expect(await verifying.who(servername)).toBe('pod');
    }
  },
);

test.for(PROXIES)(
  "an exact host's RSA certificate beats an ECDSA one of a wildcard route or of the router, with %s",
  async (proxy) => {
    const site = await newSite(proxy);
    const rsa = certificate('rsa', { type: 'rsa' });
    const env = { DEFAULT_CERTIFICATE_PATH: site.host.write('default.pem', certificate('*.example.com').pem) };
    const objects = [
      service('web', await site.pod('pod')),
      edge('exact', rsa),
      route('wild', 'any.wild.test', 'web', { ...WILDCARD, ...tls('edge', one) }),
      route('wild-exact', 'exact.wild.test', 'web', tls('edge', rsa)),
    ];
    await liveAndRestarted(await serve(site, objects, { when: 'live', args: RUN_WILDCARDS, env }), () =>
      expectShown(site, {
        'exact.example.com': 'rsa',
        'other.example.com': '*.example.com',
        'exact.wild.test': 'rsa',
        'other.wild.test': 'one',
      }),
    );
  },
);

test.for(PROXIES)('certificates are added, replaced and removed, and no request fails, with %s', async (proxy) => {
  const rsa = certificate('rsa', { type: 'rsa' });
  const base = [edge('steady', one), edge('secret', undefined, fromSecret('own'))];
  const { site, web, router } = await started(proxy, [base, edge('app'), secret('own', one)]);
  const expectReloadOnlyWith = watchReloads(router);
  const endLoad = site.load('app.example.com', ['pod'], site.https);

  for (const own of [one, two, rsa, undefined, two]) {
    await router.edit([web, base, edge('app', own), secret('own', own ?? three)]);
    await expectShown(site, {
      'app.example.com': own?.name ?? 'default',
      'secret.example.com': own?.name ?? 'three',
      'steady.example.com': 'one',
    });
  }
  expect(await endLoad()).toEqual([]);

  await router.edit([web, base]);
  await router.printed(/Route default\/secret is refused \(ExternalCertificate/);
  await expectShown(site, { 'app.example.com': 'default', 'secret.example.com': 'default' });
  await expectAnswers(site.https, { 'app.example.com': 503, 'secret.example.com': 503, 'steady.example.com': 'pod' });
  await router.edit([web, base, secret('own', two)]);
  await expectShown(site, { 'secret.example.com': 'two' });
  expectReloadOnlyWith(TEMPLATE, MANAGED);
});

test('of the routes on one host, the oldest that has a certificate gives it', async () => {
  const under = (name: string, own?: Pair) => route(name, `app.example.com/${name}`, 'web', tls('edge', own));
  const { site, web, router } = await started(BUILT_IN, [under('z'), under('y', one), under('x', two)]);
  await expectShown(site, { 'app.example.com': 'one' });
  await router.edit([web, under('z'), under('x', two)]);
  await expectShown(site, { 'app.example.com': 'two' });
});

test('h2 is offered only with a certificate that no other host shares, as sharing comes and goes', async () => {
  const shared = certificate('*.example.com');
  const base = [edge('a', shared), route('a-path', 'a.example.com/path', 'web', tls('edge', shared)), edge('bare')];
  const { site, web, router } = await started(BUILT_IN, base);
  const before = router.haproxies();
  const offersHttp2 = (...names: string[]) =>
    Promise.all(names.map(async (name) => (await site.https.handshake(`${name}.example.com`)).alpn === 'h2'));
  expect(await offersHttp2('a', 'bare', 'unknown')).toEqual([true, false, false]);

  const sharing = [web, base, edge('b', undefined, fromSecret('own')), secret('own', shared)];
  await router.edit(sharing);
  expect(await offersHttp2('a', 'b')).toEqual([false, false]);
  await router.edit([web, base, edge('b', two)]);
  expect(await offersHttp2('a', 'b')).toEqual([true, true]);
  await router.edit(sharing);
  expect(router.haproxies()).toEqual(before);
  await liveAndRestarted(router, async () => expect(await offersHttp2('a', 'b')).toEqual([false, false]));

  await router.edit([web, base]);
  expect(await offersHttp2('a', 'b')).toEqual([true, false]);
});

test.for(PROXIES)(
  "each request on one connection goes by its own host, whatever the connection's name, with %s",
  async (proxy) => {
    const { site, web, router } = await started(proxy, []);
    const other = [service('b', await site.pod('b')), route('b', 'b.example.com', 'b', tls('edge', two))];
    await router.edit([web, edge('a', one), ...other]);
    for (const http2 of [true, false]) {
      const answers = { 'a.example.com': 'pod', 'b.example.com': 'b', 'c.example.com': 503 };
      await expectAnswers(site.https.with({ keepAlive: true, http2 }), answers);
    }
  },
);

test.for(PROXIES)(
  'a bad certificate fails alone, changes nothing that another host shows, and later changes apply, with %s',
  async (proxy) => {
    const pair = (cert: string, key?: string) => ({ certificate: cert, key });
    const small = certificate('small', { type: 'rsa1024' });
    const weak = certificate('weak', { issuer: root, digest: 'sha1' });
    const faults = {
      mismatched: pair(two.cert, newKey()),
      keyless: pair(two.cert),
      'key-alone': { key: two.key },
      garbage: pair('not a certificate', two.key),
      cut: pair(two.cert.replace(/\n.*\n/, '\n'), two.key),
      'unknown-block': pair(`${two.cert}-----BEGIN SURPRISE-----\nAAAA\n-----END SURPRISE-----\n`, two.key),
      small: pair(small.cert, small.key),
      sha1: pair(weak.cert, weak.key),
      unchained: { ...pair(certificate('stray', { issuer: root }).pem), caCertificate: authority('other').cert },
    };
    const names = Object.keys(faults);
    const { site, web, router } = await started(proxy, [edge('steady', one), names.map((name) => edge(name, two))]);
    const expectReloadOnlyWith = watchReloads(router);
    const endLoad = site.load('steady.example.com', ['pod'], site.https);

    const bad = Object.entries(faults).map(([name, fields]) => edge(name, undefined, fields));
    await router.edit([web, edge('steady', one), bad]);
    for (const name of names) await router.printed(`Route default/${name} is refused (ExtendedValidationFailed)`);
    const moved = [
      service('moved', await site.pod('moved')),
      route('good', 'good.example.com', 'moved', tls('edge', three)),
    ];
    await router.edit([web, edge('steady', one), bad, ...moved]);
    expect(await endLoad()).toEqual([]);
    expectReloadOnlyWith(TEMPLATE, MANAGED);

    await liveAndRestarted(router, async () => {
      await expectShown(site, { 'steady.example.com': 'one', 'good.example.com': 'three' });
      await expectShown(site, Object.fromEntries(names.map((name) => [`${name}.example.com`, 'default'])));
      await expectAnswers(site.https, { 'good.example.com': 'moved', 'mismatched.example.com': 503 });
    });
  },
);

test.for(PROXIES)(
  "a route with bad TLS holds no claim, and no route reads another namespace's Secret, with %s",
  async (proxy) => {
    const { site, router } = await started(proxy, []);
    const [a, b] = await site.pods('a', 'b');
    const objects = (key: string) => [
      service('a/web', a),
      service('b/web', b),
      route('a/web', 'app.example.com', 'web', tls('edge', one, { key })),
      route('b/web', 'app.example.com', 'web', tls('edge', two)),
      secret('a/own', three),
      secret('b/opaque', three, 'Opaque'),
      route('b/foreign', 'foreign.example.com', 'web', tls('edge', undefined, fromSecret('own'))),
      route('b/opaque', 'opaque.example.com', 'web', tls('edge', undefined, fromSecret('opaque'))),
    ];
    await router.edit(objects(two.key));
    await expectAnswers(site.https, { 'app.example.com': 'b', 'foreign.example.com': 503, 'opaque.example.com': 503 });
    await expectShown(site, { 'app.example.com': 'two', 'foreign.example.com': 'default' });
    await router.printed('Route b/foreign is refused (ExternalCertificate');
    await router.printed('Route b/opaque is refused (ExternalCertificateValidationFailed)');

    await router.edit(objects(one.key));
    await expectAnswers(site.https, { 'app.example.com': 'a' });
    await expectShown(site, { 'app.example.com': 'one' });
  },
);

test('keys on disk are for the router alone, and none is logged', async () => {
  const objects = [edge('a', one), edge('b', undefined, fromSecret('own')), secret('own', two)];
  const { site, web, router } = await started(BUILT_IN, objects);
  await router.edit([web, objects, edge('c', three), edge('bad', one, { key: root.key })]);

  await liveAndRestarted(router, async () => {
    await expectShown(site, { 'a.example.com': 'one', 'b.example.com': 'two', 'c.example.com': 'three' });
    const { stateDir } = site.host;
    const mode = (file: string) => (statSync(file).mode & 0o777).toString(8);
    const exposed = (readdirSync(stateDir, { recursive: true }) as string[])
      .map((name) => path.join(stateDir, name))
      .filter((file) => statSync(file).isFile() && readFileSync(file, 'latin1').includes('PRIVATE KEY'))
      .filter((file) => mode(file) !== '600' || mode(path.dirname(file)) !== '700');
    expect(exposed).toEqual([]);
  });
  const { stdout, stderr } = await router.stop();
  for (const { key } of [one, two, three, root, fallback]) {
    expect(stdout + stderr).not.toContain(key.split('\n')[2]);
    expect(stdout + stderr).not.toContain(btoa(key).slice(100, 160));
  }
});
