/** A package's files: its definition, its schemas, and its chart. */
import { readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { ModuleDefinition } from '../../api/module-files.ts';
import { packageDefinition, type PackageDefinition } from '../../api/package.ts';
import { parseChecked, readMapping, readSource } from '../documents.ts';
import { stageChart, type Chart } from '../helm/chart.ts';
import type { JsonObject } from '../json.ts';
import { listFiles } from '../modules/files.ts';
import { extended } from '../values/openapi.ts';
import { Schema } from '../values/schema.ts';

export interface Bundle {
  readonly definition: PackageDefinition;
  readonly settingsSchema?: JsonObject;
  readonly valuesSchema?: JsonObject;
  readonly defaults: JsonObject;
  readonly digests: JsonObject;
}

/** A template's root is a map, so it can be given the two roots that Helm lacks. The line numbers stay. */
const PRELUDE = '{{ $_ := set . "Application" .Values.Application }}{{ $_ := set . "Platform" .Values.Platform }}';

export async function readBundle(dir: string): Promise<Bundle> {
  const read = (name: string): Promise<JsonObject | undefined> => readMapping(path.join(dir, name));
  const source = await readSource(path.join(dir, 'package.yaml'));
  return {
    definition: source ? parseChecked(source, packageDefinition) : packageDefinition.parse({}),
    settingsSchema: (await read('openapi/settings.yaml')) ?? (await read('openapi/config-values.yaml')),
    valuesSchema: await read('openapi/values.yaml'),
    defaults: (await read('values.yaml')) ?? {},
    digests: (await read('images_digests.json')) ?? {},
  };
}

/** In a module's form. */
export function requirementsOf({ definition }: Bundle): ModuleDefinition['requirements'] {
  const { deckhouse, kubernetes, modules } = definition.requirements ?? {};
  const needed = Object.fromEntries(modules?.mandatory.map(({ name, constraint }) => [name, constraint]) ?? []);
  return { deckhouse: deckhouse?.constraint, kubernetes: kubernetes?.constraint, modules: needed };
}

export function schemasOf({ settingsSchema, valuesSchema }: Bundle): {
  settings: { schema?: Schema };
  valuesSchema?: Schema;
} {
  const values = valuesSchema?.['x-extend'] ? extended(valuesSchema, settingsSchema ?? {}) : valuesSchema;
  return {
    settings: { schema: settingsSchema && new Schema(settingsSchema) },
    valuesSchema: values && new Schema(values),
  };
}

export async function stagePackage(name: string, source: string, dir: string): Promise<Chart> {
  const chart = await stageChart({ name, dir: source }, dir);
  // The first is a layer of the values already, and the second would refuse the two roots.
  for (const file of ['values.yaml', 'values.schema.json']) await rm(path.join(dir, file), { force: true });
  for (const each of await listFiles(path.join(dir, 'templates'), (file) => path.basename(file).startsWith('_'))) {
    const file = path.join(dir, 'templates', each.name);
    await writeFile(file, PRELUDE + new TextDecoder().decode(await readFile(file)));
  }
  return chart;
}
