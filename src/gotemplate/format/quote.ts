import { escaped } from '../limits.ts';
import { hasStrayBytes } from '../utf8.ts';

const PRINTABLE = /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;
const CONTROLS = 'abtnvfr';
const FIRST_CONTROL = 7;

export const hex = (code: number, digits: number): string => code.toString(16).padStart(digits, '0');
export const isPrintable = (character: string): boolean => PRINTABLE.test(character);
export const canBackquote = (text: string): boolean => !/[`\x7f\ufeff\p{Cs}]|[^\t -\u{10ffff}]/u.test(text);

/** As a Go literal between two of `mark`. */
export function quote(text: string, mark: '"' | "'", asciiOnly: boolean): string {
  const body = escaped(text, /["'\\]|[^ -~]/gu, (character) => {
    if (character === mark || character === '\\') return `\\${character}`;
    const code = character.codePointAt(0) ?? 0;
    if (isPrintable(character) && (code < 0x80 || !asciiOnly)) return character;
    const control = CONTROLS[code - FIRST_CONTROL];
    if (control) return `\\${control}`;
    if (code < 0x80 || hasStrayBytes(character)) return `\\x${hex(code & 0xff, 2)}`;
    return code < 0x10000 ? `\\u${hex(code, 4)}` : `\\U${hex(code, 8)}`;
  });
  return mark + body + mark;
}
