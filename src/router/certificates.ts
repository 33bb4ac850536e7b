/** From PEM text to certificates that HAProxy is sure to load. Nothing here looks at the clock or at host names. */
import { createHash, createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { quote } from '../api/fields.ts';
import { unfitnessOf, weaknessOf } from './key-strength.ts';
import type { Authority, Certificate } from './model.ts';
import { formatPem, parsePem, type Flaw, type PemBlock } from './pem.ts';

export interface CertificateTexts {
  /** The leaf and its chain, in any order. It may hold the key too. */
  readonly certificate: string;
  readonly key?: string | undefined;
  readonly caCertificate?: string | undefined;
}

const MAX_CHAIN_KIB = 64;
const MAX_CHAIN_LENGTH = 16;
/** Room for a system's whole trust store. */
const MAX_BUNDLE_KIB = 1024;

const KEY_TYPES = new Map<string, 'pkcs8' | 'pkcs1' | 'sec1'>([
  ['PRIVATE KEY', 'pkcs8'],
  ['RSA PRIVATE KEY', 'pkcs1'],
  ['EC PRIVATE KEY', 'sec1'],
]);
/** What tools write beside a certificate or a key, and nothing needs. */
const HARMLESS = /^(?:(?:EC|DH) PARAMETERS|(?:RSA )?PUBLIC KEY|X509 CRL)$/;

/** From the leaf on. */
type Chain = [X509Certificate, ...X509Certificate[]];

/** Carries a problem out of the steps below. */
class Unusable extends Error {}

function orFlaw<T>(read: () => T): T | Flaw {
  try {
    return read();
  } catch (error) {
    // OpenSSL decodes parts of a certificate only when they are asked for, so any step may fail on a damaged one.
    return { problem: error instanceof Unusable ? error.message : 'a certificate or key is damaged' };
  }
}

function blocksOf(name: string, text: string | undefined, maxKib: number, strict: boolean): PemBlock[] {
  if (!text?.trim()) return [];
  const blocks = parsePem(text, maxKib);
  if ('problem' in blocks) throw new Unusable(`${name} ${blocks.problem}`);
  const odd = blocks.find(({ label }) => label !== 'CERTIFICATE' && !KEY_TYPES.has(label) && !HARMLESS.test(label));
  if (odd && strict) throw new Unusable(`${name} has a block of the type ${odd.label}, which cannot be used`);
  return blocks;
}

/** Each once. */
function certificatesIn(name: string, blocks: readonly PemBlock[]): X509Certificate[] {
  const distinct = new Map(
    blocks.filter(({ label }) => label === 'CERTIFICATE').map((block) => [block.der.toString('latin1'), block]),
  );
  if (distinct.size === 0) throw new Unusable(`${name} has no CERTIFICATE block`);
  return [...distinct.values()].map((block, index) => {
    try {
      return new X509Certificate(formatPem(block));
    } catch {
      throw new Unusable(`${name} is damaged: its certificate number ${index + 1} cannot be read`);
    }
  });
}

function keyIn(blocks: readonly PemBlock[]): { block: PemBlock; key: KeyObject } {
  const [block, ...others] = blocks.filter(({ label }) => KEY_TYPES.has(label));
  if (!block) throw new Unusable('there is no RSA, ECDSA or Ed25519 private key');
  if (others.some(({ der }) => !der.equals(block.der))) throw new Unusable('there is more than one private key');
  try {
    return { block, key: createPrivateKey({ key: block.der, format: 'der', type: KEY_TYPES.get(block.label) }) };
  } catch {
    throw new Unusable('the key is damaged, and cannot be read');
  }
}

function issuerAmong(candidates: readonly X509Certificate[], subject: X509Certificate): X509Certificate | undefined {
  return candidates.find((issuer) => subject.checkIssued(issuer) && subject.verify(issuer.publicKey));
}

/** The leaf, and then each certificate's issuer for as long as there is one. */
function pathFrom(leaf: X509Certificate, candidates: readonly X509Certificate[]): X509Certificate[] {
  const path: X509Certificate[] = [];
  let left = candidates;
  for (let next: X509Certificate | undefined = leaf; next && path.length < MAX_CHAIN_LENGTH;) {
    const { raw }: X509Certificate = next;
    path.push(next);
    left = left.filter((other) => !other.raw.equals(raw));
    next = issuerAmong(left, next);
  }
  return path;
}

function chainOf(own: X509Certificate[], key: KeyObject, cas: X509Certificate[], extended: boolean): Chain {
  if (own.length > MAX_CHAIN_LENGTH)
    throw new Unusable(`the chain is over the limit of ${MAX_CHAIN_LENGTH} certificates`);
  const leaf = own.find((certificate) => certificate.checkPrivateKey(key));
  if (!leaf) throw new Unusable('the key does not match the certificate');
  const path = pathFrom(leaf, [...own, ...cas]);
  const anchored = (link: X509Certificate): boolean =>
    cas.some(({ raw }) => raw.equals(link.raw)) || issuerAmong(cas, link) !== undefined;
  if (extended && cas.length > 0 && !path.some(anchored)) {
    throw new Unusable('the certificate does not chain to the CA certificate');
  }
  // What is left may be a cross-signed issuer, which some clients need.
  return [leaf, ...new Set([...path, ...own].filter((link) => link !== leaf))];
}

function pemOf(certificates: readonly X509Certificate[]): string {
  return certificates.map(({ raw }) => formatPem({ label: 'CERTIFICATE', der: raw })).join('');
}

function idOf(pem: string): string {
  return createHash('sha256').update(pem).digest('hex');
}

/** `extended` also refuses blocks of unknown types, and a leaf that does not chain to `caCertificate`. */
export function readCertificate(texts: CertificateTexts, { extended }: { extended: boolean }): Certificate | Flaw {
  return orFlaw(() => {
    const ownBlocks = blocksOf('the certificate', texts.certificate, MAX_CHAIN_KIB, extended);
    const keyBlocks = blocksOf('the key', texts.key, MAX_CHAIN_KIB, extended);
    const caBlocks = blocksOf('the CA certificate', texts.caCertificate, MAX_BUNDLE_KIB, extended);
    const own = certificatesIn('the certificate', ownBlocks);
    const cas = caBlocks.length > 0 ? certificatesIn('the CA certificate', caBlocks) : [];
    const { block, key } = keyIn(keyBlocks.length > 0 ? keyBlocks : ownBlocks);
    const unfitness = unfitnessOf(key);
    if (unfitness) throw new Unusable(`the key ${unfitness}`);

    const chain = chainOf(own, key, cas, extended);
    for (const [index, link] of chain.entries()) {
      const weakness = weaknessOf(link);
      if (weakness)
        throw new Unusable(`${index ? `${quote(link.subject)} in the chain` : 'the certificate'} ${weakness}`);
    }
    const pem = pemOf(chain) + formatPem(block);
    if (pem.length > MAX_CHAIN_KIB * 1024) throw new Unusable(`the chain is over the limit of ${MAX_CHAIN_KIB} KiB`);
    const [{ fingerprint256, validTo }] = chain;
    return { id: idOf(pem), pem, fingerprint: fingerprint256, notAfter: Date.parse(validTo) || 0 };
  });
}

export function readAuthority(text: string): Authority | Flaw {
  return orFlaw(() => {
    const name = 'the CA certificate';
    const pem = pemOf(certificatesIn(name, blocksOf(name, text, MAX_BUNDLE_KIB, false)));
    return { id: idOf(pem), pem };
  });
}
