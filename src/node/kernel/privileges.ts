import { ERRNO } from '../../netlink/libc.ts';
import { RTM_DELLINK } from '../../netlink/links.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';

export class MissingCapability extends Error {
  constructor() {
    super("changing the kernel's routing needs the CAP_NET_ADMIN capability: run as root, or grant it");
  }
}

/**
 * Asks the kernel, since a capability in a user namespace may not reach this network namespace. The request names no
 * link, so it changes nothing; the kernel checks the privilege before it notices that.
 */
export function requireNetAdmin(socket: NetlinkSocket): void {
  socket.writer.begin(RTM_DELLINK, 0).u32(0).u32(0).u32(0).u32(0);
  if (socket.flush().get(0)?.errno === ERRNO.EPERM) throw new MissingCapability();
}
