/** The CEL rules of `x-deckhouse-validations`. */
import { Environment } from '@marcbachmann/cel-js';
import { isMapping } from '../../manifests/check.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { objectAt, valueAt, type JsonObject } from '../json.ts';
import { fieldSchema, listAt } from './openapi.ts';

const KEYWORD = 'x-deckhouse-validations';

const cel = new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
  .registerVariable('self', 'dyn')
  .registerVariable('oldSelf', 'dyn');

function rulesOf(schema: JsonObject): { expression: string; message: string }[] {
  return listAt(schema, KEYWORD).map((rule) => {
    const [expression, message] = [valueAt(rule, 'expression'), valueAt(rule, 'message')];
    if (typeof expression !== 'string') throw new Error(`a rule of ${KEYWORD} has no expression`);
    return { expression, message: typeof message === 'string' ? message : `must satisfy ${expression}` };
  });
}

/** The library's message goes on to draw the place. */
function reason(error: unknown): string {
  return messageOf(error).replace(/\n.*/s, '');
}

/** Throws if a rule at any depth is not CEL. */
export function checkRules(schema: JsonObject): void {
  for (const { expression } of rulesOf(schema)) {
    try {
      cel.parse(expression);
    } catch (error) {
      throw new Error(`the rule ${JSON.stringify(expression)} is not CEL: ${reason(error)}`, { cause: error });
    }
  }
  const children = [...Object.values(objectAt(schema, 'properties')), schema.items, schema.additionalProperties];
  for (const child of children) if (isMapping(child)) checkRules(child);
}

function withIntegers(schema: JsonObject, value: unknown): unknown {
  if (typeof value === 'number') return schema.type !== 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (Array.isArray(value)) return value.map((item) => withIntegers(objectAt(schema, 'items'), item));
  if (!isMapping(value)) return value;
  const fields = Object.entries(value).map(([key, each]) => [key, withIntegers(fieldSchema(schema, key), each)]);
  return Object.fromEntries(fields);
}

/** CEL does no sums across int and double. Kubernetes gives a rule ints and Deckhouse doubles, so both are tried. */
function holds(expression: string, schema: JsonObject, self: unknown, oldSelf: unknown): boolean {
  try {
    const typed = { self: withIntegers(schema, self), oldSelf: withIntegers(schema, oldSelf) };
    return cel.evaluate(expression, typed) === true;
  } catch {
    return cel.evaluate(expression, { self, oldSelf }) === true;
  }
}

/** A rule that reads `oldSelf` counts only where there is an old value. */
export function brokenRules(schema: JsonObject, place: string, value: unknown, old: unknown): string[] {
  const own = rulesOf(schema).flatMap(({ expression, message }) => {
    if (old === undefined && /\boldSelf\b/.test(expression)) return [];
    try {
      return holds(expression, schema, value, old ?? null) ? [] : [`${place}: ${message}`];
    } catch (error) {
      return [`${place}: ${message} (${reason(error)})`];
    }
  });
  const inItems = (Array.isArray(value) ? value : []).flatMap((item, index) =>
    brokenRules(objectAt(schema, 'items'), `${place}[${index}]`, item, undefined),
  );
  const inFields = Object.entries(isMapping(value) ? value : {}).flatMap(([key, each]) =>
    brokenRules(fieldSchema(schema, key), `${place}.${key}`, each, valueAt(old, key)),
  );
  return [...own, ...inItems, ...inFields];
}
