/** From a ModuleConfig's spec to settings of the newest version. What the user wrote is never rewritten. */
import type { ModuleConfigSpec } from '../../api/module.ts';
import { isMapping } from '../../manifests/check.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { applyJq } from '../jq.ts';
import type { JsonObject } from '../json.ts';
import type { Schema } from './schema.ts';

export interface SettingsFormat {
  /** With none, any settings pass. */
  readonly schema?: Schema;
  readonly version: number;
  /** By the version that they lead to. */
  readonly conversions: ReadonlyMap<number, readonly string[]>;
}

const CONVERSION_TIMEOUT_MS = 5000;

function hasSettings({ settings = {} }: ModuleConfigSpec): boolean {
  return Object.keys(settings).length > 0;
}

/** Oldest first. */
function knownVersions({ version, conversions }: SettingsFormat): number[] {
  const versions = [version];
  for (let each = version; conversions.has(each); each--) versions.unshift(each - 1);
  return versions;
}

export function warningsOf(format: SettingsFormat, spec: ModuleConfigSpec): string[] {
  if (!spec.version) return [];
  if (!hasSettings(spec)) return ['spec.version has no effect without spec.settings'];
  return spec.version < format.version
    ? [`spec.version ${spec.version} is old, and its settings are converted: write them for version ${format.version}`]
    : [];
}

/** Throws if the version is missing or unknown, or if a conversion fails. */
export async function convertSettings(
  format: SettingsFormat,
  spec: ModuleConfigSpec,
  signal: AbortSignal,
): Promise<JsonObject> {
  const { version } = spec;
  if (!hasSettings(spec)) return {};
  const known = knownVersions(format);
  if (!version) throw new Error(`spec.settings needs spec.version: the newest is ${format.version}`);
  if (!known.includes(version)) throw new Error(`spec.version ${version} is unknown: use ${known.join(' or ')}`);
  let settings: JsonObject = spec.settings ?? {};
  for (const next of known.filter((each) => each > version)) {
    const filters = format.conversions.get(next) ?? [];
    try {
      const chain = ['.', ...filters].map((filter) => `(\n${filter}\n)`).join('|');
      const converted = await applyJq(chain, settings, signal, CONVERSION_TIMEOUT_MS);
      if (!isMapping(converted)) throw new Error('the result is not one mapping');
      settings = converted;
    } catch (error) {
      throw new Error(`spec.settings cannot be converted to version ${next}: ${messageOf(error)}`, { cause: error });
    }
  }
  return settings;
}

/** Throws if converted settings do not fit the schema. `old` are those that they replace. */
export function checkSettings({ schema }: SettingsFormat, settings: JsonObject, old?: JsonObject): void {
  schema?.check('spec.settings', schema.withDefaults(settings), { old: old && schema.withDefaults(old) });
}
