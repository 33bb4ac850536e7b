/**
 * The kernel's own answer to where a packet would go. Asking needs no privilege. As at any lookup, a host that does not
 * forward may solicit an IPv6 gateway that it has not heard from, once in `router_probe_interval`.
 */
import type { Route } from './entries.ts';
import { KernelError } from './libc.ts';
import type { Links } from './links.ts';
import { addressFamily, type Ip } from './message.ts';
import { decodeRoute, RTA, RTM_GETROUTE } from './routes.ts';
import type { NetlinkSocket } from './socket.ts';

const [RTM_F_LOOKUP_TABLE, RTM_F_FIB_MATCH] = [0x1000, 0x2000];

/** A packet that this host sends, with no mark and no TOS, from a socket that is bound to no interface. */
export interface Flow {
  readonly to: Ip;
  readonly from?: Ip | undefined;
  readonly ipProto: number;
  /** 0 where it is not known. */
  readonly sport: number;
  readonly dport: number;
  readonly uid: number;
}

export interface Found {
  /** The one next hop and the source that the kernel picks for this packet. */
  readonly picked: Route;
  /** The route as its table has it. Some addresses, such as 255.255.255.255, need none. */
  readonly matched: Route | undefined;
}

function ask(socket: NetlinkSocket, links: Links, flow: Flow, flags: number): Route | KernelError {
  const { writer } = socket;
  const isIpv4 = typeof flow.to === 'number';
  const bits = isIpv4 ? 32 : 128;
  writer
    .begin(RTM_GETROUTE, 0)
    .u8(addressFamily(flow.to))
    .u8(bits)
    .u8(flow.from === undefined ? 0 : bits)
    .u8(0)
    .u32(0)
    // IPv6 always names the table, and refuses the flag that asks for it.
    .u32(isIpv4 ? flags | RTM_F_LOOKUP_TABLE : flags)
    .ipAttribute(RTA.DST, flow.to)
    .ipAttribute(RTA.SRC, flow.from)
    .u32Attribute(RTA.UID, flow.uid)
    .u8Attribute(RTA.IP_PROTO, flow.ipProto);
  writer.u16(6).u16(RTA.SPORT).u16(flow.sport, false).u16(0);
  writer.u16(6).u16(RTA.DPORT).u16(flow.dport, false).u16(0);
  try {
    const route = socket.get((reader, start, end) => decodeRoute(reader, start, end, links, true));
    if (!route) throw new Error('the kernel answered a route lookup with no route');
    return route;
  } catch (error) {
    if (error instanceof KernelError) return error;
    throw error;
  }
}

/** When the kernel would not send the packet, it tells only the error that the sender would get. */
export function lookupFlow(socket: NetlinkSocket, links: Links, flow: Flow): Found | KernelError {
  const picked = ask(socket, links, flow, 0);
  if (picked instanceof KernelError) return picked;
  const matched = ask(socket, links, flow, RTM_F_FIB_MATCH);
  return { picked, matched: matched instanceof KernelError ? undefined : matched };
}
