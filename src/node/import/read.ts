/** Reads the host's static routing. Daemons' routes, however many, are counted without being decoded. */
import { PROTOCOLS, type Route, type Rule } from '../../netlink/entries.ts';
import { dumpRoutes, type RouteQuery } from '../../netlink/routes.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';
import { describeRoute, describeRule } from '../describe.ts';
import { FAMILIES, readAllButRoutes } from '../kernel/read.ts';
import { ownsAddress, ownsLink, ownsRoute, type Owner } from '../ownership.ts';
import { RouteIndex } from '../route-index.ts';
import { chooseRoutes, chooseRules, madeBy, type Reason } from './choose.ts';
import { readFlannelNetworks } from './host-files.ts';
import { findMakers, protocolMakers, type Surroundings } from './makers.ts';

export interface ImportOptions {
  readonly owner: Owner;
  readonly peers: readonly Owner[];
  /** By default all. */
  readonly tables?: ReadonlySet<number> | undefined;
  /** Whether to read daemons' routes in full, so that they can be listed. */
  readonly full: boolean;
}

/** The entries that were left out for one reason. */
export interface Omission extends Reason {
  routes: number;
  rules: number;
  /** Of someone else's entries, only with `full`. */
  readonly entries: string[];
}

export interface StaticRouting {
  readonly routes: readonly Route[];
  readonly rules: readonly Rule[];
  readonly omissions: readonly Omission[];
  /** How many of the owner's entries are not among these, and would be pruned if these were its only files. */
  readonly ownedElsewhere: number;
}

/** The routes that may be static and those to the same destinations, in the kernel's order, and a count of the rest. */
async function readCandidates(
  socket: NetlinkSocket,
  { links, owner }: Surroundings,
  { tables, full }: ImportOptions,
): Promise<{ routes: Route[]; countByProtocol: Map<number, number> }> {
  const mayBeStatic = (protocol: number): boolean =>
    protocol === owner.id || (protocol <= PROTOCOLS.static && protocol !== PROTOCOLS.kernel);
  const candidates = new RouteIndex<Route>();
  const countByProtocol = new Map<number, number>();
  const matters: NonNullable<RouteQuery['glance']> = (protocol, table, address, length) => {
    if (mayBeStatic(protocol)) return true;
    if (tables && !tables.has(table)) return false;
    if (full || candidates.mayHave(table, address, length)) return true;
    countByProtocol.set(protocol, (countByProtocol.get(protocol) ?? 0) + 1);
    return false;
  };
  let routes: Route[] = [];
  for (const family of FAMILIES) {
    const note = (route: Route): false => {
      if (mayBeStatic(route.protocol)) candidates.add(route);
      return false;
    };
    await dumpRoutes(socket, links, { family, glance: mayBeStatic, keep: note });
    const keep = ({ protocol, table, address, length }: Route): boolean => matters(protocol, table, address, length);
    routes = routes.concat(await dumpRoutes(socket, links, { family, glance: matters, keep }));
  }
  return { routes, countByProtocol };
}

export async function readStaticRouting(socket: NetlinkSocket, options: ImportOptions): Promise<StaticRouting> {
  const { owner, peers, tables, full } = options;
  const { links, addresses, rules: allRules } = await readAllButRoutes(socket);
  const host: Surroundings = { links, addresses, owner, peers, flannelNetworks: await readFlannelNetworks() };
  const { routes: candidates, countByProtocol } = await readCandidates(socket, host, options);
  const makers = findMakers(host, candidates);
  const asked = ({ table }: Route | Rule): boolean => tables?.has(table) ?? true;
  const routes = chooseRoutes(candidates.filter(asked), makers);
  const rules = chooseRules(allRules, makers, asked, owner.id);

  const omissions = new Map<string, Omission>();
  const omit = (reason: Reason, kind: 'routes' | 'rules', count: number, describe?: () => string): void => {
    const omission = omissions.get(reason.text) ?? { ...reason, routes: 0, rules: 0, entries: [] };
    omissions.set(reason.text, omission);
    omission[kind] += count;
    if (describe && (full || !reason.theirs)) omission.entries.push(describe());
  };
  const makerOf = protocolMakers(host);
  for (const [protocol, count] of countByProtocol) omit(madeBy(makerOf(protocol)), 'routes', count);
  for (const [route, reason] of routes.left) omit(reason, 'routes', 1, () => `route ${describeRoute(route)}`);
  for (const [rule, reason] of rules.left) omit(reason, 'rules', 1, () => `rule ${describeRule(rule)}`);

  const ownedElsewhere =
    candidates.filter((route) => ownsRoute(owner, route, links) && (!asked(route) || routes.left.has(route))).length +
    allRules.filter((rule) => rule.protocol === owner.id && (!asked(rule) || rules.left.has(rule))).length +
    addresses.filter((held) => ownsAddress(owner, held)).length +
    links.all.filter((link) => ownsLink(owner, link)).length;
  return { routes: routes.taken, rules: rules.taken, omissions: [...omissions.values()], ownedElsewhere };
}
