import { TemplateError } from '../error.ts';
import { MAX_DEPTH, MAX_OUTPUT, MAX_STEPS } from '../limits.ts';
import { hasStrayBytes, rejoined } from '../utf8.ts';
import type { Result } from '../values.ts';

const CHUNK = 16_384;

/** The slot of a variable whose declaration has not run. */
export const UNSET = Symbol('unset');
export type Slot = Result | typeof UNSET;

/** The state of one call of `execute`. */
export class Execution {
  /** Those of the template that is running. */
  variables: Slot[] = [];
  /** The value that `|` is handing on. */
  piped: Result;
  /** The latest output. Whatever adds to it again and again calls `step` or `write`. */
  pending = '';
  readonly #file: string;
  readonly #chunks: string[] = [];
  #written = 0;
  #hasStrayBytes = false;
  #steps = 0;
  #depth = 0;

  constructor(file: string) {
    this.#file = file;
  }

  write(text: string, line: number): void {
    this.pending += text;
    if (this.pending.length > CHUNK) this.#flush(line);
  }

  step(line: number): void {
    if (++this.#steps > MAX_STEPS) {
      this.fail(line, `more than ${MAX_STEPS.toLocaleString('en')} rounds of range and calls of templates`);
    }
    if (this.pending.length > CHUNK) this.#flush(line);
  }

  /** Negative `levels` lead back out. */
  descend(levels: number, line: number): void {
    this.#depth += levels;
    if (this.#depth > MAX_DEPTH) this.fail(line, `templates call each other more than ${MAX_DEPTH} levels deep`);
  }

  output(): string {
    const text = this.#chunks.join('') + this.pending;
    return this.#hasStrayBytes || hasStrayBytes(this.pending) ? rejoined(text) : text;
  }

  fail(line: number, what: string, cause?: unknown): never {
    throw new TemplateError(this.#file, line, what, cause === undefined ? undefined : { cause });
  }

  #flush(line: number): void {
    this.#written += this.pending.length;
    if (this.#written > MAX_OUTPUT) this.fail(line, `the output is longer than ${MAX_OUTPUT / 2 ** 20} MiB`);
    // The search also makes V8 join the pieces, which would take many times the memory of their text.
    if (hasStrayBytes(this.pending)) this.#hasStrayBytes = true;
    this.#chunks.push(this.pending);
    this.pending = '';
  }
}

export type Expression = (run: Execution, dot: Result) => Result;

/** Go reports many faults only when it comes to them. */
export const failing =
  (line: number, what: string): ((run: Execution) => never) =>
  (run) =>
    run.fail(line, what);
