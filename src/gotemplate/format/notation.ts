/** Ways to write a finite number that is not negative. JavaScript's own round ties upwards, and stop at 100 digits. */

/** 0.`digits` × 10^`point`, with no zero at the end of `digits`. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

const FRACTION_BITS = 52;

function decimal(digits: string, point: number): Decimal {
  const significant = digits.replace(/0+$/, '');
  return { digits: significant, point: significant === '' ? 0 : point };
}

/** The value is `mantissa` × 2^`exponent`. */
function binaryOf(value: number): { mantissa: bigint; exponent: number } {
  const view = new DataView(new ArrayBuffer(8));
  view.setFloat64(0, value);
  const bits = view.getBigUint64(0);
  const biased = Number(bits >> BigInt(FRACTION_BITS));
  const leading = biased === 0 ? 0n : 1n << BigInt(FRACTION_BITS);
  return { mantissa: leading | BigInt.asUintN(FRACTION_BITS, bits), exponent: Math.max(biased, 1) - 1075 };
}

function exact(value: number): Decimal {
  const { mantissa, exponent } = binaryOf(value);
  const digits = String(exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent));
  return decimal(digits, digits.length + Math.min(exponent, 0));
}

function shortest(value: number): Decimal {
  const [mantissa = '', exponent] = value.toExponential().split('e');
  return decimal(mantissa.replace('.', ''), Number(exponent) + 1);
}

/** A tie goes to the even one. */
function divided(value: bigint, divisor: bigint): bigint {
  const quotient = value / divisor;
  const twiceTheRest = 2n * (value % divisor);
  return twiceTheRest > divisor || (twiceTheRest === divisor && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function rounded(number: Decimal, count: number): Decimal {
  if (count >= number.digits.length) return number;
  const digits = String(divided(BigInt(number.digits), 10n ** BigInt(number.digits.length - count)));
  return decimal(digits, number.point + digits.length - count);
}

const fractionOf = (digits: string, places: number): string => (places > 0 ? `.${digits.padEnd(places, '0')}` : '');
const powerOf = (exponent: number, digits: number): string =>
  (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(digits, '0');

function withExponent({ digits, point }: Decimal, places: number): string {
  return `${digits[0] ?? '0'}${fractionOf(digits.slice(1), places)}e${powerOf(digits === '' ? 0 : point - 1, 2)}`;
}

function withPoint({ digits, point }: Decimal, places: number): string {
  if (point <= 0) return `0${fractionOf('0'.repeat(-point) + digits, places)}`;
  return digits.slice(0, point).padEnd(point, '0') + fractionOf(digits.slice(point), places);
}

export function scientific(value: number, places = 6): string {
  return withExponent(rounded(exact(value), places + 1), places);
}

export function fixed(value: number, places = 6): string {
  const number = exact(value);
  return withPoint(rounded(number, number.point + places), places);
}

export function general(value: number, precision?: number): string {
  const count = Math.max(precision ?? 6, 1);
  const number = precision === undefined ? shortest(value) : rounded(exact(value), count);
  const { digits, point } = number;
  return point < -3 || point > count
    ? withExponent(number, digits.length - 1)
    : withPoint(number, digits.length - point);
}

export function binary(value: number): string {
  const { mantissa, exponent } = binaryOf(value);
  return `${String(mantissa)}p${powerOf(exponent, 1)}`;
}

export function hexadecimal(value: number, places?: number): string {
  if (value === 0) return `0x0${fractionOf('', places ?? 0)}p+00`;
  const { mantissa, exponent } = binaryOf(value);
  const bits = mantissa.toString(2).length - 1;
  const kept = Math.min(places ?? Infinity, FRACTION_BITS / 4);
  const digits = divided(mantissa << BigInt(4 * kept), 1n << BigInt(bits)).toString(16);
  const fraction = digits.slice(1).replace(/0+$/, '');
  // Rounding up may have made the 1 a 2.
  const power = exponent + bits + Number(digits.startsWith('2'));
  return `0x1${fractionOf(fraction, places ?? fraction.length)}p${powerOf(power, 2)}`;
}
