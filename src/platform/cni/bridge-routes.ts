/** Simple bridge's routes to the other nodes' pods. They carry a mark, and no other route is changed. */
import { formatIp, formatPrefix, type Ip, type Prefix } from '../../api/ip.ts';
import { PROTOCOLS, SCOPES, TABLES, type Route } from '../../netlink/entries.ts';
import { dumpLinks } from '../../netlink/links.ts';
import { dumpRoutes, writeRoute, type RouteOperation } from '../../netlink/routes.ts';
import { NetlinkSocket } from '../../netlink/socket.ts';

export interface Peer {
  readonly pods: Prefix;
  readonly gateway: Ip;
}

/** No daemon has it, and it is far from the owner IDs that people pick, which follow 218. */
const PROTOCOL = 173;
const IPV6_METRIC = 1024;

function routeTo({ pods, gateway }: Peer): Route {
  const metric = typeof gateway === 'bigint' ? IPV6_METRIC : 0;
  return {
    ...pods,
    table: TABLES.main,
    metric,
    type: 'unicast',
    scope: SCOPES.global,
    protocol: PROTOCOL,
    nextHops: [{ gateway, weight: 1, onLink: false }],
  };
}

/** `current` are the main table's routes to the peers' prefixes, and those with the mark. Pure. */
export function planBridgeRoutes(current: readonly Route[], peers: readonly Peer[]): [RouteOperation, Route][] {
  const wanted = new Map(peers.map((peer) => [formatPrefix(peer.pods), peer]));
  const isWanted = (route: Route): boolean => wanted.get(formatPrefix(route))?.gateway === route.nextHops[0]?.gateway;
  const present = new Set(current.filter(isWanted).map(formatPrefix));
  // Flannel's host-gw backend leaves the very same routes. With no mark, they would outlive their nodes.
  const isOrphan = (route: Route): boolean =>
    route.protocol === PROTOCOLS.boot && route.nextHops.length === 1 && isWanted(route);
  return [
    ...current
      .filter((route) => route.protocol === PROTOCOL && !isWanted(route))
      .map((route): [RouteOperation, Route] => ['delete', route]),
    ...current.filter(isOrphan).map((route): [RouteOperation, Route] => ['replace', { ...route, protocol: PROTOCOL }]),
    ...[...wanted]
      .filter(([prefix]) => !present.has(prefix))
      .map(([, peer]): [RouteOperation, Route] => ['add', routeTo(peer)]),
  ];
}

/** Gives what the kernel has refused. */
export async function applyBridgeRoutes(peers: readonly Peer[]): Promise<string[]> {
  const socket = new NetlinkSocket();
  try {
    const [links, addresses] = [await dumpLinks(socket), new Set(peers.map(({ pods }) => pods.address))];
    const glance = (protocol: number, _: number, address: Ip): boolean =>
      protocol === PROTOCOL || addresses.has(address);
    const current: Route[] = [];
    for (const family of [4, 6] as const)
      current.push(...(await dumpRoutes(socket, links, { family, table: TABLES.main, glance, keep: () => true })));
    return planBridgeRoutes(current, peers).flatMap(([operation, route]) => {
      writeRoute(socket.writer, operation, route, links);
      const title = `${formatPrefix(route)} via ${formatIp(route.nextHops[0]?.gateway ?? 0)}`;
      return [...socket.flush().values()].map(({ message }) => `cannot ${operation} the route ${title}: ${message}`);
    });
  } finally {
    socket.close();
  }
}

export async function removeBridgeRoutes(): Promise<void> {
  for (const refusal of await applyBridgeRoutes([])) throw new Error(refusal);
}
