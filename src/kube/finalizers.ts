import { hasStatus, unlessGone } from './api-error.ts';
import type { Client } from './client.ts';
import type { Kind, KubeObject } from './kind.ts';

/** Adds or removes one finalizer. A list can only be patched whole, so it fails if the object has changed meanwhile. */
export async function setFinalizer<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  object: T,
  finalizer: string,
  wanted: boolean,
): Promise<T | undefined> {
  const { finalizers = [], resourceVersion } = object.metadata;
  if (finalizers.includes(finalizer) === wanted) return object;
  const changed = wanted ? [...finalizers, finalizer] : finalizers.filter((each) => each !== finalizer);
  return client.patch(kind, object.metadata, { metadata: { resourceVersion, finalizers: changed } }).catch(unlessGone);
}

/** Someone else wrote first. The retry will see what they wrote, so this is not worth a log line. */
export function isConflict(error: unknown): boolean {
  return hasStatus(error, 409);
}
