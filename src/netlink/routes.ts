/** Routes, to and from their messages. */
import { ERRNO, KernelError } from './libc.ts';
import type { Links } from './links.ts';
import { AF, addressFamily, NLM_F, Writer, type Family, type Ip, type Reader } from './message.ts';
import { ROUTE_TYPES, type NextHop, type Route } from './entries.ts';
import type { NetlinkSocket } from './socket.ts';

export const [RTM_NEWROUTE, RTM_DELROUTE, RTM_GETROUTE] = [24, 25, 26];
// prettier-ignore
export const RTA = {
  DST: 1, SRC: 2, OIF: 4, GATEWAY: 5, PRIORITY: 6, PREFSRC: 7, METRICS: 8, MULTIPATH: 9, FLOW: 11, CACHEINFO: 12,
  TABLE: 15, VIA: 18, PREF: 20, ENCAP_TYPE: 21, ENCAP: 22, EXPIRES: 23, UID: 25, IP_PROTO: 27, SPORT: 28,
  DPORT: 29, NH_ID: 30,
} as const;
const [RTMSG_SIZE, RTNEXTHOP_SIZE, RTAX_MTU, RTNH_F_ONLINK, RTM_F_CLONED, USER_HZ] = [12, 8, 2, 4, 0x200, 100];
const RTNH_F_DEAD = 1;
const NO_HOPS: readonly NextHop[] = [];

const OPERATIONS = {
  add: [RTM_NEWROUTE, NLM_F.CREATE | NLM_F.EXCL],
  /** Adds behind the routes that have the same key. */
  append: [RTM_NEWROUTE, NLM_F.CREATE | NLM_F.APPEND],
  /** Overwrites the first route with the same key, whoever made it. */
  replace: [RTM_NEWROUTE, NLM_F.CREATE | NLM_F.REPLACE],
  delete: [RTM_DELROUTE, 0],
} as const;

export type RouteOperation = keyof typeof OPERATIONS;

function decodeHop(reader: Reader, start: number, end: number, family: number, hop: Partial<NextHop>): NextHop {
  let gateway: Ip | undefined;
  let extra: string | undefined;
  for (let at = start; at < end; at = reader.next(at)) {
    const type = reader.type(at);
    if (type === RTA.GATEWAY) gateway = reader.ip(at + 4, family);
    else if (type === RTA.VIA) gateway = reader.ip(at + 6, reader.u16(at + 4));
    else if (type === RTA.FLOW || type === RTA.ENCAP || type === RTA.ENCAP_TYPE) extra = (extra ?? '') + reader.hex(at);
  }
  return { gateway, dev: hop.dev, weight: hop.weight ?? 1, onLink: hop.onLink ?? false, extra };
}

function decodeMultipath(reader: Reader, attribute: number, family: number, links: Links): NextHop[] {
  const hops = [];
  for (let at = attribute + 4; at < reader.end(attribute); at = reader.next(at)) {
    const dev = links.nameOf(reader.u32(at + 4));
    const [onLink, weight] = [(reader.u8(at + 2) & RTNH_F_ONLINK) !== 0, reader.u8(at + 3) + 1];
    const hop = decodeHop(reader, at + RTNEXTHOP_SIZE, reader.end(at), family, { dev, onLink, weight });
    hops.push(reader.u8(at + 2) & RTNH_F_DEAD ? { ...hop, dead: true } : hop);
  }
  return hops;
}

/**
 * Gives nothing for other families. The flag for a link with no carrier is dropped. With `spellOut`, a route has the
 * hops of its nexthop object, and is only good for showing.
 */
