import { execFileSync, spawnSync } from 'node:child_process';
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { authority, certificate } from '../../test/lab/pki.ts';
import { need } from '../../test/lab/process.ts';
import { readAuthority, readCertificate } from './certificates.ts';
import { formatPem } from './pem.ts';

const cwd = mkdtempSync(`${tmpdir()}/fairlead-certificates-`);
afterAll(() => rmSync(cwd, { recursive: true }));

const root = authority('root');
const middle = authority('middle', { issuer: root });
const leaf = certificate('app.test', { issuer: middle });
const rsa = certificate('rsa.test', { type: 'rsa' });

const openssl = (line: string) => execFileSync('openssl', line.split(' '), { cwd, encoding: 'utf8', stdio: 'pipe' });
const read = (texts: object, extended = true) => readCertificate(texts, { extended });
const textsOf = ({ chain, key }: { chain: string; key: string }) => ({ certificate: chain, key });
const rewritten = (key: string, options: object) => createPrivateKey(key).export({ format: 'pem', ...options });

function selfSigned(options: string) {
  const chain = openssl(`req -x509 -nodes -subj /CN=odd -keyout key ${options}`);
  return textsOf({ chain, key: readFileSync(`${cwd}/key`, 'utf8') });
}

function signedByRsa(options: string) {
  const ca = authority('rsa', { type: 'rsa' });
  writeFileSync(`${cwd}/ca`, ca.pem);
  return selfSigned(`-newkey ed25519 -CA ca ${options}`);
}

function haproxyLoads(pem: string) {
  need('haproxy', 'haproxy');
  writeFileSync(`${cwd}/chain.pem`, pem);
  const config =
    'global\n ssl-default-bind-ciphers DEFAULT:@SECLEVEL=2\nlisten a\n bind unix@socket ssl crt chain.pem\n';
  writeFileSync(`${cwd}/config`, config);
  return spawnSync('haproxy', ['-c', '-f', 'config'], { cwd }).status === 0;
}

test.for([
  ['RSA in PKCS #1', () => ({ certificate: rsa.cert, key: rewritten(rsa.key, { type: 'pkcs1' }) })],
  [
    'ECDSA in SEC 1, after its parameters',
    () => ({ ...textsOf(leaf), key: openssl('ecparam -name prime256v1') + rewritten(leaf.key, { type: 'sec1' }) }),
  ],
  ['P-521', () => selfSigned('-newkey ec -pkeyopt ec_paramgen_curve:P-521')],
  ['Ed25519', () => textsOf(certificate('ed.test', { type: 'ed25519' }))],
  ['an RSA-PSS signature', () => signedByRsa('-sigopt rsa_padding_mode:pss')],
  ['a self-signed SHA-1 leaf', () => textsOf(certificate('old.test', { digest: 'sha1' }))],
  ['an expired leaf', () => textsOf(certificate('old.test', { expired: true }))],
  ['a chain up to its CA', () => ({ ...textsOf(leaf), caCertificate: rsa.cert + root.cert })],
] as const)('%s passes, and HAProxy loads it', ([, texts]) => {
  const { pem, problem } = read(texts());
  expect(problem).toBeUndefined();
  expect(haproxyLoads(pem)).toBe(true);
});

test.for([
  ['a short RSA key', /1024 bits/, () => textsOf(certificate('weak.test', { type: 'rsa1024' }))],
  [
    'a short key in the chain',
    /"CN=weak" in the chain/,
    () => textsOf(certificate('a.test', { issuer: authority('weak', { type: 'rsa1024', issuer: root }) })),
  ],
  ['a SHA-1 signature', /SHA-1/, () => textsOf(certificate('old.test', { issuer: root, digest: 'sha1' }))],
  ['RSA-PSS over SHA-1', /SHA-1/, () => signedByRsa('-sigopt rsa_padding_mode:pss -sha1')],
  ['a short curve', /prime192v1/, () => selfSigned('-newkey ec -pkeyopt ec_paramgen_curve:P-192')],
  ['the wrong key', /does not match/, () => ({ certificate: leaf.cert, key: rsa.key })],
] as const)('%s is refused, as HAProxy would', ([, problem, make]) => {
  const texts = make();
  expect(read(texts, false).problem).toMatch(problem);
  expect(haproxyLoads(texts.certificate + texts.key)).toBe(false);
});

