/** What the steps under the platform share. */
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../lab/host.ts';
import { apply, conditionOf, get, REGISTRY, scratch, sh } from './site.ts';

export const UPGRADE = `helm upgrade --install fairlead oci://${REGISTRY}/charts/fairlead --set global.platform=true,global.image.tag=modules --wait`;
export const FAIRLEAD = `node ${path.resolve(ROOT, process.env.FAIRLEAD_BINARY ?? 'dist/fairlead.js')}`;

export const fairlead = (args: string) => sh(`${FAIRLEAD} ${args}`);

export const moduleConfig = (name: string, spec: object) =>
  apply({ apiVersion: 'deckhouse.io/v1alpha1', kind: 'ModuleConfig', metadata: { name }, spec });

/** Merges into the platform's own settings. */
export const changeSettings = (settings: object) =>
  sh('kubectl patch moduleconfig/deckhouse --type merge --patch "$(cat)"', JSON.stringify({ spec: { settings } }));

export const isReady = (name: string) =>
  expect.poll(async () => conditionOf(await get(`module/${name}`), 'IsReady')).toMatchObject({ status: 'True' });

export const within = (folder: string, files: object) =>
  Object.fromEntries(Object.entries(files).map(([name, content]) => [`${folder}/${name}`, content]));

/** Pushes an image of the registry with one more layer. */
export async function appendFiles(base: string, files: Record<string, string | object>, name: string) {
  const layer = mkdtempSync(path.join(scratch, 'layer-'));
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(layer, file)), { recursive: true });
    writeFileSync(path.join(layer, file), typeof content === 'string' ? content : JSON.stringify(content), {
      mode: 0o755,
    });
  }
  await sh(`tar -C ${layer} -cf ${layer}.tar $(ls ${layer})
    crane append -b ${REGISTRY}/${base} -f ${layer}.tar -t ${REGISTRY}/${name}`);
}
