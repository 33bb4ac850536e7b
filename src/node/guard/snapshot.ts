/** What a change is about to disturb, kept so that it can be put back. */
import { familyOf, type Ip } from '../../api/ip.ts';
import { PROTOCOLS, type Address, type Route, type Rule } from '../../netlink/entries.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import type { Host, Survey } from '../host.ts';
import { FAMILIES } from '../kernel/read.ts';
import type { DesiredState, Vlan } from '../model.ts';
import { ownsAddress, ownsLink, ownsRoute } from '../ownership.ts';
import { guestAddresses, toVlan } from '../plan/vlans.ts';
import { RouteIndex } from '../route-index.ts';

export interface Entries {
  /** Parents first. */
  readonly vlans: readonly Vlan[];
  readonly addresses: readonly Address[];
  readonly routes: readonly Route[];
  readonly rules: readonly Rule[];
}

export interface Snapshot {
  /** All that the owner had. */
  readonly own: Entries;
  /** What others had, and the change deletes, overwrites or adopts. */
  readonly others: Entries;
  /** Others' addresses on the owner's VLANs. */
  readonly guests: readonly Address[];
}

export function parentsFirst(vlans: readonly Vlan[]): Vlan[] {
  const byName = new Map(vlans.map((vlan) => [vlan.name, vlan]));
  const depth = (vlan: Vlan | undefined): number => (vlan ? 1 + depth(byName.get(vlan.parent)) : 0);
  return vlans.toSorted((a, b) => depth(a) - depth(b));
}

export async function takeSnapshot({ socket, record }: Host, { kernel, plan }: Survey): Promise<Snapshot> {
  const { links } = kernel;
  const disturbed = new Set<object | undefined>();
  const adopted = new Set<string>();
  const dropped = new Set<string>();
  const lostSources = new Set<Ip | undefined>();
  for (const change of plan.changes) {
    if (change.kind === 'address' && change.action === 'delete') lostSources.add(change.entry.address);
    if (change.kind === 'vlan' && change.cause === 'adopt') adopted.add(change.entry.name);
    else if (change.kind === 'vlan' && change.action === 'delete') dropped.add(change.entry.name);
    else if (change.action === 'delete') disturbed.add(change.entry);
    else if (change.kind === 'route' && change.action === 'replace') disturbed.add(change.previous);
  }
  const owns = (route: Route): boolean => ownsRoute(record, route, links);
  const ipv4 = kernel.addresses.filter(({ address }) => familyOf(address) === 4);
  const bared = new Set(ipv4.filter((held) => disturbed.has(held)).map(({ dev }) => dev));
  for (const held of ipv4) if (!disturbed.has(held)) bared.delete(held.dev);
  const onDropped = ({ address, source, nextHops }: Route): boolean =>
    lostSources.has(source) ||
    nextHops.some(({ dev = '' }) => dropped.has(dev) || (familyOf(address) === 4 && bared.has(dev)));
  let theirRoutes = kernel.routes.filter((route) => disturbed.has(route) && !owns(route) && !onDropped(route));
  // A link takes everyone's routes with it, and so does its last IPv4 address, or a route's source. Those that the
  // kernel made come back with the addresses.
  const lostWithLink = (route: Route): boolean =>
    onDropped(route) && !owns(route) && route.protocol !== PROTOCOLS.kernel;
  for (const family of dropped.size + lostSources.size > 0 ? FAMILIES : []) {
    theirRoutes = theirRoutes.concat(await dumpRoutes(socket, links, { family, keep: lostWithLink }));
  }
  return {
    own: {
      vlans: parentsFirst(links.all.filter((link) => ownsLink(record, link)).map((link) => toVlan(link, links))),
      addresses: kernel.addresses
        .filter((held) => ownsAddress(record, held))
        .map((held) => ({ ...held, protocol: record.id })),
      routes: kernel.routes.filter(owns),
      rules: kernel.rules.filter(({ protocol }) => protocol === record.id),
    },
    others: {
      vlans: links.all.filter(({ name }) => adopted.has(name)).map((link) => toVlan(link, links)),
      addresses: [],
      routes: theirRoutes,
      rules: kernel.rules.filter((rule) => disturbed.has(rule) && rule.protocol !== record.id),
    },
    guests: guestAddresses(kernel, record),
  };
}

export function asDesired({ vlans, addresses, routes, rules }: Entries): DesiredState {
  const declare = <T>(entry: T): T & { origin: string } => ({ origin: 'the state before the change', ...entry });
  return {
    uplinks: [],
    vlans: vlans.map(declare),
    addresses: addresses.map(declare),
    routes: new RouteIndex(routes.map(declare)),
    rules: rules.map(declare),
    hardSync: new Map(),
  };
}
