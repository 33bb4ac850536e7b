/** Whose an entry is. Fairlead changes only what it owns; docs/node-routing.md has the rules and their exceptions. */
import { familyOf, formatIp, formatPrefix } from '../api/ip.ts';
import {
  LOOKUP,
  PROTOCOLS,
  TABLES,
  type Address,
  type HeldAddress,
  type Route,
  type Rule,
} from '../netlink/entries.ts';
import type { Link, Links } from '../netlink/links.ts';
import { realmAttribute } from '../netlink/message.ts';
import type { DesiredState } from './model.ts';
import { routeKey } from './route-index.ts';

/** An owner ID is the protocol number on its addresses, routes and rules. */
export const OWNER_IDS = { kubernetes: 216, ipruler: 217, files: 218 } as const;

export interface Owner {
  readonly id: number;
  /** The routes that `needsLedger` picks, each as `ledgerLine` gives it. */
  readonly ledger: ReadonlySet<string>;
  /** The addresses on which the kernel has kept no mark, each as `addressLine` gives it. */
  readonly addresses?: ReadonlySet<string> | undefined;
  /** Whether it takes over what Deckhouse's agent left. */
  readonly heir?: boolean;
}

export interface Policy {
  readonly owner: Owner;
  /** Fairlead's other owners on this host. */
  readonly peers: readonly Owner[];
  /** Take over equal entries that no daemon owns. */
  readonly adopt: boolean;
  /** Remove what is no longer declared. */
  readonly prune: boolean;
}

export function vlanAlias(ownerId: number): string {
  return `fairlead:${ownerId}`;
}

export function ownsLink(owner: Owner, link: Link): boolean {
  return link.vlan !== undefined && link.alias === vlanAlias(owner.id);
}

/** A stored format. */
export function addressLine(address: Address): string {
  return `${formatPrefix(address)} dev ${address.dev}`;
}

export function ownsAddress({ id, addresses }: Owner, held: HeldAddress): boolean {
  return held.protocol ? held.protocol === id : held.permanent && (addresses?.has(addressLine(held)) ?? false);
}

/** A stored format. It holds what both a declared route and its copy in the kernel know, and starts with the table. */
export function ledgerLine(route: Route, links: Links): string {
  const hops = route.nextHops.map(({ gateway, dev = '' }) =>
    gateway === undefined ? ` dev ${links.get(dev)?.name ?? dev}` : ` via ${formatIp(gateway)}`,
  );
  return `${routeKey(route)} proto ${route.protocol}${hops.join('')}`;
}

/** IPv6 merges routes that differ only in their gateway, and lists them as one, with the protocol of the first. */
export function mayHideOthers(route: Route): boolean {
  return route.nextHops.length > 1 && familyOf(route.address) === 6;
}

/** Whether the mark alone cannot show that all of the route is ours. */
export function needsLedger(owner: Owner, route: Route): boolean {
  return route.protocol !== owner.id || mayHideOthers(route);
}

/** Deckhouse's mark is realm 216, on IPv4 routes of protocol `boot` and on IPv4 rules. */
const DECKHOUSE_REALM = realmAttribute(216);

export function inheritsRule({ heir }: Owner, { extra, protocol }: Rule): boolean {
  return heir === true && extra === DECKHOUSE_REALM && protocol <= PROTOCOLS.boot;
}

export function ownsRoute(owner: Owner, route: Route, links: Links): boolean {
  if (route.protocol === owner.id) return true;
  if (owner.heir && route.protocol === PROTOCOLS.boot && route.nextHops[0]?.extra === DECKHOUSE_REALM) return true;
  return owner.ledger.size > 0 && route.protocol <= PROTOCOLS.static && owner.ledger.has(ledgerLine(route, links));
}

export function peerOwning({ peers }: Policy, route: Route, links: Links): Owner | undefined {
  return peers.find((peer) => ownsRoute(peer, route, links));
}

/** Made by hand or by a script, so that nobody will come back for it. */
export function hasNoDaemon({ protocol }: Route | Rule): boolean {
  return protocol === PROTOCOLS.none || protocol === PROTOCOLS.boot || protocol === PROTOCOLS.static;
}

export function isSystemTable(table: number): boolean {
  return table === TABLES.main || table === TABLES.local || table === TABLES.default;
}

/** The routes that the kernel makes for the host's addresses are spared: without them it could reach nobody. */
export function hardSyncTakesRoute(route: Route, desired: DesiredState, policy: Policy, links: Links): boolean {
  if (!desired.hardSync.has(route.table)) return false;
  return !(route.protocol === PROTOCOLS.kernel && isSystemTable(route.table)) && !peerOwning(policy, route, links);
}

/** As in ipruler, a rule with no source is spared. */
export function hardSyncTakesRule(rule: Rule, desired: DesiredState, { peers }: Policy): boolean {
  const pointsThere = rule.action === LOOKUP && desired.hardSync.has(rule.table);
  return pointsThere && rule.from !== undefined && !peers.some(({ id }) => id === rule.protocol);
}
