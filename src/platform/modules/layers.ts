/** The layers of values that lie below a schema's defaults. Pure. */
import { merge, objectAt, type JsonObject } from '../json.ts';
import type { Shared } from './catalogue.ts';
import type { ModuleFolder } from './folder.ts';

export function globalBase(
  facts: JsonObject,
  shared: Pick<Shared, 'values' | 'digests'>,
  folders: readonly ModuleFolder[],
): JsonObject {
  const own = folders.filter(({ digests }) => Object.keys(digests).length > 0);
  const digests = merge(shared.digests, Object.fromEntries(own.map(({ key, digests: each }) => [key, each])));
  return merge(facts, { modulesImages: { digests } }, objectAt(shared.values, 'global'));
}

export function moduleBase(shared: Pick<Shared, 'values'>, { key, defaults, origin }: ModuleFolder): JsonObject {
  return merge(objectAt(shared.values, key), objectAt(defaults, key), { registry: origin?.registry });
}
