import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Links } from './links.ts';
import { Reader, Writer } from './message.ts';
import { decodeRoute, writeRoute } from './routes.ts';
import { decodeRule, writeRule } from './rules.ts';

const links = new Links([{ index: 2, name: 'eth0', altNames: [] }]);
const u32 = fc.nat(2 ** 32 - 1);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const families = fc.constantFrom({ family: 4, ip: u32 }, { family: 6, ip: fc.bigInt(0n, 2n ** 128n - 1n) });

function roundTrip(items, write, decode) {
  const writer = new Writer();
  for (const item of items) write(writer, item);
  const reader = new Reader(writer.take());
  const decoded = [];
  reader.messages(reader.bytes.length, (_, start, end) => decoded.push(decode(reader, start, end, links)));
  expect(decoded).toEqual(items);
}

test('any batch of routes decodes to what was encoded', () => {
  const route = families.chain(({ ip }) => {
    const hop = (weight) =>
      fc.record({
        gateway: maybe(fc.oneof(ip, fc.bigInt(0n, 2n ** 128n - 1n))),
        dev: fc.constant('eth0'),
        weight,
        onLink: fc.boolean(),
      });
    const nextHops = fc.oneof(
      fc.tuple(hop(fc.constant(1))),
      fc.array(hop(fc.integer({ min: 1, max: 256 })), { minLength: 2 }),
    );
    const bytes = { length: fc.nat(32), scope: fc.nat(255), protocol: fc.nat(255) };
    return fc.record({
      ...bytes,
      table: u32,
      address: ip,
      metric: u32,
      type: fc.constant('unicast'),
      source: maybe(ip),
      mtu: maybe(u32),
      nextHops,
    });
  });
  fc.assert(
    fc.property(fc.array(route), (routes) =>
      roundTrip(routes, (out, each) => writeRoute(out, 'add', each, links), decodeRoute),
    ),
    { seed: 5 },
  );
});

test('any batch of rules decodes to what was encoded', () => {
  const rule = families.chain(({ family, ip }) => {
    const prefix = maybe(fc.record({ address: ip, length: fc.nat(32) }));
    const range = (value) => maybe(fc.record({ start: value, end: value }));
    return fc.record({
      ...{ family: fc.constant(family), priority: u32, action: fc.nat(8), table: u32, protocol: fc.nat(255) },
      ...{ not: maybe(fc.constant(true)), from: prefix, to: prefix, mark: maybe(fc.record({ value: u32, mask: u32 })) },
      ...{ iif: maybe(fc.string()), ipProto: maybe(fc.nat(255)), sport: range(fc.nat(65535)), uid: range(u32) },
    });
  });
  fc.assert(
    fc.property(fc.array(rule), (rules) => roundTrip(rules, (out, each) => writeRule(out, 'add', each), decodeRule)),
    { seed: 6 },
  );
});
