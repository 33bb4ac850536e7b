/** Follows a request, or a packet, through one node. */
import { MAX_PACKETS, type KernelFinding, type NodeAddress, type Packet } from '../api/findings/kernel.ts';
import type { RequestFinding } from '../api/findings/router.ts';
import { familyOfText } from '../api/gateway.ts';
import { joinPort, bitsOf } from '../api/ip.ts';
import { toIp } from '../node/resolve/declaration.ts';
import { isUnwired, judgeArrival, judgeWay, judgeWayBack } from './judge-kernel.ts';
import { judgeRequest } from './judge-request.ts';
import { firstOfSubnet } from './mend.ts';
import { fault, isFault, warning, type AskKernel, type Path, type Query, type Remark, type Request } from './model.ts';

type Router = RequestFinding['router'];

const isIpv6 = (address: string): boolean => familyOfText(address) === 6;
const everyAddressLike = (address: string): string => (isIpv6(address) ? '::' : '0.0.0.0');

/** Addresses that no host has, so that only a default route leads to them (RFC 7600, RFC 9780). */
const anyClientFor = (address: string): string => (isIpv6(address) ? '100:0:0:1::1' : '192.0.0.8');
/** Linux and Windows both pick a client's port from around here. */
const CLIENT_PORT = 50_000;

export function listensOn({ addresses }: Router, address: string): boolean {
  return addresses.includes(address) || addresses.includes(everyAddressLike(address));
}

/** All of 127.0.0.0/8 is the node's, though loopback lists one address. */
export function findAddress({ addresses }: KernelFinding, address: string): NodeAddress | undefined {
  const found = addresses.find((each) => each.address === (address.startsWith('127.') ? '127.0.0.1' : address));
  return found && { ...found, address };
}

function replyPacket(arrival: NodeAddress, from: string | undefined, port?: number): Packet {
  return {
    to: from ?? anyClientFor(arrival.address),
    from: arrival.address,
    fromPort: port,
    toPort: port && CLIENT_PORT,
  };
}

/** The addresses that a request may have been sent to, of the client's family. Loopback counts only if it is alone. */
function candidates(router: Router, kernel: KernelFinding, from: string | undefined): NodeAddress[] {
  const own = router.addresses.flatMap((address) => findAddress(kernel, address) ?? []);
  const wide = kernel.addresses.filter(({ address }) => router.addresses.includes(everyAddressLike(address)));
  const all = [...own, ...wide].filter(({ address }) => from === undefined || isIpv6(address) === isIpv6(from));
  const outward = all.filter(({ address }) => !/^(127\.|::1$)/.test(address));
  const rank = (each: NodeAddress): number =>
    4 * Number(isUnwired(each)) + 2 * Number(!facesClients(each, from)) + Number(isIpv6(each.address));
  return (outward.length > 0 ? outward : all).sort((a, b) => rank(a) - rank(b));
}

/** A guess, to spare people warnings about the bridges and tunnels of pods: there the node is the gateway, or alone. */
function facesClients(address: NodeAddress, from: string | undefined): boolean {
  if (address.uplink !== undefined || address.gateway !== undefined) return true;
  return (
    from !== undefined && address.length < bitsOf(toIp(address.address)) && address.address !== firstOfSubnet(address)
  );
}

function whyNoListener({ router }: RequestFinding, { to, from }: Query): Remark {
  const places = router.addresses.join(', ') || 'no address';
  const message =
    to === undefined
      ? `the router listens on ${places}, and the node has no such address${from === undefined ? '' : ` for ${from}`}`
      : listensOn(router, to)
        ? `the node does not have the address ${to}`
        : `the router listens on ${places}, and not on ${to}`;
  return fault('listener', 'no-listener', message);
}

export interface Stop {
  readonly node: string;
  readonly pod?: string;
  readonly finding: RequestFinding;
  /** What the node answers with no packet, and how to ask it more. Absent if it cannot be asked. */
  readonly kernel: { readonly overview: KernelFinding; readonly ask: AskKernel } | undefined;
  /** The router's address, for when the kernel cannot tell. */
  readonly address?: string | undefined;
}

