// The types and functions of witness.go, and random data of those types.
import { Float, func, GoMap, method, Struct, structType, toBytes, type Value } from '../../../src/gotemplate/index.ts';
import { typeOf } from '../../../src/gotemplate/values.ts';
import type { Random } from './random.ts';

const Pair = structType('main.Pair', ['Key', 'N'], {
  Title: method([], (self) => `<${self.field('Key')}>`),
  Join: method(['string', 'int'], (self, text) => self.field('Key') + text),
  Self: method([], (self) => self),
});
const Root = structType('main.Root', 'S I F B List Map Strings Ints Pairs Pair Nil Any'.split(' '));

const glue = func(['string'], (first, ...rest) => `${first}+${rest.join('+')}`, 'string');
const digits = func(['int'], String);

export const FUNCTIONS = {
  glue,
  digits,
  flip: func(['bool'], (value) => !value),
  same: func(['any'], (value) => value),
  size: func(['slice'], (list) => list.length),
  keyOf: func(['struct'], (pair) => pair.field('Key')),
  pair: func([], () => Pair.of({ Key: 'made', N: 7 })),
  refuse: func([], () => {
    throw new Error('refused');
  }),
  glueFn: func([], () => glue),
  digitsFn: func([], () => digits),
};

const KEYS = ['a', 'b', 'c', 'Key', '', 'é', '\uffee', '😀', 'B', '10', '9', '__proto__', 'constructor'];
const CHARACTERS = [
  ...'aabbcxyzABZ019  \t\n\r\0\x07\x1b\x7f"\'`\\<>&=%+-_.~/éß世\u00a0\u00ad\u0301\u2028\ufeff\ufffd😀\u{e0001}',
];
const STRAY_BYTES = ['\udcff', '\udc80', '\udcc0'];
const LARGE = [255, 65, 0x4e16, 0xd800, 0x1f600, 0x110000, -1000, 2 ** 53 - 1, 2n ** 63n - 1n, -(2n ** 63n)];
const FLOATS = [
  0,
  -0,
  0.5,
  2.5,
  1e5,
  1e6,
  1e21,
  1e-4,
  1e-5,
  999999.5,
  5e-324,
  Number.MAX_VALUE,
  Infinity,
  -Infinity,
  NaN,
];

const string = (random: Random) =>
  random.oneIn(3)
    ? random.pick(KEYS)
    : random.some(0, 6, () => random.pick(random.oneIn(25) ? STRAY_BYTES : CHARACTERS)).join('');
const int = (random: Random, large: boolean) => (large && random.oneIn(3) ? random.pick(LARGE) : random.below(7) - 2);
const float = (random: Random) =>
  new Float(
    random.oneOf(
      () => random.pick(FLOATS),
      () => (random.below(4000) - 2000) / random.pick([1, 8, 10, 1000, 1024]),
      () => Buffer.from(random.some(8, 8, () => random.below(256))).readDoubleBE(),
    ),
  );

/** Without `large`, every integer is small enough to range over. */
export function randomData(random: Random, large: boolean): Struct {
  const pair = () => Pair.of({ Key: string(random), N: int(random, large) });
  const map = (make: () => Value, zero: Value) =>
    new GoMap(new Map(random.some(0, 5, () => [random.pick(random.oneIn(2) ? KEYS.slice(0, 3) : KEYS), make()])), zero);
  const list = (depth: number) => random.some(0, 4, () => any(depth - 1));
  const any = (depth: number): Value =>
    random.oneOf<Value>(
      () => string(random),
      () => int(random, large),
      () => float(random),
      () => random.pick([true, false, null, Pair.nil]),
      pair,
      ...(depth > 0 ? [() => list(depth), () => map(() => any(depth - 1), null)] : []),
    );
  return Root.of({
    S: string(random),
    I: int(random, large),
    F: float(random),
    B: random.oneIn(2),
    List: list(2),
    Map: map(() => any(1), null),
    Strings: map(() => string(random), ''),
    Ints: map(() => int(random, large), 0),
    Pairs: map(pair, Pair.of({ Key: '', N: 0 })),
    Pair: pair(),
    Nil: Pair.nil,
    Any: any(1),
  });
}

const MAP_TAGS = { '<nil>': 'map', string: 'strings', int: 'ints', 'main.Pair': 'pairs' };

/** As witness.go reads it. */
export function tagged(value: Value): object {
  const entries = (pairs) => Object.fromEntries(Array.from(pairs, ([key, each]) => [key, tagged(each)]));
  if (value === null) return { type: 'nil' };
  if (value === Pair.nil) return { type: 'nilPair' };
  if (typeof value === 'string') return { type: 'string', bytes: toBytes(value).toString('base64') };
  if (Array.isArray(value)) return { type: 'list', items: value.map(tagged) };
  if (value instanceof Float) return { type: 'float', text: Object.is(value.value, -0) ? '-0' : String(value.value) };
  if (value instanceof GoMap) return { type: MAP_TAGS[typeOf(value.zero)], entries: entries(value.entries) };
  if (value instanceof Struct) {
    const fields = Array.from(value.shape.fields, (name) => [name, value.field(name)]);
    return { type: value.typeName === 'main.Root' ? 'root' : 'pair', entries: entries(fields) };
  }
  return { type: typeOf(value), text: String(value) };
}
