/** Where clients reach this router, and which of its replicas have gone. */
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { formatIp, parseIp } from '../../api/ip.ts';
import type { Client } from '../../kube/client.ts';
import type { RouterSettings } from '../settings.ts';
import type { Address } from './ingress-status.ts';
import type { HeldSlice } from './kinds.ts';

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

/**
 * A replica cannot take its address out of the statuses when it is killed. Replicas are endpoints of one Service, so
 * those that remain see it leave.
 */
export class Departures {
  readonly #port: number | undefined;
  readonly #ipsOf: (slice: HeldSlice | undefined) => readonly string[];
  readonly #leftAt = new Map<string, number>();

  /** `addressesOn` gives a node's addresses on the router's uplink, if it has one. */
  constructor({ httpPort, stats }: RouterSettings, addressesOn?: (node: string) => readonly string[]) {
    // Shards on different uplinks have the same nodes and the same HTTP port.
    this.#port = addressesOn ? stats?.port : httpPort;
    this.#ipsOf = (slice) =>
      (addressesOn
        ? slice?.status?.flatMap(addressesOn)
        : slice?.object?.endpoints?.flatMap(({ addresses }) => addresses)) ?? [];
  }

  /** Whether a replica has left with this change. */
  see(own: readonly Address[], now: HeldSlice | undefined, before: HeldSlice | undefined): boolean {
    if (!now?.object?.ports?.some(({ port }) => port === this.#port)) return false;
    const present = this.#ipsOf(now);
    if (!own.some(({ ip }) => ip !== undefined && present.includes(ip))) return false;
    return this.note(
      present,
      this.#ipsOf(before).filter((ip) => !present.includes(ip)),
    );
  }

  /** Whether any has gone. */
  note(present: readonly string[], gone: readonly string[]): boolean {
    for (const ip of this.#leftAt.keys()) if (present.includes(ip) || !this.hasLeft(ip)) this.#leftAt.delete(ip);
    for (const ip of gone) this.#leftAt.set(ip, performance.now());
    return gone.length > 0;
  }

  hasLeft(ip: string): boolean {
    return performance.now() - (this.#leftAt.get(ip) ?? -Infinity) < REMEMBER_MS;
  }
}
