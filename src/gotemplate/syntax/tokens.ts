import { TemplateError } from '../error.ts';
import { MAX_NESTING } from '../limits.ts';
import { Lexer, type Token, type TokenKind } from './lexer.ts';

/** The parser's place in a file. */
export class Tokens {
  readonly #file: string;
  readonly #lexer: Lexer;
  readonly #ahead: Token[] = [];
  #nesting = 0;

  constructor(file: string, source: string) {
    this.#file = file;
    this.#lexer = new Lexer(source);
  }

  peek(distance = 0): Token {
    for (;;) {
      const token = this.#ahead[distance];
      if (token?.kind === 'error') this.fail(token, token.text);
      if (token) return token;
      this.#ahead.push(this.#lexer.next());
    }
  }

  next(): Token {
    const token = this.peek();
    this.#ahead.shift();
    return token;
  }

  /** Takes the next token if it is that one. */
  accept(kind: TokenKind, text?: string): boolean {
    const token = this.peek();
    const fits = token.kind === kind && (text === undefined || token.text === text);
    if (fits) this.next();
    return fits;
  }

  expect(kind: TokenKind, context: string): Token {
    const token = this.next();
    if (token.kind !== kind) this.fail(token, `unexpected ${token.text} in ${context}: expected ${kind}`);
    return token;
  }

  nested<T>(start: Token, parse: () => T): T {
    if (++this.#nesting > MAX_NESTING) this.fail(start, `more than ${MAX_NESTING} levels of nesting`);
    const result = parse();
    this.#nesting--;
    return result;
  }

  fail({ line }: { readonly line: number }, what: string): never {
    throw new TemplateError(this.#file, line, what);
  }
}
