/** The node's addresses, each with what decides whether a client can reach it and be answered. */
import type { NodeAddress } from '../../api/findings/kernel.ts';
import { bitsOf, contains, familyOf, formatIp, isIpv6LinkLocal, type Family, type Ip } from '../../api/ip.ts';
import { LOOKUP, type Route } from '../../netlink/entries.ts';
import type { Link, Links } from '../../netlink/links.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import { NetlinkSocket } from '../../netlink/socket.ts';
import { FAMILIES } from '../kernel/read.ts';
import { ipv4Setting } from '../kernel/settings.ts';
import type { KernelState } from '../model.ts';
import type { Owners } from './owners.ts';

const STRICT = 1;
/** A gateway is only a suggestion, and not worth reading a big table for. */
const MAX_ROUTES = 5000;

interface Gateway {
  readonly address: Ip;
  readonly dev: string | undefined;
  /** Of the widest route that has it. */
  readonly length: number;
}

export function linkState(link: Link | undefined): NodeAddress['link'] {
  if (!link?.up) return 'down';
  return link.hasCarrier ? 'up' : 'no-carrier';
}

/** Shows the first routes to `visit`, and tells whether those were all. Only closing its socket ends a dump early. */
async function sample(
  links: Links,
  family: Family,
  table: number | undefined,
  visit: (route: Route) => void,
): Promise<boolean> {
  const socket = new NetlinkSocket();
  let seen = 0;
  const keep = (route: Route): false => {
    if (++seen > MAX_ROUTES) throw new RangeError('enough routes');
    visit(route);
    return false;
  };
  try {
    await dumpRoutes(socket, links, { family, table, keep });
  } catch (error) {
    if (seen <= MAX_ROUTES) throw error;
  } finally {
    socket.close();
  }
  return seen <= MAX_ROUTES;
}

/** Those of default routes come first. */
async function findGateways({ links, rules }: Pick<KernelState, 'links' | 'rules'>): Promise<Gateway[]> {
  const gateways = new Map<string, Gateway>();
  const note = ({ nextHops, length }: Route): void => {
    for (const { gateway: address, dev } of nextHops) {
      const key = [address, dev].join();
      if (address !== undefined && length < (gateways.get(key)?.length ?? Infinity))
        gateways.set(key, { address, dev, length });
    }
  };
  for (const family of FAMILIES) {
    if (await sample(links, family, undefined, note)) continue;
    const inUse = rules.filter((rule) => rule.family === family && rule.action === LOOKUP && rule.table !== 0);
    for (const table of new Set(inUse.map((rule) => rule.table))) await sample(links, family, table, note);
  }
  return [...gateways.values()].sort((a, b) => a.length - b.length);
}

export async function describeAddresses(kernel: Omit<KernelState, 'routes'>, owners: Owners): Promise<NodeAddress[]> {
  const gateways = await findGateways(kernel);
  const held = kernel.addresses.filter(({ address }) => !isIpv6LinkLocal(address));
  const forAll = ipv4Setting('all', 'rp_filter') ?? 0;
  const strict = [...new Set(held.map(({ dev }) => dev))].filter(
    (dev) => Math.max(forAll, ipv4Setting(dev, 'rp_filter') ?? 0) === STRICT,
  );
  return held.map((entry) => {
    const { address, length, dev } = entry;
    const onLink = gateways.filter((each) => each.dev === dev && familyOf(each.address) === familyOf(address));
    const isAlone = length === bitsOf(address);
    const gateway =
      onLink.find((each) => contains(entry, each.address)) ??
      onLink.find((each) => isAlone || isIpv6LinkLocal(each.address));
    return {
      address: formatIp(address),
      length,
      dev,
      link: linkState(kernel.links.get(dev)),
      dummy: kernel.links.get(dev)?.isDummy || undefined,
      uplink: owners.uplinkOf(address),
      gateway: gateway && formatIp(gateway.address),
      strictFilter: familyOf(address) === 4 && strict.includes(dev),
    };
  });
}
