/** One module's values, or the global ones: the layers, and hooks' patches on top of them. */
import jsonPatch from 'fast-json-patch';
import * as z from 'zod';
import { isMapping } from '../../manifests/check.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { merge, objectAt, type JsonObject } from '../json.ts';
import type { Schema } from './schema.ts';

export const patchOperation = z.object({
  op: z.enum(['add', 'remove', 'replace', 'move', 'copy', 'test']),
  path: z.string(),
  from: z.string().optional(),
  value: z.unknown().optional(),
});

export type PatchOperation = z.infer<typeof patchOperation>;

/** What an operation came to, so that it can be done again on other layers. */
type Effect = { readonly op: 'add'; readonly path: string; readonly value: unknown } | { op: 'remove'; path: string };

export interface ValuesFormat {
  /** `global`, or the module's name in camel case. */
  readonly key: string;
  readonly settings: { readonly schema?: Schema };
  readonly valuesSchema?: Schema;
}

function isWithin(path: string, parent: string): boolean {
  return path === parent || path.startsWith(`${parent}/`);
}

function valueOf(document: JsonObject, path: string): unknown {
  try {
    return jsonPatch.getValueByPointer(document, path);
  } catch {
    return undefined;
  }
}

function perform(document: JsonObject, effect: Effect): void {
  if (effect.op === 'remove' && valueOf(document, effect.path) === undefined) return;
  try {
    jsonPatch.applyOperation(document, structuredClone(effect), true);
  } catch (error) {
    // The library's message goes on to print the whole document.
    throw new Error(messageOf(error).replace(/\n.*/s, '').toLowerCase(), { cause: error });
  }
}

function effectsOf(document: JsonObject, { op, path, from = '', value }: PatchOperation): Effect[] {
  switch (op) {
    case 'add':
      return [{ op, path, value }];
    case 'remove':
      return [{ op, path }];
    case 'copy':
      return [{ op: 'add', path, value: structuredClone(valueOf(document, from)) }];
    case 'move':
      return [{ op: 'remove', path: from }, ...effectsOf(document, { op: 'copy', path, from })];
    case 'test':
      if (jsonPatch._areEquals(valueOf(document, path), value)) return [];
      throw new Error('the value is another');
    case 'replace':
      throw new Error('use add, which also works when the patch is replayed');
  }
}

/** A write to a field makes earlier ones to it needless. One to a list's item shifts the others, so those all stay. */
function compacted(earlier: readonly Effect[], effect: Effect): Effect[] {
  const isItem = /\/(\d+|-)$/.test(effect.path);
  return [...earlier.filter(({ path }) => isItem || !isWithin(path, effect.path)), effect];
}

export class Values {
  readonly #format: ValuesFormat;
  #effects: readonly Effect[] = [];
  #current: JsonObject = {};
  #settings: JsonObject = {};
  /** The keys `<module>Enabled` that global hooks have set. */
  #switches: JsonObject = {};

  constructor(format: ValuesFormat) {
    this.#format = format;
  }

  get current(): JsonObject {
    return this.#current;
  }

  /** As the user wrote them, in the newest version. */
  get settings(): JsonObject {
    return this.#settings;
  }

  get switches(): JsonObject {
    return this.#switches;
  }

  get patches(): readonly PatchOperation[] {
    return this.#effects;
  }

  /** `base` lies below the defaults. The patches are replayed, but for those whose paths have gone. */
  configure(base: JsonObject, settings: JsonObject): void {
    const { key, settings: format, valuesSchema } = this.#format;
    const merged = merge(base, format.schema?.withDefaults(settings) ?? settings);
    const document = { [key]: structuredClone(valuesSchema?.withDefaults(merged) ?? merged) };
    for (const effect of this.#effects) {
      try {
        perform(document, effect);
      } catch {
        continue;
      }
    }
    this.#settings = settings;
    this.#current = objectAt(document, key);
  }

  /** All of it or, with an error, none. */
  patch(operations: readonly PatchOperation[]): void {
    if (operations.length === 0) return;
    const { key, valuesSchema } = this.#format;
    const document = { ...this.#switches, [key]: structuredClone(this.#current) };
    const isOwn = (path: string): boolean =>
      isWithin(path, `/${key}`) || (key === 'global' && /^\/\w+Enabled$/.test(path));
    let effects = this.#effects;
    for (const operation of operations) {
      try {
        for (const effect of effectsOf(document, operation)) {
          if (!isOwn(effect.path)) throw new Error(`a hook may change only /${key}`);
          perform(document, effect);
          effects = compacted(effects, effect);
        }
      } catch (error) {
        throw new Error(`cannot ${operation.op} ${operation.path}: ${messageOf(error)}`, { cause: error });
      }
    }
    const { [key]: current, ...switches } = document;
    if (!isMapping(current)) throw new Error(`/${key} must stay a mapping`);
    valuesSchema?.check(key, current);
    [this.#effects, this.#current, this.#switches] = [effects, current, switches];
  }

  /** Throws unless the values have all that the chart needs. */
  checkForHelm(): void {
    const { key, valuesSchema } = this.#format;
    valuesSchema?.check(key, this.#current, { forHelm: true });
  }
}
