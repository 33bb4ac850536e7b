/** Where clients reach this router, and which of its replicas have gone. */
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { formatIp, parseIp } from '../../api/ip.ts';
import type { EndpointSlice } from '../../api/service.ts';
import type { Client } from '../../kube/client.ts';
import type { RouterSettings } from '../settings.ts';
import type { Address } from './ingress-status.ts';

/** After this long, the address may well be another router's. */
const REMEMBER_MS = 300_000;

/** Connecting a UDP socket picks a source address, and sends nothing. */
async function addressTowards({ host, port }: Client['address']): Promise<string> {
  const { address, family } = await lookup(host);
  const socket = createSocket(family === 6 ? 'udp6' : 'udp4');
  try {
    socket.connect(port, address);
    await once(socket, 'connect');
    return socket.address().address;
  } finally {
    socket.close();
  }
}

function specific(texts: readonly (string | undefined)[]): Address[] {
  const ips = texts.flatMap((text) => parseIp(text?.trim() ?? '') ?? []).map(formatIp);
  return ips.filter((ip) => ip !== '0.0.0.0' && ip !== '::').map((ip) => ({ ip }));
}

export async function ownAddresses(
  { canonicalHostname, bindAddresses }: Pick<RouterSettings, 'canonicalHostname' | 'bindAddresses'>,
  env: NodeJS.ProcessEnv,
  apiServer: Client['address'],
): Promise<Address[]> {
  if (isIP(canonicalHostname)) return specific([canonicalHostname]);
  if (canonicalHostname) return [{ hostname: canonicalHostname.toLowerCase().replace(/\.$/, '') }];
  const given = [bindAddresses, [env.POD_IP], [env.HOST_IP]].map(specific).find(({ length }) => length > 0);
  return given ?? specific([await addressTowards(apiServer)]);
}

function ipsOf(slice: EndpointSlice | undefined): string[] {
  return slice?.endpoints?.flatMap(({ addresses }) => addresses) ?? [];
}

/**
 * A replica cannot take its address out of the statuses when it is killed. Replicas are endpoints of one Service, so
 * those that remain see it leave.
 */
export class Departures {
  readonly #own: readonly Address[];
  readonly #port: number;
  readonly #leftAt = new Map<string, number>();

  constructor(own: readonly Address[], httpPort: number) {
    this.#own = own;
    this.#port = httpPort;
  }

  /** Whether a replica has left with this change. */
  see(now: EndpointSlice | undefined, before: EndpointSlice | undefined): boolean {
    if (!now?.ports?.some(({ port }) => port === this.#port)) return false;
    const present = new Set(ipsOf(now));
    if (!this.#own.some(({ ip }) => ip !== undefined && present.has(ip))) return false;
    for (const ip of this.#leftAt.keys()) if (present.has(ip) || !this.hasLeft(ip)) this.#leftAt.delete(ip);
    const gone = ipsOf(before).filter((ip) => !present.has(ip));
    for (const ip of gone) this.#leftAt.set(ip, performance.now());
    return gone.length > 0;
  }

  hasLeft(ip: string): boolean {
    return performance.now() - (this.#leftAt.get(ip) ?? -Infinity) < REMEMBER_MS;
  }
}
