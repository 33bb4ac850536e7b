/** A VLAN's ID, protocol and parent cannot change, so a changed VLAN is deleted and made again. */
import { isIpv6LinkLocal } from '../../api/ip.ts';
import type { Address } from '../../netlink/entries.ts';
import type { Link, Links } from '../../netlink/links.ts';
import type { Cause, Change, DesiredState, DesiredVlan, KernelState, Obstacle, Vlan } from '../model.ts';
import { ownsAddress, ownsLink, type Owner, type Policy } from '../ownership.ts';
import type { LinkOutlook } from './routes.ts';

export interface VlanPlan extends LinkOutlook {
  /** Deletions that make room, then the VLANs and their addresses. */
  readonly writes: Change[];
  readonly deletions: Change[];
  readonly conflicts: Obstacle[];
}

/** A link of the kernel as a VLAN, with what others have set on it. */
export function toVlan(link: Link, links: Links): Vlan {
  const { name, vlan = { id: 0, protocol: '802.1q' }, parent = 0, mtu, master } = link;
  return {
    name,
    ...vlan,
    parent: links.nameOf(parent),
    mtu,
    master: master === undefined ? undefined : links.nameOf(master),
  };
}

function hasTag(link: Link, vlan: Vlan, links: Links): boolean {
  const onParent = link.parent !== undefined && link.parent === links.get(vlan.parent)?.index;
  return onParent && link.vlan?.id === vlan.id && link.vlan.protocol === vlan.protocol;
}

/** The link and all that its deletion takes with it, topmost first. */
function stackOf(link: Link, links: Links): Link[] {
  const above = links.all.filter(({ parent, index }) => parent === link.index && index !== link.index);
  return [...above.flatMap((other) => stackOf(other, links)), link];
}

/** The static addresses that others have put on the owner's VLANs. */
export function guestAddresses({ links, addresses }: KernelState, owner: Owner): Address[] {
  return addresses.filter((held) => {
    const link = links.get(held.dev);
    const isStatic = held.permanent && !isIpv6LinkLocal(held.address);
    return link !== undefined && ownsLink(owner, link) && isStatic && !ownsAddress(owner, held);
  });
}

/** A VLAN that is made gets those of `guests` that have its name. */
export function planVlans(
  kernel: KernelState,
  desired: DesiredState,
  policy: Policy,
  guests: readonly Address[] = guestAddresses(kernel, policy.owner),
): VlanPlan {
  const { links } = kernel;
  const owned = (link: Link): boolean => ownsLink(policy.owner, link);
  const declared = new Map(desired.vlans.map((vlan) => [vlan.name, vlan]));
  const droppedFirst = new Set<Link>();
  const created = new Set<string>();
  const writes: Change[] = [];
  const conflicts: Obstacle[] = [];

  const mayDrop = (link: Link): boolean => owned(link) && (policy.prune || declared.has(link.name));
  const exists = (name: string, gone: ReadonlySet<Link>): boolean => {
    const link = links.get(name);
    return created.has(name) || (link !== undefined && !gone.has(link));
  };

  /** Gives the reason if it cannot be done. */
  const create = (vlan: DesiredVlan, old: Link | undefined): string | undefined => {
    const twin = links.all.find((link) => link !== old && hasTag(link, vlan, links));
    const inTheWay = [old, twin].flatMap((link) => (link ? stackOf(link, links) : []));
    if (twin && !mayDrop(twin)) return `${twin.name} already has this ID on ${vlan.parent}`;
    const bystander = inTheWay.find((link) => !mayDrop(link) || link === links.get(vlan.parent));
    if (bystander) return `making it would delete ${bystander.name}, which is stacked on the old VLAN`;
    for (const link of inTheWay) droppedFirst.add(link);
    created.add(vlan.name);
    const { origin } = vlan;
    const cause = old && 'recreate';
    const { mtu, master } = old ? toVlan(old, links) : vlan;
    const creation: Change = { kind: 'vlan', action: 'add', entry: { ...vlan, mtu, master }, origin, cause };
    writes.push(creation);
    for (const entry of guests) {
      if (entry.dev !== vlan.name) continue;
      writes.push({ kind: 'address', action: 'add', entry, origin, cause, needs: creation });
    }
    return undefined;
  };

  const settle = (vlan: DesiredVlan): string | undefined => {
    const link = links.get(vlan.name);
    const keep = (cause: Cause): void =>
      void writes.push({ kind: 'vlan', action: 'replace', entry: vlan, origin: vlan.origin, cause });
    if (!exists(vlan.parent, droppedFirst)) return `there is no interface ${vlan.parent}`;
    if (link && !owned(link)) {
      if (!hasTag(link, vlan, links) || link.alias !== '')
        return `an interface that is not ours has the name ${vlan.name}`;
      if (!policy.adopt) return 'the same VLAN is already there: --adopt takes it over';
      keep('adopt');
    } else if (!link || droppedFirst.has(link) || !hasTag(link, vlan, links)) return create(vlan, link);
    // The kernel takes a VLAN down with its parent, and brings it back with it.
    else if (!link.up && links.get(vlan.parent)?.up) keep('set-up');
    return undefined;
  };

  for (const vlan of desired.vlans) {
    const reason = settle(vlan);
    if (reason !== undefined) conflicts.push({ kind: 'vlan', entry: vlan, origin: vlan.origin, reason });
  }

  const droppedLast = new Set<Link>();
  const undeclared = (link: Link): boolean => policy.prune && owned(link) && !declared.has(link.name);
  for (const link of links.all.filter((each) => undeclared(each) && !droppedFirst.has(each))) {
    const stack = stackOf(link, links).filter((each) => !droppedFirst.has(each));
    const bystander =
      stack.find((each) => !undeclared(each))?.name ?? desired.vlans.find(({ parent }) => parent === link.name)?.name;
    if (bystander === undefined) for (const each of stack) droppedLast.add(each);
    else
      conflicts.push({
        kind: 'vlan',
        entry: toVlan(link, links),
        reason: `it is left in place, since ${bystander} is stacked on it`,
      });
  }

  const deletion = (link: Link): Change => {
    const origin = declared.get(link.name)?.origin;
    return {
      kind: 'vlan',
      action: 'delete',
      entry: toVlan(link, links),
      origin,
      cause: origin === undefined ? undefined : 'recreate',
    };
  };
  const gone = new Set([...droppedFirst, ...droppedLast]);
  return {
    writes: [...[...droppedFirst].map(deletion), ...writes],
    deletions: [...droppedLast].map(deletion),
    conflicts,
    exists: (name) => exists(name, gone),
    droppedFirst: new Set([...droppedFirst].map(({ name }) => name)),
  };
}
