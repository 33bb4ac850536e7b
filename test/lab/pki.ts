/** Certificates for tests, made by the openssl program. Nothing stays on disk. */
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes, X509Certificate, type KeyObject } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { need } from './process.ts';

const KEYS = {
  ecdsa: () => generateKeyPairSync('ec', { namedCurve: 'prime256v1' }),
  ed25519: () => generateKeyPairSync('ed25519'),
  rsa: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
  rsa1024: () => generateKeyPairSync('rsa', { modulusLength: 1024 }),
};
export type KeyType = keyof typeof KEYS;

export interface Pair {
  /** The subject's common name. */
  name: string;
  /** Each in PEM. */
  cert: string;
  key: string;
  /** `cert`, then its issuers short of the root. */
  chain: string;
  /** `chain`, then `key`. */
  pem: string;
  /** SHA-256, as a client's `handshake` gives it. */
  fingerprint: string;
  issuer: Pair | undefined;
}

export interface CertificateOptions {
  /** Absent for a self-signed one. */
  issuer?: Pair;
  type?: KeyType;
  /** DNS names and addresses. By default the common name, if it is a DNS name. */
  sans?: string[];
  /** In openssl's form: `/O=shop/CN=alice`. */
  subject?: string;
  digest?: 'sha256' | 'sha1' | 'md5';
  expired?: boolean;
}

const exported = ({ privateKey }: { privateKey: KeyObject }) =>
  privateKey.export({ type: 'pkcs8', format: 'pem' }) as string;

export const newKey = (type: KeyType = 'ecdsa') => exported(KEYS[type]());

// An RSA key takes long to make, so all RSA certificates share one.
let rsaKey: string | undefined;

const CONFIG = `
[req]
distinguished_name = any
[ca]
default_ca = own
[own]
database = index
new_certs_dir = .
serial = serial
policy = any
default_md = sha256
default_crl_days = 30
[any]
commonName = optional
`;

/** Runs commands in a folder that holds `files`, and gives the output of the last. */
function openssl(files: Record<string, string>, ...commands: string[][]) {
  const cwd = mkdtempSync(path.join(tmpdir(), 'fairlead-pki-'));
  try {
    const all = { config: CONFIG, index: '', serial: `7${randomBytes(8).toString('hex').slice(1)}\n`, ...files };
    for (const [name, text] of Object.entries(all)) writeFileSync(path.join(cwd, name), text);
    const run = (args: string[]) =>
      execFileSync('openssl', [...args, '-config', 'config'], { cwd, encoding: 'utf8', stdio: 'pipe' });
    return commands.map(run).at(-1)!;
  } catch (error) {
    need('openssl', 'openssl');
    throw error;
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

const daysFromNow = (days: number) =>
  new Date(Date.now() + days * 86_400_000).toISOString().replace(/[-:T]|\.\d+/g, '');

function issue(name: string, extensions: string[], options: CertificateOptions): Pair {
  const { issuer, type = 'ecdsa', subject = `/CN=${name}`, digest = 'sha256', expired } = options;
  const key = type === 'rsa' ? (rsaKey ??= newKey(type)) : newKey(type);
  const cert = openssl(
    { key, extensions: extensions.join('\n'), issuer: issuer?.cert ?? '', signer: issuer?.key ?? key },
    ['req', '-new', '-key', 'key', '-subj', subject, '-out', 'request'],
    [
      ...'ca -batch -notext -preserveDN -in request -keyfile signer -extfile extensions'.split(' '),
      ...(issuer ? ['-cert', 'issuer'] : ['-selfsign']),
      ...['-md', digest, '-startdate', daysFromNow(-30), '-enddate', daysFromNow(expired ? -1 : 365)],
    ],
  );
  const chain = cert + (issuer?.issuer ? issuer.chain : '');
  return { name, cert, key, chain, pem: chain + key, fingerprint: new X509Certificate(cert).fingerprint256, issuer };
}

/** A root, or with `issuer` an intermediate. */
export function authority(name: string, options: CertificateOptions = {}) {
  return issue(name, ['basicConstraints = critical, CA:TRUE', 'keyUsage = critical, keyCertSign, cRLSign'], options);
}

/** A leaf, good for a server and for a client. */
export function certificate(name: string, options: CertificateOptions = {}) {
  const { sans = /^[-*.\w]+$/.test(name) ? [name] : [] } = options;
  const names = sans.map((san) => `${isIP(san) ? 'IP' : 'DNS'}:${san}`).join(', ');
  return issue(name, ['basicConstraints = CA:FALSE', names && `subjectAltName = ${names}`], options);
}

/** A CRL, in PEM. */
export function revocationList(issuer: Pair, ...revoked: Pair[]) {
  const signed = ['ca', '-cert', 'issuer', '-keyfile', 'signer'];
  return openssl(
    { issuer: issuer.cert, signer: issuer.key, ...Object.fromEntries(revoked.map(({ cert }, i) => [`r${i}`, cert])) },
    ...revoked.map((_, i) => [...signed, '-revoke', `r${i}`]),
    [...signed, '-gencrl'],
  );
}
