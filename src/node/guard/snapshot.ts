/** What a change is about to disturb, kept so that it can be put back. */
import { isIpv6LinkLocal } from '../../api/ip.ts';
import type { Address } from '../../netlink/addresses.ts';
import { PROTOCOLS, type Route, type Rule } from '../../netlink/entries.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import type { Host, Survey } from '../host.ts';
import { FAMILIES } from '../kernel/read.ts';
import type { DesiredState, Vlan } from '../model.ts';
import { ownsLink, ownsRoute } from '../ownership.ts';
import { toVlan } from '../plan/vlans.ts';
import { RouteIndex } from '../route-index.ts';

export interface Entries {
  /** Parents first. */
  readonly vlans: readonly Vlan[];
  readonly routes: readonly Route[];
  readonly rules: readonly Rule[];
}

export interface Snapshot {
  /** All that the owner had. */
  readonly own: Entries;
  /** What others had, and the change deletes, overwrites or adopts. */
  readonly others: Entries;
  /** Those on the owner's VLANs. */
  readonly addresses: readonly Address[];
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
  for (const change of plan.changes) {
    if (change.kind === 'vlan' && change.cause === 'adopt') adopted.add(change.entry.name);
    else if (change.kind === 'vlan' && change.action === 'delete') dropped.add(change.entry.name);
    else if (change.action === 'delete') disturbed.add(change.entry);
    else if (change.kind === 'route' && change.action === 'replace') disturbed.add(change.previous);
  }
  const owns = (route: Route): boolean => ownsRoute(record, route, links);
  const onDropped = (route: Route): boolean => route.nextHops.some(({ dev = '' }) => dropped.has(dev));
  let theirRoutes = kernel.routes.filter((route) => disturbed.has(route) && !owns(route) && !onDropped(route));
  // A link takes everyone's routes with it. Those that the kernel made come back with the addresses.
  const lostWithLink = (route: Route): boolean =>
    onDropped(route) && !owns(route) && route.protocol !== PROTOCOLS.kernel;
  for (const family of dropped.size > 0 ? FAMILIES : []) {
    theirRoutes = theirRoutes.concat(await dumpRoutes(socket, links, { family, keep: lostWithLink }));
  }
  return {
    own: {
      vlans: parentsFirst(links.all.filter((link) => ownsLink(record, link)).map((link) => toVlan(link, links))),
      routes: kernel.routes.filter(owns),
      rules: kernel.rules.filter(({ protocol }) => protocol === record.id),
    },
    others: {
      vlans: links.all.filter(({ name }) => adopted.has(name)).map((link) => toVlan(link, links)),
      routes: theirRoutes,
      rules: kernel.rules.filter((rule) => disturbed.has(rule) && rule.protocol !== record.id),
    },
    addresses: kernel.addresses.filter(({ address }) => !isIpv6LinkLocal(address)),
  };
}

export function asDesired({ vlans, routes, rules }: Entries): DesiredState {
  const declare = <T>(entry: T): T & { origin: string } => ({ origin: 'the state before the change', ...entry });
  return {
    vlans: vlans.map(declare),
    routes: new RouteIndex(routes.map(declare)),
    rules: rules.map(declare),
    hardSync: new Map(),
  };
}
