/** A module's folder as a chart that Helm can load. */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { listFiles, NOT_CHART } from '../modules/files.ts';

export interface Chart {
  readonly dir: string;
  /** Its render depends on the cluster's objects. */
  readonly usesLookup: boolean;
  readonly usesCapabilities: boolean;
}

const MAX_UNPACKED_BYTES = 100 * 1024 * 1024;

/**
 * Copies the chart to `dir`, which also keeps it still while Helm reads it. The module's values.yaml stays behind: it
 * is a layer of the values already, and Helm would bring back what a hook has removed.
 */
export async function stageChart(module: { readonly name: string; readonly dir: string }, dir: string): Promise<Chart> {
  const files = await listFiles(module.dir, (name) => [...NOT_CHART, 'crds', 'values.yaml'].includes(name));
  await mkdir(dir, { recursive: true });
  await writeFile(
    path.join(dir, 'Chart.yaml'),
    JSON.stringify({ apiVersion: 'v2', name: module.name, version: '0.0.1' }),
  );
  const words = await Promise.all(
    files.map(async ({ name }) => {
      const bytes = await readFile(path.join(module.dir, name));
      await mkdir(path.dirname(path.join(dir, name)), { recursive: true });
      await writeFile(path.join(dir, name), bytes);
      const text = name.endsWith('.tgz') ? gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }) : bytes;
      return text.toString().match(/\blookup(?=\s+["$.(])|\.Capabilities\b/g) ?? [];
    }),
  );
  const used = new Set(words.flat());
  return { dir, usesLookup: used.has('lookup'), usesCapabilities: used.has('.Capabilities') };
}
