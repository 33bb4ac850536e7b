/** The API's two ways to read a collection: a list in pages, and a watch from a version on. */
import * as z from 'zod';
import { errorOf } from './api-error.ts';
import type { Client } from './client.ts';
import { collectionPath, parseObject, type Kind } from './kind.ts';
import type { Call } from './transport.ts';

export interface Selection {
  /** All namespaces, if left out. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** The server then sends nothing but metadata, which for a Node is a small part of it. */
  readonly metadataOnly?: boolean;
}

const PAGE_SIZE = 500;
/**
 * The server ends a watch after this long, with a bookmark just before. So a healthy watch is never silent for as long
 * as the transport allows, and a dead one is noticed even behind a proxy that answers TCP's probes.
 */
const WATCH_SECONDS = { least: 20, spread: 6 };

const identified = z.compile(
  z.object({ metadata: z.object({ name: z.string(), namespace: z.string().optional(), resourceVersion: z.string() }) }),
);
/** It is checked, and not copied. */
const rawObject = z.custom<z.infer<typeof identified>>((value) => identified.safeParse(value).success, {
  error: 'must have a name and a resourceVersion',
});
const page = z.object({
  metadata: z.object({ resourceVersion: z.string(), continue: z.string().optional() }),
  items: z.array(z.null()).nullable(),
});
const watchEvent = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ADDED', 'MODIFIED', 'DELETED']), object: rawObject }),
  z.object({ type: z.literal('BOOKMARK'), object: z.object({ metadata: z.object({ resourceVersion: z.string() }) }) }),
  z.object({ type: z.literal('ERROR'), object: z.unknown() }),
]);

/** An object that its kind's schema has not yet judged. */
export type RawObject = z.infer<typeof rawObject>;
export type WatchEvent = Exclude<z.infer<typeof watchEvent>, { type: 'ERROR' }>;

export class ListWatch {
  readonly #client: Client;
  readonly #path: string;
  readonly #selection: Selection;

  constructor(client: Client, kind: Kind<unknown>, selection: Selection) {
    this.#client = client;
    this.#path = collectionPath(kind, selection.namespace);
    this.#selection = selection;
  }

  /** Hands over one consistent snapshot, and gives its version. A `cached` one may be a little old, but comes sooner. */
  async list(onObject: (object: RawObject) => void, signal: AbortSignal, cached = false): Promise<string> {
    for (let next: string | undefined; ;) {
      const query = { limit: String(PAGE_SIZE), continue: next, resourceVersion: cached && !next ? '0' : undefined };
      const call = this.#call('PartialObjectMetadataList', query, signal);
      const rest = await this.#client.transport.items(call, (item) => onObject(rawObject.parse(item)));
      const { metadata } = page.parse(rest);
      next = metadata.continue;
      if (!next) return metadata.resourceVersion;
    }
  }

  /** Hands over what happens after a version, until the server ends the watch. */
  watch(resourceVersion: string, onEvent: (event: WatchEvent) => void, signal: AbortSignal): Promise<void> {
    const timeoutSeconds = String(WATCH_SECONDS.least + Math.floor(Math.random() * WATCH_SECONDS.spread));
    const query = { watch: 'true', allowWatchBookmarks: 'true', resourceVersion, timeoutSeconds };
    return this.#client.transport.lines(this.#call('PartialObjectMetadata', query, signal), (line) => {
      const event = watchEvent.parse(JSON.parse(line));
      if (event.type === 'ERROR') throw errorOf(event.object, 500);
      onEvent(event);
    });
  }

  #call(metadataKind: string, query: Call['query'], signal: AbortSignal): Call {
    const { labelSelector, fieldSelector, metadataOnly } = this.#selection;
    const accept = metadataOnly ? `application/json;as=${metadataKind};g=meta.k8s.io;v=v1` : undefined;
    const selected = { ...query, labelSelector, fieldSelector };
    return { method: 'GET', path: this.#path, lane: 'informers', query: selected, accept, signal };
  }
}

export async function listAll<T>(
  client: Client,
  kind: Kind<T>,
  selection: Selection = {},
  signal = new AbortController().signal,
): Promise<T[]> {
  const objects: T[] = [];
  await new ListWatch(client, kind, selection).list((raw) => objects.push(parseObject(kind, raw)), signal);
  return objects;
}
