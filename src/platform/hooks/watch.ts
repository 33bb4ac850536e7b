/** One snapshot: the objects that a binding selects, each through its jq filter. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Watched, WatchEvent } from '../../api/hook-config.ts';
import type { Client } from '../../kube/client.ts';
import type { AnyObject, Discovery } from '../../kube/discovery.ts';
import { Informer } from '../../kube/informer.ts';
import { keyOf, type Kind, type KubeObject } from '../../kube/kind.ts';
import { selectorText } from '../../kube/selectors.ts';
import { within, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { runJq } from '../jq.ts';
import { checksum } from '../json.ts';
import { NAMESPACES } from '../kinds.ts';

export interface Entry {
  readonly object?: AnyObject;
  readonly filterResult?: unknown;
}

export interface Cluster {
  readonly client: Client;
  readonly discovery: Discovery;
  readonly log: Logger;
}

export type OnEvent = (event: WatchEvent, entry: Entry) => void;

/** What an informer's cache holds. The object is taken out, so that only the snapshot decides whether it stays. */
interface Envelope extends KubeObject {
  whole?: AnyObject;
}

const SYNC_TIMEOUT_MS = 60_000;
const BATCH = 500;
const EVERYWHERE = '';

function fieldSelectors({ fieldSelector, nameSelector }: Watched): string[] {
  const term = (field: string, operator: string, value: string): string =>
    `${field}${['NotEquals', '!='].includes(operator) ? '!=' : '='}${value.replace(/[\\,=]/g, '\\$&')}`;
  const terms = fieldSelector?.matchExpressions.map(({ field, operator, value }) => term(field, operator, value)) ?? [];
  const names = [...new Set(nameSelector?.matchNames)];
  return names.length === 0 ? [terms.join()] : names.map((name) => [...terms, term('metadata.name', '=', name)].join());
}

function enveloped(kind: Kind<AnyObject>): Kind<Envelope> {
  const schema = kind.schema.transform((whole) => {
    const { name, namespace, uid, resourceVersion } = whole.metadata;
    return { metadata: { name, namespace, uid, resourceVersion }, whole };
  });
  return { ...kind, schema };
}

export class NoSuchKind extends Error {}

export class Watch {
  readonly #cluster: Cluster;
  readonly #watched: Watched;
  readonly #kind: Kind<Envelope>;
  readonly #stop: AbortController;
  readonly #entries = new Map<string, { readonly entry: Entry; readonly mark: string }>();
  /** With no object, it has gone. */
  readonly #changes: { readonly key: string; readonly object?: AnyObject }[] = [];
  readonly #namespaces = new Map<
    string,
    { readonly stop: AbortController; readonly informers: Informer<Envelope>[] }
  >();
  readonly #filtering: WorkQueue<'changes'>;
  #onEvent: OnEvent | undefined;
  #unfiltered: string | undefined;
  #onRefused: ((error: unknown) => void) | undefined;

