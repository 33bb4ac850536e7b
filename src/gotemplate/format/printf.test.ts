import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseNumber } from '../syntax/numbers.ts';
import { parseString } from '../syntax/strings.ts';
import { fromBytes } from '../utf8.ts';
import { Byte, Complex, Float, GoMap, structType, type Value } from '../values.ts';
import { printf } from './printf.ts';

const Server = structType('Server', ['Name', 'Port']);
const web = Server.of({ Name: 'web', Port: 80 });

test.each<[string, Value, string]>([
  ['%d|%5d|%-5d|%05d|%+.3d', -42, '-42|  -42|-42  |-0042|-042'],
  ['%b|%#o|%O|%#x|%#X|% d', 42, '101010|052|0o52|0x2a|0X2A| 42'],
  ['%c|%q|%+q|%U|%#U', 0xe9, "é|'é'|'\\u00e9'|U+00E9|U+00E9 'é'"],
  ['%c|%U', -1, '\ufffd|U+FFFFFFFFFFFFFFFF'],
  ['%3.0d|', 0, '   |'],
  ['%v|%#v|%T', new Byte(7), '7|0x7|uint8'],
  ['%4s|%-4s|%04s|%.1s|%x|%# X', '😀é', '  😀é|😀é  |00😀é|😀|f09f9880c3a9|0XF0 0X9F 0X98 0X80 0XC3 0XA9'],
  ['%q|%#q', 'a"\t', '"a\\"\\t"|`a"\t`'],
  ['%q|%#q', '\udcff\x7f\u00a0', '"\\xff\\x7f\\u00a0"|"\\xff\\x7f\\u00a0"'],
  ['%.0f|%.1e|%g|%#g|%08.2f|%x|%b', new Float(2.5), '2|2.5e+00|2.5|2.50000|00002.50|0x1.4p+01|5629499534213120p-51'],
  ['%v|%.3g|%f|%.0x', new Float(1999999), '1.999999e+06|2e+06|1999999.000000|0x1p+21'],
  ['%.20f|%.0f', new Float(0.1), '0.10000000000000000555|0'],
  ['%v|%06f', new Float(Infinity), '+Inf|  +Inf'],
  ['%v|%.1f', new Complex(1, -2), '(1-2i)|(1.0-2.0i)'],
  ['%t|%d', true, 'true|%!d(bool=true)'],
  ['%v|%+v|%#v|%s', web, '{web 80}|{Name:web Port:80}|Server{Name:"web", Port:80}|{web %!s(int=80)}'],
  ['%v|%#v|%s', Server.nil, '<nil>|(*Server)(nil)|%!s(*Server=<nil>)'],
  ['%v|%s|%T', null, '<nil>|%!s(<nil>)|<nil>'],
  ['%2v|%#v', [1, null], '[ 1 <nil>]|[]interface {}{1, interface {}(nil)}'],
  [
    '%q|%#v',
    new GoMap(
      new Map([
        ['b', 'x'],
        ['a', 'y'],
      ]),
      '',
    ),
    'map["a":"y" "b":"x"]|map[string]string{"a":"y", "b":"x"}',
  ],
])('%s formats each kind of value as Go does', (format, value, text) => {
  expect(printf(format, ...format.match(/%/g).map(() => value))).toBe(text);
});

test.each<[string, Value[], string]>([
  ['%[2]s%[1]s%s%%', ['a', 'b'], 'bab%'],
  ['%*d|%*d|%.*s', [3, 1, -3, 2, 1, 'ab'], '  1|2  |a'],
  ['%d %d', [1], '1 %!d(MISSING)'],
  ['%d', [1, 'a', null], '1%!(EXTRA string=a, <nil>)'],
  ['%[3]d %[x]d %[1]2d', [1], '%!d(BADINDEX) %!d(BADINDEX) %!d(BADINDEX)'],
  ['%*d %.*d', [1_000_001, 1, -1, 2], '%!(BADWIDTH)1 %!(BADPREC)2'],
  ['%', [], '%!(NOVERB)'],
  ['%99999999999d and more', [1], '%!(NOVERB)%!(EXTRA int=1)'],
])('%s finds its arguments, or says what is wrong', (format, args, text) => {
  expect(printf(format, ...args)).toBe(text);
});

test('a formatted float reads back as itself', () => {
  const floats = fc.double({ noNaN: true, noDefaultInfinity: true });
  const property = fc.property(floats, fc.constantFrom('%#g', '%.17e', '%x', '%.1100f'), (value, format) => {
    expect(parseNumber(printf(format, new Float(value)))?.value).toEqual(new Float(value));
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test('a quoted string reads back as itself', () => {
  const strings = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.uint8Array().map((bytes) => fromBytes(Buffer.from(bytes))),
  );
  const property = fc.property(strings, fc.constantFrom('%q', '%+q', '%#q'), (text, format) => {
    expect(parseString(printf(format, text))).toBe(text);
  });
  fc.assert(property, { seed: 2, numRuns: 2000 });
});
