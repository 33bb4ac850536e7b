import { isSurrogate, MAX_RUNE, REPLACEMENT } from '../utf8.ts';
import { isPrintable, quote } from './quote.ts';
import { pad, signOf, type Spec } from './spec.ts';

type Integer = number | bigint;

const BASES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

function characterOf(value: Integer): string | undefined {
  const code = Number(value);
  return code < 0 || code > MAX_RUNE || isSurrogate(code) ? undefined : String.fromCodePoint(code);
}

function prefixOf(base: number, digits: string): string {
  if (base === 8) return digits.startsWith('0') ? '' : '0';
  return base === 2 ? '0b' : base === 16 ? '0x' : '';
}

function inBase(value: Integer, verb: string, base: number, spec: Spec): string {
  const magnitude = (value < 0 ? -value : value).toString(base);
  if (spec.precision === 0 && magnitude === '0') return pad('', spec, false);
  const sign = signOf(value < 0, spec);
  const digits = magnitude.padStart(spec.precision ?? (spec.zero && !spec.minus ? spec.width - sign.length : 0), '0');
  const text = sign + (verb === 'O' ? '0o' : '') + (spec.sharp ? prefixOf(base, digits) : '') + digits;
  return pad(verb === 'X' ? text.toUpperCase() : text, spec, false);
}

function codePoint(value: Integer, spec: Spec): string {
  const digits = BigInt.asUintN(64, BigInt(value)).toString(16).toUpperCase();
  const character = spec.sharp ? characterOf(value) : undefined;
  const shown = character !== undefined && isPrintable(character) ? ` '${character}'` : '';
  return pad(`U+${digits.padStart(Math.max(4, spec.precision ?? 0), '0')}${shown}`, spec, false);
}

/** Undefined for a verb that integers do not have. */
export function formatInteger(value: Integer, verb: string, spec: Spec): string | undefined {
  const base = BASES.get(verb);
  if (base !== undefined) return inBase(value, verb, base, spec);
  if (verb === 'c') return pad(characterOf(value) ?? REPLACEMENT, spec);
  if (verb === 'q') return pad(quote(characterOf(value) ?? REPLACEMENT, "'", spec.plus), spec);
  return verb === 'U' ? codePoint(value, spec) : undefined;
}
