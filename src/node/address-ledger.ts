/**
 * A kernel before 5.18 keeps no mark on an address, so each is listed before it is written. Its line goes as soon as the
 * address is seen to be marked, or gone.
 */
import { dumpAddresses } from '../netlink/addresses.ts';
import { dumpLinks } from '../netlink/links.ts';
import type { NetlinkSocket } from '../netlink/socket.ts';
import type { Change, Obstacle } from './model.ts';
import { addressLine, type Owner } from './ownership.ts';

type Lines = Owner['addresses'];

export function withNewAddresses({ id, addresses }: Owner, changes: readonly Change[]): Lines {
  let lines: Set<string> | undefined;
  for (const { kind, action, entry } of changes) {
    if (kind === 'address' && action === 'add' && entry.protocol === id)
      (lines ??= new Set(addresses)).add(addressLine(entry));
  }
  return lines ?? addresses;
}

/** If the kernel refused an address, then an equal one that is there now is someone else's. */
export async function stillUnmarked(socket: NetlinkSocket, lines: Lines, refused: readonly Obstacle[]): Promise<Lines> {
  if (!lines?.size) return undefined;
  const held = await dumpAddresses(socket, await dumpLinks(socket));
  const unmarked = new Set(held.filter(({ protocol, permanent }) => !protocol && permanent).map(addressLine));
  for (const obstacle of refused) {
    if (obstacle.kind === 'address' && obstacle.action === 'add') unmarked.delete(addressLine(obstacle.entry));
  }
  return new Set([...lines].filter((line) => unmarked.has(line)));
}
