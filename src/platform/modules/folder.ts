/** Reads a module's folder. */
import { stat } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import {
  camelName,
  conversionFile,
  moduleDefinition,
  moduleName,
  type ModuleDefinition,
} from '../../api/module-files.ts';
import { GLOBAL } from '../../api/module.ts';
import { globalSettings, platformSettings } from '../../api/platform-settings.ts';
import { InvalidInput, type Diagnostic } from '../../manifests/diagnostic.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { invalid, parseChecked, readMapping, readSource, unlessAbsent } from '../documents.ts';
import { objectAt, type JsonObject } from '../json.ts';
import { extended } from '../values/openapi.ts';
import { Schema } from '../values/schema.ts';
import type { SettingsFormat } from '../values/settings.ts';
import { listFiles } from './files.ts';
import { isRange, moduleRequirement } from './versions.ts';

/** What has settings, values and hooks: a module, or the global part. */
export interface Configurable {
  readonly name: string;
  readonly key: string;
  readonly dir: string;
  readonly fingerprint: string;
  readonly settings: SettingsFormat;
  readonly valuesSchema?: Schema;
}

/** Of a module that was downloaded. */
export interface Origin {
  readonly source: string;
  readonly version: string;
  /** The module's value `registry`. */
  readonly registry: JsonObject;
}

export interface ModuleFolder extends Configurable {
  readonly definition: ModuleDefinition;
  readonly weight: number;
  /** Its whole values.yaml. */
  readonly defaults: JsonObject;
  readonly digests: JsonObject;
  readonly hasChart: boolean;
  readonly hasEnabledScript: boolean;
  readonly origin?: Origin;
  readonly warnings: readonly Diagnostic[];
}

const PARTS = ['module.yaml', 'Chart.yaml', 'values.yaml', 'templates', 'hooks', 'crds', 'openapi', 'enabled'];
const DEFAULT_WEIGHT = 900;
const REGISTRY_VALUE = { properties: { registry: { type: 'object', additionalProperties: true } } };

function builtInFormat(schema: z.ZodType, version: number): SettingsFormat {
  const conversions = new Map(version > 1 ? [[version, []]] : []);
  return { schema: new Schema(z.toJSONSchema(schema, { target: 'openapi-3.0' })), version, conversions };
}

export function platformFormat(): SettingsFormat {
  return builtInFormat(platformSettings, 1);
}

export function globalFormat(): SettingsFormat {
  return builtInFormat(globalSettings, 2);
}

/** A folder is named `NAME` or `WEIGHT-NAME`. */
export function namesOf(dir: string): { readonly name: string; readonly weight: number } {
  const [, weight = DEFAULT_WEIGHT, name = ''] = /^(?:(\d{1,9})-)?(.*)$/s.exec(path.basename(path.resolve(dir))) ?? [];
  return { name, weight: Number(weight) };
}

function schemaOf(file: string, written: JsonObject): Schema {
  try {
    return new Schema(written);
  } catch (error) {
    throw invalid(file, `is not a valid schema: ${messageOf(error)}`);
  }
}

async function readConversions(dir: string): Promise<Map<number, string[]>> {
  const conversions = new Map<number, string[]>();
  for (const { name } of await listFiles(dir, (each) => !/^v\d+\.ya?ml$/i.test(each))) {
    const source = await readSource(path.join(dir, name));
    if (!source) continue;
    const { version, conversions: filters } = parseChecked(source, conversionFile);
    if (conversions.has(version)) throw invalid(source.name, `another file converts to version ${version} too`);
    conversions.set(version, filters);
  }
  return conversions;
}