export function decodeRoute(
  reader: Reader,
  start: number,
  end: number,
  links: Links,
  spellOut = false,
): Route | undefined {
  const family = reader.u8(start);
  const flags = reader.u32(start + 8);
  if (family !== AF[4] && family !== AF[6]) return undefined;
  const type = ROUTE_TYPES[reader.u8(start + 7)] ?? 'unspec';
  let address: Ip = family === AF[4] ? 0 : 0n;
  let table = reader.u8(start + 4);
  let metric = 0;
  let nextHops = NO_HOPS;
  let source, mtu, from, otherMetrics, extra, dev;
  let usesHopObject = false;

  for (let at = start + RTMSG_SIZE; at < end; at = reader.next(at)) {
    const attribute = reader.type(at);
    if (attribute === RTA.TABLE) table = reader.u32(at + 4);
    else if (attribute === RTA.DST) address = reader.ip(at + 4, family);
    else if (attribute === RTA.OIF) dev = links.nameOf(reader.u32(at + 4));
    else if (attribute === RTA.PRIORITY) metric = reader.u32(at + 4);
    else if (attribute === RTA.PREFSRC) source = reader.ip(at + 4, family);
    else if (attribute === RTA.SRC) from = { address: reader.ip(at + 4, family), length: reader.u8(start + 2) };
    else if (attribute === RTA.MULTIPATH) nextHops = decodeMultipath(reader, at, family, links);
    else if (attribute === RTA.METRICS) {
      for (let inner = at + 4; inner < reader.end(at); inner = reader.next(inner)) {
        if (reader.type(inner) === RTAX_MTU) mtu = reader.u32(inner + 4);
        else otherMetrics = (otherMetrics ?? '') + reader.hex(inner);
      }
    } else if (attribute === RTA.NH_ID || (attribute === RTA.PREF && reader.u8(at + 4) !== 0)) {
      usesHopObject ||= attribute === RTA.NH_ID && !spellOut;
      extra = (extra ?? '') + reader.hex(at);
    } else if (attribute === RTA.CACHEINFO && (reader.u32(at + 12) | 0) > 0) {
      const seconds = Math.ceil(reader.u32(at + 12) / USER_HZ);
      extra = (extra ?? '') + new Writer().u32Attribute(RTA.EXPIRES, seconds).take().toString('hex');
    }
  }
  // The kernel spells out a nexthop object's hops, and puts IPv6 reject routes on `lo`, but takes neither back.
  if (usesHopObject || type === 'blackhole' || type === 'unreachable' || type === 'prohibit' || type === 'throw') {
    nextHops = NO_HOPS;
  } else if (dev !== undefined && nextHops === NO_HOPS) {
    nextHops = [decodeHop(reader, start + RTMSG_SIZE, end, family, { dev, onLink: (flags & RTNH_F_ONLINK) !== 0 })];
  }
  const tos = reader.u8(start + 3);
  const rare = tos !== 0 || from !== undefined || otherMetrics !== undefined || extra !== undefined;
  return {
    table,
    address,
    length: reader.u8(start + 1),
    metric,
    type,
    scope: reader.u8(start + 6),
    protocol: reader.u8(start + 5),
    source,
    mtu,
    nextHops,
    rare: rare ? { tos, from, otherMetrics, extra } : undefined,
  };
}

function writeHeader(writer: Writer, family: number, length: number): Writer {
  return writer.u8(family).u8(length);
}

function writeHop(writer: Writer, { gateway, extra }: NextHop, family: number): void {
  if (gateway === undefined || addressFamily(gateway) === family) writer.ipAttribute(RTA.GATEWAY, gateway);
  else {
    const via = writer.open(RTA.VIA);
    writer.u16(addressFamily(gateway)).ip(gateway).close(via);
  }
  writer.hex(extra);
}

/** A link that does not exist gets an index that none has, so that the kernel refuses the route and picks no other. */
function indexOf({ dev }: NextHop, links: Links): number | undefined {
  return dev === undefined ? undefined : (links.get(dev)?.index ?? 0x7fff_ffff);
}

/** A delete carries the whole route too, since the kernel matches only on what it is told. */
export function writeRoute(writer: Writer, operation: RouteOperation, route: Route, links: Links): void {
  const { nextHops, rare } = route;
  const family = addressFamily(route.address);
  const only = nextHops.length === 1 ? nextHops[0] : undefined;
  writeHeader(writer.begin(OPERATIONS[operation][0], OPERATIONS[operation][1]), family, route.length)
    .u8(rare?.from?.length ?? 0)
    .u8(rare?.tos ?? 0)
    .u8(0)
    .u8(route.protocol)
    .u8(route.scope)
    .u8(ROUTE_TYPES.indexOf(route.type))
    .u32(only?.onLink ? RTNH_F_ONLINK : 0)
    .u32Attribute(RTA.TABLE, route.table)
    .ipAttribute(RTA.DST, route.address)
    .ipAttribute(RTA.SRC, rare?.from?.address)
    .u32Attribute(RTA.PRIORITY, route.metric || undefined)
    .ipAttribute(RTA.PREFSRC, route.source)
    .hex(rare?.extra);
  if (route.mtu !== undefined || rare?.otherMetrics !== undefined) {
    const metrics = writer.open(RTA.METRICS);
    writer.u32Attribute(RTAX_MTU, route.mtu).hex(rare?.otherMetrics).close(metrics);
  }
  if (only) writeHop(writer.u32Attribute(RTA.OIF, indexOf(only, links)), only, family);
  else if (nextHops.length > 0) {
    const multipath = writer.open(RTA.MULTIPATH);
    for (const hop of nextHops) {
      const start = writer.open();
      writer
        .u8(hop.onLink ? RTNH_F_ONLINK : 0)
        .u8(hop.weight - 1)
        .u32(indexOf(hop, links) ?? 0);
      writeHop(writer, hop, family);
      writer.close(start);
    }
    writer.close(multipath);
  }
}

