import { expect, test } from 'vitest';
import { printable } from './terminal.ts';

test.each([
  ['a\x1b[2Jb', 'a\\u001b[2Jb'],
  ['\x1b]0;title\x07', '\\u001b]0;title\\u0007'],
  ['one\r\nVerdict: fine', 'one\\r\\nVerdict: fine'],
  ['\x9b2J\x7f\u202e', '\\u009b2J\\u007f\\u202e'],
  ['\x1b[8mhidden', '\\u001b[8mhidden'],
  ['├─ bücher.example ✓ C:\\new', '├─ bücher.example ✓ C:\\new'],
])('%j is printed as %s, with colours or without', (text, shown) => {
  expect([printable(text), printable(text, true)]).toEqual([shown, shown]);
});

test("Paint's colours reach only a terminal, and none outlasts its line", () => {
  const painted = '\x1b[1m\x1b[31mno\x1b[39m\x1b[22m \x1b[2mwhy\x1b[22m';
  expect(printable(painted, true)).toBe(painted);
  expect(printable(painted)).not.toContain('\x1b');
  expect(printable('\x1b[32ma\rb\x1b[39m', true)).toBe('\x1b[32ma\\rb\x1b[39m');
  expect(printable('\x1b[32mfine', true)).toBe('\x1b[32mfine\x1b[0m');
});
