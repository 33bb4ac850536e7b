/** Who made a route or rule. Container networks often leave the protocol at `boot`, so other signs count too. */
import { contains, familyOf, type Prefix } from '../../api/ip.ts';
import { LOOKUP, PROTOCOLS, TABLES, type HeldAddress, type Route, type Rule } from '../../netlink/entries.ts';
import type { Links } from '../../netlink/links.ts';
import { describeSelectors, nameIn } from '../describe.ts';
import { hasNoDaemon, inheritsRule, isSystemTable, ownsRoute, type Owner } from '../ownership.ts';

export interface Surroundings {
  readonly links: Links;
  readonly addresses: readonly HeldAddress[];
  /** The owner that would adopt the entries. What it has already is imported too. */
  readonly owner: Owner;
  readonly peers: readonly Owner[];
  /** In its host-gw mode, nothing else tells flannel's routes from those of a person. */
  readonly flannelNetworks: readonly Prefix[];
}

/** All but `links` and `bridges` count only on a host that has one of those, since people use such numbers too. */
interface Signs {
  readonly name: string;
  readonly links?: RegExp;
  /** People copy a bridge's route into their own tables, so it counts only in the main one. */
  readonly bridges?: RegExp;
  readonly protocol?: number;
  readonly tables?: readonly number[];
  /** Links for which it takes any free table. */
  readonly tableLinks?: RegExp;
  readonly markMask?: number;
}

const PROGRAMS: readonly Signs[] = [
  { name: 'flannel', links: /^flannel([.-]|\d+$)/ },
  {
    name: 'Calico',
    links: /^cali[\da-f]{11}$|\.cali(co)?$/,
    protocol: 80,
    tableLinks: /^(wireguard|wg-v6)\.cali$/,
    markMask: 0x10_0000,
  },
  { name: 'Cilium', links: /^cilium_|^lxc([\da-f]{12}|_health)$/, tables: [202, 2004, 2005], markMask: 0xf00 },
  {
    name: 'kube-router',
    links: /^tun-[\da-f]{4,}$|^kube-dummy-if$/,
    bridges: /^kube-bridge$/,
    protocol: 17,
    tables: [77, 78, 79],
  },
  { name: 'a CNI plugin', links: /^veth[\da-f]{8}$/, bridges: /^(cni|cni-podman|podman)\d+$/ },
  { name: 'Docker', bridges: /^(docker\d+|docker_gwbridge|br-[\da-f]{12})$/ },
  { name: 'Tailscale', links: /^tailscale\d+$/, tables: [52], markMask: 0xff_0000 },
];

const BY_PROTOCOL = new Map<number, string>([
  [PROTOCOLS.redirect, 'the kernel'],
  [PROTOCOLS.kernel, 'the kernel'],
  [PROTOCOLS.ra, 'router advertisements'],
  [PROTOCOLS.dhcp, 'DHCP'],
]);

const KERNEL_PRIORITIES = new Map<number, number>([
  [TABLES.main, 32766],
  [TABLES.default, 32767],
]);

/** Each gives nothing for an entry that is a person's, or already the owner's. */
export interface Makers {
  readonly ofRoute: (route: Route) => string | undefined;
  readonly ofRule: (rule: Rule) => string | undefined;
}

function programsOn(links: Links): Signs[] {
  return PROGRAMS.filter((signs) => links.all.some(({ name }) => signs.links?.test(name) || signs.bridges?.test(name)));
}

/** Before Linux 4.17 they have no protocol, and Cilium moves the one for the local table. */
function isKernelsRule(rule: Rule): boolean {
  const usualPlace = rule.table === TABLES.local || KERNEL_PRIORITIES.get(rule.table) === rule.priority;
  return usualPlace && rule.action === LOOKUP && describeSelectors(rule) === 'from all';
}

/** dhclient's script gives the address a lifetime, and adds the default route; for a /32, one to the router too. */
function followsLease(route: Route, addresses: readonly HeldAddress[]): boolean {
  const [hop, ...others] = route.nextHops;
  if (route.protocol !== PROTOCOLS.boot || route.table !== TABLES.main || familyOf(route.address) !== 4) return false;
  if (!hop || others.length > 0 || (route.length !== 0 && route.length !== 32)) return false;
  return addresses.some((held) => {
    if (held.permanent || held.dev !== hop.dev || familyOf(held.address) !== 4) return false;
    if (hop.gateway === undefined) return held.length === 32 && route.length === 32;
    return route.length === 0 && (held.length === 32 || contains(held, hop.gateway));
  });
}

/** Names the maker of an entry whose protocol says who it is. */
export function protocolMakers({ links, peers }: Surroundings): (protocol: number) => string {
  const programs = programsOn(links);
  return (protocol) =>
    BY_PROTOCOL.get(protocol) ??
    programs.find((signs) => signs.protocol === protocol)?.name ??
    (peers.some(({ id }) => id === protocol)
      ? `Fairlead's owner ${protocol}`
      : `a daemon (protocol ${nameIn(PROTOCOLS, protocol)})`);
}

export function findMakers(host: Surroundings, routes: readonly Route[]): Makers {
  const { links, owner, peers } = host;
  const programs = programsOn(links);
  const ofProtocol = protocolMakers(host);
  const uses = ({ nextHops }: Route, names: RegExp | undefined): boolean =>
    names !== undefined && nextHops.some(({ dev = '' }) => names.test(dev));
  const tables = new Map<number, string>();
  for (const { name, tables: fixed = [], tableLinks } of programs) {
    for (const table of fixed) tables.set(table, name);
    for (const route of routes)
      if (uses(route, tableLinks) && !isSystemTable(route.table)) tables.set(route.table, name);
  }
  const deckhouse: Owner = { id: -1, ledger: new Set(), heir: true };

  function ofRoute(route: Route): string | undefined {
    if (ownsRoute(owner, route, links)) return undefined;
    if (!hasNoDaemon(route)) return ofProtocol(route.protocol);
    const peer = peers.find((each) => ownsRoute(each, route, links));
    if (peer) return ofProtocol(peer.id);
    if (ownsRoute(deckhouse, route, links)) return 'Deckhouse';
    const inMain = route.table === TABLES.main;
    if (inMain && host.flannelNetworks.some((net) => route.length >= net.length && contains(net, route.address)))
      return 'flannel';
    if (followsLease(route, host.addresses)) return 'DHCP';
    const program = programs.find((signs) => uses(route, signs.links) || (inMain && uses(route, signs.bridges)));
    return program?.name ?? tables.get(route.table);
  }

  function ofRule(rule: Rule): string | undefined {
    if (rule.protocol === owner.id) return undefined;
    if (!hasNoDaemon(rule)) return ofProtocol(rule.protocol);
    if (isKernelsRule(rule)) return ofProtocol(PROTOCOLS.kernel);
    if (inheritsRule(deckhouse, rule)) return 'Deckhouse';
    return tables.get(rule.table) ?? programs.find(({ markMask }) => rule.mark && rule.mark.mask === markMask)?.name;
  }

  return { ofRoute, ofRule };
}
