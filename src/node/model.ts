/** What a host should have, what it has, and the changes between the two. */
import type { Ip, Prefix } from '../api/ip.ts';
import type { Address, HeldAddress, Route, Rule } from '../netlink/entries.ts';
import type { Links, VlanTag } from '../netlink/links.ts';
import { RouteIndex } from './route-index.ts';

export interface Vlan extends VlanTag {
  readonly name: string;
  readonly parent: string;
  /** What others set on a VLAN, which outlives its recreation. */
  readonly mtu?: number;
  readonly master?: string;
}

interface Declared {
  /** The resource that asks for it, as the operator knows it: `RoutingTable/edge`. */
  readonly origin: string;
}

export type DesiredVlan = Vlan & Declared;
export type DesiredAddress = Address & Declared;
export type DesiredRoute = Route & Declared;

export interface DesiredRule extends Rule, Declared {
  /** The format gave no priority, so an equal rule that is already in the kernel keeps its own. */
  readonly anyPriority?: boolean;
}

/** An Uplink on one node. `plan/uplinks.ts` turns it into entries. */
export interface DesiredUplink extends Declared {
  readonly interface: string;
  readonly vlanId?: number;
  readonly table: number;
  readonly gateways: readonly Ip[];
  /** Without them, it has those of its interface. */
  readonly addresses?: readonly Prefix[];
}

/** Of the rules that send an uplink's packets to the main table and then to its own. They are behind ipruler's. */
export const UPLINK_PRIORITIES = { main: 32100, own: 32101 } as const;

export interface UplinkState {
  readonly uplink: DesiredUplink;
  readonly dev: string;
  /** Those that the node answers on. */
  readonly addresses: readonly Ip[];
  readonly warnings: readonly string[];
}

export interface DesiredState {
  readonly uplinks: readonly DesiredUplink[];
  /** Parents first. */
  readonly vlans: readonly DesiredVlan[];
  readonly addresses: readonly DesiredAddress[];
  readonly routes: RouteIndex<DesiredRoute>;
  /** Rules of one priority are tried in this order. */
  readonly rules: readonly DesiredRule[];
  /** The tables that may hold nothing undeclared, each with the resource that says so. */
  readonly hardSync: ReadonlyMap<number, string>;
}

export function emptyState(): DesiredState {
  return { uplinks: [], vlans: [], addresses: [], routes: new RouteIndex(), rules: [], hardSync: new Map() };
}

/** The part of the kernel that bears on one owner and one desired state. Lists are in the kernel's order. */
export interface KernelState {
  readonly links: Links;
  readonly addresses: readonly HeldAddress[];
  /** The owner's, and those that share a key with a desired route or are in a table under hard sync. */
  readonly routes: readonly Route[];
  readonly rules: readonly Rule[];
  readonly hasIpv6: boolean;
}

export type Entry =
  | { readonly kind: 'vlan'; readonly entry: Vlan }
  | { readonly kind: 'address'; readonly entry: Address }
  | { readonly kind: 'route'; readonly entry: Route; readonly previous?: Route }
  | { readonly kind: 'rule'; readonly entry: Rule };

/** Why a change is made, where that is not simply that the input gained, changed or lost the entry. */
export type Cause = 'adopt' | 'hard-sync' | 'reorder' | 'recreate' | 'set-up' | 'duplicate' | 'restore' | 'release';

export type Change = Entry & {
  readonly action: 'add' | 'replace' | 'delete';
  /** Absent for an entry that has left the input. */
  readonly origin?: string;
  readonly cause?: Cause;
  /** An earlier change that takes this one's place. If that fails, this one is not made. */
  readonly needs?: Change;
};

/** An entry, or an uplink that cannot be turned into entries. */
export type Subject = Entry | { readonly kind: 'uplink'; readonly entry: DesiredUplink };

/** Something desired that is not in force, and why. */
export type Obstacle = Subject & {
  readonly origin?: string;
  readonly reason: string;
  /** What the kernel refused to do. */
  readonly action?: Change['action'];
};

export interface Plan {
  /** In the order in which they are made. */
  readonly changes: readonly Change[];
  /** What cannot be done without touching what is someone else's, or without an interface that is missing. */
  readonly conflicts: readonly Obstacle[];
}

/** Whether the host ends up without something, as opposed to having it deleted and added again. */
export function isRemoval({ action, cause, kind }: Change): boolean {
  return action === 'delete' && cause !== 'adopt' && cause !== 'reorder' && (cause !== 'recreate' || kind === 'vlan');
}
