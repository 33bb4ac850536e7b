import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Address, HeldAddress } from '../../netlink/entries.ts';
import { addressLine } from '../ownership.ts';
import { planAddresses } from './addresses.ts';

const OWNER = 218;
const POLICY = { owner: { id: OWNER, ledger: new Set<string>() }, prune: true };
const VLANS = { exists: () => true, droppedFirst: new Set<string>(), writes: [] };

const address = fc.record({
  dev: fc.constantFrom('eth0', 'eth1'),
  address: fc.constantFrom<number | bigint>(1, 2, 1n, 2n),
  length: fc.constantFrom(24, 25),
  protocol: fc.constantFrom(undefined, 216, OWNER),
});
const placeOf = (each: Pick<Address, 'dev' | 'address'>): string =>
  `${each.dev} ${typeof each.address} ${each.address}`;
const addresses = fc
  .uniqueArray(address, { selector: placeOf })
  .map((list) => list.map((each) => ({ ...each, scope: 0, flags: 0, extra: '' })));
const hold = (entry: Address): HeldAddress => ({ ...entry, permanent: true, temporary: false, tentative: false });

test("any plan reaches the desired addresses in one pass, in an order that IPv6 takes, and spares others'", () => {
  const property = fc.property(addresses, addresses, (found, wanted) => {
    const desired = { addresses: wanted.map((each) => ({ ...each, protocol: OWNER, origin: 'Uplink/a' })) };
    let held = found.map(hold);
    const theirs = held.filter(({ protocol }) => protocol !== OWNER);
    const { writes, deletions } = planAddresses({ addresses: held }, desired, POLICY, VLANS);
    for (const { kind, action, entry } of [...writes, ...deletions]) {
      if (kind !== 'address') throw new Error(kind);
      if (action === 'add' && typeof entry.address === 'bigint')
        expect(held.map(placeOf)).not.toContain(placeOf(entry));
      held =
        action === 'add' ? [...held, hold(entry)] : held.filter((each) => addressLine(each) !== addressLine(entry));
    }
    expect(held).toEqual(expect.arrayContaining(theirs));
    expect(held.map(placeOf).sort()).toEqual([...new Set([...theirs, ...wanted].map(placeOf))].sort());
    expect(planAddresses({ addresses: held }, desired, POLICY, VLANS)).toEqual({
      writes: [],
      deletions: [],
      conflicts: [],
    });
  });
  fc.assert(property, { seed: 1 });
});
