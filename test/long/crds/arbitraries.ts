/** Random routes and selectors, near the edge of what is valid. */
import fc from 'fast-check';

/** Mostly one of `usual`, so that many objects are valid and most others have a single fault. */
function mostly(usual: unknown[], ...rare: unknown[]) {
  return fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 10 }, fc.constantFrom(...rare));
}

/** A value that is there one time in `n`. */
function oneIn(n: number, arbitrary: fc.Arbitrary<unknown>) {
  return fc.oneof({ arbitrary: fc.constant(undefined), weight: n - 1 }, arbitrary);
}

const ADDRESSES = {
  4: ['192.0.2.1', '192.0.2.2', '169.254.0.1', '255.255.255.255', '0.0.0.0'],
  6: ['2001:db8::1', '2001:DB8::2', 'fe80::1', 'FEBF::1', 'fec0::1', 'fe8::1', '::', '::ffff:192.0.2.1'],
};
const PREFIXES = {
  4: ['0.0.0.0/0', '10.0.0.0/8', '10.1.2.3/32'],
  6: ['::/0', '2001:DB8::/32', '64:ff9b::10.0.0.0/104'],
};
const anyName = mostly(
  ['eth0', 'eth1', '...', 'é'.repeat(7)],
  '',
  '.',
  'a b',
  'a\u00a0',
  'a\ufeff',
  'a\u0085',
  'a\\',
  'é'.repeat(8),
  'x'.repeat(16),
);

function anyPrefix(family: 4 | 6) {
  return mostly(
    PREFIXES[family],
    ...PREFIXES[family === 4 ? 6 : 4],
    '10.0.0.1/8',
    '::1/64',
    '10.0.0.0',
    '10.0.0.0/33',
    '010.0.0.0/8',
    '',
  );
}

export function anyRoute(family: 4 | 6) {
  const address = mostly(
    ADDRESSES[family],
    ADDRESSES[family === 4 ? 6 : 4][0],
    '1.2.3',
    '1.2.3.04',
    'fe80::1%eth0',
    '1::2::3',
    '::00001',
    '::1.2.3.04',
    '',
  );
  const hop = {
    gateway: fc.option(address, { nil: undefined }),
    dev: oneIn(2, anyName),
    onLink: oneIn(5, fc.boolean()),
  };
  const nextHops = fc.array(fc.record({ ...hop, weight: oneIn(3, mostly([1, 256], 0, 257)) }), { maxLength: 3 });
  const others = {
    destination: anyPrefix(family),
    type: oneIn(6, mostly(['unicast', 'blackhole', 'throw'], 'nat')),
    metric: oneIn(4, mostly([0, 4294967295], -1, 4294967296, 1.5)),
    source: oneIn(5, address),
    mtu: oneIn(5, mostly([68, 1279, 1280, 65520], 67, 65521)),
  };
  return fc.oneof(fc.record({ ...others, ...hop }), fc.record({ ...others, nextHops, dev: oneIn(20, anyName) }));
}

export function anySelectors(family: 4 | 6) {
  const list = oneIn(2, fc.array(anyPrefix(family), { maxLength: 3 }));
  const range = (max: number) => {
    const bound = mostly([0, 1, max - 1, max], -1, max + 1);
    return oneIn(6, fc.record({ start: bound, end: oneIn(2, bound) }));
  };
  return fc.record({
    not: oneIn(3, fc.boolean()),
    from: list,
    to: list,
    tos: oneIn(3, mostly(['0x0', '0x4', '0X1C', '0x08', '0x20', '0xfc', '0x2', '0x11'], '16', '0x100')),
    fwMark: oneIn(6, mostly(['0x1', '0xffffffff/0xF'], '1', '0x1/')),
    iif: oneIn(6, anyName),
    oif: oneIn(6, anyName),
    ipProto: oneIn(6, mostly([0, 255], 256)),
    sportRange: range(65535),
    dportRange: range(65535),
    uidRange: range(4294967295),
  });
}

/** Tables whose routes are each valid, and may contradict each other. */
export const rivals = fc.array(
  fc.record({
    destination: fc.constant('2001:db8::/32'),
    dev: mostly(['eth0'], 'eth1'),
    gateway: fc.constantFrom('2001:db8::a', '2001:DB8:0::A', '2001:db8::b', '::', undefined),
    source: oneIn(8, fc.constantFrom('::', '2001:db8::c')),
    metric: oneIn(3, fc.constantFrom(0, 7)),
    mtu: oneIn(10, fc.constant(1400)),
  }),
  { minLength: 2, maxLength: 3 },
);
