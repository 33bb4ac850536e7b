/**
 * Go's strings are bytes. Here they are JavaScript's, in which a stray byte (one that is part of no character, as after
 * `slice` or in "\xff") is the lone surrogate U+DC00 plus that byte.
 */
import { Buffer, isUtf8 } from 'node:buffer';

const STRAY_BASE = 0xdc00;
const STRAY = /[\udc80-\udcff]/u;
const STRAY_RUNS = /([\udc80-\udcff]+)/gu;
const SURROGATE = /[\ud800-\udfff]/;

export const MAX_RUNE = 0x10ffff;
export const REPLACEMENT = '\ufffd';

export const hasStrayBytes = (text: string): boolean => STRAY.test(text);
export const isSurrogate = (code: number): boolean => code >= 0xd800 && code <= 0xdfff;
export const fromByte = (byte: number): string => String.fromCharCode(byte < 0x80 ? byte : STRAY_BASE + byte);
export const byteLength = (text: string): number =>
  hasStrayBytes(text) ? toBytes(text).length : Buffer.byteLength(text);

/** The bytes that Go would have. */
export function toBytes(text: string): Buffer {
  if (!hasStrayBytes(text)) return Buffer.from(text);
  const parts = text.split(STRAY_RUNS);
  // Latin-1 keeps the low byte of each.
  return Buffer.concat(parts.map((part, index) => Buffer.from(part, index % 2 === 0 ? 'utf8' : 'latin1')));
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = '';
  let start = 0;
  for (let at = 0; at < bytes.length;) {
    const first = bytes.readUint8(at);
    const size = first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (first < 0x80 || isUtf8(bytes.subarray(at, at + size))) at += size;
    else {
      text += bytes.toString('utf8', start, at) + fromByte(first);
      start = ++at;
    }
  }
  return text + bytes.toString('utf8', start);
}

/** Stray bytes that have come together may be a character again. */
export function rejoined(text: string): string {
  return hasStrayBytes(text) ? text.replace(STRAY_RUNS, (run) => fromBytes(toBytes(run))) : text;
}

/** By bytes. JavaScript's own order differs only where there are surrogates. */
export function compareStrings(a: string, b: string): number {
  if (SURROGATE.test(a) || SURROGATE.test(b)) return Buffer.compare(toBytes(a), toBytes(b));
  return a < b ? -1 : Number(a > b);
}

export function sortedStrings(strings: Iterable<string>): string[] {
  const list = [...strings];
  if (list.length < 2) return list;
  return list.some((each) => SURROGATE.test(each)) ? list.sort(compareStrings) : list.sort();
}
