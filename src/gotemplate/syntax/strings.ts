import { fromByte, isSurrogate, MAX_RUNE, rejoined } from '../utf8.ts';

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-7]{3}|[^])/g;
const CONTROLS = 'abtnvfr';
const FIRST_CONTROL = 7;

/** The number that an escape stands for, unless Go has no such escape. */
function codeOf(escape: string, quote: string): number | undefined {
  const letter = escape.charAt(1);
  if (escape.length === 2) {
    if (letter === quote || letter === '\\') return letter.charCodeAt(0);
    return CONTROLS.includes(letter) ? FIRST_CONTROL + CONTROLS.indexOf(letter) : undefined;
  }
  const octal = !'xuU'.includes(letter);
  const code = octal ? parseInt(escape.slice(1), 8) : parseInt(escape.slice(2), 16);
  return code > (octal ? 0xff : MAX_RUNE) || isSurrogate(code) ? undefined : code;
}

/** The value of a quoted or raw string, unless it is malformed. */
export function parseString(literal: string): string | undefined {
  const body = literal.slice(1, -1);
  if (literal.startsWith('`')) return body.replaceAll('\r', '');
  let value = '';
  let end = 0;
  for (const { 0: escape, index } of body.matchAll(ESCAPE)) {
    const code = codeOf(escape, '"');
    if (code === undefined) return undefined;
    value += body.slice(end, index) + (/^\\u/i.test(escape) ? String.fromCodePoint(code) : fromByte(code));
    end = index + escape.length;
  }
  return rejoined(value + body.slice(end));
}

export function parseCharacter(literal: string): number | undefined {
  const body = literal.slice(1, -1);
  if (body.match(ESCAPE)?.[0] === body) return codeOf(body, "'");
  return /^[^]$/u.test(body) ? body.codePointAt(0) : undefined;
}
