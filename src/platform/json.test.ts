import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checksum, covers, merge, parseJsonStream } from './json.ts';

const SEEDED = { seed: 10, numRuns: 300 };
const plain = (value) => JSON.parse(JSON.stringify(value));
const object = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })).map(plain);

test('objects merge, and lists replace', () => {
  expect(merge({ a: { b: 1, c: [1, 2] }, d: 1 }, { a: { c: [3] }, d: undefined })).toEqual({
    a: { b: 1, c: [3] },
    d: 1,
  });
});

test('a merge covers its top layer, and never touches a prototype', () => {
  fc.assert(
    fc.property(object, object, (low, high) => covers(merge(low, high), high)),
    SEEDED,
  );
  expect(Object.getPrototypeOf(merge({}, JSON.parse('{"__proto__": {"a": 1}}')))).toBe(Object.prototype);
});

test('a stream of JSON reads back whatever its texts hold and however it is spaced', () => {
  const stream = fc.array(fc.oneof(object, fc.array(object)));
  fc.assert(
    fc.property(stream, fc.constantFrom('', '\n', '\r\n '), fc.constantFrom(0, 2), (values, gap, indent) => {
      expect(parseJsonStream(values.map((each) => JSON.stringify(each, null, indent)).join(gap))).toEqual(values);
    }),
    SEEDED,
  );
  for (const broken of ['{"a": 1', '{} x', 'a: {}', '}{']) expect(parseJsonStream(broken), broken).toBeUndefined();
});

test("a checksum takes no notice of keys' order, but does of a list's", () => {
  expect(checksum({ a: 1, b: { c: 1, d: 2 } })).toBe(checksum({ b: { d: 2, c: 1 }, a: 1 }));
  expect(checksum([1, 2])).not.toBe(checksum([2, 1]));
});

test('an object covers what it has, with defaults added and empty things dropped', () => {
  expect(covers({ a: [{ b: 1, scope: '*' }] }, { a: [{ b: 1 }], c: [], d: {}, e: null })).toBe(true);
  expect([covers({ a: [1, 2] }, { a: [1] }), covers({ e: {} }, { e: null })]).toEqual([false, false]);
});
