/** Reads collections once or by watches, and tells what is not installed from what the caller may not see. */
import { hasStatus } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { listAll, type Selection } from '../../kube/list-watch.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';

export type Listing<T> = readonly T[] | 'absent' | 'forbidden';

/** Gives what the collection holds at the time of the call. */
export type Collection<T> = () => Listing<T>;
export type Open = <T extends KubeObject>(kind: Kind<T>, selection?: Selection) => Promise<Collection<T>>;

export function itemsOf<T>(listing: Listing<T>): readonly T[] {
  return typeof listing === 'string' ? [] : listing;
}

export function ifForbidden(listing: Listing<unknown>, what: string, consequence: string): string[] {
  return listing === 'forbidden' ? [`you may not list ${what}, so ${consequence}`] : [];
}

/** RBAC refuses before the server looks for the kind, but every user may ask which groups there are. */
async function isInstalled(client: Client, { apiVersion }: Kind<unknown>): Promise<boolean> {
  if (!apiVersion.includes('/')) return true;
  return client.transport.json({ method: 'GET', path: `/apis/${apiVersion}`, lane: 'objects', signal: undefined }).then(
    () => true,
    (error: unknown) => !hasStatus(error, 404),
  );
}

export function openOnce(client: Client): Open {
  return async <T extends KubeObject>(kind: Kind<T>, selection?: Selection) => {
    const listing: Listing<T> = await listAll(client, kind, selection).catch(async (error: unknown) => {
      if (!hasStatus(error, 403, 404)) throw error;
      return hasStatus(error, 403) && (await isInstalled(client, kind)) ? 'forbidden' : 'absent';
    });
    return () => listing;
  };
}

export function openWatched(client: Client, log: Logger, onChange: () => void, signal: AbortSignal): Open {
  // With this, a caller who may list but not watch gets a new list every few seconds.
  const dispensable = { statuses: [403], witness: () => Promise.resolve(), onRefused: () => undefined };
  return async (kind, selection) => {
    const first = await openOnce(client)(kind, selection);
    if (typeof first() === 'string') return first;
    const informer = new Informer(client, kind, { ...selection, log, onChange, dispensable });
    void informer.run(signal);
    await Promise.race([informer.synced, untilAborted(signal)]);
    return informer.hasSynced ? () => informer.list() : first;
  };
}

/** Across namespaces, or else in `home`. Finding nothing there proves nothing, since the install may be elsewhere. */
export async function openAnywhere<T extends KubeObject>(
  open: Open,
  kind: Kind<T>,
  selection: Selection,
  home: string,
): Promise<Collection<T>> {
  const everywhere = await open(kind, selection);
  if (everywhere() !== 'forbidden') return everywhere;
  const atHome = await open(kind, { ...selection, namespace: home });
  return itemsOf(atHome()).length > 0 ? atHome : everywhere;
}
