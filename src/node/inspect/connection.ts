/** The lookups that the kernel makes for a new connection, and the one of them that its packets follow. */
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { familyOf, formatIp, parsePeerAddress, type Ip } from '../../api/ip.ts';
import { KernelError } from '../../netlink/libc.ts';
import type { Found, Flow } from '../../netlink/route-lookup.ts';

export interface Lookup {
  readonly flow: Flow;
  readonly result: Found | KernelError;
}

/** Netlink does not tell this for an address that has no route. Connecting a UDP socket does, and sends nothing. */
async function ipv6SourceFor({ to, dport }: Flow): Promise<Ip | undefined> {
  const socket = createSocket('udp6');
  try {
    socket.connect(dport || 1, formatIp(to));
    await once(socket, 'connect');
    return parsePeerAddress(socket.address().address);
  } catch {
    return undefined;
  } finally {
    socket.close();
  }
}

/**
 * A socket with no source is first looked up without one. IPv4 then looks again, with the source that this gave. IPv6
 * keeps the route that it has found, and looks again only if it found none, with the best source of any interface.
 */
export async function lookUpConnection(flow: Flow, lookUp: (flow: Flow) => Found | KernelError): Promise<Lookup> {
  const first = { flow, result: lookUp(flow) };
  if (flow.from !== undefined) return first;
  let from: Ip | undefined;
  if (first.result instanceof KernelError) from = familyOf(flow.to) === 6 ? await ipv6SourceFor(flow) : undefined;
  else from = familyOf(flow.to) === 4 ? first.result.picked.source : undefined;
  return from === undefined ? first : { flow: { ...flow, from }, result: lookUp({ ...flow, from }) };
}
