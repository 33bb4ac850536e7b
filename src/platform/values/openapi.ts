/** Modules' OpenAPI dialect: its references and extensions, its closed objects, and its defaults. All pure. */
import { isMapping } from '../../manifests/check.ts';
import { MAX_NESTING } from '../../manifests/limits.ts';
import { objectAt, valueAt, type JsonObject } from '../json.ts';

const MAPS = ['properties', 'patternProperties'];
const CHILDREN = ['items', 'additionalProperties', 'not', 'allOf', 'anyOf', 'oneOf'];
const PLAIN = new Set([
  ...['type', 'enum', 'const', 'format', 'pattern', 'required', 'multipleOf', 'uniqueItems'],
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'],
  ...['Length', 'Items', 'Properties'].flatMap((what) => [`min${what}`, `max${what}`]),
]);
const MAX_NODES = 100_000;

export function listAt(root: unknown, ...path: readonly string[]): readonly unknown[] {
  const found = valueAt(root, ...path);
  return Array.isArray(found) ? found : [];
}

function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** The schema with each schema directly in it changed. */
function mapChildren(schema: JsonObject, change: (child: JsonObject) => JsonObject): JsonObject {
  const each = (child: unknown): unknown =>
    Array.isArray(child) ? child.map(each) : isMapping(child) ? change(child) : (child ?? {});
  return mapValues(schema, (value, key) =>
    MAPS.includes(key) && isMapping(value) ? mapValues(value, each) : CHILDREN.includes(key) ? each(value) : value,
  );
}

export function withoutReferences(root: JsonObject): JsonObject {
  let nodes = 0;
  const expand = ({ $ref, ...own }: JsonObject, depth: number): JsonObject => {
    if (depth > MAX_NESTING || ++nodes > MAX_NODES) throw new Error('its $refs form a cycle, or expand too far');
    if (typeof $ref !== 'string') return mapChildren(own, (child) => expand(child, depth + 1));
    const target = $ref.startsWith('#/') ? valueAt(root, ...$ref.slice(2).split('/')) : undefined;
    if (!isMapping(target)) throw new Error(`$ref ${$ref} names no schema in this file`);
    return expand({ ...target, ...own }, depth + 1);
  };
  return expand(root, 0);
}

/** What `x-extend` makes of a schema. Its own keywords win. */
export function extended(schema: JsonObject, parent: JsonObject): JsonObject {
  const inherited = Object.entries(parent).filter(([key]) => /^(x-|title$|description$)/.test(key));
  const maps = [...MAPS, 'definitions'].map((key): [string, JsonObject] => [
    key,
    { ...objectAt(parent, key), ...objectAt(schema, key) },
  ]);
  const required = [...new Set([...listAt(parent, 'required'), ...listAt(schema, 'required')])];
  return { ...Object.fromEntries(inherited), ...schema, ...Object.fromEntries(maps), required };
}

function isOpen(schema: JsonObject): boolean {
  return schema.additionalProperties !== undefined || schema['x-kubernetes-preserve-unknown-fields'] === true;
}

/** Refuses unknown fields, down to a property that has its own word on them. */
export function closed(schema: JsonObject): JsonObject {
  const { properties, items } = schema;
  const property = (child: unknown): unknown => (isMapping(child) && !isOpen(child) ? closed(child) : child);
  return {
    ...schema,
    ...(!isOpen(schema) && [schema.type ?? 'object'].flat().includes('object') && { additionalProperties: false }),
    ...(isMapping(properties) && { properties: mapValues(properties, property) }),
    ...(isMapping(items) && { items: closed(items) }),
  };
}

/** Plain JSON Schema. With `forHelm`, what only a chart needs is required too. */
export function toJsonSchema(schema: JsonObject, forHelm: boolean): JsonObject {
  const known = Object.entries(schema).filter(
    ([key, value]) => value !== null && (PLAIN.has(key) || MAPS.includes(key) || CHILDREN.includes(key)),
  );
  const plain = new Map(
    Object.entries(mapChildren(Object.fromEntries(known), (child) => toJsonSchema(child, forHelm))),
  );
  for (const [bound, flag] of Object.entries({ minimum: 'exclusiveMinimum', maximum: 'exclusiveMaximum' })) {
    if (schema[flag] === true && bound in schema) plain.set(flag, schema[bound]);
    else if (typeof schema[flag] === 'boolean') plain.delete(flag);
  }
  if (schema['x-kubernetes-int-or-string'] === true) plain.set('type', ['integer', 'string']);
  if (schema.nullable === true || schema['x-nullable'] === true) {
    if (plain.has('type')) plain.set('type', [plain.get('type'), 'null'].flat());
    if (plain.has('enum')) plain.set('enum', [...listAt(schema, 'enum'), null]);
  }
  if (forHelm) plain.set('required', [...listAt(schema, 'required'), ...listAt(schema, 'x-required-for-helm')]);
  return Object.fromEntries(plain);
}

/** The schema of one field of a mapping. */
export function fieldSchema(schema: JsonObject, key: string): JsonObject {
  const own = valueAt(schema, 'properties', key);
  return isMapping(own) ? own : objectAt(schema, 'additionalProperties');
}

/** Fills gaps only. A nested default needs its parent. */
export function withDefaults(schema: JsonObject, value: JsonObject): JsonObject {
  const within = (child: JsonObject, each: unknown): unknown => {
    if (Array.isArray(each)) return each.map((item) => within(objectAt(child, 'items'), item));
    return isMapping(each) ? withDefaults(child, each) : each;
  };
  const defaults = Object.entries(objectAt(schema, 'properties'))
    .map(([key, child]) => [key, valueAt(child, 'default')] as const)
    .filter(([, byDefault]) => byDefault !== undefined && byDefault !== null);
  return mapValues({ ...Object.fromEntries(defaults), ...value }, (each, key) =>
    within(fieldSchema(schema, key), each),
  );
}