async function readSchemas(dir: string, added?: JsonObject): Promise<Pick<Configurable, 'settings' | 'valuesSchema'>> {
  const [configFile, valuesFile] = [
    path.join(dir, 'openapi/config-values.yaml'),
    path.join(dir, 'openapi/values.yaml'),
  ];
  const [config, own] = [await readMapping(configFile), await readMapping(valuesFile)];
  const conversions = await readConversions(path.join(dir, 'openapi/conversions'));
  const stated = Number(config?.['x-config-version'] ?? 1);
  if (!Number.isInteger(stated) || stated < 1)
    throw invalid(configFile, 'x-config-version must be a whole number from 1');
  const values = own?.['x-extend'] ? extended(own, config ?? {}) : own;
  return {
    settings: {
      schema: config && schemaOf(configFile, config),
      version: Math.max(stated, ...conversions.keys()),
      conversions,
    },
    valuesSchema: values && schemaOf(valuesFile, added ? extended(values, added) : values),
  };
}

export async function readDefinition(dir: string, warnings?: Diagnostic[]): Promise<ModuleDefinition | undefined> {
  const source = await readSource(path.join(dir, 'module.yaml'));
  const ranges = moduleDefinition.check(({ value: { requirements = {} }, issues }) => {
    const refuse = (input: string | undefined, ...at: string[]): void => {
      const message = 'must be a range of versions, such as ">= 1.30"';
      if (input && !isRange(input)) issues.push({ code: 'custom', input, message, path: ['requirements', ...at] });
    };
    refuse(requirements.deckhouse, 'deckhouse');
    refuse(requirements.kubernetes, 'kubernetes');
    for (const [name, text] of Object.entries(requirements.modules ?? {}))
      refuse(moduleRequirement(text).range, 'modules', name);
  });
  return source && parseChecked(source, ranges, warnings);
}

/** Throws InvalidInput, with the errors of all its files. `known` is the name, where the folder's own does not tell. */
export async function readModule(
  dir: string,
  fingerprint: string,
  known?: { readonly name: string; readonly origin?: Origin },
): Promise<ModuleFolder> {
  const errors: Diagnostic[] = [];
  const warnings: Diagnostic[] = [];
  const note = (error: unknown): undefined => {
    if (!(error instanceof InvalidInput)) throw error;
    return void errors.push(...error.diagnostics);
  };
  const has = async (name: string): Promise<boolean> => !!(await stat(path.join(dir, name)).catch(unlessAbsent));
  // A folder that has been emptied must not pass for a module that nothing turns on or guards.
  if (!(await Promise.all(PARTS.map(has))).some(Boolean))
    throw invalid(dir, 'is not a module: it has no module.yaml, templates or hooks');
  const named = { ...namesOf(dir), ...known };
  const definition = (await readDefinition(dir, warnings).catch(note)) ?? { name: named.name };
  const { name, weight = named.weight } = definition;
  if (errors.length === 0 && !moduleName.safeParse(name).success)
    errors.push({
      file: dir,
      message: 'needs a module.yaml, or a name in lower case with dashes, such as 100-my-module',
    });
  if (known && name !== known.name) errors.push({ file: dir, message: `holds the module ${name}, not ${known.name}` });
  const schemas = await readSchemas(dir, known?.origin && REGISTRY_VALUE).catch(note);
  const defaults = (await readMapping(path.join(dir, 'values.yaml')).catch(note)) ?? {};
  const digests = objectAt(await readMapping(path.join(dir, 'images_digests.json')).catch(note));
  if (!schemas || errors.length > 0) throw new InvalidInput(errors);
  const hasChart = (await has('templates')) || (await has('Chart.yaml'));
  const hasEnabledScript = await has('enabled');
  const described = { definition, weight, defaults, digests, hasChart, hasEnabledScript, warnings };
  return { name, key: camelName(name), dir, fingerprint, ...schemas, ...described, origin: known?.origin };
}

/** The folder of the global hooks may bring schemas of its own. */
export async function readGlobal(dir: string, fingerprint: string): Promise<Configurable> {
  const { settings, valuesSchema } = await readSchemas(dir);
  const format = settings.schema ? settings : globalFormat();
  return { name: GLOBAL, key: GLOBAL, dir, fingerprint, settings: format, valuesSchema };
}
