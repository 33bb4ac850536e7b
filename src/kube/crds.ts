/** What Helm leaves undone for custom kinds: upgrading their definitions, and freeing their objects at an uninstall. */
import * as z from 'zod';
import { pluralOf, type CustomKind, type Definition } from '../api/crds/definition.ts';
import { unlessGone } from './api-error.ts';
import type { Client } from './client.ts';
import { isConflict, setFinalizer } from './finalizers.ts';
import { metadata, parseObject, type Kind, type KubeObject } from './kind.ts';
import { ListWatch } from './list-watch.ts';
import { condition } from './status.ts';

const VERSION_ANNOTATION = 'fairlead.io/version';

const definitionObject = z.object({
  metadata,
  status: z.object({ conditions: z.array(condition).nullish() }).optional(),
});

export const DEFINITIONS: Kind<z.infer<typeof definitionObject>> = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
  schema: definitionObject,
};

function isLater(a: string, b: string): boolean {
  const release = (version: string): string => version.replace(/[-+].*/, '');
  return release(a).localeCompare(release(b), 'en', { numeric: true }) > 0;
}

/** An older schema would drop the newer fields from users' objects, so a later release's definition stays. */
export async function applyDefinition(
  client: Client,
  definition: Definition,
  version: string,
  fieldManager: string,
): Promise<string> {
  const { name } = definition.metadata;
  const before = (await client.get(DEFINITIONS, { name }))?.metadata;
  const installed = before?.annotations?.[VERSION_ANNOTATION];
  if (installed !== undefined && isLater(installed, version))
    return `${name} is kept: it is from Fairlead ${installed}`;
  const stamped = {
    ...definition,
    metadata: { ...definition.metadata, annotations: { [VERSION_ANNOTATION]: version } },
  };
  const after = (await client.apply(DEFINITIONS, { name }, stamped, { fieldManager })).metadata;
  return `${name} is ${!before ? 'created' : before.generation === after.generation ? 'unchanged' : 'upgraded'}`;
}

/** Takes the finalizers off every object of a kind, and gives the number of objects that had one. */
export async function releaseObjects(
  client: Client,
  custom: CustomKind,
  finalizers: readonly string[],
): Promise<number> {
  const namespaced = custom.scope === 'Namespaced';
  const kind: Kind<KubeObject> = { ...DEFINITIONS, ...custom, plural: pluralOf(custom), namespaced };
  const held: [KubeObject, string][] = [];
  const note = (raw: object): void => {
    const object = parseObject(kind, raw);
    for (const name of finalizers) if (object.metadata.finalizers?.includes(name)) held.push([object, name]);
  };
  await new ListWatch(client, kind, { metadataOnly: true }).list(note, new AbortController().signal).catch(unlessGone);
  const results = await Promise.allSettled(
    held.map(([object, name]) => setFinalizer(client, kind, object, name, false)),
  );
  const failures = results.filter((result) => result.status === 'rejected');
  for (const { reason } of failures) if (!isConflict(reason)) throw reason;
  // An object that changed meanwhile is listed again.
  const late = failures.length === 0 ? 0 : await releaseObjects(client, custom, finalizers);
  return held.length - failures.length + late;
}
