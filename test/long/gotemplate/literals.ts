// Random literals and printf formats, most of them well formed.
import type { Random } from './random.ts';

const ESCAPES = String.raw`\n \t \a \v \\ \" \x41 \xff \xc3 \xa9 \303 \000 \u00e9 \U0001F600 é 世 😀 a b Z % < }} {{`;
const BAD_ESCAPES = String.raw`\' \q \x4 \400 \08 \ud800 \U00110000 \u12 ' \ "`;

const stringPart = (random: Random) => random.word(random.oneIn(30) ? BAD_ESCAPES : ESCAPES);

export function stringLiteral(random: Random): string {
  const body = random.some(0, 4, () => stringPart(random)).join('');
  return random.oneIn(5) ? `\`${body}${random.pick(['', '\r\n'])}\`` : `"${body}"`;
}

export const characterLiteral = (random: Random) => `'${stringPart(random)}'`;

function magnitude(random: Random): string {
  const digits = (set: string) =>
    random.some(1, random.oneIn(6) ? 20 : 3, () => random.pick([...set, ...set, '_'])).join('');
  const maybe = (text: string) => (random.oneIn(2) ? text : '');
  const power = (letters: string) =>
    random.word(letters) + random.pick(['', '+', '-']) + random.word('0 1 3 10 1_0 308 324 1023 1074');
  return random.oneOf(
    () => digits('0123456789'),
    () => random.word('0 0o 0O 0b 0B') + digits(random.word('01 01234567')),
    () => random.word('0x 0X') + digits('0123456789abcdeEF'),
    () => `${maybe(digits('0123456789'))}${maybe('.')}${maybe(digits('0123456789'))}${maybe(power('e E'))}`,
    () => `0x${maybe(digits('0123456789abef'))}${maybe('.')}${maybe(digits('08ef'))}${power('p P')}`,
    () => random.word('9223372036854775807 9223372036854775808 18446744073709551615 18446744073709551616 0 0.0 1e19'),
  );
}

export function numberLiteral(random: Random): string {
  const real = random.pick(['', '', '-', '+']) + magnitude(random);
  return real + random.pick(['', '', '', '', 'i', `${random.word('+ -')}${magnitude(random)}i`]);
}

function directive(random: Random): string {
  const index = () => (random.oneIn(12) ? random.word('[1] [1] [2] [2] [3] [0] [9] [x] [] [ [99999999]') : '');
  const number = () =>
    random.pick(['', '', '0', '1', '2', '3', '6', '9', '14', '25', '*', random.oneIn(20) ? '99999999999' : '']);
  const flags = random.some(0, random.pick([0, 1, 3]), () => random.pick([...'#0+- '])).join('');
  const precision = random.oneIn(3) ? `.${index()}${number()}` : '';
  return `%${flags}${index()}${number()}${precision}${index()}${random.pick([...'vvvvssddqqxxXtbcoOUeEfFgGTw%zé!', ''])}`;
}

export function formatLiteral(random: Random, directives: number): string {
  return `"${random.some(directives, directives, () => directive(random) + random.pick(['', '|'])).join('')}"`;
}
