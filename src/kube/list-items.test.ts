import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitItems } from './list-items.ts';

const text = fc.string({ unit: fc.constantFrom(...'"\\{}[],: aé\n') });
const { object } = fc.letrec((tie) => ({
  object: fc.dictionary(text, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  value: fc.oneof({ maxDepth: 3 }, text, fc.integer(), tie('object'), fc.array(tie('value'), { maxLength: 3 })),
}));

async function split(json: string, size: number) {
  const items: unknown[] = [];
  const chunks = Readable.from(json.match(new RegExp(`.{1,${size}}`, 'gs')) ?? []);
  const rest = await splitItems(chunks, (item) => items.push(JSON.parse(item)));
  return { items, rest };
}

test('a list gives the same items wherever its chunks end, and however it is indented', async () => {
  const property = fc.asyncProperty(
    fc.array(object),
    object,
    fc.integer({ min: 1, max: 40 }),
    fc.nat(2),
    async (items, metadata, size, indent) => {
      const found = await split(JSON.stringify({ kind: 'List', items, metadata }, undefined, indent), size);
      expect(found.items).toEqual(items);
      expect(JSON.parse(found.rest)).toEqual({ kind: 'List', items: items.map(() => null), metadata });
    },
  );
  await fc.assert(property, { seed: 6, numRuns: 200 });
});

test('a list that is cut short leaves no JSON', async () => {
  const json = JSON.stringify({ metadata: {}, items: [{ a: 'b}' }, { c: [1] }] });
  for (let length = 0; length < json.length; length++) {
    const { rest } = await split(json.slice(0, length), 5);
    expect(() => JSON.parse(rest)).toThrow();
  }
});

test('an item may hold a megabyte of text with escapes', async () => {
  const items = [{ data: 'line\n'.repeat(300_000) }];
  expect((await split(JSON.stringify({ items }), 65_536)).items).toEqual(items);
});
