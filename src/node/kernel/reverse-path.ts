/**
 * What a strict rp_filter drops of an uplink's traffic. The kernel routes the reply to each packet, and drops the packet
 * if that would leave by another interface. For the node's own sockets the uplink's rules give the right answer.
 */
import { contains, formatIp } from '../../api/ip.ts';
import { TABLES } from '../../netlink/entries.ts';
import type { Links } from '../../netlink/links.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';
import type { UplinkState } from '../model.ts';
import { ipv4Setting } from './settings.ts';

const STRICT = 1;

async function strictWarning(socket: NetlinkSocket, links: Links, state: UplinkState): Promise<string | undefined> {
  const { dev, uplink, addresses } = state;
  const gateway = uplink.gateways.find((each) => typeof each === 'number');
  if (gateway === undefined || !addresses.some((each) => typeof each === 'number')) return undefined;
  // A VLAN that is yet to be made will start with the default.
  const own = ipv4Setting(dev, 'rp_filter') ?? ipv4Setting('default', 'rp_filter') ?? 0;
  if (Math.max(own, ipv4Setting('all', 'rp_filter') ?? 0) !== STRICT) return undefined;

  const routes = await dumpRoutes(socket, links, {
    family: 4,
    table: TABLES.main,
    glance: (_protocol, _table, address, length) => contains({ address, length }, gateway),
    keep: () => true,
  });
  routes.sort((a, b) => b.length - a.length || a.metric - b.metric);
  const [toGateway, toAnywhere] = [routes.find(({ length }) => length > 0), routes.find(({ length }) => length === 0)];
  const warning = (loss: string): string =>
    `rp_filter is strict on ${dev}, so it drops ${loss}: set net.ipv4.conf.${dev.replaceAll('.', '/')}.rp_filter=2`;
  // A wider route only stands in for the subnet's own, until the address is added.
  const hasSubnet = toGateway?.nextHops.every((hop) => hop.gateway === undefined) ?? false;
  if (hasSubnet && toGateway?.nextHops.some((hop) => hop.dev !== dev))
    return warning(`ARP from ${formatIp(gateway)}, which the main table reaches by another interface`);
  if (toAnywhere?.nextHops.some((hop) => hop.dev === dev)) return undefined;
  return warning(
    'what comes through the gateway to be forwarded (NodePort, hostPort), and clients that the main table routes ' +
      "elsewhere; the node's own sockets get the rest",
  );
}

export async function withReversePathWarnings(
  socket: NetlinkSocket,
  links: Links,
  uplinks: readonly UplinkState[],
): Promise<UplinkState[]> {
  const checked = [];
  for (const state of uplinks) {
    const warning = await strictWarning(socket, links, state);
    checked.push(warning === undefined ? state : { ...state, warnings: [...state.warnings, warning] });
  }
  return checked;
}
