/** One packet's way out of the node, in the words of a finding. */
import type { Packet, Way } from '../../api/findings/kernel.ts';
import { contains, familyOf, formatIp, formatPrefix, parsePeerAddress, type Ip } from '../../api/ip.ts';
import { TABLES, type NextHop, type Route, type Rule } from '../../netlink/entries.ts';
import { ERRNO, KernelError } from '../../netlink/libc.ts';
import type { Neighbour } from '../../netlink/neighbours.ts';
import { lookupFlow, type Flow, type Found } from '../../netlink/route-lookup.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';
import { describeRoute, describeRule, nameIn } from '../describe.ts';
import type { KernelState } from '../model.ts';
import { linkState } from './addresses.ts';
import { lookUpConnection } from './connection.ts';
import type { Owners } from './owners.ts';
import { findRefusal, type BestRoute } from './refusal.ts';
import { REFUSALS, rulesMet, ruleThatFound, unmerged } from './rules.ts';

const TCP = 6;
const LOOPBACK = { address: 0x7f00_0000, length: 8 };
const VERBS = { blackhole: 'discards', unreachable: 'refuses', prohibit: 'prohibits' } as const;

export interface Surroundings extends Omit<KernelState, 'routes'> {
  readonly socket: NetlinkSocket;
  readonly owners: Owners;
  readonly failedNeighbours: readonly Neighbour[];
  readonly bestRoute: BestRoute;
}

type Answer = Omit<Way, keyof Packet>;

function addressOf(text: string): Ip {
  const address = parsePeerAddress(text);
  if (address === undefined) throw new Error(`${text} is not an IP address`);
  return address;
}

export function flowOf({ to, from, toPort = 0, fromPort = 0, uid = 0 }: Packet): Flow {
  const source = from === undefined ? undefined : addressOf(from);
  // A socket that is bound to 0.0.0.0 or :: has no source yet.
  return { to: addressOf(to), from: source || undefined, ipProto: TCP, sport: fromPort, dport: toPort, uid };
}

function ruleText(rule: Rule): string {
  return describeRule(rule).replace(` action ${rule.action}`, (number) => ` ${REFUSALS[rule.action] ?? number.trim()}`);
}

async function deciders(owners: Owners, rule?: Rule, route?: Route): Promise<Pick<Way, 'rule' | 'route' | 'table'>> {
  return {
    rule: rule && { priority: rule.priority, text: ruleText(rule), owner: await owners.ofRule(rule) },
    route: route && {
      text: describeRoute(route),
      destination: formatPrefix(route),
      owner: await owners.ofRoute(route),
    },
    table: route?.table,
  };
}

function hopFault({ links, failedNeighbours }: Surroundings, { dev, gateway }: Partial<NextHop>): Way['fault'] {
  if (dev === undefined) return undefined;
  const state = linkState(links.get(dev));
  if (state !== 'up')
    return { code: 'link-down', message: `${dev} ${state === 'down' ? 'is down' : 'has no carrier'}` };
  const failed = failedNeighbours.find((each) => each.dev === dev && each.address === gateway)?.address;
  if (failed === undefined) return undefined;
  const asked = familyOf(failed) === 4 ? 'ARP' : 'neighbour discovery';
  return { code: 'neighbour-failed', message: `gateway ${formatIp(failed)} did not answer ${asked} on ${dev}` };
}

async function wayFound(node: Surroundings, flow: Flow, { picked, matched }: Found): Promise<Answer> {
  const route = matched && unmerged(node.rules, matched);
  const hop: Partial<NextHop> = picked.nextHops[0] ?? {};
  const hops = route?.nextHops ?? [];
  const source = flow.from ?? picked.source;
  const local = picked.type === 'local';
  return {
    ...(await deciders(node.owners, route && ruleThatFound(node.rules, flow, route), route)),
    gateway: hop.gateway === undefined ? undefined : formatIp(hop.gateway),
    dev: hop.dev,
    devs: hops.length > 1 ? [...new Set(hops.flatMap(({ dev, dead }) => (dead ? [] : (dev ?? []))))] : undefined,
    source: source === undefined ? undefined : formatIp(source),
    local,
    fault: hopFault(node, hop),
  };
}

function noRoute(message: string): Answer {
  return { local: false, fault: { code: 'no-route', message } };
}

/** IPv4 refuses a source that its local table lacks, before it looks at any rule. */
function isForeign({ socket, links, addresses, rules }: Surroundings, flow: Flow, source: Ip): boolean {
  if (familyOf(source) === 6 || addresses.some(({ address }) => address === source)) return false;
  const toSource = lookupFlow(socket, links, { ...flow, to: source, from: undefined });
  const route = toSource instanceof KernelError ? undefined : toSource.matched;
  return route?.type !== 'local' || unmerged(rules, route).table !== TABLES.local;
}

async function wayRefused(node: Surroundings, flow: Flow, error: KernelError): Promise<Answer> {
  const { from } = flow;
  const to = formatIp(flow.to);
  if (from !== undefined && isForeign(node, flow, from))
    return noRoute(`${formatIp(from)} is not an address of this node`);
  const source = from === undefined ? undefined : formatIp(from);
  if (typeof from === 'number' && contains(LOOPBACK, from) && error.errno === ERRNO.EINVAL)
    return { ...noRoute(`a packet from ${formatIp(from)} cannot leave the node`), source };

  const met = rulesMet(node.rules, flow);
  const refusal = await findRefusal(met, flow, error.errno, node.bestRoute);
  if (refusal) {
    const { code, rule, route } = refusal;
    const culprit = route ? `the route ${describeRoute(route)}` : `rule ${rule.priority}`;
    const fault = { code, message: `${culprit} ${VERBS[code]} packets to ${to}` };
    return { ...(await deciders(node.owners, rule, route)), source, local: false, fault };
  }
  if (error.errno !== ERRNO.ENETUNREACH)
    return { ...noRoute(`the kernel has no way to ${to}: ${error.message}`), source };
  const tables = new Set(met.map(({ table }) => nameIn(TABLES, table)));
  return { ...noRoute(`there is no route to ${to} (tables tried: ${[...tables].join(', ') || 'none'})`), source };
}

export async function findWay(node: Surroundings, packet: Packet): Promise<Way> {
  const asked = flowOf(packet);
  if (asked.from !== undefined && familyOf(asked.from) !== familyOf(asked.to))
    return { ...packet, ...noRoute(`${formatIp(asked.from)} and ${packet.to} are of different IP versions`) };
  if (familyOf(asked.to) === 6 && !node.hasIpv6) return { ...packet, ...noRoute('this kernel has no IPv6 routing') };
  const { flow, result } = await lookUpConnection(asked, (each) => lookupFlow(node.socket, node.links, each));
  const answer = result instanceof KernelError ? wayRefused(node, flow, result) : wayFound(node, flow, result);
  return { ...packet, ...(await answer) };
}