/** With no `to`, it follows the address that the node itself would use towards the client, and checks the others too. */
export async function walkRequest(stop: Stop, request: Request, query: Query, now: number): Promise<Path> {
  const { node, pod, finding, kernel } = stop;
  const { from, to } = query;
  const port = finding.router.ports[request.scheme];
  const base = { node, pod, request: finding };
  if (!kernel) {
    const address = to ?? stop.address;
    const remarks = judgeRequest(finding, request, from, [], now);
    const listener = address === undefined ? undefined : { address, port };
    return { ...base, listener, ways: [], differences: finding.differences, remarks };
  }

  const named = to !== undefined && listensOn(finding.router, to) ? findAddress(kernel.overview, to) : undefined;
  const arrivals = (to === undefined ? candidates(finding.router, kernel.overview, from) : named ? [named] : []).slice(
    0,
    MAX_PACKETS / 4,
  );
  const replies = arrivals.map((arrival) => replyPacket(arrival, from, port));
  const onward = finding.endpoints
    .slice(0, MAX_PACKETS - replies.length)
    .map((each) => ({ to: each.address, toPort: each.port }));
  const { ways, differences } = await kernel.ask({ packets: [...replies, ...onward] });
  const returns = arrivals.flatMap((arrival, index) => {
    const back = ways[index] && { ...ways[index], anyClient: from === undefined };
    const isOutward = back && !(back.anyClient && isUnwired(arrival));
    const remarks = [...judgeArrival(arrival), ...(isOutward ? judgeWayBack(kernel.overview, arrival, back) : [])];
    return [{ arrival, back: isOutward ? back : undefined, remarks }];
  });
  const chosen = returns.find(({ arrival, remarks }) => remarks.length === 0 && !isUnwired(arrival)) ?? returns[0];
  const elsewhere = returns.flatMap((other) => {
    const [first] = other === chosen || !facesClients(other.arrival, from) ? [] : other.remarks;
    const place = joinPort(other.arrival.address, port);
    return first
      ? [warning('listener', first.code, `on ${place}, ${first.message} (--to ${other.arrival.address} shows it)`)]
      : [];
  });
  const toEndpoints = ways.slice(replies.length);
  const remarks = [
    ...(chosen || finding.outcome.is === 'no-proxy' ? [] : [whyNoListener(finding, query)]),
    ...(chosen?.remarks.filter(({ step }) => step === 'listener') ?? []),
    ...judgeRequest(finding, request, from, toEndpoints, now),
    // A link that is down has lost its routes too, which is no news.
    ...(chosen?.remarks.some((remark) => remark.step === 'listener' && isFault(remark)) ? [] : (chosen?.remarks ?? [])),
    ...elsewhere,
  ];
  const listener = chosen && { ...chosen.arrival, port };
  return {
    ...base,
    listener,
    ways: toEndpoints,
    back: chosen?.back,
    differences: [...differences, ...finding.differences],
    remarks,
  };
}

/** Of the addresses given, one may be the node's own: the packet is then a reply from that address. */
export async function walkAddress(
  overview: KernelFinding,
  ask: AskKernel,
  address: string,
  query: Query,
): Promise<Path> {
  const { node } = overview;
  const given = [query.to, query.from, address].filter((each) => each !== undefined);
  const [arrival] = given.flatMap((each) => findAddress(overview, each) ?? []);
  if (!arrival && given.length > 1) {
    const remarks = [fault('listener', 'no-listener', `the node has neither of the addresses ${given.join(' and ')}`)];
    return { node, ways: [], differences: overview.differences, remarks };
  }
  if (!arrival || (given.length === 1 && isUnwired(arrival))) {
    const { ways, differences } = await ask({ packets: [{ to: address }] });
    return { node, ways, differences, remarks: ways.flatMap((way) => judgeWay('way', address, way)) };
  }
  const client = given.findLast((each) => each !== arrival.address);
  const { ways, differences } = await ask({ packets: [replyPacket(arrival, client)] });
  const back = ways[0] && { ...ways[0], anyClient: client === undefined };
  const down = judgeArrival(arrival);
  const remarks = down.length > 0 || !back ? down : judgeWayBack(overview, arrival, back);
  return { node, listener: arrival, ways: [], back, differences, remarks };
}
