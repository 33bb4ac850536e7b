import { Complex, Float } from '../values.ts';
import type { Constant } from './tree.ts';

const INT_LIMIT = 2n ** 63n;
const INTEGER = /^(?:0x[\da-f]+|0o[0-7]+|0b[01]+|0[0-7]*|[1-9]\d*)$/i;
const DECIMAL = /^(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEXADECIMAL = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;
/** The sign between the two parts. One after an exponent's letter belongs to the exponent. */
const PARTS = /^([+-]?(?:0x[\da-f_.]*(?:p[+-]?[\d_]*)?|[\d_.]*(?:e[+-]?[\d_]*)?))([+-].*)i$/i;

/** A literal without its sign and underscores. These are allowed only between digits, or after the base. */
function magnitudeOf(text: string): string {
  const unsigned = text.replace(/^[+-]/, '');
  const separator = /^0x/i.test(unsigned) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=[\dob])_(?=\d)/gi;
  return unsigned.replace(separator, '');
}

function parseInteger(text: string): bigint | undefined {
  const digits = magnitudeOf(text);
  if (!INTEGER.test(digits)) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  return text.startsWith('-') ? -magnitude : magnitude;
}

/** Goes by way of the exact decimal, so that it is rounded only once. */
function timesPowerOfTwo(mantissa: bigint, exponent: number): number {
  const size = mantissa.toString(2).length + exponent;
  if (mantissa === 0n || size < -1100) return 0;
  if (size > 1100) return Infinity;
  if (exponent >= 0) return Number(mantissa << BigInt(exponent));
  return Number(`${String(mantissa * 5n ** BigInt(-exponent))}e${exponent}`);
}

function parseReal(text: string): number | undefined {
  const digits = magnitudeOf(text);
  const [, whole = '', fraction = '', exponent] = HEXADECIMAL.exec(digits) ?? [];
  if (exponent === undefined && !DECIMAL.test(digits)) return undefined;
  const magnitude =
    exponent === undefined
      ? Number(digits)
      : timesPowerOfTwo(BigInt(`0x${whole}${fraction}`), Number(exponent) - 4 * fraction.length);
  if (magnitude === Infinity) return undefined;
  return text.startsWith('-') ? -magnitude : magnitude;
}

function asInt(value: bigint): number | bigint | undefined {
  if (value < -INT_LIMIT || value >= INT_LIMIT) return undefined;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

const wholeOf = (value: number): number | bigint | undefined =>
  Number.isInteger(value) ? asInt(BigInt(value)) : undefined;

function parseComplex(text: string): Constant | undefined {
  const [, first = '0', second = text.slice(0, -1)] =
    parseReal(text.slice(0, -1)) === undefined ? (PARTS.exec(text) ?? []) : [];
  const [real, imaginary] = [parseReal(first), parseReal(second)];
  if (real === undefined || imaginary === undefined) return undefined;
  const int = imaginary === 0 ? wholeOf(real) : undefined;
  return { kind: 'constant', text, value: new Complex(real, imaginary), int };
}

/** Undefined if it is malformed or too large. */
export function parseNumber(text: string): Constant | undefined {
  if (text.endsWith('i')) return parseComplex(text);
  // As in Go, a sign hides that the e of -0x1e is a digit.
  const looksReal = /[.ep]/i.test(text) && !/^0x[^p]*$/i.test(text);
  const integer = parseInteger(text);
  if (integer !== undefined) {
    const int = asInt(integer);
    if (int !== undefined) return { kind: 'constant', text, value: looksReal ? new Float(Number(int)) : int, int };
    return /^\d/.test(text) && integer < 2n * INT_LIMIT ? { kind: 'constant', text, value: undefined } : undefined;
  }
  const real = looksReal ? parseReal(text) : undefined;
  return real === undefined ? undefined : { kind: 'constant', text, value: new Float(real), int: wholeOf(real) };
}
