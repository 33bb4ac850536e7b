/** This router's addresses in an Ingress's status. */
import * as z from 'zod';

const address = z.looseObject({ ip: z.string().optional(), hostname: z.string().optional() });
const ingressStatus = z.object({ loadBalancer: z.object({ ingress: z.array(address).optional() }) });

export type Address = z.infer<typeof address>;

export interface AddressPlan {
  readonly own: readonly Address[];
  /** Whether the router serves any of the Ingress's rules. */
  readonly serves: boolean;
  /** Whether an address that equals ours is known to be ours. Another controller on this host has the same. */
  readonly wasOurs: boolean;
  /** Whether an IP address is that of a replica which has gone. */
  readonly hasLeft: (ip: string) => boolean;
}

export function readAddresses(status: unknown): readonly Address[] {
  return ingressStatus.safeParse(status).data?.loadBalancer.ingress ?? [];
}

function same(a: Address, b: Address): boolean {
  return a.ip === b.ip && a.hostname === b.hostname;
}

/** The addresses that the Ingress should have, or undefined if it has them. */
export function planAddresses(
  listed: readonly Address[],
  { own, serves, wasOurs, hasLeft }: AddressPlan,
): Address[] | undefined {
  if (!serves && !wasOurs) return undefined;
  const kept = listed.filter((each) =>
    own.some((ours) => same(each, ours)) ? serves : !(each.ip && hasLeft(each.ip)),
  );
  const added = serves ? own.filter((ours) => !listed.some((each) => same(each, ours))) : [];
  return kept.length === listed.length && added.length === 0 ? undefined : [...kept, ...added];
}
