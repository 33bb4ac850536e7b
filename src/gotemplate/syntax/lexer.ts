type Punctuation = '{{' | '}}' | '(' | ')' | '|' | ',' | ':=' | '=' | '.';
type Word = 'field' | 'variable' | 'word';
export type TokenKind = Punctuation | Word | 'text' | 'string' | 'character' | 'number' | 'error' | 'eof';

export interface Token {
  readonly kind: TokenKind;
  /** For an error, its message. */
  readonly text: string;
  readonly line: number;
  /** Whether white space comes before it. */
  readonly spaced: boolean;
}

const SPACE = ' \t\r\n';
const LETTER = String.raw`[\p{L}\p{Nd}_]`;
const digits = (set: string): string => String.raw`[${set}_]*(?:\.[${set}_]*)?`;
const exponent = (letters: string): string => String.raw`(?:[${letters}][+-]?[\d_]*)?`;
const BASES = [`0[xX]${digits('0-9a-fA-F')}${exponent('pP')}`, `0[oO]${digits('0-7')}`, `0[bB]${digits('01')}`];
const MAGNITUDE = `(?:${BASES.join('|')}|${digits('0-9')}${exponent('eE')})i?`;

const sticky = (source: string): RegExp => new RegExp(source, 'uy');
const OPEN = /\{\{(?:-[ \t\r\n])?/y;
const CLOSE = /\}\}|[ \t\r\n]-\}\}[ \t\r\n]*/y;
const AFTER_WORD = /[ \t\r\n.,|:()]|\}\}|$/y;
const AFTER_NUMBER = sticky(`(?!${LETTER})`);
const PUNCTUATION = ['(', ')', '|', ',', ':=', '='] as const;
const QUOTES = new Map<string, TokenKind>([
  ['"', 'string'],
  ['`', 'string'],
  ["'", 'character'],
]);

/** Each with what must follow it. */
const PATTERNS: readonly (readonly [TokenKind, RegExp, RegExp])[] = [
  ['number', sticky(String.raw`(?=[+\-\d]|\.\d)[+-]?${MAGNITUDE}(?:[+-]${MAGNITUDE})?`), AFTER_NUMBER],
  ['field', sticky(String.raw`\.${LETTER}+`), AFTER_WORD],
  ['.', /\./y, AFTER_WORD],
  ['variable', sticky(String.raw`\$${LETTER}*`), AFTER_WORD],
  ['word', sticky(`${LETTER}+`), AFTER_WORD],
];

/** Gives a template's tokens one by one. Comments and trimmed space are left out. */
export class Lexer {
  readonly #source: string;
  #at = 0;
  #line = 1;
  /** The line of the action that is open. */
  #opened: number | undefined;

  constructor(source: string) {
    this.#source = source;
  }

  next(): Token {
    let token;
    while (!token) token = this.#opened === undefined ? this.#outside() : this.#inside(this.#opened);
    return token;
  }

  #match(pattern: RegExp, at = this.#at): string | undefined {
    pattern.lastIndex = at;
    return pattern.exec(this.#source)?.[0];
  }

  #skip(length: number): void {
    for (const end = this.#at + length; this.#at < end; this.#at++) if (this.#source[this.#at] === '\n') this.#line++;
  }

  #take(kind: TokenKind, text: string, spaced = false): Token {
    const token = { kind, text, line: this.#line, spaced };
    this.#skip(text.length);
    return token;
  }

  #error(text: string, line = this.#line): Token {
    return { kind: 'error', text, line, spaced: false };
  }

  #outside(): Token | undefined {
    if (this.#at === this.#source.length) return this.#take('eof', '');
    const open = this.#match(OPEN);
    if (open === undefined) return this.#text();
    if (this.#source.startsWith('/*', this.#at + open.length)) return this.#comment(this.#at + open.length + 2);
    this.#opened = this.#line;
    return this.#take('{{', open);
  }

  #text(): Token | undefined {
    const found = this.#source.indexOf('{{', this.#at);
    const end = found < 0 ? this.#source.length : found;
    let kept = end;
    if (this.#match(OPEN, end)?.includes('-')) {
      while (kept > this.#at && SPACE.includes(this.#source.charAt(kept - 1))) kept--;
    }
    const token = this.#take('text', this.#source.slice(this.#at, kept));
    this.#skip(end - kept);
    return token.text === '' ? undefined : token;
  }

  #comment(start: number): Token | undefined {
    const end = this.#source.indexOf('*/', start);
    if (end < 0) return this.#error('unclosed comment: end it with */}}');
    const close = this.#match(CLOSE, end + 2);
    if (close === undefined) return this.#error('a comment must end right before }}');
    this.#skip(end + 2 + close.length - this.#at);
    return undefined;
  }

  #inside(opened: number): Token {
    for (let spaced = false; this.#at < this.#source.length; spaced = true) {
      const close = this.#match(CLOSE);
      if (close !== undefined) {
        this.#opened = undefined;
        return { ...this.#take('}}', close), text: '}}' };
      }
      if (!SPACE.includes(this.#source.charAt(this.#at))) return this.#item(spaced);
      this.#skip(1);
    }
    return this.#error('unclosed action: end it with }}', opened);
  }

  #item(spaced: boolean): Token {
    const mark = PUNCTUATION.find((each) => this.#source.startsWith(each, this.#at));
    if (mark) return this.#take(mark, mark, spaced);
    const quoted = QUOTES.get(this.#source.charAt(this.#at));
    if (quoted) return this.#quoted(quoted, spaced);
    for (const [kind, pattern, after] of PATTERNS) {
      const text = this.#match(pattern);
      if (text === undefined) continue;
      const end = this.#at + text.length;
      return this.#match(after, end) === undefined ? this.#badCharacter(end) : this.#take(kind, text, spaced);
    }
    return this.#badCharacter(this.#at);
  }

  #quoted(kind: TokenKind, spaced: boolean): Token {
    const quote = this.#source.charAt(this.#at);
    const raw = quote === '`';
    let escaped = false;
    for (let end = this.#at + 1; end < this.#source.length; end++) {
      const character = this.#source[end];
      if (character === '\n' && !raw) break;
      if (character === quote && !escaped) return this.#take(kind, this.#source.slice(this.#at, end + 1), spaced);
      escaped = !raw && !escaped && character === '\\';
    }
    return this.#error(`unterminated ${kind}: end it with ${quote}`);
  }

  #badCharacter(at: number): Token {
    return this.#error(`bad character ${JSON.stringify(this.#match(/[^]/uy, at))} in an action`);
  }
}
