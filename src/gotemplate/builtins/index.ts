import { print, println } from '../format/print.ts';
import { printf } from '../format/printf.ts';
import { asArgument, func, paramAt, wrongCount, wrongType } from '../func.ts';
import { Func, integerOf, isTrue, typeOf, type Value } from '../values.ts';
import { index, length, slice } from './collections.ts';
import { equals, equalsAny, isLess } from './compare.ts';
import { escapeHtml, escapeJs, escapeQuery } from './escape.ts';

/** The compiler evaluates these two itself, so that they stop at the argument that decides. */
export const AND = func(['any'], (first) => first, 'any');
export const OR = func(['any'], (first) => first, 'any');
export const INDEX = func(['any'], index, 'any');

function call(callee: Value, ...args: Value[]): Value {
  if (!(callee instanceof Func)) throw new Error(`${typeOf(callee)} is not a function`);
  const problem = wrongCount(callee, args.length);
  if (problem) throw new Error(problem);
  const checked = args.map((value, at) => {
    const param = paramAt(callee, at);
    const fitting = asArgument((param === 'int' ? integerOf(value) : value) ?? undefined, param);
    if (fitting === undefined) throw new Error(wrongType(value, param, at));
    return fitting;
  });
  return callee.call(...checked);
}

const isAtMost = (a: Value, b: Value): boolean => isLess(a, b) || equals(a, b);

export const BUILTINS: ReadonlyMap<string, Func> = new Map(
  Object.entries({
    and: AND,
    or: OR,
    not: func(['any'], (value) => !isTrue(value)),
    eq: func(['any', 'any'], equalsAny, 'any'),
    ne: func(['any', 'any'], (a, b) => !equals(a, b)),
    lt: func(['any', 'any'], isLess),
    le: func(['any', 'any'], isAtMost),
    gt: func(['any', 'any'], (a, b) => !isAtMost(a, b)),
    ge: func(['any', 'any'], (a, b) => !isLess(a, b)),
    len: func(['any'], length),
    index: INDEX,
    slice: func(['any'], slice, 'any'),
    print: func([], print, 'any'),
    println: func([], println, 'any'),
    printf: func(['string'], printf, 'any'),
    html: func([], escapeHtml, 'any'),
    js: func([], escapeJs, 'any'),
    urlquery: func([], escapeQuery, 'any'),
    call: func(['any'], call, 'any'),
  }),
);
