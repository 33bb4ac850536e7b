/** Runs a schema, and puts what it finds into words. */
import * as z from 'zod';
import { quote } from '../api/fields.ts';
import { nearest } from '../api/near-miss.ts';
import type { FieldPath } from '../api/problem.ts';

export interface Finding {
  readonly path: FieldPath;
  readonly part: 'key' | 'value';
  readonly message: string;
}

export interface Checked<T> {
  readonly value: T | undefined;
  readonly errors: readonly Finding[];
  readonly warnings: readonly Finding[];
}

const LONG_LIST = 5000;

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  string: 'text',
};
/** The same thing in the other route format, or in `ip route`. */
const SYNONYMS = new Map(
  Object.entries({ via: 'gateway', to: 'destination', src: 'source', device: 'dev', interface: 'dev' }),
);

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Text of the wrong type is not quoted, since it may be a key or a password. */
function wordIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing';
  if (issue.code !== 'invalid_type') return undefined;
  const found = typeof issue.input === 'string' ? 'text' : issue.input === null ? 'empty' : quote(issue.input);
  return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${found}`;
}

/** The last field of a path, with any positions after it: `from[2]`. */
function fieldName(path: FieldPath): string {
  const start = path.findLastIndex((step) => typeof step === 'string');
  if (start < 0) return 'the document';
  return path
    .slice(start)
    .map((step, index) => (index === 0 ? String(step) : `[${String(step)}]`))
    .join('');
}

function fieldsAt(schema: z.core.$ZodType, path: FieldPath): string[] {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return fieldsAt(schema.unwrap(), path);
  if (schema instanceof z.ZodPipe) return [...fieldsAt(schema.in, path), ...fieldsAt(schema.out, path)];
  if (schema instanceof z.ZodArray) return fieldsAt(schema.element, path.slice(1));
  if (!(schema instanceof z.ZodObject)) return [];
  const shape: z.core.$ZodShape = schema.shape;
  if (path.length === 0) return Object.keys(shape);
  const child = shape[String(path[0])];
  return child ? fieldsAt(child, path.slice(1)) : [];
}

function hasLongList(value: unknown, depth: number): boolean {
  if (Array.isArray(value)) return value.length > LONG_LIST;
  return depth > 0 && isMapping(value) && Object.values(value).some((child) => hasLongList(child, depth - 1));
}

function mappingAt(root: unknown, path: FieldPath): Record<string, unknown> {
  const value = path.reduce<unknown>((parent, step) => Reflect.get(Object(parent), step), root);
  return isMapping(value) ? value : {};
}

/** With `unknownFields: 'warn'`, an unknown field that is no near miss is taken out of `input` and only warned of. */
export function check<T>(schema: z.ZodType<T>, input: unknown, unknownFields: 'refuse' | 'warn'): Checked<T> {
  // Compiling a schema takes some milliseconds, and halves the time for each row after that.
  const result = (hasLongList(input, 2) ? z.compile(schema) : schema).safeParse(input, { error: wordIssue });
  if (result.success) return { value: result.data, errors: [], warnings: [] };

  const errors: Finding[] = [];
  const warnings: Finding[] = [];
  const explained = new Set<string>();
  for (const issue of result.error.issues) {
    if (issue.code !== 'unrecognized_keys') continue;
    const [known, mapping] = [fieldsAt(schema, issue.path), mappingAt(input, issue.path)];
    for (const key of issue.keys) {
      // Short names are all near each other, so one that is already there is not what was meant.
      const candidates = known.filter((field) => field.length > 3 || !(field in mapping));
      const near = nearest(key, candidates) ?? candidates.find((field) => field === SYNONYMS.get(key));
      const finding = { path: [...issue.path, key], part: 'key' } as const;
      if (near !== undefined) {
        errors.push({ ...finding, message: `unknown field ${quote(key)}: did you mean ${near}?` });
        explained.add([...issue.path, near].join());
      } else if (unknownFields === 'refuse') {
        errors.push({ ...finding, message: `unknown field ${quote(key)}: the fields here are ${known.join(', ')}` });
      } else {
        warnings.push({ ...finding, message: `unknown field ${quote(key)} is ignored` });
        Reflect.deleteProperty(mapping, key);
      }
    }
  }
  if (warnings.length > 0) return { ...check(schema, input, 'refuse'), warnings };

  const misspeltIn = new Set(errors.map(({ path }) => path.slice(0, -1).join()));
  for (const { code, path, message } of result.error.issues) {
    // A misspelt field is also a missing one, which needs no second message.
    const follows =
      message === 'is missing' ? explained.has(path.join()) : code === 'custom' && misspeltIn.has(path.join());
    if (code !== 'unrecognized_keys' && !follows)
      errors.push({ path, part: 'value', message: `${fieldName(path)} ${message}` });
  }
  return { value: undefined, errors, warnings };
}
