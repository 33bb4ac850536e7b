import { rootCertificates } from 'node:tls';
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { echoOf, expectAnswers, tally } from './answers.ts';
import { route, service, tls } from './manifests.ts';
import { BUILT_IN, MANAGED, PROXIES, TEMPLATE, watchReloads, withProxies } from './proxies.ts';
import { liveAndRestarted, serve, WHEN } from './served.ts';
import { newSite } from './site.ts';

const ca = authority('pods');
const otherCa = authority('others');
const inner = certificate('inner.test', { issuer: authority('intermediate', { issuer: ca }) });

const reencrypt = (name: string, to: string, destinationCACertificate?: string, serverName?: string) =>
  route(
    `shop/${name}`,
    `${name}.example.com`,
    to,
    tls('reencrypt', undefined, { destinationCACertificate }),
    serverName ? { 'fairlead.io/destination-server-name': serverName } : undefined,
  );

test.for(withProxies(WHEN))(
  "a route's own CA, added %s, verifies the pod, and its name only if one is given, with %s",
  async ([when, proxy]) => {
    const site = await newSite(proxy);
    const objects = [
      service('shop/web', await site.pod('pod', { tls: inner })),
      service('shop/plain', await site.pod('plain')),
      service('shop/expired', await site.pod('expired', { tls: certificate('old', { issuer: ca, expired: true }) })),
      reencrypt('own', 'web', ca.cert),
      reencrypt('named', 'web', ca.cert, 'inner.test'),
      reencrypt('misnamed', 'web', ca.cert, 'other.test'),
      reencrypt('wrong', 'web', otherCa.cert),
      reencrypt('none', 'web'),
      reencrypt('garbage', 'web', 'not a certificate'),
      reencrypt('plain', 'plain', ca.cert),
      reencrypt('expired', 'expired', ca.cert),
    ];
    const router = await serve(site, objects, { when });

    expect(await echoOf(site.https, 'own.example.com')).toMatchObject({ name: 'pod', sni: false });
    expect(await echoOf(site.https, 'named.example.com')).toMatchObject({
      sni: 'inner.test',
      headers: { host: ['named.example.com'] },
    });
    // Each may wait for the proxy's retries.
    const failing = ['misnamed', 'wrong', 'none', 'garbage', 'plain', 'expired'];
    await Promise.all(failing.map((name) => expectAnswers(site.https, { [`${name}.example.com`]: 503 })));
    await router.printed('Route shop/none is refused');
    await router.printed('Route shop/garbage is refused (ExtendedValidationFailed)');
  },
);

test.for(PROXIES)(
  "the router's CA verifies each pod by its Service's name, and is not used beside a route's own, with %s",
  async (proxy) => {
    const site = await newSite(proxy);
    const pod = (name: string) => site.pod(name, { tls: certificate(`${name}.shop.svc`, { issuer: ca }) });
    const [a, b] = [await pod('a'), await pod('b')];
    const both = reencrypt('both', 'a');
    const objects = [
      service('shop/a', a),
      service('shop/b', b),
      service('shop/impostor', a),
      reencrypt('a', 'a'),
      { ...both, spec: { ...both.spec, alternateBackends: [{ name: 'b' }] } },
      reencrypt('impostor', 'impostor'),
      reencrypt('own', 'a', otherCa.cert),
    ];
    const env = { DEFAULT_DESTINATION_CA_PATH: site.host.write('ca.pem', ca.cert) };

    await liveAndRestarted(await serve(site, objects, { when: 'live', env }), async () => {
      expect(await echoOf(site.https, 'a.example.com')).toMatchObject({ name: 'a', sni: 'a.shop.svc' });
      expect(await tally(site.https, 'both.example.com', 4)).toEqual({ a: 2, b: 2 });
      await Promise.all(['impostor', 'own'].map((name) => expectAnswers(site.https, { [`${name}.example.com`]: 503 })));
    });
  },
);

test.for(PROXIES)(
  'a replaced CA or server name is no longer trusted, also on connections that are already open, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const base = [service('shop/web', await site.pod('pod', { tls: inner })), reencrypt('steady', 'web', ca.cert)];
    const trusting = (pem: string) => reencrypt('app', 'web', pem);
    const naming = (name: string) => reencrypt('named', 'web', ca.cert, name);
    const router = await serve(site, [...base, trusting(ca.cert), naming('inner.test')]);
    const expectReloadOnlyWith = watchReloads(router);
    const clients = ['app', 'named'].map(
      (name) => [site.https.with({ keepAlive: true }), `${name}.example.com`] as const,
    );
    const answers = (requests: number) => Promise.all(clients.map(([client, host]) => tally(client, host, requests)));
    async function edit(objects: object[]) {
      await router.edit(objects);
      // After a reload the old process answers once more on each idle connection, and closes it with that answer.
      if (proxy !== BUILT_IN) await answers(1);
    }
    expect(await answers(5)).toEqual([{ pod: 5 }, { pod: 5 }]);

    await edit([...base, trusting(otherCa.cert), naming('other.test')]);
    expect(await answers(1)).toEqual([{ 503: 1 }, { 503: 1 }]);
    expect(await site.https.who('steady.example.com')).toBe('pod');

    await edit([...base, trusting(otherCa.cert + ca.cert), naming('inner.test')]);
    expect(await answers(5)).toEqual([{ pod: 5 }, { pod: 5 }]);
    expectReloadOnlyWith(TEMPLATE, MANAGED);
  },
);

test.for(PROXIES)('a CA bundle may be larger than 32 KiB, with %s', async (proxy) => {
  const site = await newSite(proxy);
  const bundle = [...rootCertificates.slice(-50), ca.cert].join('\n');
  expect(bundle.length).toBeGreaterThan(32 * 1024);
  const web = service('shop/web', await site.pod('pod', { tls: inner }));
  const router = await serve(site, [web, reencrypt('app', 'web', bundle)], { when: 'live' });
  await liveAndRestarted(router, () => expectAnswers(site.https, { 'app.example.com': 'pod' }));
});
