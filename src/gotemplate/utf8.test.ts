import fc from 'fast-check';
import { expect, test } from 'vitest';
import { byteLength, fromBytes, rejoined, sortedStrings, toBytes } from './utf8.ts';

const piece = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.string({ unit: 'binary', maxLength: 3 }));
const bytes = fc.array(piece, { maxLength: 4 }).map((pieces) => Buffer.concat(pieces.map((each) => Buffer.from(each))));

test('any bytes come back from a string, wherever it was cut', () => {
  const property = fc.property(bytes, fc.nat(12), (whole, cut) => {
    const text = fromBytes(whole);
    expect(toBytes(text)).toEqual(whole);
    expect(byteLength(text)).toBe(whole.length);
    expect(rejoined(fromBytes(whole.subarray(0, cut)) + fromBytes(whole.subarray(cut)))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('strings are in the order of their bytes', () => {
  const property = fc.property(fc.array(bytes), (list) => {
    expect(sortedStrings(list.map(fromBytes))).toEqual(list.toSorted(Buffer.compare).map(fromBytes));
  });
  fc.assert(property, { seed: 2, numRuns: 300 });
});
