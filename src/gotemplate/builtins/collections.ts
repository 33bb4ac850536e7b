import { byteLength, fromBytes, toBytes } from '../utf8.ts';
import { Byte, GoMap, integerOf, isSlice, typeOf, type Value } from '../values.ts';

/** A slice of a slice can be widened again, up to its capacity. */
type Slice = readonly Value[] & { readonly capacity?: readonly Value[] };

export function length(item: Value): number {
  if (typeof item === 'string') return byteLength(item);
  if (isSlice(item)) return item.length;
  if (item instanceof GoMap) return item.entries.size;
  throw new Error(`${typeOf(item)} has no length`);
}

function position(value: Value, last: number): number {
  const at = integerOf(value);
  if (at === undefined) throw new Error(`an index must be an integer, but is ${typeOf(value)}`);
  if (at < 0 || at > last) throw new Error(`index out of range: ${String(at)}`);
  return Number(at);
}

function elementOf(item: Value, key: Value): Value {
  if (item instanceof GoMap) {
    if (typeof key !== 'string') throw new Error(`a map's key must be a string, but is ${typeOf(key)}`);
    return item.get(key);
  }
  if (isSlice(item)) return item[position(key, item.length - 1)] ?? null;
  if (typeof item !== 'string') throw new Error(`cannot index ${typeOf(item)}`);
  const bytes = toBytes(item);
  return new Byte(bytes.readUint8(position(key, bytes.length - 1)));
}

export function index(item: Value, ...keys: Value[]): Value {
  if (item === null) throw new Error('cannot index nil');
  return keys.reduce<Value>(elementOf, item);
}

function boundsOf(indexes: readonly Value[], size: number, capacity: number): [number, number, number] {
  const [start = 0, end = size, limit = capacity] = indexes.map((each) => position(each, capacity));
  if (start > end) throw new Error(`invalid slice index: ${start} > ${end}`);
  if (end > limit) throw new Error(`invalid slice index: ${end} > ${limit}`);
  return [start, end, limit];
}

export function slice(item: Value, ...indexes: Value[]): Value {
  if (typeof item === 'string') {
    if (indexes.length > 2) throw new Error('a string takes at most 2 indexes');
    const bytes = toBytes(item);
    const [start, end] = boundsOf(indexes, bytes.length, bytes.length);
    return fromBytes(bytes.subarray(start, end));
  }
  if (!isSlice(item)) throw new Error(`cannot slice ${typeOf(item)}`);
  if (indexes.length > 3) throw new Error('a slice takes at most 3 indexes');
  const { capacity = item }: Slice = item;
  const [start, end, limit] = boundsOf(indexes, item.length, capacity.length);
  return Object.assign(capacity.slice(start, end), { capacity: capacity.slice(start, limit) });
}
