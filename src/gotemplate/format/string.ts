import { escaped } from '../limits.ts';
import { toBytes } from '../utf8.ts';
import { canBackquote, quote } from './quote.ts';
import { pad, type Spec } from './spec.ts';

function truncated(text: string, { precision }: Spec): string {
  if (precision === undefined || precision >= text.length) return text;
  return Array.from(text.slice(0, 2 * precision))
    .slice(0, precision)
    .join('');
}

function quoted(text: string, { sharp, plus }: Spec): string {
  return sharp && canBackquote(text) ? `\`${text}\`` : quote(text, '"', plus);
}

function hexadecimal(text: string, { precision, sharp, space }: Spec): string {
  const digits = toBytes(text).subarray(0, precision).toString('hex');
  const prefix = sharp && digits !== '' ? '0x' : '';
  return prefix + (space ? escaped(digits, /..(?!$)/g, (pair) => `${pair} ${prefix}`) : digits);
}

/** Undefined for a verb that strings do not have. */
export function formatString(text: string, verb: string, spec: Spec): string | undefined {
  switch (verb === 'v' && spec.goSyntax ? 'q' : verb) {
    case 'v':
    case 's':
      return pad(truncated(text, spec), spec);
    case 'q':
      return pad(quoted(truncated(text, spec), spec), spec);
    case 'x':
      return pad(hexadecimal(text, spec), spec);
    case 'X':
      return pad(hexadecimal(text, spec).toUpperCase(), spec);
    default:
      return undefined;
  }
}
