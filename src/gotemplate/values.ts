import { sortedStrings } from './utf8.ts';

/** A number is an `int`, and so is a bigint, which is for those past 2^53. `null` is nil. */
export type Value =
  | string
  | boolean
  | number
  | bigint
  | Byte
  | Float
  | Complex
  | null
  | readonly Value[]
  | GoMap
  | Struct
  | NilPointer
  | Func;

/** `undefined` is Go's "no value". Unlike nil it has every field, each of which is no value again. */
export type Result = Value | undefined;

/** What `index` finds in a string. */
export class Byte {
  readonly byte: number;

  constructor(byte: number) {
    this.byte = byte;
  }
}

export class Float {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

export class Complex {
  readonly real: number;
  readonly imaginary: number;

  constructor(real: number, imaginary: number) {
    this.real = real;
    this.imaginary = imaginary;
  }
}

export class GoMap {
  readonly entries: ReadonlyMap<string, Value>;
  /** What `index` gives for a missing key. */
  readonly zero: Value;

  constructor(entries: ReadonlyMap<string, Value>, zero: Value) {
    this.entries = entries;
    this.zero = zero;
  }

  get(key: string): Value {
    const value = this.entries.get(key);
    return value === undefined ? this.zero : value;
  }

  sortedKeys(): string[] {
    return sortedStrings(this.entries.keys());
  }
}

export type Param = 'string' | 'int' | 'bool' | 'map' | 'slice' | 'struct' | 'any';

/** Made by `func` and `method`. As a value, it is for `call`. */
export class Func {
  readonly params: readonly Param[];
  readonly variadic: Param | undefined;
  readonly call: (...args: Value[]) => Value;

  constructor(params: readonly Param[], variadic: Param | undefined, call: (...args: Value[]) => Value) {
    this.params = params;
    this.variadic = variadic;
    this.call = call;
  }
}

/** All that a template can reach in a struct. */
export interface Shape {
  readonly name: string;
  readonly fields: readonly string[];
  readonly methods: ReadonlyMap<string, Func>;
}

export class Struct {
  readonly shape: Shape;
  /** In the order of the shape's fields. */
  readonly values: readonly Value[];

  constructor(shape: Shape, values: readonly Value[]) {
    this.shape = shape;
    this.values = values;
  }

  get typeName(): string {
    return this.shape.name;
  }

  field(name: string): Value {
    const value = this.values[this.shape.fields.indexOf(name)];
    if (value === undefined) throw new Error(`${this.typeName} has no field ${name}`);
    return value;
  }
}

export class NilPointer {
  readonly to: Shape;

  constructor(to: Shape) {
    this.to = to;
  }
}

export function structType<F extends string>(
  name: string,
  fields: readonly F[],
  methods: Readonly<Record<string, Func>> = {},
): { of(values: Readonly<Record<F, Value>>): Struct; readonly nil: Value } {
  const shape = { name, fields, methods: new Map(Object.entries(methods)) };
  return {
    of: (values) =>
      new Struct(
        shape,
        fields.map((field) => values[field]),
      ),
    nil: new NilPointer(shape),
  };
}

export const isSlice = (value: Result): value is readonly Value[] => Array.isArray(value);
export const isInt = (value: Result): value is number | bigint =>
  typeof value === 'number' || typeof value === 'bigint';

export function integerOf(value: Result): number | bigint | undefined {
  if (isInt(value)) return value;
  return value instanceof Byte ? value.byte : undefined;
}

export function isTrue(value: Result): boolean {
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (isSlice(value)) return value.length > 0;
  if (value instanceof GoMap) return value.entries.size > 0;
  if (value instanceof Byte) return value.byte !== 0;
  if (value instanceof Float) return value.value !== 0;
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return !(value instanceof NilPointer);
}

/** As `%T` spells it. A slice does not know the type of its elements. */
export function typeOf(value: Result): string {
  if (value === null || value === undefined) return '<nil>';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'bool';
  if (isInt(value)) return 'int';
  if (isSlice(value)) return '[]interface {}';
  if (value instanceof GoMap) return `map[string]${value.zero === null ? 'interface {}' : typeOf(value.zero)}`;
  if (value instanceof Struct) return value.typeName;
  if (value instanceof NilPointer) return `*${value.to.name}`;
  if (value instanceof Byte) return 'uint8';
  if (value instanceof Float) return 'float64';
  return value instanceof Complex ? 'complex128' : 'func';
}
