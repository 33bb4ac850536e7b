import type { Complex } from '../values.ts';
import { binary, fixed, general, hexadecimal, scientific } from './notation.ts';
import { pad, signOf, type Spec } from './spec.ts';

const NOTATIONS = new Map<string, (value: number, precision?: number) => string>(
  Object.entries({
    v: general,
    g: general,
    G: general,
    e: scientific,
    E: scientific,
    f: fixed,
    F: fixed,
    b: binary,
    x: hexadecimal,
    X: hexadecimal,
  }),
);

/** What `#` does: there is always a point, and some verbs keep the zeros at the end. */
function alternate(text: string, verb: string, precision = 6): string {
  const end = text.search(text.startsWith('0x') ? /p/ : /e|$/);
  const number = text.slice(0, end);
  const significant = number === '0' ? 1 : number.replace('.', '').replace(/^0+/, '').length;
  const zeros = 'vgGx'.includes(verb) ? Math.max(0, precision - significant) : 0;
  return number + (number.includes('.') ? '' : '.') + '0'.repeat(zeros) + text.slice(end);
}

/** Undefined for a verb that floats do not have. */
export function formatFloat(value: number, verb: string, spec: Spec): string | undefined {
  const notation = NOTATIONS.get(verb);
  if (!notation) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), spec);
  if (Number.isNaN(value)) return pad(`${sign}NaN`, spec, false);
  if (!Number.isFinite(value)) return pad(`${sign || '+'}Inf`, spec, false);

  let text = notation(Math.abs(value), spec.precision);
  if (spec.sharp && verb !== 'b') text = alternate(text, verb, spec.precision);
  if ('GEX'.includes(verb)) text = text.toUpperCase();
  return spec.zero && !spec.minus ? sign + text.padStart(spec.width - sign.length, '0') : pad(sign + text, spec);
}

export function formatComplex({ real, imaginary }: Complex, verb: string, spec: Spec): string | undefined {
  if (!NOTATIONS.has(verb)) return undefined;
  return `(${[formatFloat(real, verb, spec), formatFloat(imaginary, verb, { ...spec, plus: true })].join('')}i)`;
}