  private constructor(cluster: Cluster, watched: Watched, kind: Kind<AnyObject>, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#watched = watched;
    this.#kind = enveloped(kind);
    this.#stop = within(signal);
    this.#filtering = new WorkQueue({
      reconcile: (_, stopped) => this.#filter(stopped),
      onError: (_, error) => cluster.log.error(`cannot filter ${kind.plural}: ${messageOf(error)}`),
    });
  }

  /** Resolves with the snapshot whole. From then on it reports changes, until the signal aborts. */
  static async start(cluster: Cluster, watched: Watched, signal: AbortSignal, onEvent?: OnEvent): Promise<Watch> {
    const { kind: name, apiVersion, jqFilter } = watched;
    const kind = await cluster.discovery.find(name, apiVersion);
    if (!kind) throw new NoSuchKind(`the cluster has no kind ${name}${apiVersion ? ` in ${apiVersion}` : ''}`);
    if (jqFilter) await runJq(jqFilter, [], signal);
    const watch = new Watch(cluster, watched, kind, signal);
    const waiting = within(signal);
    try {
      const late = sleep(SYNC_TIMEOUT_MS, 'late', { signal: waiting.signal });
      const refused = new Promise<never>((_, reject) => (watch.#onRefused = reject));
      if (await Promise.race([watch.#synchronize(), late, refused]))
        throw new Error(`cannot list ${kind.plural} within ${SYNC_TIMEOUT_MS / 1000} s: the log has the cause`);
    } catch (error) {
      watch.#stop.abort();
      throw error;
    } finally {
      waiting.abort();
    }
    watch.#onEvent = onEvent;
    return watch;
  }

  get size(): number {
    return this.#entries.size;
  }

  /** By namespace and name. */
  get snapshot(): Entry[] {
    const sortable = [...this.#entries].map(([key, { entry }]) => [key.replace('/', ' '), entry] as const);
    return sortable.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, entry]) => entry);
  }

  async #synchronize(): Promise<void> {
    const { signal } = this.#stop;
    const { nameSelector, labelSelector } = (this.#kind.namespaced && this.#watched.namespace) || {};
    const named = nameSelector?.matchNames ?? [];
    void this.#filtering.run(signal);
    for (const name of named.length > 0 || labelSelector ? named : [EVERYWHERE]) this.#enter(name);
    if (labelSelector) {
      const namespaces = new Informer(this.#cluster.client, NAMESPACES, {
        labelSelector: selectorText(labelSelector),
        metadataOnly: true,
        log: this.#cluster.log,
        onChange: (now, before) => {
          if (now) this.#enter(now.metadata.name);
          else if (before && !named.includes(before.metadata.name)) this.#leave(before.metadata.name);
        },
      });
      void namespaces.run(signal);
      await namespaces.synced;
    }
    await Promise.all([...this.#namespaces.values()].flatMap(({ informers }) => informers.map(({ synced }) => synced)));
    await this.#filtering.idle();
    if (this.#changes.length > 0) throw new Error(`cannot filter ${this.#kind.plural}: the log has the cause`);
    // With an object missing from the snapshot, a chart would delete what it has made for that object.
    if (this.#unfiltered) throw new Error(this.#unfiltered);
  }

  #enter(namespace: string): void {
    if (this.#namespaces.has(namespace)) return;
    const { client, log } = this.#cluster;
    const stop = within(this.#stop.signal);
    const onChange = (now?: Envelope, before?: Envelope): void => {
      const changed = now ?? before;
      if (!changed || stop.signal.aborted) return;
      this.#note(keyOf(changed.metadata), now?.whole);
      delete now?.whole;
    };
    const labelSelector = selectorText(this.#watched.labelSelector);
    const dispensable = {
      statuses: [400, 403],
      witness: (signal: AbortSignal) => client.transport.json({ method: 'GET', path: '/api', lane: 'objects', signal }),
      onRefused: (error: unknown) => {
        log.error(`cannot watch ${this.#kind.plural}: ${messageOf(error)}`);
        this.#onRefused?.(error);
      },
    };
    const options = { namespace, labelSelector, log, onChange, dispensable };
    const informers = fieldSelectors(this.#watched).map(
      (fieldSelector) => new Informer(client, this.#kind, { ...options, fieldSelector }),
    );
    this.#namespaces.set(namespace, { stop, informers });
    for (const informer of informers) void informer.run(stop.signal);
  }

  #leave(namespace: string): void {
    const { stop, informers = [] } = this.#namespaces.get(namespace) ?? {};
    stop?.abort();
    this.#namespaces.delete(namespace);
    for (const informer of informers) for (const { metadata } of informer.list()) this.#note(keyOf(metadata));
  }

  #note(key: string, object?: AnyObject): void {
    this.#changes.push({ key, object });
    this.#filtering.add('changes');
  }

  async #filter(signal: AbortSignal): Promise<void> {
    const { jqFilter } = this.#watched;
    while (this.#changes.length > 0) {
      const changes = this.#changes.slice(0, BATCH);
      const objects = changes.flatMap(({ object }) => object ?? []);
      const results = jqFilter && objects.length > 0 ? await runJq(jqFilter, objects, signal) : [];
      this.#changes.splice(0, changes.length);
      for (const { key, object } of changes) {
        const result = object && results.shift();
        if (!result || 'value' in result) this.#settle(key, object, result);
        else
          this.#cluster.log.warn(
            (this.#unfiltered = `its jqFilter fails on the ${this.#kind.kind} ${key}: ${result.error}`),
          );
      }
    }
  }

  #settle(key: string, object: AnyObject | undefined, result?: { readonly value: unknown }): void {
    const before = this.#entries.get(key);
    if (!object) {
      this.#entries.delete(key);
      return before && this.#onEvent?.('Deleted', before.entry);
    }
    const entry = {
      ...(this.#watched.keepFullObjectsInMemory && { object }),
      ...(result && { filterResult: result.value }),
    };
    const mark = result ? checksum(result.value) : object.metadata.resourceVersion;
    this.#entries.set(key, { entry, mark });
    if (mark !== before?.mark) this.#onEvent?.(before ? 'Modified' : 'Added', entry);
  }
}
