/** The operator's CA and the Secrets that it generates. A router follows its files, so a renewal restarts nothing. */
import { createPrivateKey, randomBytes, X509Certificate } from 'node:crypto';
import type { Pair } from '../../pki/self-signed.ts';
import { secretText, type WithData } from '../../kube/kinds.ts';
import { namesOf, ROUTER_NAMESPACE } from './names.ts';
import type { Desired } from './owned.ts';
import type { Shard } from './shard.ts';

const AUTHORITY_DAYS = 3650;
const SERVER_DAYS = 365;
export const TLS_SECRET = { type: 'kubernetes.io/tls' } as const;

export interface Held extends Pair {
  readonly parsed: X509Certificate;
  /** When a third of its life is left. */
  readonly renewAt: number;
}

export interface Generated {
  readonly secret: Desired;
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

function encoded(texts: Readonly<Record<string, string>>): Record<string, string> {
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, Buffer.from(text).toString('base64')]));
}

export function dataOf(
  { certificate, key }: Pair,
  more: Readonly<Record<string, string>> = {},
): Record<string, string> {
  return encoded({ 'tls.crt': certificate, 'tls.key': key, ...more });
}

export async function freshAuthority(current: Held | undefined, now: number): Promise<Held> {
  if (current && now < current.renewAt) return current;
  const { makeAuthority } = await import('../../pki/authority.ts');
  return held(await makeAuthority(`ingress-operator@${Math.floor(now / 1000)}`, AUTHORITY_DAYS, now, current));
}

/** The DNS names of each certificate that a shard needs, by the name of its Secret. */
export function certificatesOf({ name, domain }: Shard, wildcard: boolean): Map<string, string[]> {
  const names = namesOf(name);
  const service = `${names.internalService}.${ROUTER_NAMESPACE}.svc`;
  const certificates = new Map([[names.metricsCertificate, [service, `${service}.cluster.local`]]]);
  return wildcard ? certificates.set(names.certificate, [`*.${domain}`]) : certificates;
}

export async function serverSecret(
  name: string,
  hosts: readonly string[],
  authority: Held,
  current: WithData | undefined,
  now: number,
): Promise<Generated> {
  let pair = pairIn(current);
  const fits =
    pair?.parsed.subjectAltName === hosts.map((host) => `DNS:${host}`).join(', ') &&
    pair.certificate.endsWith(authority.certificate) &&
    pair.parsed.verify(authority.parsed.publicKey);
  if (!pair || !fits || now >= pair.renewAt) {
    const { issue } = await import('../../pki/authority.ts');
    pair = held(await issue(authority, hosts, SERVER_DAYS, now));
  }
  const body = { data: dataOf(pair, { 'ca.crt': authority.certificate }) };
  return { secret: { name, body, fixed: TLS_SECRET }, renewAt: pair.renewAt };
}

/** A login that is there stays, so the password may be changed by hand. */
export function statsSecret({ name }: Shard, current: WithData | undefined): Desired {
  const kept = (key: string): string | undefined =>
    secretText(current, key).trim() ? secretText(current, key) : undefined;
  const statsUsername = kept('statsUsername') ?? `user${randomBytes(6).toString('hex')}`;
  const statsPassword = kept('statsPassword') ?? randomBytes(24).toString('base64url');
  return { name: namesOf(name).stats, body: { data: encoded({ statsUsername, statsPassword }) } };
}
