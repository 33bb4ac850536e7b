/** What becomes of a name that the connection's certificate covers, but that is not its own. */
import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { expectAnswers } from './answers.ts';
import { route, service, tls, WILDCARD } from './manifests.ts';
import { liveAndRestarted, RUN_WILDCARDS, serve } from './served.ts';
import { newSite } from './site.ts';

test("an HTTP/2 request for a passthrough host on a wildcard's connection gets 421, and a new connection works", async () => {
  const site = await newSite();
  const shared = certificate('*.apps.test');
  const objects = [
    service('wild', await site.pod('wild')),
    service('own', await site.pod('own', { tls: shared, http2: true })),
    route('wild', 'any.apps.test', 'wild', { ...WILDCARD, ...tls('edge', shared) }),
    route('own', 'own.apps.test', 'own', tls('passthrough')),
  ];
  const router = await serve(site, objects, { when: 'live', args: RUN_WILDCARDS });
  await liveAndRestarted(router, async () => {
    const browser = site.https.with({ http2: true, keepAlive: true });
    await expectAnswers(browser, { 'a.apps.test': 'wild', 'own.apps.test': 421, 'b.apps.test': 'wild' });
    expect(await site.https.with({ http2: true }).who('own.apps.test')).toBe('own');
  });
});

test("strict SNI goes by the routes with TLS as they come and go, not by the default certificate's names", async () => {
  const site = await newSite();
  const fallback = certificate('*.apps.test');
  const base = [service('web', await site.pod('pod')), route('plain', 'plain.apps.test', 'web')];
  const router = await serve(site, base, { env: { ROUTER_STRICT_SNI: 'true', DEFAULT_CERTIFICATE: fallback.pem } });
  const refused = (host: string) => expect(site.https.handshake(host), host).rejects.toThrow();
  await refused('edge.apps.test');

  await router.edit([...base, route('edge', 'edge.apps.test', 'web', tls('edge'))]);
  await site.presents('edge.apps.test', fallback);
  expect(await site.https.who('edge.apps.test')).toBe('pod');
  await refused('plain.apps.test');
  await refused('unknown.apps.test');

  await router.edit(base);
  await refused('edge.apps.test');
});