export interface RouteQuery {
  readonly family: Family;
  /** The kernel itself applies these four, so what they leave out costs next to nothing. */
  readonly table?: number;
  readonly protocol?: number;
  readonly link?: number;
  readonly type?: Route['type'];
  /** A first look, which spares the routes that it turns down from being decoded at all. */
  readonly glance?: (protocol: number, table: number, address: Ip, length: number) => boolean;
  /** What this turns down is never held in memory. */
  readonly keep: (route: Route) => boolean;
}

/** Neighbours in a big table mostly have one next hop in common, and sharing it more than halves their memory. */
function sharingHops(route: Route, previous: Route | undefined): Route {
  const [[hop], [earlier]] = [route.nextHops, previous?.nextHops ?? []];
  if (!hop || !earlier || route.nextHops.length > 1 || previous?.nextHops.length !== 1) return route;
  const same =
    hop.gateway === earlier.gateway &&
    hop.dev === earlier.dev &&
    hop.onLink === earlier.onLink &&
    hop.extra === earlier.extra;
  return same ? Object.assign(route, { nextHops: previous.nextHops }) : route;
}

function passesGlance(reader: Reader, start: number, end: number, { glance, family }: RouteQuery): boolean {
  if (!glance) return true;
  const table = reader.find(start + RTMSG_SIZE, end, RTA.TABLE);
  const destination = reader.find(start + RTMSG_SIZE, end, RTA.DST);
  if (table === undefined || destination === undefined) return true;
  return glance(
    reader.u8(start + 5),
    reader.u32(table + 4),
    reader.ip(destination + 4, AF[family]),
    reader.u8(start + 1),
  );
}

export async function dumpRoutes(socket: NetlinkSocket, links: Links, query: RouteQuery): Promise<Route[]> {
  const family = AF[query.family];
  let previous: Route | undefined;
  try {
    return await socket.dump(
      RTM_GETROUTE,
      (writer) =>
        writeHeader(writer, family, 0)
          .u16(0)
          .u8(0)
          .u8(query.protocol ?? 0)
          .u8(0)
          .u8(ROUTE_TYPES.indexOf(query.type ?? 'unspec'))
          .u32(0)
          .u32Attribute(RTA.TABLE, query.table)
          .u32Attribute(RTA.OIF, query.link),
      (reader, start, end) => {
        // A kernel without IPv6 answers with every family, and an old one lists its cached routes too.
        const asked = reader.u8(start) === family && !(reader.u32(start + 8) & RTM_F_CLONED);
        const route =
          asked && passesGlance(reader, start, end, query) ? decodeRoute(reader, start, end, links) : undefined;
        return route && query.keep(route) ? (previous = sharingHops(route, previous)) : undefined;
      },
    );
  } catch (error) {
    if (error instanceof KernelError && error.errno === ERRNO.ENOENT) return []; // The table has never been used.
    throw error;
  }
}

/** The route that the kernel would take to an address now, if it has one. */
export function lookupRoute(socket: NetlinkSocket, links: Links, address: Ip): Route | undefined {
  const length = typeof address === 'number' ? 32 : 128;
  writeHeader(socket.writer.begin(RTM_GETROUTE, 0), addressFamily(address), length).u16(0).u32(0).u32(0);
  socket.writer.ipAttribute(RTA.DST, address);
  try {
    return socket.get((reader, start, end) => decodeRoute(reader, start, end, links));
  } catch (error) {
    if (error instanceof KernelError) return undefined;
    throw error;
  }
}