const ENCRYPTION = { cipher: 'aes-128-cbc', passphrase: 'word' };

test.for([
  [/use P-256/, () => selfSigned('-newkey ec -pkeyopt ec_paramgen_curve:secp256k1')],
  [/use P-256/, () => selfSigned('-newkey ec -pkeyopt ec_paramgen_curve:P-256 -pkeyopt ec_param_enc:explicit')],
  [/type ed448/, () => selfSigned('-newkey ed448')],
  [/encrypted/, () => ({ ...textsOf(rsa), key: rewritten(rsa.key, { type: 'pkcs8', ...ENCRYPTION }) })],
  [/encrypted/, () => ({ ...textsOf(rsa), key: rewritten(rsa.key, { type: 'pkcs1', ...ENCRYPTION }) })],
  [/no RSA, ECDSA or Ed25519 private key/, () => ({ certificate: leaf.cert })],
  [/more than one/, () => ({ ...textsOf(leaf), key: leaf.key + rsa.key })],
  [/no CERTIFICATE block/, () => ({ certificate: leaf.key, key: leaf.cert })],
  [/no END line/, () => ({ ...textsOf(leaf), key: leaf.key.slice(0, 100) })],
  [/base64 once too often/, () => ({ ...textsOf(leaf), certificate: btoa(leaf.cert) })],
  [/limit of 64 KiB/, () => ({ ...textsOf(leaf), certificate: leaf.cert.repeat(200) })],
] as const)('flaw %# is named', ([problem, texts]) => {
  expect(read(texts()).problem).toMatch(problem);
});

test('only extended validation minds a foreign CA, or a block of an unknown type', () => {
  const request = formatPem({ label: 'CERTIFICATE REQUEST', der: Buffer.from('any') });
  for (const extra of [{ caCertificate: rsa.cert }, { certificate: leaf.chain + request }]) {
    expect(read({ ...textsOf(leaf), ...extra }).problem).toMatch(/does not chain|CERTIFICATE REQUEST/);
    expect(read({ ...textsOf(leaf), ...extra }, false).pem).toBe(leaf.pem);
  }
});

test.for([
  ['CRLF and a BOM', `\ufeff${leaf.pem.replaceAll('\n', '\r\n')}`],
  ['indented lines', leaf.pem.replace(/^/gm, '    ')],
  ['one line', leaf.pem.replaceAll('\n', ' ')],
  ['text between the blocks', `Bag Attributes\n${leaf.cert}\n\nsubject=middle\n${middle.cert}# key\n${leaf.key}`],
  ['another order, and a repeat', leaf.key + middle.cert + leaf.cert + middle.cert],
])('PEM with %s comes out clean', ([, text]) => {
  expect(read({ certificate: text })).toMatchObject({ pem: leaf.pem, fingerprint: leaf.fingerprint });
  expect(readAuthority(text).pem.length).toBe(leaf.chain.length);
});

test('a damaged byte anywhere never throws, and never shows the key', () => {
  const { raw } = new X509Certificate(leaf.cert);
  fc.assert(
    fc.property(fc.nat(raw.length - 1), fc.nat(255), (index, byte) => {
      const damaged = formatPem({ label: 'CERTIFICATE', der: Buffer.from(raw).fill(byte, index, index + 1) });
      const { problem, pem } = read({ certificate: damaged, key: leaf.key });
      if (problem) expect(problem).not.toMatch(/[\w+/]{30}/);
      else expect(pem).toContain(leaf.key);
    }),
    { seed: 6, numRuns: 200 },
  );
});
