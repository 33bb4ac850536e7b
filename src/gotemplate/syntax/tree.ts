import type { Func, Result } from '../values.ts';

export interface Constant {
  readonly kind: 'constant';
  readonly text: string;
  /** What it is where any type will do. Undefined for an integer that only an unsigned type could hold. */
  readonly value: Result;
  /** What it is for an `int` parameter, which takes 1e3 too. */
  readonly int?: number | bigint | undefined;
}

export type Term =
  | Constant
  | { readonly kind: 'nil' | 'dot' }
  | { readonly kind: 'variable'; readonly name: string }
  | { readonly kind: 'function'; readonly name: string; readonly func: Func }
  | { readonly kind: 'group'; readonly pipeline: Pipeline };

/** A term and the fields after it. `.A.B` is the dot with two fields. */
export interface Operand {
  readonly term: Term;
  readonly fields: readonly string[];
  readonly line: number;
}

export interface Command {
  readonly head: Operand;
  readonly args: readonly Operand[];
}

export interface Pipeline {
  readonly variables: readonly string[];
  /** `=` and not `:=`. */
  readonly assigns: boolean;
  readonly commands: readonly [Command, ...Command[]];
  readonly line: number;
}

export interface Branch {
  readonly pipeline: Pipeline;
  readonly body: readonly Node[];
}

/** It has a further branch for each `else if` or `else with`. */
export interface Choice {
  readonly kind: 'if' | 'with';
  readonly branches: readonly Branch[];
  readonly otherwise: readonly Node[];
}

export interface Range extends Branch {
  readonly kind: 'range';
  readonly otherwise: readonly Node[];
}

export interface Invocation {
  readonly kind: 'template';
  readonly name: string;
  readonly pipeline: Pipeline | undefined;
  readonly line: number;
}

export type Node =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'action'; readonly pipeline: Pipeline }
  | { readonly kind: 'break' | 'continue' }
  | Choice
  | Range
  | Invocation;
