/** Which of the kernel's events can mean that the host has left its desired state. */
import { LOOKUP, SCOPES } from '../../netlink/entries.ts';
import { MAX_FILTER_ADDRESSES, type RouteInterest } from '../../netlink/event-filter.ts';
import type { Links } from '../../netlink/links.ts';
import type { Ip } from '../../netlink/message.ts';
import type { KernelEvent } from '../../netlink/monitor.ts';
import type { Survey } from '../host.ts';
import type { DesiredState } from '../model.ts';
import { ownsLink, type Owner } from '../ownership.ts';

/** What the last pass found out. */
export interface View {
  readonly desired: DesiredState;
  readonly links: Links;
  /** The links that the desired state rests on. Absent while any link may matter. */
  readonly usedLinks: ReadonlySet<string> | undefined;
  /** Whether a route names a source address, which may be on any link. */
  readonly usesSources: boolean;
}

/** The protocol alone would miss someone else replacing one of our routes. */
export function tablesOfInterest({ routes, hardSync, uplinks }: DesiredState): RouteInterest['tables'] {
  const tables = new Map<number, Ip[] | 'all'>([...hardSync.keys()].map((table) => [table, 'all']));
  for (const { table } of uplinks) tables.set(table, 'all');
  for (const { table, address } of routes.all) {
    const addresses = tables.get(table);
    if (addresses === undefined) tables.set(table, [address]);
    else if (addresses !== 'all' && addresses.push(address) > MAX_FILTER_ADDRESSES) tables.set(table, 'all');
  }
  return tables;
}

/** Only a pass that had nothing to do has seen which link the kernel picked for every gateway. */
export function viewAfter({ desired, kernel, plan, uplinks }: Survey): View {
  const view = {
    desired,
    links: kernel.links,
    usesSources: desired.routes.all.some(({ source }) => source !== undefined),
  };
  if (plan.changes.length + plan.conflicts.length > 0) return { ...view, usedLinks: undefined };
  const usedLinks = new Set(
    desired.vlans.flatMap(({ name, parent }) => [name, kernel.links.get(parent)?.name ?? parent]),
  );
  for (const { dev } of [...uplinks, ...desired.addresses]) usedLinks.add(dev);
  for (const { nextHops } of kernel.routes) for (const { dev } of nextHops) if (dev !== undefined) usedLinks.add(dev);
  return { ...view, usedLinks };
}

export function matters(event: KernelEvent, { desired, links, usedLinks, usesSources }: View, owner: Owner): boolean {
  switch (event.kind) {
    case 'overflow':
      return true;
    case 'setting':
      // Each new pod's interface announces its settings too.
      return (
        desired.uplinks.length > 0 &&
        (event.linkIndex === undefined || !usedLinks || usedLinks.has(links.nameOf(event.linkIndex)))
      );
    case 'route': {
      const { route, deleted } = event;
      if (route.protocol === owner.id || desired.routes.indexOf(route) >= 0) return true;
      return !deleted && (desired.hardSync.has(route.table) || (!usedLinks && route.scope === SCOPES.link));
    }
    case 'rule': {
      const { protocol, action, table } = event.rule;
      return protocol === owner.id || (action === LOOKUP && desired.hardSync.has(table));
    }
    case 'link':
      return !usedLinks || usedLinks.has(links.nameOf(event.link.index)) || ownsLink(owner, event.link);
    case 'address':
      return !usedLinks || usedLinks.has(links.nameOf(event.linkIndex)) || (usesSources && event.deleted);
  }
}
