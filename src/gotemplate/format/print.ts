import { bounded } from '../limits.ts';
import { rejoined } from '../utf8.ts';
import type { Result, Value } from '../values.ts';
import { PLAIN } from './spec.ts';
import { formatValue } from './value.ts';

export const NO_VALUE = '<no value>';

/** `%v`. */
export function plain(value: Value): string {
  if (typeof value === 'string') return value;
  return typeof value === 'number' ? String(value) : formatValue(value, 'v', PLAIN);
}

/** What an action writes. */
export const printed = (value: Result): string => plain(value ?? NO_VALUE);

/** A space goes between two arguments of which neither is a string. */
export function print(...args: Value[]): string {
  let text = '';
  let afterString = true;
  for (const value of args) {
    const isString = typeof value === 'string';
    text = bounded(text + (isString || afterString ? '' : ' ') + plain(value));
    afterString = isString;
  }
  return rejoined(text);
}

export function println(...args: Value[]): string {
  return `${args.reduce<string>((text, value, index) => bounded(text + (index > 0 ? ' ' : '') + plain(value)), '')}\n`;
}
