/** Which way the kernel sends a packet, and who made it so. It needs no privilege and no lock, and changes nothing. */
import { hostname } from 'node:os';
import type { KernelFinding, KernelQuestion } from '../../api/findings/kernel.ts';
import { dumpFailedNeighbours } from '../../netlink/neighbours.ts';
import { NetlinkSocket } from '../../netlink/socket.ts';
import { readAllButRoutes } from '../kernel/read.ts';
import { describeAddresses } from './addresses.ts';
import { loadOwners } from './owners.ts';
import { bestRoutes } from './refusal.ts';
import { findWay, flowOf } from './way.ts';

export async function inspectKernel(stateDir: string, { packets }: KernelQuestion): Promise<KernelFinding> {
  const destinations = packets.map((packet) => flowOf(packet).to);
  const socket = new NetlinkSocket();
  try {
    const kernel = await readAllButRoutes(socket);
    const owners = await loadOwners(stateDir, kernel);
    const failedNeighbours = await dumpFailedNeighbours(socket, kernel.links);
    const bestRoute = bestRoutes(socket, kernel.links, destinations);
    const ways = [];
    for (const packet of packets)
      ways.push(await findWay({ ...kernel, socket, owners, failedNeighbours, bestRoute }, packet));
    const addresses = await describeAddresses(kernel, owners);
    return { node: owners.nodeName ?? hostname().toLowerCase(), addresses, ways, differences: [] };
  } finally {
    socket.close();
  }
}
