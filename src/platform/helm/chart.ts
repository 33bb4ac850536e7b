/** A module's folder as a chart that Helm can load. */
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { camelName } from '../../api/module-files.ts';
import { GLOBAL } from '../../api/module.ts';
import { readMapping, unlessAbsent } from '../documents.ts';
import { listFiles, NOT_CHART } from '../modules/files.ts';

export interface Chart {
  readonly dir: string;
  /** Its render depends on the cluster's objects. */
  readonly usesLookup: boolean;
  readonly usesCapabilities: boolean;
}

const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;

/**
 * Copies the chart to `dir`, which also keeps it still while Helm reads it. Of its values.yaml, the keys that are layers
 * of the values already stay behind: Helm would bring back what a hook has removed.
 */
export async function stageChart(module: { readonly name: string; readonly dir: string }, dir: string): Promise<Chart> {
  const files = await listFiles(module.dir, (name) => [...NOT_CHART, 'values.yaml'].includes(name));
  const defaults = Object.entries((await readMapping(path.join(module.dir, 'values.yaml'))) ?? {});
  const made = {
    'Chart.yaml': { apiVersion: 'v2', name: module.name, version: '0.0.1' },
    'values.yaml': Object.fromEntries(defaults.filter(([key]) => key !== GLOBAL && key !== camelName(module.name))),
  };
  await mkdir(dir, { recursive: true });
  await Promise.all(
    Object.entries(made).map(([name, value]) => writeFile(path.join(dir, name), JSON.stringify(value))),
  );
  await copyFile(path.join(module.dir, '.helmignore'), path.join(dir, '.helmignore')).catch(unlessAbsent);
  const words = await Promise.all(
    files.map(async ({ name }) => {
      const bytes = await readFile(path.join(module.dir, name));
      await mkdir(path.dirname(path.join(dir, name)), { recursive: true });
      await writeFile(path.join(dir, name), bytes);
      if (!/^(templates|charts)\//.test(name)) return [];
      const text = name.endsWith('.tgz') ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes;
      return text.toString().match(/\blookup(?=\s+["$.(])|\.Capabilities\b/g) ?? [];
    }),
  );
  const used = new Set(words.flat());
  return { dir, usesLookup: used.has('lookup'), usesCapabilities: used.has('.Capabilities') };
}
