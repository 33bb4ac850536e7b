import { X509Certificate } from 'node:crypto';
import type { ConnectionOptions } from 'node:tls';
import { expect, test } from 'vitest';
import { authority, certificate, revocationList, type Pair } from '../lab/pki.ts';
import { route, service, tls } from './manifests.ts';
import { newSite, RUN } from './site.ts';

const APP = 'app.example.com';
const OLD = { minVersion: 'TLSv1', maxVersion: 'TLSv1.1', ciphers: 'ALL@SECLEVEL=0' } as const;
const CBC = { maxVersion: 'TLSv1.2', ciphers: 'ECDHE-ECDSA-AES128-SHA' } as const;

async function siteWith(env: Record<string, string>, files: Record<string, string> = {}, args = RUN) {
  const site = await newSite();
  for (const [name, text] of Object.entries(files)) site.host.write(name, text);
  const own = tls('edge', certificate(APP), { insecureEdgeTerminationPolicy: 'Allow' });
  const routes = [route('web', APP, 'web', own), route('plain', 'default.example.com', 'web', tls('edge'))];
  await site.run([service('web', await site.pod('pod')), routes], args, env);
  /** What a handshake agrees on, or `refused`. */
  const agreed = (options: ConnectionOptions, host = APP) =>
    site.https
      .with({ tls: options })
      .handshake(host)
      .then(
        ({ version, cipher }) => `${version} ${cipher}`,
        () => 'refused',
      );
  const as = ({ cert, key }: Pair) => site.https.with({ tls: { cert, key } });
  return { ...site, agreed, as };
}

test('by default TLS is 1.2 or later with AEAD ciphers; strict SNI refuses unknown names', async () => {
  const { agreed } = await siteWith({}, {}, `${RUN} --strict-sni`);
  expect(await agreed({})).toMatch('TLSv1.3');
  expect(await agreed({ maxVersion: 'TLSv1.2' })).toMatch(/^TLSv1.2 ECDHE.*(GCM|CHACHA)/);
  expect([await agreed(OLD), await agreed(CBC)]).toEqual(['refused', 'refused']);
  expect([await agreed({}, 'unknown.example.com'), await agreed({}, '')]).toEqual(['refused', 'refused']);
  expect(await agreed({}, 'default.example.com')).toMatch('TLSv1.3');
});

test('the old profile and a lower range of versions let old clients in', async () => {
  const { agreed } = await siteWith({ ROUTER_CIPHERS: 'old', SSL_MIN_VERSION: 'TLSv1.1', SSL_MAX_VERSION: 'TLSv1.2' });
  for (const host of [APP, 'default.example.com']) {
    expect(await agreed({}, host)).toMatch('TLSv1.2');
    expect(await agreed(CBC, host)).toBe('TLSv1.2 ECDHE-ECDSA-AES128-SHA');
    expect(await agreed(OLD, host)).toMatch('TLSv1.1');
    expect(await agreed({ ...OLD, maxVersion: 'TLSv1' }, host)).toBe('refused');
  }
});

test('lists of ciphers, suites and curves allow nothing else', async () => {
  const { agreed } = await siteWith({
    ROUTER_CIPHERS: 'ECDHE-ECDSA-AES256-GCM-SHA384',
    ROUTER_CIPHERSUITES: 'TLS_CHACHA20_POLY1305_SHA256',
    ROUTER_CURVES: 'P-384:P-256',
  });
  for (const host of [APP, 'default.example.com']) {
    expect(await agreed({}, host)).toBe('TLSv1.3 TLS_CHACHA20_POLY1305_SHA256');
    expect(await agreed({ maxVersion: 'TLSv1.2' }, host)).toBe('TLSv1.2 ECDHE-ECDSA-AES256-GCM-SHA384');
    expect(await agreed({ ecdhCurve: 'P-384' }, host)).toMatch('TLSv1.3');
    expect(await agreed({ ecdhCurve: 'X25519' }, host)).toBe('refused');
  }
});

test('required client certificates follow the CA, the CRL and the subject filter', async () => {
  const [ca, next] = [authority('clients'), authority('next')];
  const member = (name: string, issuer = ca) => certificate(name, { issuer, subject: `/O=the shop/CN=${name}` });
  const [alice, bob, carol] = [member('alice'), member('bob'), member('carol', next)];
  const env = {
    ROUTER_MUTUAL_TLS_AUTH: 'required',
    ROUTER_MUTUAL_TLS_AUTH_CA: 'ca.pem',
    ROUTER_MUTUAL_TLS_AUTH_CRL: 'crl.pem',
    ROUTER_MUTUAL_TLS_AUTH_FILTER: '(?:^/O=the shop/CN=\\w+$)',
  };
  const { as, https, host, answers } = await siteWith(env, { 'ca.pem': ca.cert, 'crl.pem': revocationList(ca) });
  const { headers } = (await as(alice).get(APP, { 'x-ssl-client-cn': 'root' })).echo!;
  expect(headers).toMatchObject({
    'x-ssl': ['1'],
    'x-ssl-client-verify': ['0'],
    'x-ssl-client-cn': [expect.stringMatching(/^"?alice"?$/)],
    'x-ssl-client-dn': [expect.stringContaining('/O=the shop/CN=alice')],
    'x-ssl-issuer': [expect.stringContaining('/CN=clients')],
    'x-ssl-client-der': [expect.stringContaining(new X509Certificate(alice.cert).raw.toString('base64'))],
  });
  for (const name of ['serial', 'version', 'sha1', 'notbefore', 'notafter']) {
    expect(headers).toHaveProperty(`x-ssl-client-${name}`);
  }
  for (const target of [APP, 'default.example.com']) {
    expect(await https.outcome(target)).toBe('closed');
    expect(await as(carol).outcome(target)).toBe('closed');
    expect(await as(bob).outcome(target)).toBe('pod');
  }
  expect(await as(certificate('stranger', { issuer: ca })).outcome(APP)).toBe(403);

  host.write('crl.pem', revocationList(ca, bob) + revocationList(next));
  await answers(APP, 'closed', as(bob));
  expect(await as(alice).outcome(APP)).toBe('pod');
  host.write('ca.pem', next.cert);
  await answers(APP, 'pod', as(carol));
  await answers(APP, 'closed', as(alice));
  await answers('default.example.com', 'closed', as(alice));
});

test.for(['true', 'false'])('optional client certificates, with the header filter %s', async (filter) => {
  const ca = authority('clients');
  const env = {
    ROUTER_MUTUAL_TLS_AUTH: 'optional',
    ROUTER_MUTUAL_TLS_AUTH_CA: 'ca.pem',
    ROUTER_MUTUAL_TLS_HEADER_FILTER: filter,
  };
  const { as, https, client } = await siteWith(env, { 'ca.pem': ca.cert });
  expect(await https.outcome(APP)).toBe('pod');
  expect(await as(certificate('alice', { issuer: ca })).outcome(APP)).toBe('pod');
  expect(await as(certificate('stranger')).outcome(APP)).toBe('closed');
  const claimed = { 'x-ssl-client-cn': 'root' };
  expect((await client.get(APP, claimed)).echo!.headers['x-ssl-client-cn']).toEqual(
    filter === 'true' ? undefined : ['root'],
  );
  if (filter === 'true') expect((await https.get(APP, claimed)).body).not.toContain('root');
});
