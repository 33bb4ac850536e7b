/** Keeps a cache of one kind's objects in step with the API server, through whatever happens to the connection. */
import { WorkQueue } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';
import { hasStatus } from './api-error.ts';
import { Cache, type Entry, type OnChange } from './cache.ts';
import type { Client } from './client.ts';
import { keyOf, parseObject, type Kind, type KubeObject } from './kind.ts';
import { ListWatch, type RawObject, type Selection, type WatchEvent } from './list-watch.ts';
import { OutageLog } from './outage.ts';

/** For a collection that the caller can do without. The informer keeps trying, and keeps what it has. */
export interface Dispensable {
  /** 403 where it may be forbidden, 404 where its kind may not be installed. */
  readonly statuses: readonly number[];
  /** A request that must be allowed. A server that is starting refuses everything, until it has read its roles. */
  readonly witness: (signal: AbortSignal) => Promise<unknown>;
  /** Called once, and again only after a list has worked. */
  readonly onRefused: (error: unknown) => void;
}

export interface InformerOptions<T> extends Selection {
  readonly log: Logger;
  /** Called once the cache holds the change. After a list, the cache is whole before the first call. */
  readonly onChange: OnChange<T>;
  /** Called after each list, once its changes have been reported. */
  readonly onListed?: () => void;
  readonly dispensable?: Dispensable;
  readonly maxRetryMs?: number;
  /** The first list comes from the server's cache, which for a custom kind is several times as quick. */
  readonly startsCached?: boolean;
}

const MAX_RETRY_MS = 4000;
/** Watches begin at least this far apart, so that a server which ends each at once is not flooded. */
const MIN_WATCH_MS = 1000;

export class Informer<T extends KubeObject> {
  /** Resolves when the first list is in the cache. It stays pending if the informer is stopped before that. */
  readonly synced: Promise<void>;
  readonly #kind: Kind<T>;
  readonly #log: Logger;
  readonly #source: ListWatch;
  readonly #cache: Cache<T>;
  readonly #outage: OutageLog;
  readonly #options: InformerOptions<T>;
  #refused = false;
  #onSynced: (() => void) | undefined;
  #mustList = true;

  constructor(client: Client, kind: Kind<T>, options: InformerOptions<T>) {
    const { log, onChange } = options;
    this.#options = options;
    this.#kind = kind;
    this.#log = log;
    this.#source = new ListWatch(client, kind, options);
    this.#outage = new OutageLog(log, `watch ${kind.plural}`);
    this.#cache = new Cache((now, before) => {
      try {
        onChange(now, before);
      } catch (error) {
        // The changes after this one must still be reported.
        log.error({ err: error }, `cannot handle a change of ${kind.plural}: ${messageOf(error)}`);
      }
    });
    this.synced = new Promise((resolve) => (this.#onSynced = resolve));
  }

  get hasSynced(): boolean {
    return this.#cache.version !== undefined;
  }

  get(name: string, namespace?: string): T | undefined {
    return this.#cache.entries.get(keyOf({ name, namespace }))?.object;
  }

  list(): T[] {
    return Array.from(this.#cache.entries.values(), ({ object }) => object).filter((object) => object !== undefined);
  }

  /** The keys of objects that exist, but that no version of has passed the schema. What they made must not be pruned. */
  unreadable(): string[] {
    return [...this.#cache.entries].filter(([, { object }]) => !object).map(([key]) => key);
  }

  /** Puts the answer to an own write in the cache, unless the cache knows better or has not synced. */
  observe(object: T): void {
    this.#cache.observe(object);
  }

  async run(signal: AbortSignal): Promise<void> {
    const queue: WorkQueue<string> = new WorkQueue({
      reconcile: async (key) => {
        const began = performance.now();
        const resumed = !this.#mustList;
        await this.#follow(signal).catch((error: unknown) => this.#confirmRefusal(error, signal));
        // A version that expired during an outage is no reason to wait longer.
        if (resumed && this.#mustList) queue.add(key);
        else queue.addAfter(key, Math.max(0, began + MIN_WATCH_MS - performance.now()));
      },
      onError: (_, error) => {
        if (!this.#mayBeRefusal(error)) this.#outage.failed(error);
      },
      maxRetryMs: this.#options.maxRetryMs ?? MAX_RETRY_MS,
    });
    queue.add(this.#kind.plural);
    await queue.run(signal);
  }

  #mayBeRefusal(error: unknown): boolean {
    return hasStatus(error, ...(this.#options.dispensable?.statuses ?? []));
  }

  /** A refusal counts when it is repeated after the witness was let through. */
  async #confirmRefusal(error: unknown, signal: AbortSignal): Promise<void> {
    const { dispensable } = this.#options;
    if (!dispensable || this.#refused || !this.#mayBeRefusal(error)) throw error;
    await dispensable.witness(signal);
    try {
      await this.#follow(signal);
    } catch (again) {
      if (this.#mayBeRefusal(again)) {
        this.#refused = this.#mustList = true;
        dispensable.onRefused(again);
      }
      throw again;
    }
  }

  /** One watch, after a list if the cache has no version to go on from. */
  async #follow(signal: AbortSignal): Promise<void> {
    if (this.#mustList) await this.#list(signal);
    try {
      await this.#source.watch(String(this.#cache.version), (event) => this.#handle(event), signal);
      this.#outage.worked();
    } catch (error) {
      // 410: the server no longer has that version. 504: it does not have it yet, as after a restore of etcd.
      if (hasStatus(error, 410, 504)) this.#mustList = true;
      if (!hasStatus(error, 410)) throw error;
      this.#log.debug(`listing ${this.#kind.plural} again: ${messageOf(error)}`);
    }
  }

  async #list(signal: AbortSignal): Promise<void> {
    const listed = new Map<string, Entry<T>>();
    this.#cache.beginList();
    const onObject = (raw: RawObject): void => {
      const key = keyOf(raw.metadata);
      const version = BigInt(raw.metadata.resourceVersion);
      const known = this.#cache.entries.get(key);
      listed.set(key, known?.version === version ? known : { version, object: this.#read(raw) ?? known?.object });
    };
    const listVersion = await this.#source.list(onObject, signal, this.#options.startsCached && !this.hasSynced);
    this.#cache.replace(listed, BigInt(listVersion));
    this.#mustList = this.#refused = false;
    this.#onSynced?.();
    this.#options.onListed?.();
  }

  #handle({ type, object }: WatchEvent): void {
    this.#outage.worked();
    const version = BigInt(object.metadata.resourceVersion);
    switch (type) {
      case 'ADDED':
      case 'MODIFIED':
        return this.#cache.update(keyOf(object.metadata), version, () => this.#read(object));
      case 'DELETED':
        return this.#cache.delete(keyOf(object.metadata), version);
      case 'BOOKMARK':
        return this.#cache.bookmark(version);
    }
  }

  #read(raw: RawObject): T | undefined {
    try {
      return parseObject(this.#kind, raw);
    } catch (error) {
      this.#log.error(`ignoring this version of ${keyOf(raw.metadata)}, which is ${messageOf(error)}`);
      return undefined;
    }
  }
}
