import { bounded } from '../limits.ts';
import { isSurrogate, rejoined, REPLACEMENT } from '../utf8.ts';
import { integerOf, typeOf, type Value } from '../values.ts';
import { plain } from './print.ts';
import type { Spec } from './spec.ts';
import { formatValue } from './value.ts';

/** Go's own limit for a width, a precision and an index. */
const MAX_NUMBER = 1_000_000;

export function printf(format: string, ...args: Value[]): string {
  return rejoined(new Printer(format, args).print());
}

/** One pass through a format. As in Go, its faults go into the text. */
class Printer {
  readonly #format: string;
  readonly #args: readonly Value[];
  #text = '';
  #at = 0;
  #argument = 0;
  #reordered = false;
  /** These two are about the directive that is being read. */
  #badIndex = false;
  #afterIndex = false;

  constructor(format: string, args: readonly Value[]) {
    this.#format = format;
    this.#args = args;
  }

  print(): string {
    for (let percent; (percent = this.#format.indexOf('%', this.#at)) >= 0;) {
      this.#write(this.#format.slice(this.#at, percent));
      this.#at = percent + 1;
      this.#badIndex = false;
      this.#directive();
    }
    this.#write(this.#format.slice(this.#at));
    if (this.#reordered || this.#argument === this.#args.length) return this.#text;
    for (const [index, value] of this.#args.slice(this.#argument).entries()) {
      this.#write((index === 0 ? '%!(EXTRA ' : ', ') + (value === null ? '' : `${typeOf(value)}=`) + plain(value));
    }
    return `${this.#text})`;
  }

  #write(text: string): void {
    this.#text = bounded(this.#text + text);
  }

  #directive(): void {
    const next = this.#args[this.#argument];
    // By far the most common one.
    if (typeof next === 'string' && this.#accept('sv')) {
      this.#argument++;
      return this.#write(next);
    }
    const flags = this.#flags();
    const width = this.#width();
    const precision = this.#precision();
    if (!this.#afterIndex) this.#index();
    const code = this.#format.codePointAt(this.#at);
    if (code === undefined) return this.#write('%!(NOVERB)');
    const verb = isSurrogate(code) ? REPLACEMENT : String.fromCodePoint(code);
    this.#at += verb.length;
    if (verb === '%') return this.#write('%');
    if (this.#badIndex) return this.#write(`%!${verb}(BADINDEX)`);
    const value = this.#nextArgument();
    if (value === undefined) return this.#write(`%!${verb}(MISSING)`);
    this.#write(formatValue(value, verb, specOf(flags, verb, width, precision)));
  }

  #nextArgument(): Value | undefined {
    return this.#argument < this.#args.length ? this.#args[this.#argument++] : undefined;
  }

  #accept(characters: string): boolean {
    const found = this.#at < this.#format.length && characters.includes(this.#format.charAt(this.#at));
    if (found) this.#at++;
    return found;
  }

  #flags(): string {
    const start = this.#at;
    while (this.#accept('#0+- '));
    return this.#format.slice(start, this.#at);
  }

  /** A number that is far too large takes the rest of the format with it. */
  #number(): number | undefined {
    let number: number | undefined;
    while (this.#accept('0123456789')) {
      if (number !== undefined && number > MAX_NUMBER) {
        this.#at = this.#format.length;
        return undefined;
      }
      number = 10 * (number ?? 0) + Number(this.#format.charAt(this.#at - 1));
    }
    return number;
  }

  /** `[n]`. Gives whether there was one. */
  #index(): boolean {
    this.#afterIndex = false;
    if (!this.#accept('[')) return false;
    this.#reordered = true;
    const close = this.#at + 1 < this.#format.length ? this.#format.indexOf(']', this.#at) : -1;
    const digits = close < 0 ? '' : this.#format.slice(this.#at, close);
    if (close >= 0) this.#at = close + 1;
    this.#afterIndex = /^\d+$/.test(digits) && Number(digits.slice(0, -1)) <= MAX_NUMBER;
    const position = this.#afterIndex ? Number(digits) : 0;
    if (position >= 1 && position <= this.#args.length) this.#argument = position - 1;
    else this.#badIndex = true;
    return this.#afterIndex;
  }

  /** The argument for a `*`, if it is an integer from `least` up. */
  #star(least: number, fault: string): number | undefined {
    this.#afterIndex = false;
    const number = Number(integerOf(this.#nextArgument()));
    if (number >= least && number <= MAX_NUMBER) return number;
    this.#write(`%!(${fault})`);
    return undefined;
  }

  #width(): number {
    const indexed = this.#index();
    if (this.#accept('*')) return this.#star(-MAX_NUMBER, 'BADWIDTH') ?? 0;
    const width = this.#number();
    if (indexed && width !== undefined) this.#badIndex = true;
    return width ?? 0;
  }

  #precision(): number | undefined {
    if (this.#at + 1 >= this.#format.length || !this.#accept('.')) return undefined;
    if (this.#afterIndex) this.#badIndex = true;
    this.#index();
    return this.#accept('*') ? this.#star(0, 'BADPREC') : (this.#number() ?? 0);
  }
}

function specOf(flags: string, verb: string, width: number, precision: number | undefined): Spec {
  const isDefault = verb === 'v' || verb === 'w';
  const [sharp, plus] = [flags.includes('#'), flags.includes('+')];
  return {
    sharp: sharp && !isDefault,
    zero: flags.includes('0'),
    plus: plus && !isDefault,
    minus: flags.includes('-') || width < 0,
    space: flags.includes(' '),
    goSyntax: sharp && isDefault,
    fieldNames: plus && isDefault,
    width: Math.abs(width),
    precision,
  };
}
