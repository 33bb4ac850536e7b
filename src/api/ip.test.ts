import { isIP } from 'node:net';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contains, formatIp, formatPrefix, networkOf, parseIp, parsePrefix } from './ip.ts';

const seeded = { seed: 1, numRuns: 2000 };

test('an address survives the way to text and back', () => {
  const address = fc.oneof(fc.nat(2 ** 32 - 1), fc.bigInt(0n, 2n ** 128n - 1n), fc.ipV6().map(parseIp));
  fc.assert(
    fc.property(address, (ip) => parseIp(formatIp(ip)) === ip),
    seeded,
  );
});

test('what counts as an address is what Node counts as one', () => {
  const pieces = fc.array(
    fc.constantFrom('0', '1', '01', '255', '256', 'ffff', 'fffff', 'g', '.', ':', '::', '1.2.3.4', ' '),
    { maxLength: 16 },
  );
  const text = fc.oneof(
    pieces.map((each) => each.join('')),
    fc.ipV4(),
    fc.ipV6(),
  );
  fc.assert(
    fc.property(text, (each) => (parseIp(each) !== undefined) === (isIP(each) !== 0)),
    { ...seeded, numRuns: 20_000 },
  );
});

test.each([
  ['10.1.2.3/8', '10.0.0.0/8'],
  ['255.255.255.255/0', '0.0.0.0/0'],
  ['203.0.113.9', '203.0.113.9/32'],
  ['2001:DB8:0:0:1::1/64', '2001:db8::/64'],
  ['::ffff:192.0.2.1/128', '::ffff:c000:201/128'],
])('the network of %s is %s', (text, network) => {
  expect(formatPrefix(networkOf(parsePrefix(text)))).toBe(network);
});

test.each([
  '10.0.0.0/',
  '10.0.0.0/33',
  '::/129',
  '10.0.0.0/-1',
  '10.0.0.0/8/8',
  '10/8',
  '010.0.0.0/8',
  'fe80::1%eth0',
  '',
])('"%s" is no prefix', (text) => {
  expect(parsePrefix(text)).toBeUndefined();
});

test('a prefix contains no address of the other family', () => {
  expect([
    contains(parsePrefix('::/0'), 0),
    contains(parsePrefix('0.0.0.0/0'), 0n),
    contains(parsePrefix('::/64'), 5),
  ]).toEqual([false, false, false]);
});
