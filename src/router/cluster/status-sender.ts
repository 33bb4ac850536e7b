/** Writes a status on the condition that the object is unchanged, which keeps others' entries in an atomic list. */
import { ApiError, hasStatus, type Client } from '../../kube/client.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { ListWatch, type RawObject } from '../../kube/list-watch.ts';

export type SendStatus<T> = (object: T, status: object, signal: AbortSignal) => Promise<T>;

export function statusSender<T extends KubeObject>(client: Client, kind: Kind<T>, fieldManager: string): SendStatus<T> {
  const options = { subresource: 'status', fieldManager };
  let mayOnlyUpdate = false;

  /** OpenShift's router role has `update` but not `patch`, and `list` but not `get`. An update needs the whole object. */
  const update: SendStatus<T> = async ({ metadata }, status, signal) => {
    const found: RawObject[] = [];
    const selection = { namespace: metadata.namespace, fieldSelector: `metadata.name=${metadata.name}` };
    await new ListWatch(client, kind, selection).list((object) => found.push(object), signal);
    const [whole] = found;
    if (whole?.metadata.resourceVersion !== metadata.resourceVersion) throw new ApiError(409, 'the object has changed');
    return client.update(kind, metadata, { ...whole, status }, options, signal);
  };
  const patch: SendStatus<T> = ({ metadata }, status, signal) =>
    client.patch(kind, metadata, { metadata: { resourceVersion: metadata.resourceVersion }, status }, options, signal);

  return async (object, status, signal) => {
    const [first, second] = mayOnlyUpdate ? [update, patch] : [patch, update];
    try {
      return await first(object, status, signal);
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      const written = await second(object, status, signal);
      mayOnlyUpdate = second === update;
      return written;
    }
  };
}
