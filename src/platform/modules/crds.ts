/** A module's CustomResourceDefinitions. Helm never upgrades them, so the platform applies them itself. */
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Definition } from '../../api/crds/definition.ts';
import type { Client } from '../../kube/client.ts';
import { applyDefinition, DEFINITIONS } from '../../kube/crds.ts';
import { isMapping } from '../../manifests/check.ts';
import { parseTyped } from '../../manifests/typed.ts';
import { invalid, readSource } from '../documents.ts';
import { merge, objectAt, valueAt } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { listFiles } from './files.ts';

const ESTABLISHED = { everyMs: 50, withinMs: 30_000 };

function definitionIn(file: string, document: unknown): Definition {
  const name = valueAt(document, 'metadata', 'name');
  if (!isMapping(document) || document.kind !== DEFINITIONS.kind || typeof name !== 'string')
    throw invalid(file, `may hold only named ${DEFINITIONS.kind}s`);
  // A webhook's registration sets the strategy, and a file that states the default must not undo that.
  const { conversion, ...spec } = objectAt(document, 'spec');
  const labels = merge(objectAt(document, 'metadata', 'labels'), { heritage: 'deckhouse' });
  const metadata = { annotations: objectAt(document, 'metadata', 'annotations'), name, labels };
  return { metadata, spec: valueAt(conversion, 'strategy') === 'Webhook' ? { ...spec, conversion } : spec };
}

export async function readCrds(moduleDir: string): Promise<Definition[]> {
  const dir = path.join(moduleDir, 'crds');
  const files = await listFiles(dir, (name) => /^(doc-|_)/.test(path.basename(name)));
  const sources = files
    .filter(({ name }) => /\.(ya?ml|json)$/i.test(name))
    .map(({ name }) => readSource(path.join(dir, name)));
  return (await Promise.all(sources))
    .filter((source) => source !== undefined)
    .flatMap(({ name, text }) => parseTyped(name, text).map((document) => definitionIn(name, document)));
}

/** Resolves once the API server serves them. `version` is Fairlead's, which marks its own definitions. */
export async function applyCrds(
  client: Client,
  definitions: readonly Definition[],
  version: string,
  signal: AbortSignal,
): Promise<void> {
  const apply = async (definition: Definition): Promise<void> => {
    const { name, labels } = definition.metadata;
    if (valueAt(labels, 'app.kubernetes.io/name') === 'fairlead')
      await applyDefinition(client, definition, version, FIELD_MANAGER);
    else await client.apply(DEFINITIONS, { name }, definition, { fieldManager: FIELD_MANAGER }, signal);
    for (const deadline = performance.now() + ESTABLISHED.withinMs; ;) {
      const conditions = (await client.get(DEFINITIONS, { name }, signal))?.status?.conditions ?? [];
      if (conditions.some(({ type, status }) => type === 'Established' && status === 'True')) return;
      const refusal = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
      if (refusal || performance.now() > deadline)
        throw new Error(`the API server does not serve ${name}: ${refusal?.message ?? 'it is not established'}`);
      await sleep(ESTABLISHED.everyMs, undefined, { signal });
    }
  };
  await Promise.all(definitions.map(apply));
}
