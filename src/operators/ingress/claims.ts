/** The ports that shards take on their nodes, and where two would take the same. */
import { isDeepStrictEqual } from 'node:util';
import { variableOf, type Pod } from './kinds.ts';
import { POD_LABEL } from './names.ts';
import type { Placement } from './placement.ts';
import { listed } from './problem.ts';
import { DEFAULT_PORTS, UPLINK_ANNOTATION, type Shard } from './shard.ts';

export interface Claim {
  /** As its pods' label has it. */
  readonly shard: string;
  readonly ports: Shard['ports'];
  readonly uplink?: string;
  readonly nodes: ReadonlySet<string>;
  /** Absent in a pod's claim. Two equal selectors will meet, even if they select no node yet. */
  readonly selector?: Pick<Placement, 'matchLabels' | 'matchExpressions'>;
}

export interface Clash {
  readonly rival: string;
  readonly port: number;
  readonly nodes: readonly string[];
  readonly message: string;
}

/** What a node answers on for an uplink. */
export type AddressesOf = (uplink: string, node: string) => readonly string[];

const ROLES = ['http', 'https', 'stats'] as const;
type Role = (typeof ROLES)[number];

/** A pod keeps its ports until it has gone, whatever its IngressController says by then. */
export function claimOfPod(pod: Pod): Claim[] {
  const { metadata, spec } = pod;
  const shard = metadata.labels?.[POD_LABEL];
  if (!shard || !spec.hostNetwork || !spec.nodeName) return [];
  const value = (name: string): string | undefined => variableOf(pod, name);
  const ports = {
    http: Number(value('ROUTER_SERVICE_HTTP_PORT') ?? DEFAULT_PORTS.http),
    https: Number(value('ROUTER_SERVICE_HTTPS_PORT') ?? DEFAULT_PORTS.https),
    stats: Number(value('STATS_PORT') ?? DEFAULT_PORTS.stats),
  };
  return [{ shard, ports, uplink: value('ROUTER_UPLINK'), nodes: new Set([spec.nodeName]) }];
}

function explain(own: Claim, role: Role, rival: Claim, rivalRole: Role, nodes: readonly string[]): string {
  const where = nodes.length > 0 ? `on ${listed(nodes)}` : 'on the same nodes';
  const taken = `port ${own.ports[role]} ${where} is taken by the IngressController ${rival.shard}`;
  if (!rival.selector) {
    return `port ${own.ports[role]} ${where} is still held by a pod of the IngressController ${rival.shard}`;
  }
  const move = `set another hostNetwork.${role}Port, or a nodePlacement with other nodes`;
  if (rivalRole === 'stats') return `${taken}, as its stats port: ${move}`;
  if (role === 'stats' || (!own.uplink && !rival.uplink)) return `${taken}: ${move}`;
  if (!rival.uplink) {
    return `${taken}, which listens on every address: give that one the annotation ${UPLINK_ANNOTATION} too, or ${move}`;
  }
  if (!own.uplink) return `${taken} on the uplink ${rival.uplink}, and this one would listen on every address: ${move}`;
  if (own.uplink === rival.uplink) return `${taken} on the same uplink, ${own.uplink}: ${move}`;
  return `${taken}, whose uplink ${rival.uplink} shares an address with ${own.uplink}: ${move}`;
}

function clashesWith(own: Claim, rival: Claim, addressesOf: AddressesOf): Clash[] {
  const pairs = ROLES.flatMap((role) =>
    ROLES.filter((other) => own.ports[role] === rival.ports[other]).map((other) => [role, other] as const),
  );
  return pairs.flatMap(([role, rivalRole]) => {
    // The scheduler holds a stats port for every address.
    const [mine, theirs] = [role === 'stats' ? '' : own.uplink, rivalRole === 'stats' ? '' : rival.uplink];
    const apart = mine && theirs && mine !== theirs;
    const meetOn = (node: string): boolean =>
      !apart || addressesOf(mine, node).some((address) => addressesOf(theirs, node).includes(address));
    const nodes = [...rival.nodes].filter((node) => own.nodes.has(node) && meetOn(node));
    const willMeet =
      !apart && own.nodes.size + rival.nodes.size === 0 && isDeepStrictEqual(own.selector, rival.selector);
    if (nodes.length === 0 && !willMeet) return [];
    return [{ rival: rival.shard, port: own.ports[role], nodes, message: explain(own, role, rival, rivalRole, nodes) }];
  });
}

export function clashesOf(own: Claim, others: readonly Claim[], addressesOf: AddressesOf): Clash[] {
  return others.flatMap((rival) => (rival.shard === own.shard ? [] : clashesWith(own, rival, addressesOf)));
}

/** Whether the clash is there already, so that holding an edit back would prevent nothing. */
export function isStanding({ rival, port, nodes }: Clash, standing: readonly Clash[]): boolean {
  const same = standing.filter((each) => each.rival === rival && each.port === port);
  const known = new Set(same.flatMap((each) => each.nodes));
  return same.length > 0 && nodes.every((node) => known.has(node));
}

/** 1936 is left for shards that listen on every address, which cannot move by themselves. */
export function freeStatsPort(taken: readonly number[]): number {
  let port = DEFAULT_PORTS.stats + 1;
  while (taken.includes(port)) port++;
  return port;
}
