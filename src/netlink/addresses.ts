/** The addresses of interfaces. */
import { AF, addressFamily, NLM_F, type Ip, type Reader, type Writer } from './message.ts';
import type { Link } from './links.ts';
import type { NetlinkSocket } from './socket.ts';

export const [RTM_NEWADDR, RTM_DELADDR, RTM_GETADDR] = [20, 21, 22];
const IFA = { ADDRESS: 1, LOCAL: 2, BROADCAST: 4, FLAGS: 8, METRIC: 9 };
const IFADDR_SIZE = 8;
const [IFA_F_NODAD, IFA_F_PERMANENT, IFA_F_NOPREFIXROUTE] = [0x02, 0x80, 0x200];

export interface Address {
  readonly dev: string;
  readonly address: Ip;
  readonly length: number;
  readonly scope: number;
  readonly flags: number;
  /** The peer, broadcast address and metric, as the kernel sent them. */
  readonly extra: string;
}

function decodeStatic(reader: Reader, start: number, end: number, dev: string): Address | undefined {
  const family = reader.u8(start);
  const find = (type: number): number | undefined => reader.find(start + IFADDR_SIZE, end, type);
  const [local, flagsAt] = [find(IFA.LOCAL) ?? find(IFA.ADDRESS), find(IFA.FLAGS)];
  const flags = flagsAt === undefined ? reader.u8(start + 2) : reader.u32(flagsAt + 4);
  if ((family !== AF[4] && family !== AF[6]) || local === undefined || !(flags & IFA_F_PERMANENT)) return undefined;
  return {
    dev,
    address: reader.ip(local + 4, family),
    length: reader.u8(start + 1),
    scope: reader.u8(start + 3),
    flags: flags & (IFA_F_NODAD | IFA_F_NOPREFIXROUTE),
    extra: [IFA.ADDRESS, IFA.BROADCAST, IFA.METRIC]
      .flatMap((type) => find(type) ?? [])
      .map((at) => reader.hex(at))
      .join(''),
  };
}

/** The link's addresses that have no lifetime, which leaves out those from DHCP and router advertisements. */
export function dumpStaticAddresses(socket: NetlinkSocket, link: Link): Promise<Address[]> {
  return socket.dump(
    RTM_GETADDR,
    (writer) => writer.u32(0).u32(link.index),
    (reader, start, end) => decodeStatic(reader, start, end, link.name),
  );
}

export function writeNewAddress(
  writer: Writer,
  { address, length, scope, flags, extra }: Address,
  index: number,
): void {
  writer
    .begin(RTM_NEWADDR, NLM_F.CREATE | NLM_F.EXCL)
    .u8(addressFamily(address))
    .u8(length)
    .u8(0)
    .u8(scope)
    .u32(index);
  writer.ipAttribute(IFA.LOCAL, address).u32Attribute(IFA.FLAGS, flags).hex(extra);
}
