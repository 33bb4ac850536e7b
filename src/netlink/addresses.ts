/** The addresses of interfaces. */
import { ADDRESS_FLAGS, type Address, type HeldAddress } from './entries.ts';
import type { Links } from './links.ts';
import { AF, addressFamily, NLM_F, type Reader, type Writer } from './message.ts';
import type { NetlinkSocket } from './socket.ts';

export const [RTM_NEWADDR, RTM_DELADDR, RTM_GETADDR] = [20, 21, 22];
const IFA = { ADDRESS: 1, LOCAL: 2, BROADCAST: 4, CACHEINFO: 6, FLAGS: 8, METRIC: 9, PROTO: 11 };
const [IFADDR_SIZE, FOREVER] = [8, 0xffff_ffff];
const [IFA_F_TEMPORARY, IFA_F_TENTATIVE, IFA_F_PERMANENT] = [0x01, 0x40, 0x80];
const { noDad, deprecated, noPrefixRoute } = ADDRESS_FLAGS;

function decodeAddress(reader: Reader, start: number, end: number, links: Links): HeldAddress | undefined {
  const family = reader.u8(start);
  const find = (type: number): number | undefined => reader.find(start + IFADDR_SIZE, end, type);
  const [local, flagsAt, protocolAt] = [find(IFA.LOCAL) ?? find(IFA.ADDRESS), find(IFA.FLAGS), find(IFA.PROTO)];
  const flags = flagsAt === undefined ? reader.u8(start + 2) : reader.u32(flagsAt + 4);
  if ((family !== AF[4] && family !== AF[6]) || local === undefined) return undefined;
  return {
    dev: links.nameOf(reader.u32(start + 4)),
    address: reader.ip(local + 4, family),
    length: reader.u8(start + 1),
    scope: reader.u8(start + 3),
    flags: flags & (noDad | deprecated | noPrefixRoute),
    protocol: protocolAt === undefined ? undefined : reader.u8(protocolAt + 4),
    extra: [IFA.ADDRESS, IFA.BROADCAST, IFA.METRIC]
      .flatMap((type) => find(type) ?? [])
      .map((at) => reader.hex(at))
      .join(''),
    permanent: (flags & IFA_F_PERMANENT) !== 0,
    // In IPv4 the same bit marks a secondary address.
    temporary: family === AF[6] && (flags & IFA_F_TEMPORARY) !== 0,
    tentative: (flags & IFA_F_TENTATIVE) !== 0,
  };
}

export function dumpAddresses(socket: NetlinkSocket, links: Links): Promise<HeldAddress[]> {
  return socket.dump(
    RTM_GETADDR,
    (writer) => writer.u32(0).u32(0),
    (reader, start, end) => decodeAddress(reader, start, end, links),
  );
}

function writeHeader(writer: Writer, { address, length, scope }: Address, index: number): Writer {
  return writer.u8(addressFamily(address)).u8(length).u8(0).u8(scope).u32(index).ipAttribute(IFA.LOCAL, address);
}

export function writeNewAddress(writer: Writer, entry: Address, index: number): void {
  writeHeader(writer.begin(RTM_NEWADDR, NLM_F.CREATE | NLM_F.EXCL), entry, index)
    .u32Attribute(IFA.FLAGS, entry.flags & ~deprecated)
    .u8Attribute(IFA.PROTO, entry.protocol)
    .hex(entry.extra);
  if (!(entry.flags & deprecated)) return;
  // The kernel derives that flag from a preferred lifetime of 0.
  const lifetimes = writer.open(IFA.CACHEINFO);
  writer.u32(0).u32(FOREVER).u32(0).u32(0).close(lifetimes);
}

/** Without IFA_ADDRESS, IPv4 would take the first address that is equal, whatever its prefix length. */
export function writeDeleteAddress(writer: Writer, entry: Address, index: number): void {
  writeHeader(writer.begin(RTM_DELADDR, 0), entry, index).ipAttribute(IFA.ADDRESS, entry.address);
}
