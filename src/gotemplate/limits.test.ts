import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, TemplateError, type Value } from './index.ts';

const render = (text: string, data: Value = null) => parse('t', text, {}).execute('t', data);
const around = (open: string, inside: string, close: string, times: number) =>
  open.repeat(times) + inside + close.repeat(times);
const doubled = (times: number) => `{{$s := "x"}}{{range ${times}}}{{$s = print $s $s}}{{end}}`;

test.each([
  ['actions', around('{{if 1}}', '', '{{end}}', 100_000), 'more than 100 levels of nesting'],
  ['parentheses', `{{${around('(', '1', ')', 100_000)}}}`, 'more than 100 levels of nesting'],
  ['arguments', `{{print${' 1'.repeat(200_000)}}}`, 'more than 1000 arguments'],
  ['recursion', '{{template "t"}}', 'more than 1000 levels deep'],
  ['recursion in ranges', around('{{range 1}}a', '{{template "t"}}', '{{end}}', 100), 'more than 1000 levels deep'],
  [
    'recursion by way of parentheses',
    `{{range 1}}{{${around('print (', '1', ')', 99)}}}{{template "t"}}{{end}}`,
    'levels deep',
  ],
  ['rounds', '{{range 9223372036854775807}}{{end}}', 'more than 50,000,000 rounds'],
  ['output', `${doubled(23)}{{range 99}}{{$s}}{{end}}`, 'the output is longer than 256 MiB'],
  ['text', `{{range 1000000}}${'x'.repeat(1000)}{{end}}`, 'the output is longer than 256 MiB'],
  ['strings', doubled(99), 'the result is longer than 16 MiB'],
  [
    'escapes',
    `{{printf "%1000000s" "" | printf "%x" | printf "%x" | printf "% #x"}}`,
    'the result is longer than 16 MiB',
  ],
  ['widths', `{{printf "${'%1000000[1]d'.repeat(1000)}" 1}}`, 'the result is longer than 16 MiB'],
])('the limit on %s is a clean error', (_, text, message) => {
  expect(() => render(text)).toThrow(expect.objectContaining({ line: 1, message: expect.stringContaining(message) }));
});

test('a value that contains itself is a clean error', () => {
  const list: Value[] = [];
  list.push(list);
  expect(() => render('{{.}}', list)).toThrow('t:1: the value has more than 100 levels');
});

test('long chains are not nesting', () => {
  expect(render(`{{if 0}}${'{{else if 0}}'.repeat(20_000)}{{else}}last{{end}}`)).toBe('last');
  expect(render(`{{1${' | print'.repeat(20_000)}}}`)).toBe('1');
  expect(render(`{{${'.a'.repeat(20_000)}}}`)).toBe('<no value>');
});

test('a template runs again after it has failed', () => {
  const template = parse('t', 'a{{if .}}{{template "t" .}}{{end}}', {});
  expect(() => template.execute('t', true)).toThrow(TemplateError);
  expect(template.execute('t', false)).toBe('a');
});

test('any tokens give text or a TemplateError', () => {
  const words =
    '{{ }} if else end range with define block template break ( ) | , := = $ $x . .a "a" 1 1.5 nil and index slice printf';
  const action = fc
    .array(fc.constantFrom(...words.split(' ')), { maxLength: 5 })
    .map((each) => `{{${each.join(' ')}}}`);
  const property = fc.property(
    fc.array(fc.oneof(action, action, fc.string({ unit: 'binary' })), { maxLength: 3 }),
    (parts) => {
      try {
        return typeof render(parts.join(''), ['a']) === 'string';
      } catch (error) {
        return error instanceof TemplateError;
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 5000 });
});
