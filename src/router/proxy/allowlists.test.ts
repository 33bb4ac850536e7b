import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bitsOf, contains, networkOf } from '../../api/ip.ts';
import { hexPrefixes } from './allowlists.ts';

test('the keys of a prefix take exactly its addresses', () => {
  const cases = (bits: number, toIp) =>
    fc.tuple(fc.bigInt(0n, 2n ** BigInt(bits) - 1n), fc.nat(bits), fc.nat(bits - 1)).map(([value, length, bit]) => ({
      prefix: networkOf({ address: toIp(value), length }),
      client: toIp(value ^ (1n << BigInt(bit))),
    }));
  fc.assert(
    fc.property(fc.oneof(cases(32, Number), cases(128, BigInt)), ({ prefix, client }) => {
      const digits = bitsOf(client) / 4;
      const asked = `${digits}/${client.toString(16).toUpperCase().padStart(digits, '0')}`;
      const keys = hexPrefixes(prefix);
      expect(keys.length).toBeLessThanOrEqual(8);
      expect(keys.some((key) => asked.startsWith(key))).toBe(contains(prefix, client));
    }),
    { seed: 1, numRuns: 2000 },
  );
});
