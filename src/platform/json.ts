/** Values, settings and foreign objects, whose shape only a module knows. They are never changed in place. */
import { createHash } from 'node:crypto';
import { isMapping } from '../manifests/check.ts';

export type JsonObject = Readonly<Record<string, unknown>>;

/** The object at a path, or an empty one. */
export function objectAt(root: unknown, ...path: readonly string[]): JsonObject {
  const found = valueAt(root, ...path);
  return isMapping(found) ? found : {};
}

export function valueAt(root: unknown, ...path: readonly string[]): unknown {
  return path.reduce((value, key) => (isMapping(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

/** Later layers win. Objects merge, and anything else replaces. */
export function merge(...layers: readonly JsonObject[]): JsonObject {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const below = merged.get(key);
    if (value !== undefined) merged.set(key, isMapping(below) && isMapping(value) ? merge(below, value) : value);
  }
  return Object.fromEntries(merged);
}

/** The order of keys makes no difference. It fits a label. */
export function checksum(value: unknown): string {
  const sorted = (_: string, each: unknown): unknown =>
    isMapping(each) ? Object.fromEntries(Object.entries(each).sort(([a], [b]) => (a < b ? -1 : 1))) : each;
  return createHash('sha256')
    .update(JSON.stringify(value ?? null, sorted))
    .digest('hex')
    .slice(0, 32);
}

/** Whether `actual` has all that `wanted` has. The API server adds defaults, and drops what is empty. */
export function covers(actual: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    const items: unknown[] = Array.isArray(actual) ? actual : [];
    return items.length === wanted.length && wanted.every((each, index) => covers(items[index], each));
  }
  if (isMapping(wanted)) return Object.entries(wanted).every(([key, each]) => covers(valueAt(actual, key), each));
  return wanted === undefined || (actual ?? null) === wanted;
}

/** The values of a text in which JSON objects or arrays follow one another. Undefined for any other text. */
export function parseJsonStream(text: string): unknown[] | undefined {
  const values: unknown[] = [];
  let [start, depth, quoted] = [0, 0, false];
  try {
    for (const { 0: token, index } of text.matchAll(/\\.|["[\]{}]/gs)) {
      if (token === '"') quoted = !quoted;
      else if (quoted) continue;
      else if ('[{'.includes(token)) depth++;
      else if (--depth === 0) values.push(JSON.parse(text.slice(start, (start = index + 1))));
    }
  } catch {
    return undefined;
  }
  return text.slice(start).trim() === '' ? values : undefined;
}
