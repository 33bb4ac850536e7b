/**
 * From a zod schema to the structural OpenAPI schema of a CRD. Fields, types, bounds and patterns come from zod. What
 * zod holds as code is said again in notes, which are kept apart so that reading a manifest never loads them.
 */
import * as z from 'zod';

export interface CelRule {
  readonly rule: string;
  readonly message: string;
  /** The field to blame, such as `.gateway`. */
  readonly fieldPath?: string;
}

export interface OpenApi {
  readonly description?: string;
  readonly type?: string;
  readonly format?: string;
  readonly default?: boolean | number | string;
  readonly enum?: readonly unknown[];
  readonly pattern?: string;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly maxProperties?: number;
  readonly required?: readonly string[];
  readonly properties?: Readonly<Record<string, OpenApi>>;
  readonly additionalProperties?: OpenApi;
  readonly items?: OpenApi;
  readonly anyOf?: readonly OpenApi[];
  readonly not?: OpenApi;
  readonly 'x-kubernetes-int-or-string'?: true;
  readonly 'x-kubernetes-preserve-unknown-fields'?: true;
  readonly 'x-kubernetes-list-type'?: 'map';
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-validations'?: readonly CelRule[];
}

/** What the server demands of a value beyond its zod type. */
export type Checks = Pick<OpenApi, 'pattern' | 'maxLength' | 'maxItems' | 'maxProperties' | 'anyOf' | 'not'> & {
  readonly rules?: readonly CelRule[];
};

interface Note {
  readonly description?: string;
  readonly checks?: Checks;
  /** Keywords that hold even where the checks are left out. */
  readonly keywords?: OpenApi;
  readonly fields?: Readonly<Record<string, Note>>;
  readonly items?: Note;
  /** Of a map. */
  readonly values?: Note;
}

/** The notes on a value of type `T`. A field that is added to a schema does not compile until it is described. */
export type Notes<T> = Omit<Note, 'fields' | 'items'> &
  (T extends readonly (infer Item)[]
    ? { readonly items?: Notes<Item> }
    : T extends object
      ? string extends keyof T
        ? unknown
        : { readonly fields: FieldNotes<T> }
      : unknown);

export type Described<T> = Notes<T> & { readonly description: string };
export type FieldNotes<T> = { readonly [Field in keyof T]-?: Described<NonNullable<T[Field]>> };

type JsonSchema = z.core.JSONSchema.JSONSchema;

function isSchema(value: JsonSchema['items']): value is JsonSchema {
  return typeof value === 'object' && !Array.isArray(value);
}

/** Zod gives every integer JavaScript's own bounds, which say nothing about the field. */
function realBound(bound: number | undefined): number | undefined {
  return Math.abs(bound ?? 0) === Number.MAX_SAFE_INTEGER ? undefined : bound;
}

function convert(schema: JsonSchema, note: Note = {}): OpenApi {
  const { type, properties, additionalProperties, items } = schema;
  if (typeof type !== 'string') throw new Error(`a CRD needs one type for each field: ${JSON.stringify(schema)}`);
  // A map of anything.
  if (isSchema(additionalProperties) && Object.keys(additionalProperties).length === 0 && !properties) {
    const description = note.description ?? schema.description;
    return { ...(description && { description }), type, 'x-kubernetes-preserve-unknown-fields': true };
  }
  const { rules, ...checks } = note.checks ?? {};
  const fields = Object.entries(properties ?? {}).flatMap(([name, field]) =>
    isSchema(field) ? [[name, convert(field, note.fields?.[name])] as const] : [],
  );
  const converted: OpenApi = {
    description: note.description ?? schema.description,
    type,
    format: type === 'integer' ? 'int64' : schema.format,
    enum: schema.enum,
    // A format comes with zod's pattern for it, which the server has no need of.
    pattern: schema.format === undefined ? schema.pattern : undefined,
    minimum: realBound(schema.minimum),
    maximum: realBound(schema.maximum),
    maxLength: schema.maxLength,
    minItems: schema.minItems,
    maxItems: schema.maxItems,
    ...note.keywords,
    ...checks,
    required: schema.required,
    // The server drops an empty map, and each later apply would count as a change.
    properties: fields.length > 0 ? Object.fromEntries(fields) : undefined,
    additionalProperties: isSchema(additionalProperties) ? convert(additionalProperties, note.values) : undefined,
    items: isSchema(items) ? convert(items, note.items) : undefined,
    'x-kubernetes-validations': rules,
  };
  return Object.fromEntries(Object.entries(converted).filter(([, value]) => value !== undefined));
}

/** A field with no note keeps the description that it has in zod. */
export function toOpenApi<T>(schema: z.ZodType<T>, notes?: NoInfer<Notes<T>>): OpenApi {
  return convert(z.toJSONSchema(schema), notes);
}

function withoutChecks({ description, keywords, fields, items }: Note): Note {
  return {
    description,
    keywords,
    fields: fields && Object.fromEntries(Object.entries(fields).map(([name, note]) => [name, withoutChecks(note)])),
    items: items && withoutChecks(items),
  };
}

/** For a status that repeats part of a spec, which has been checked already. */
export function uncheckedList(description: string, entry: z.ZodType, notes: Note): OpenApi {
  return { description, type: 'array', items: convert(z.toJSONSchema(entry), withoutChecks(notes)) };
}
