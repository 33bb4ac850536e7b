import { X509Certificate } from 'node:crypto';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { authority, certificate, revocationList, type Pair } from '../lab/pki.ts';
import { route, service, tls } from './manifests.ts';
import { newSite, RUN } from './site.ts';

const APP = 'app.example.com';
const EDGE = [route('web', APP, 'web', tls('edge'))];
const page = (status: number, body: string) => `HTTP/1.0 ${status} Sorry\nContent-Length: 1\nX-Page: own\n\n${body}`;

test('with no default certificate the router makes one, for itself alone, and keeps it', async () => {
  const { host, https, run } = await newSite();
  const first = await run(EDGE, `${RUN} --router-domain apps.example.com`);
  const file = path.join(host.stateDir, 'owners/218/router/self-signed.pem');
  expect([statSync(file).mode & 0o777, statSync(path.dirname(file)).mode & 0o777]).toEqual([0o600, 0o700]);
  const { fingerprint256: fingerprint } = new X509Certificate(readFileSync(file));
  const trusting = https.with({ tls: { ca: readFileSync(file) } });
  expect(await trusting.handshake('shop.apps.example.com')).toMatchObject({ name: '*.apps.example.com', fingerprint });
  await first.stop();
  await run(EDGE, `${RUN} --router-domain apps.example.com`);
  expect(await https.handshake()).toMatchObject({ fingerprint });
});

test('the text of the default certificate comes before its path, which is followed', async () => {
  const { host, run, presents } = await newSite();
  const [inline, filed, renewed] = ['inline', 'filed', 'renewed'].map((name) => certificate(name));
  host.write('default.pem', `\ufeff${filed.key}${filed.cert}`.replaceAll('\n', '\r\n'));
  const env = { DEFAULT_CERTIFICATE_PATH: 'default.pem', DEFAULT_CERTIFICATE_DIR: 'nowhere' };
  const first = await run(EDGE, RUN, { ...env, DEFAULT_CERTIFICATE: inline.pem });
  await presents(APP, inline);
  await first.stop();
  await run(EDGE, RUN, env);
  await presents(APP, filed);
  host.write('default.pem', renewed.pem);
  await presents(APP, renewed);
  await presents('', renewed);
});

test('a mounted Secret is followed through its swap, and a key that does not match changes nothing', async () => {
  const { host, https, run, presents } = await newSite();
  const [first, second, third] = ['first', 'second', 'third'].map((name) => certificate(name));
  const mount = ({ name, cert, key }: Pair) => {
    host.write(`secret/..${name}/tls.crt`, cert);
    host.write(`secret/..${name}/tls.key`, key);
    return host.sh(`cd secret; ln -s ..${name} ..new; mv -T ..new ..data; ln -sf ..data/tls.crt ..data/tls.key .`);
  };
  await mount(first);
  const fairlead = await run(EDGE, `${RUN} --default-certificate-dir secret`);
  await presents(APP, first);
  await mount(second);
  await presents(APP, second);

  writeFileSync(path.join(host.dir, 'secret/tls.crt'), third.cert);
  await fairlead.printed('the last good one stays in use');
  expect(await https.handshake(APP)).toMatchObject({ name: 'second' });
  writeFileSync(path.join(host.dir, 'secret/tls.key'), third.key);
  await presents(APP, third);
  expect(fairlead.stderr.match(/the last good one/g)).toHaveLength(1);
  expect(fairlead.stderr).not.toContain(second.key.split('\n')[1]);
});

test('the default destination CA and the error pages are followed', async () => {
  const { host, client, https, pod, run, answers } = await newSite();
  const [ca, next] = [authority('pods'), authority('next')];
  const named = (name: string, issuer: Pair) => pod(name, { tls: certificate(`${name}.default.svc`, { issuer }) });
  const objects = [
    service('old', await named('old', ca)),
    service('new', await named('new', next)),
    ...['old', 'new'].map((name) => route(name, `${name}.example.com`, name, tls('reencrypt'))),
    route('empty', 'empty.example.com', 'nothing'),
  ];
  host.write('ca.pem', ca.cert);
  host.write('503.http', `\ufeff${page(503, 'away\n')}`);
  host.write('404.http', page(404, 'unknown').replaceAll('\n', '\r\n'));
  const env = { ROUTER_ERRORFILE_503: '503.http', ROUTER_ERRORFILE_404: '404.http' };
  const fairlead = await run(objects, `${RUN} --default-destination-ca-path ca.pem`, env);
  expect(await client.get('empty.example.com')).toMatchObject({ status: 503, body: 'away\n' });
  for (const port of [client, https]) {
    expect(await port.get(APP)).toMatchObject({ status: 404, body: 'unknown', headers: { 'x-page': 'own' } });
  }
  expect(await https.who('old.example.com')).toBe('old');

  host.write('ca.pem', next.cert);
  await answers('new.example.com', 'new', https);
  await answers('old.example.com', 503, https);

  host.write('404.http', '<html>no response</html>');
  // Near the longest that is accepted, which HAProxy must then take.
  host.write('503.http', page(503, 'x'.repeat(24_200)));
  await expect.poll(async () => (await client.get('empty.example.com')).body.length).toBe(24_200);
  await fairlead.printed('404.http: cannot be used as the 404 page');
  expect((await client.get(APP)).body).toBe('unknown');
});

test('a bad file at the start is invalid input', async () => {
  const { host, write } = await newSite();
  const ca = authority('clients');
  write(EDGE);
  host.write('ca.pem', ca.cert);
  host.write('crl.pem', revocationList(ca).replace(/\n.*\n/, '\n'));
  const clients = { ROUTER_MUTUAL_TLS_AUTH: 'required', ROUTER_MUTUAL_TLS_AUTH_CA: 'ca.pem' };
  const cases: [Record<string, string>, RegExp][] = [
    [{ DEFAULT_CERTIFICATE: ca.key }, /DEFAULT_CERTIFICATE.*cannot be used as the default certificate/],
    [{ DEFAULT_DESTINATION_CA_PATH: 'gone.pem' }, /^gone.pem: .*no such file/],
    [{ ...clients, ROUTER_MUTUAL_TLS_AUTH_CRL: 'crl.pem' }, /^crl.pem: .*list 1 is damaged/],
  ];
  for (const [env, message] of cases) {
    const { status, stderr } = await host.fairlead(RUN, { env });
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(stderr).not.toContain(ca.key.split('\n')[1]);
  }
});
