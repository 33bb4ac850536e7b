/** Reads the part of the kernel that a plan needs. Other daemons' routes, however many, are never held in memory. */
import { dumpAddresses } from '../../netlink/addresses.ts';
import { PROTOCOLS, type Route } from '../../netlink/entries.ts';
import { dumpLinks, type Links } from '../../netlink/links.ts';
import { dumpRoutes, type RouteQuery } from '../../netlink/routes.ts';
import { dumpRules } from '../../netlink/rules.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';
import type { DesiredState, KernelState } from '../model.ts';
import { ownsRoute, type Owner } from '../ownership.ts';

export const FAMILIES = [4, 6] as const;

export async function readRoutes(
  socket: NetlinkSocket,
  links: Links,
  desired: DesiredState,
  owner: Owner,
): Promise<Route[]> {
  const tables = new Set([...desired.routes.tables, ...desired.hardSync.keys()]);
  for (const line of owner.ledger) tables.add(parseInt(line));
  const matters = (route: Route): boolean =>
    ownsRoute(owner, route, links) || desired.hardSync.has(route.table) || desired.routes.indexOf(route) >= 0;
  const mayMatter: RouteQuery['glance'] = (protocol, table, address, length) =>
    protocol === owner.id ||
    desired.hardSync.has(table) ||
    ((owner.ledger.size > 0 || owner.heir === true) && protocol <= PROTOCOLS.static) ||
    desired.routes.mayHave(table, address, length);
  const elsewhere: Omit<RouteQuery, 'family'> = {
    glance: (_, table) => !tables.has(table),
    keep: (route) => !tables.has(route.table) && ownsRoute(owner, route, links),
  };
  const lists = [];
  for (const family of FAMILIES) {
    for (const table of tables)
      lists.push(await dumpRoutes(socket, links, { family, table, glance: mayMatter, keep: matters }));
    for (const protocol of owner.heir && family === 4 ? [owner.id, PROTOCOLS.boot] : [owner.id]) {
      lists.push(await dumpRoutes(socket, links, { family, protocol, ...elsewhere }));
    }
  }
  return new Array<Route>().concat(...lists);
}

/** Which routes matter may depend on the rest. */
export async function readAllButRoutes(socket: NetlinkSocket): Promise<Omit<KernelState, 'routes'>> {
  const links = await dumpLinks(socket);
  const addresses = await dumpAddresses(socket, links);
  const [ipv4 = [], ipv6] = [await dumpRules(socket, 4), await dumpRules(socket, 6)];
  return { links, addresses, rules: ipv4.concat(ipv6 ?? []), hasIpv6: ipv6 !== undefined };
}

export async function readKernel(socket: NetlinkSocket, desired: DesiredState, owner: Owner): Promise<KernelState> {
  const rest = await readAllButRoutes(socket);
  return { ...rest, routes: await readRoutes(socket, rest.links, desired, owner) };
}

/** The tables that someone else has a route in, or a rule pointing at. */
export async function tablesOfOthers(socket: NetlinkSocket, ownerId: number): Promise<Set<number>> {
  const links = await dumpLinks(socket);
  const tables = new Set<number>();
  const note = ({ table, protocol }: { table: number; protocol: number }): false => {
    if (protocol !== ownerId) tables.add(table);
    return false;
  };
  for (const family of FAMILIES) {
    await dumpRoutes(socket, links, { family, keep: note });
    (await dumpRules(socket, family))?.forEach(note);
  }
  return tables;
}

/** Whether someone else has a route in the table. */
export async function isSharedTable(socket: NetlinkSocket, table: number, owner: Owner): Promise<boolean> {
  const links = await dumpLinks(socket);
  let strangers = 0;
  const glance: RouteQuery['glance'] = (protocol) => protocol !== owner.id && strangers === 0;
  const keep = (route: Route): false => {
    if (!ownsRoute(owner, route, links)) strangers++;
    return false;
  };
  for (const family of FAMILIES) await dumpRoutes(socket, links, { family, table, glance, keep });
  return strangers > 0;
}
