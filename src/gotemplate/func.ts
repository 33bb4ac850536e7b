import { Func, GoMap, isInt, isSlice, Struct, typeOf, type Param, type Result, type Value } from './values.ts';

interface Types {
  string: string;
  int: number | bigint;
  bool: boolean;
  map: GoMap;
  slice: readonly Value[];
  struct: Struct;
  any: Value;
}

type Fixed<P extends readonly Param[]> = { -readonly [I in keyof P]: Types[P[I]] };
type Rest<V extends Param | undefined> = V extends Param ? Types[V][] : [];

/** A function for templates. What `call` throws becomes an error with the function's name and the line. */
export function func<const P extends readonly Param[], V extends Param | undefined = undefined>(
  params: P,
  call: (...args: [...Fixed<P>, ...Rest<V>]) => Value,
  variadic?: V,
): Func {
  // Every caller checks the arguments against `params` first.
  return new Func(params, variadic, call as Func['call']);
}

export function method<const P extends readonly Param[]>(
  params: P,
  call: (self: Struct, ...args: Fixed<P>) => Value,
): Func {
  return new Func(params, undefined, call as Func['call']);
}

const NIL_MAP = new GoMap(new Map(), null);

/** `value` as an argument for `param`, or undefined if it does not fit. No value is nil, where the type has one. */
export function asArgument(value: Result, param: Param): Result {
  switch (param) {
    case 'any':
      return value ?? null;
    case 'string':
      return typeof value === 'string' ? value : undefined;
    case 'int':
      return isInt(value) ? value : undefined;
    case 'bool':
      return typeof value === 'boolean' ? value : undefined;
    case 'struct':
      return value instanceof Struct ? value : undefined;
    case 'map':
      if (value === undefined) return NIL_MAP;
      return value instanceof GoMap ? value : undefined;
    case 'slice':
      if (value === undefined) return [];
      return isSlice(value) ? value : undefined;
  }
}

export const paramAt = ({ params, variadic }: Func, index: number): Param => params[index] ?? variadic ?? 'any';

export function wrongType(value: Result, param: Param, index: number): string {
  return `argument ${index + 1} must be of type ${param}, but is ${value === undefined ? 'missing' : typeOf(value)}`;
}

/** Undefined if `count` arguments will do. */
export function wrongCount({ params, variadic }: Func, count: number): string | undefined {
  if (variadic ? count >= params.length : count === params.length) return undefined;
  return `wrong number of arguments: it takes ${variadic ? 'at least ' : ''}${params.length}, but got ${count}`;
}
