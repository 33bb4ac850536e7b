import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { expectAnswers } from './answers.ts';
import { ingress, rule, secret, service } from './manifests.ts';
import { RUN_WILDCARDS, serve } from './served.ts';
import { newSite } from './site.ts';

const ca = authority('ca');
const own = certificate('app.test', { issuer: ca });
const TERMINATION = 'route.openshift.io/termination';
const DESTINATION_CA = 'route.openshift.io/destination-ca-certificate-secret';

test("an Ingress's TLS hosts show their Secret, follow it live, and redirect plain HTTP", async () => {
  const site = await newSite();
  const fallback = certificate('default');
  const rules = ['app.test/a', '*.wild.test', 'plain.test'].map((place) => rule(place, 'web'));
  const base = [
    service('web', await site.pod('pod')),
    ingress('web', rules, { tls: [{ hosts: ['app.test', '*.wild.test'], secretName: 'own' }] }),
    ingress('empty', [rule('empty.test', 'web')], { tls: [{}] }),
    ingress('opaque', [rule('opaque.test', 'web')], { tls: [{ hosts: ['opaque.test'], secretName: 'opaque' }] }),
    secret('opaque', own, 'Opaque'),
  ];
  const env = { DEFAULT_CERTIFICATE_PATH: site.host.write('default.pem', fallback.pem) };
  const router = await serve(site, [...base, secret('own', own)], { args: RUN_WILDCARDS, env });
  const before = router.haproxies();

  expect(await site.https.with({ tls: { ca: ca.cert } }).who('app.test/a')).toBe('pod');
  await expectAnswers(site.https, {
    'app.test/b': 404,
    'x.wild.test': 'pod',
    'empty.test': 'pod',
    'opaque.test': 503,
  });
  expect(await site.https.who('plain.test')).toBeOneOf([404, 503]);
  await expectAnswers(site.client, { 'app.test/a': 302, 'x.wild.test': 302, 'empty.test': 302, 'plain.test': 'pod' });
  expect(await site.client.who('opaque.test')).not.toBe('pod');
  expect((await site.client.get('app.test/a?b')).headers.location).toBe('https://app.test/a?b');
  await site.presents('x.wild.test', own);
  await site.presents('empty.test', fallback);

  const renewed = certificate('app.test', { issuer: ca, type: 'ed25519' });
  const stringData = { 'tls.crt': renewed.cert, 'tls.key': renewed.key };
  await router.edit([...base, { ...secret('own', own), data: undefined, stringData }]);
  await site.presents('app.test', renewed);

  await router.edit([...base, secret('elsewhere/own', own)]);
  await site.presents('app.test', fallback);
  for (const client of [site.client, site.https]) expect(await client.who('app.test/a')).not.toBe('pod');
  await expectAnswers(site.client, { 'plain.test': 'pod' });
  expect(router.haproxies()).toEqual(before);
});

test("an annotation picks an Ingress's termination, and a Secret the CA of its pods", async () => {
  const site = await newSite();
  const annotated = (name: string, to: string, annotations: object) =>
    ingress(name, [rule(`${name}.test`, to, 'ImplementationSpecific')], {}, annotations);
  const base = [
    service('plain', await site.pod('plain')),
    service('secure', await site.pod('secure', { tls: own })),
    annotated('edge', 'plain', { [TERMINATION]: 'edge' }),
    annotated('passthrough', 'secure', { [TERMINATION]: 'passthrough' }),
    annotated('reencrypt', 'secure', { [TERMINATION]: 'reencrypt', [DESTINATION_CA]: 'ca' }),
    annotated('trustless', 'secure', { [TERMINATION]: 'reencrypt' }),
  ];
  const trusting = (cert: string) => ({ ...secret('ca', own, 'Opaque'), data: { 'tls.crt': btoa(cert) } });
  const router = await serve(site, [...base, trusting(ca.cert)]);

  const answers = { 'edge.test': 'plain', 'passthrough.test': 'secure', 'reencrypt.test': 'secure' };
  await expectAnswers(site.https, { ...answers, 'trustless.test': 503 });
  await expectAnswers(site.client, { 'edge.test': 302, 'passthrough.test': 302, 'reencrypt.test': 302 });
  await site.presents('passthrough.test', own);
  expect((await site.https.handshake('reencrypt.test')).fingerprint).not.toBe(own.fingerprint);

  await router.edit([...base, trusting(authority('other').cert)]);
  await expectAnswers(site.https, { ...answers, 'reencrypt.test': 503 });
});
