import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseWhole, parseWithRowsLifted } from './yaml.ts';

const mostly = (usual, ...odd) =>
  fc.oneof({ weight: 12, arbitrary: fc.constantFrom(...usual) }, fc.constantFrom(...odd));
const key = mostly(
  ['to', 'via', 'on-link', 'table', 'dev'],
  'null',
  'NULL',
  'nullable',
  '<<',
  '__proto__',
  'constructor',
  '"to"',
  'a b',
  '? a',
);
const value = mostly(
  ['10.0.0.0/8', '2001:db8::/32', '"::/0"', "'eth0'", '100', '""', 'a-b.'],
  ...[
    'null',
    'Null',
    'null.x',
    '~',
    '',
    '::1',
    'fe80::',
    '-1',
    'a b',
    'a#b',
    'a,b',
    '[a]',
    '"a b"',
    "'it''s'",
    '&x y',
    '*x',
    '|',
    '!!str 1',
    'é',
  ],
);
const end = mostly(
  ['\n', '\n', '\r\n', '  \n', ' # note: a, {b}\n'],
  '\r',
  '\t\n',
  '#x\n',
  '\n\n',
  '\n# c\n',
  '\n    more\n',
  '\n\n      more\n',
  '\n\tx\n',
);
const pairs = fc.uniqueArray(fc.tuple(key, value, end), {
  minLength: 1,
  maxLength: 3,
  selector: ([name, text]) => (text === '100' ? Symbol() : name),
});
const row = fc.tuple(pairs, fc.constantFrom('block', 'block', 'tight', 'spaced'), mostly([''], ' '));
const frame = mostly(
  [
    ['routes:\n', ''],
    ['spec:\n routes:\n', ' other: 1\n'],
    ['', ''],
    ['a:\n', 'b:\n- c\n'],
  ],
  ['a: |\n', 'b: 1\n'],
  ['a: "\n', ' "\n'],
  ['a: [\n', ' ]\n'],
  ['a: text\n', ''],
  ['a: &x\n', 'b: *x\n'],
  ['<<:\n', ''],
  ['a: !!omap\n', ''],
  ['? \n', ': b\n'],
);

const text = fc
  .tuple(frame, fc.nat(4), fc.array(row, { minLength: 1, maxLength: 5 }))
  .map(([[head, tail], indent, rows]) => {
    const lines = rows.map(([fields, style, shift]) => {
      const margin = ' '.repeat(indent) + shift;
      if (style === 'block')
        return fields
          .map(([name, said, ending], i) => `${margin}${i === 0 ? '-' : ' '} ${name}: ${said}${ending}`)
          .join('');
      const gap = style === 'spaced' ? ' ' : '';
      return `${margin}- {${gap}${fields.map(([name, said]) => `${name}: ${said}`).join(', ')}${gap}}${fields[0][2]}`;
    });
    return head + lines.join('') + tail;
  });

test('wherever rows are lifted, the result is exactly that of the YAML parser alone', () => {
  let lifted = 0;
  const property = fc.property(text, (each) => {
    const quick = parseWithRowsLifted(each, 1);
    if (quick === undefined) return;
    lifted++;
    expect(quick).toEqual(parseWhole(each));
  });
  fc.assert(property, { seed: Number(process.env.SEED ?? 7), numRuns: 20_000 });
  expect(lifted).toBeGreaterThan(5000);
});

test('a list with one unusual row in the middle keeps its order', () => {
  const rows = (from) => Array.from({ length: 100 }, (_, i) => `- to: r${from + i}\n`).join('');
  const [list] = parseWithRowsLifted(`${rows(0)}- to: [odd]\n${rows(100)}`);
  expect([list.length, list[99], list[100], list[200]]).toEqual([201, { to: 'r99' }, { to: ['odd'] }, { to: 'r199' }]);
});
