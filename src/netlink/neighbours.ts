/** What ARP and neighbour discovery have found out. */
import type { Links } from './links.ts';
import { AF, type Ip } from './message.ts';
import type { NetlinkSocket } from './socket.ts';

const [RTM_GETNEIGH, NDMSG_SIZE, NDA_DST, NUD_FAILED] = [30, 12, 1, 0x20];

export interface Neighbour {
  readonly address: Ip;
  readonly dev: string;
}

/** Those that did not answer when the kernel last asked for them. */
export function dumpFailedNeighbours(socket: NetlinkSocket, links: Links): Promise<Neighbour[]> {
  return socket.dump(
    RTM_GETNEIGH,
    (writer) => writer.u32(0).u32(0).u32(0),
    (reader, start, end) => {
      const family = reader.u8(start);
      if ((family !== AF[4] && family !== AF[6]) || reader.u16(start + 8) !== NUD_FAILED) return undefined;
      const at = reader.find(start + NDMSG_SIZE, end, NDA_DST);
      return at === undefined
        ? undefined
        : { address: reader.ip(at + 4, family), dev: links.nameOf(reader.u32(start + 4)) };
    },
  );
}
