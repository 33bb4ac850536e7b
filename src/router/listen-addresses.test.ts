import { expect, test } from 'vitest';
import { specificAddresses } from './listen-addresses.ts';

test("an uplink's addresses never stand for every address, and their order and spelling cause no reload", () => {
  expect(specificAddresses(['0.0.0.0', '::', '::ffff:0.0.0.0', '', '*', 'fe80::1', '192.0.2.1/24'])).toEqual([]);
  expect(specificAddresses(['2001:DB8:0::1', ' 192.0.2.1', '2001:db8::1'])).toEqual(['192.0.2.1', '2001:db8::1']);
});
