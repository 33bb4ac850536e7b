/** Certificates as Secrets hold them, and when to renew them. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import type { Pair } from '../pki/self-signed.ts';
import { secretText, type WithData } from './kinds.ts';

const AUTHORITY_DAYS = 3650;
const SERVER_DAYS = 365;
export const TLS_SECRET = { type: 'kubernetes.io/tls' } as const;

export interface Held extends Pair {
  readonly parsed: X509Certificate;
  /** When a third of its life is left. */
  readonly renewAt: number;
}

function held(pair: Pair): Held {
  const parsed = new X509Certificate(pair.certificate);
  const [from, to] = [Date.parse(parsed.validFrom), Date.parse(parsed.validTo)];
  return { ...pair, parsed, renewAt: to - (to - from) / 3 };
}

/** The certificate, if it comes with its own key. */
export function pairIn(secret: WithData | undefined): Held | undefined {
  try {
    const pair = held({ certificate: secretText(secret, 'tls.crt'), key: secretText(secret, 'tls.key') });
    return pair.parsed.checkPrivateKey(createPrivateKey(pair.key)) ? pair : undefined;
  } catch {
    return undefined;
  }
}

export function authorityIn(secret: WithData | undefined): Held | undefined {
  const pair = pairIn(secret);
  if (!pair?.parsed.ca || !['rsa', 'ec'].includes(pair.parsed.publicKey.asymmetricKeyType ?? '')) return undefined;
  // The certificate is handed to every router, and a user's file may hold the key too.
  const chain = pair.certificate.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  return { ...pair, certificate: `${chain.join('\n')}\n` };
}

export function encoded(texts: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}

export function dataOf(
  { certificate, key }: Pair,
  more: Readonly<Record<string, string>> = {},
): Record<string, string> {
  return encoded({ 'tls.crt': certificate, 'tls.key': key, ...more });
}

export async function renewedAuthority(name: string, current: Held | undefined, now: number): Promise<Held> {
  if (current && now < current.renewAt) return current;
  const { makeAuthority } = await import('../pki/authority.ts');
  return held(await makeAuthority(`${name}@${Math.floor(now / 1000)}`, AUTHORITY_DAYS, now, current));
}

export async function serverPair(authority: Pair, hosts: readonly string[], now: number): Promise<Held> {
  const { issue } = await import('../pki/authority.ts');
  return held(await issue(authority, hosts, SERVER_DAYS, now));
}
