import { NO_VALUE, print } from '../format/print.ts';
import { hex, isPrintable } from '../format/quote.ts';
import { escaped } from '../limits.ts';
import { hasStrayBytes, REPLACEMENT, toBytes } from '../utf8.ts';
import type { Value } from '../values.ts';

const ENTITIES = new Map([
  ['\0', REPLACEMENT],
  ['"', '&#34;'],
  ["'", '&#39;'],
  ['&', '&amp;'],
  ['<', '&lt;'],
  ['>', '&gt;'],
]);

const textOf = (args: readonly Value[]): string => print(...args.map((each) => each ?? NO_VALUE));

export function escapeHtml(...args: Value[]): string {
  return escaped(textOf(args), /[\0"'&<>]/g, (character) => ENTITIES.get(character) ?? character);
}

export function escapeJs(...args: Value[]): string {
  return escaped(textOf(args), /[\\'"<>&=]|[^ -\x7f]/gu, (character) => {
    if ('\\\'"'.includes(character)) return `\\${character}`;
    const code = character.codePointAt(0) ?? 0;
    const stays = code > 0x7f && (isPrintable(character) || hasStrayBytes(character));
    return stays ? character : `\\u${hex(code, 4).toUpperCase()}`;
  });
}

export function escapeQuery(...args: Value[]): string {
  const bytes = toBytes(textOf(args)).toString('latin1');
  return escaped(bytes, /[^\w.~-]/g, (byte) => (byte === ' ' ? '+' : `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`));
}
