/** What an address, a route and a rule are. This file loads no native code, so planners can use it anywhere. */
import type { Family, Ip } from './message.ts';

/** In the order of the kernel's numbers. */
// prettier-ignore
export const ROUTE_TYPES = [
  'unspec', 'unicast', 'local', 'broadcast', 'anycast', 'multicast', 'blackhole', 'unreachable', 'prohibit', 'throw',
] as const;

export const SCOPES = { global: 0, link: 253, host: 254 } as const;
export const TABLES = { default: 253, main: 254, local: 255 } as const;

/** The protocol numbers that the kernel's headers give to someone. */
// prettier-ignore
export const PROTOCOLS = {
  none: 0, redirect: 1, kernel: 2, boot: 3, static: 4, gated: 8, ra: 9, mrt: 10, zebra: 11, bird: 12, dnrouted: 13,
  xorp: 14, ntk: 15, dhcp: 16, mrouted: 17, keepalived: 18, babel: 42, ovn: 84, openr: 99, bgp: 186, isis: 187,
  ospf: 188, rip: 189, eigrp: 192,
} as const;

/** A rule's actions. The others all end the lookup with an error. */
export const [LOOKUP, GOTO, NOP] = [1, 2, 3];

export interface Prefix {
  readonly address: Ip;
  readonly length: number;
}

/** A deprecated address is picked as a source only when there is no other. */
export const ADDRESS_FLAGS = { noDad: 0x02, deprecated: 0x20, noPrefixRoute: 0x200 } as const;

export interface Address extends Prefix {
  readonly dev: string;
  readonly scope: number;
  readonly flags: number;
  /** Who made it. Kernels before 5.18 forget this. */
  readonly protocol?: number;
  /** The peer, broadcast address and metric, as the kernel sent them. */
  readonly extra: string;
}

/** An address that an interface has now. */
export interface HeldAddress extends Address {
  /** It has no lifetime, unlike those from DHCP and router advertisements. */
  readonly permanent: boolean;
  /** An IPv6 privacy address. */
  readonly temporary: boolean;
  /** Duplicate detection is under way or has failed, so nothing can bind it. */
  readonly tentative: boolean;
}

export interface NextHop {
  readonly gateway?: Ip;
  /** Without one, the kernel picks the link that reaches the gateway. */
  readonly dev?: string;
  readonly weight: number;
  readonly onLink: boolean;
  /** Of several hops, one whose link is down or has lost its address. */
  readonly dead?: boolean;
  /** The realm and encapsulation, as the kernel sent them. */
  readonly extra?: string;
}

/** The prefix is the destination. With `table`, `metric`, and `rare`'s `tos` and `from`, it is the route's key. */
export interface Route extends Prefix {
  readonly table: number;
  readonly metric: number;
  readonly type: (typeof ROUTE_TYPES)[number];
  readonly scope: number;
  readonly protocol: number;
  readonly source?: Ip;
  readonly mtu?: number;
  readonly nextHops: readonly NextHop[];
  /** What few routes have, kept so that such a route can be deleted and put back exactly. */
  readonly rare?: RareRouteFields;
}

export interface RareRouteFields {
  readonly tos: number;
  readonly from?: Prefix;
  readonly otherMetrics?: string;
  readonly extra?: string;
}

/** Both ends included. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A selector that is absent matches every packet. */
export interface Selectors {
  readonly not?: boolean;
  readonly from?: Prefix;
  readonly to?: Prefix;
  readonly tos?: number;
  readonly mark?: { readonly value: number; readonly mask: number };
  readonly iif?: string;
  readonly oif?: string;
  readonly ipProto?: number;
  readonly sport?: Range;
  readonly dport?: Range;
  readonly uid?: Range;
}

export interface Rule extends Selectors {
  readonly family: Family;
  readonly priority: number;
  readonly action: number;
  readonly table: number;
  readonly protocol: number;
  /** The priority that a `GOTO` jumps to. */
  readonly goto?: number;
  /** A route with a prefix this short or shorter is passed over. */
  readonly suppressPrefixLength?: number;
  /** Any other attributes, as the kernel sent them. */
  readonly extra?: string;
}
