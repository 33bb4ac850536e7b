/** What a route and a rule are. This file loads no native code, so planners can use it anywhere. */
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

/** The rule action that looks a table up. */
export const LOOKUP = 1;

export interface Prefix {
  readonly address: Ip;
  readonly length: number;
}

export interface NextHop {
  readonly gateway: Ip | undefined;
  /** Without one, the kernel picks the link that reaches the gateway. */
  readonly dev: string | undefined;
  readonly weight: number;
  readonly onLink: boolean;
  /** The realm and encapsulation, as the kernel sent them. */
  readonly extra: string | undefined;
}

/** The prefix is the destination. With `table`, `metric`, and `rare`'s `tos` and `from`, it is the route's key. */
export interface Route extends Prefix {
  readonly table: number;
  readonly metric: number;
  readonly type: (typeof ROUTE_TYPES)[number];
  readonly scope: number;
  readonly protocol: number;
  readonly source: Ip | undefined;
  readonly mtu: number | undefined;
  readonly nextHops: readonly NextHop[];
  /** What few routes have, kept so that such a route can be deleted and put back exactly. */
  readonly rare: RareRouteFields | undefined;
}

export interface RareRouteFields {
  readonly tos: number;
  readonly from: Prefix | undefined;
  readonly otherMetrics: string | undefined;
  readonly extra: string | undefined;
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
  /** Any other attributes, as the kernel sent them. */
  readonly extra?: string;
}
