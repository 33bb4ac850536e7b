/** What a node is asked about its kernel, and what it answers. A later release may only add optional fields. */
import * as z from 'zod';
import { parseIp } from '../ip.ts';

export const bareAddress = z.string().refine((text) => parseIp(text) !== undefined, 'must be an IP address');
const port = z.int().min(1).max(65535);

/** A TCP packet that the node itself sends. `from` is one of the node's addresses. */
const packet = z.object({
  to: bareAddress,
  from: bareAddress.optional(),
  toPort: port.optional(),
  fromPort: port.optional(),
  /** The user whose socket sends it: root, if absent. */
  uid: z.int().min(0).max(0xffff_fffe).optional(),
});

export const MAX_PACKETS = 64;

export const kernelQuestion = z.object({ packets: z.array(packet).max(MAX_PACKETS) });

const linkState = z.enum(['up', 'down', 'no-carrier']);

/** `owner` is a resource, as in `Uplink/dmz`, or else who made the entry: `kernel`, `dhcp`, `bird`, `by hand`. */
const entry = z.object({ text: z.string(), owner: z.string() });

const way = packet.extend({
  /** The rule that decided, and the route that it found. */
  rule: entry.extend({ priority: z.int() }).optional(),
  route: entry.extend({ destination: z.string() }).optional(),
  table: z.int().optional(),
  gateway: z.string().optional(),
  dev: z.string().optional(),
  /** Every interface of a route with several next hops. */
  devs: z.array(z.string()).optional(),
  source: z.string().optional(),
  /** The destination is the node itself. */
  local: z.boolean(),
  fault: z
    .object({
      code: z.enum(['blackhole', 'unreachable', 'prohibit', 'no-route', 'link-down', 'neighbour-failed']),
      message: z.string(),
    })
    .optional(),
});

const address = z.object({
  address: z.string(),
  length: z.int(),
  dev: z.string(),
  link: linkState,
  /** As for anycast or IPVS: packets for it come in by other interfaces. */
  dummy: z.boolean().optional(),
  /** The name of the Uplink that has it. */
  uplink: z.string().optional(),
  /** A gateway that some route has on this interface; if it can, one in this address's subnet. */
  gateway: z.string().optional(),
  strictFilter: z.boolean(),
});

export const kernelFinding = z.object({
  node: z.string(),
  /** Loopback's too, but no link-local one. */
  addresses: z.array(address),
  /** One for each packet, in order. */
  ways: z.array(way),
  /** What is declared for the node and not in force, or the reverse. */
  differences: z.array(z.string()),
});

export type Packet = z.infer<typeof packet>;
export type Way = z.infer<typeof way>;
export type NodeAddress = z.infer<typeof address>;
export type KernelQuestion = z.infer<typeof kernelQuestion>;
export type KernelFinding = z.infer<typeof kernelFinding>;
