import { deeper } from '../limits.ts';
import { compareStrings } from '../utf8.ts';
import { Complex, Float, Func, GoMap, integerOf, isSlice, NilPointer, Struct, typeOf, type Value } from '../values.ts';

const incomparable = (a: Value, b: Value): Error => new Error(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);
const isNil = (value: Value): boolean => value === null || value instanceof NilPointer;
const hasNoEquality = (value: Value): boolean => isSlice(value) || value instanceof GoMap || value instanceof Func;

export function equalsAny(a: Value, b: Value, ...more: Value[]): boolean {
  return equals(a, b) || more.some((each) => equals(a, each));
}

export function equals(a: Value, b: Value): boolean {
  if (typeof a !== 'object' && typeof a === typeof b) return a === b;
  if (a === null || b === null || (isNil(a) && isNil(b))) return isNil(a) === isNil(b);
  const [x, y] = [integerOf(a), integerOf(b)];
  if (x !== undefined && y !== undefined) return x <= y && x >= y;
  if (a instanceof Struct && b instanceof Struct) {
    if (b.values.some(hasNoEquality)) throw incomparable(a, b);
  } else if (typeOf(a) !== typeOf(b)) throw incomparable(a, b);
  return isSame(a, b, 0);
}

/** Go's `==` on two values of any type. */
function isSame(a: Value, b: Value, depth: number): boolean {
  if (typeOf(a) !== typeOf(b)) return false;
  if (hasNoEquality(a)) throw incomparable(a, b);
  if (a instanceof Float && b instanceof Float) return a.value === b.value;
  if (a instanceof Complex && b instanceof Complex) return a.real === b.real && a.imaginary === b.imaginary;
  if (a instanceof Struct && b instanceof Struct) {
    return a.shape.fields.every((name) => isSame(a.field(name), b.field(name), deeper(depth)));
  }
  return equals(a, b);
}

export function isLess(a: Value, b: Value): boolean {
  const x = integerOf(a);
  const y = integerOf(b);
  if (x !== undefined && y !== undefined) return x < y;
  if (typeof a === 'string' && typeof b === 'string') return compareStrings(a, b) < 0;
  if (a instanceof Float && b instanceof Float) return a.value < b.value;
  throw incomparable(a, b);
}
