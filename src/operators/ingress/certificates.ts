/** The operator's CA and the Secrets that it generates. A router follows its files, so a renewal restarts nothing. */
import { randomBytes } from 'node:crypto';
import { secretText, type WithData } from '../../kube/kinds.ts';
import {
  dataOf,
  encoded,
  pairIn,
  renewedAuthority,
  serverPair,
  TLS_SECRET,
  type Held,
} from '../../kube/tls-secrets.ts';
import { namesOf, ROUTER_NAMESPACE } from './names.ts';
import type { Desired } from './owned.ts';
import type { Shard } from './shard.ts';

export interface Generated {
  readonly secret: Desired;
  readonly renewAt: number;
}

export function freshAuthority(current: Held | undefined, now: number): Promise<Held> {
  return renewedAuthority('ingress-operator', current, now);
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
  if (!pair || !fits || now >= pair.renewAt) pair = await serverPair(authority, hosts, now);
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
