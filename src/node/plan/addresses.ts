/** Only the owner's addresses are ever deleted. One that someone else has put there serves as it is. */
import { familyOf } from '../../api/ip.ts';
import type { Address } from '../../netlink/entries.ts';
import type { Change, DesiredState, KernelState, Obstacle } from '../model.ts';
import { ownsAddress, type Policy } from '../ownership.ts';
import type { VlanPlan } from './vlans.ts';

export interface AddressPlan {
  readonly writes: Change[];
  readonly deletions: Change[];
  readonly conflicts: Obstacle[];
}

export function planAddresses(
  kernel: Pick<KernelState, 'addresses'>,
  desired: Pick<DesiredState, 'addresses'>,
  { owner, prune }: Pick<Policy, 'owner' | 'prune'>,
  vlans: Pick<VlanPlan, 'exists' | 'droppedFirst' | 'writes'>,
): AddressPlan {
  const owned = kernel.addresses.filter((held) => ownsAddress(owner, held));
  const unwanted = new Set<Address>(owned.filter(({ dev }) => !vlans.droppedFirst.has(dev)));
  const writes: Change[] = [];
  const conflicts: Obstacle[] = [];
  for (const entry of desired.addresses) {
    const { origin, dev, address, length } = entry;
    const equal = kernel.addresses.filter((held) => held.dev === dev && held.address === address);
    const same = equal.find((held) => unwanted.has(held) && held.length === length);
    // A VLAN that is made again gets back the permanent addresses of others.
    const isTheirs = equal.some((held) => !owned.includes(held) && (held.permanent || !vlans.droppedFirst.has(dev)));
    if (same) unwanted.delete(same);
    if (same || isTheirs) continue;
    if (!vlans.exists(dev)) {
      conflicts.push({ kind: 'address', entry, origin, reason: `there is no interface ${dev}` });
      continue;
    }
    // IPv6 cannot hold one address with two prefix lengths, even for a moment.
    const old = familyOf(address) === 6 ? equal.find((held) => unwanted.has(held)) : undefined;
    if (old && unwanted.delete(old)) writes.push({ kind: 'address', action: 'delete', entry: old, origin });
    const needs = vlans.writes.find((each) => each.kind === 'vlan' && each.action === 'add' && each.entry.name === dev);
    writes.push({ kind: 'address', action: 'add', entry, origin, needs });
  }
  const deletions = (prune ? [...unwanted] : []).map((entry): Change => {
    // The node keeps its old address if it cannot have the new one.
    const successor = writes.find(
      (each) => each.kind === 'address' && each.action === 'add' && follows(each.entry, entry),
    );
    return { kind: 'address', action: 'delete', entry, needs: successor };
  });
  return { writes, deletions, conflicts };
}

function follows(next: Address, old: Address): boolean {
  return next.address === old.address || (next.dev === old.dev && familyOf(next.address) === familyOf(old.address));
}
