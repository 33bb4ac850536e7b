/** A module's schema for its settings or its values. Its messages name fields, and never quote a value. */
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import formats from 'ajv-formats';
import { RE2JS } from 're2js';
import { didYouMean } from '../../api/near-miss.ts';
import { objectAt, valueAt, type JsonObject } from '../json.ts';
import { closed, listAt, toJsonSchema, withDefaults, withoutReferences } from './openapi.ts';
import { brokenRules, checkRules } from './rules.ts';

const MAX_PROBLEMS = 5;

/** Modules' patterns are Go's, and none of those can take long. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 're2' },
);

/** An instance keeps every schema that it has seen, so each gets its own. */
function compile(schema: JsonObject): ValidateFunction {
  const options = { strict: false, allErrors: true, verbose: true, ownProperties: true, logger: false } as const;
  const ajv = new Ajv({ ...options, meta: false, validateSchema: false, code: { regExp, optimize: false } });
  return formats.default(ajv, { keywords: false }).compile(schema);
}

function describe(root: string, { instancePath, keyword, params, message = '', parentSchema }: ErrorObject): string {
  const steps = instancePath.split('/').slice(1);
  const place =
    root + steps.map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step.replaceAll('~1', '/')}`)).join('');
  const param = (name: string): string => String(valueAt(params, name));
  switch (keyword) {
    case 'required':
      return `${place}.${param('missingProperty')} is required`;
    case 'additionalProperties': {
      const name = param('additionalProperty');
      return `${place}.${name} is not a known field${didYouMean(name, Object.keys(objectAt(parentSchema, 'properties')))}`;
    }
    case 'enum':
      return `${place} must be one of ${listAt(params, 'allowedValues').map(String).join(', ')}`;
    default:
      return `${place} ${message.replace('NOT', 'not')}`;
  }
}

export class Schema {
  readonly #schema: JsonObject;
  readonly #validate: ValidateFunction;
  #validateForHelm: ValidateFunction | undefined;

  /** Throws if the schema is not one. */
  constructor(written: JsonObject) {
    this.#schema = closed(withoutReferences(written));
    checkRules(this.#schema);
    this.#validate = compile(toJsonSchema(this.#schema, false));
  }

  withDefaults(value: JsonObject): JsonObject {
    return withDefaults(this.#schema, value);
  }

  /** Throws what is wrong with a value. `name` starts each field's path. */
  check(name: string, value: JsonObject, { old, forHelm }: { old?: JsonObject; forHelm?: boolean } = {}): void {
    const validate = forHelm ? (this.#validateForHelm ??= compile(toJsonSchema(this.#schema, true))) : this.#validate;
    const found = validate(value)
      ? brokenRules(this.#schema, name, value, old)
      : (validate.errors ?? [])
          .filter(({ schemaPath }) => !/\/(oneOf|anyOf)\/\d/.test(schemaPath))
          .map((error) => describe(name, error));
    const problems = [...new Set(found)];
    const more = problems.length > MAX_PROBLEMS ? `; and ${problems.length - MAX_PROBLEMS} more` : '';
    if (problems.length > 0) throw new Error(problems.slice(0, MAX_PROBLEMS).join('; ') + more);
  }
}
