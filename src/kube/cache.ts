/** An informer's objects. Lists, watch events and the answers to own writes arrive in any order; versions decide. */
import { keyOf, type KubeObject } from './kind.ts';

export interface Entry<T> {
  /** The API server's versions are decimal numbers that grow with each write to a kind. */
  readonly version: bigint;
  /** The last version that its schema accepted, if any was. */
  readonly object: T | undefined;
}

export type OnChange<T> = (now: T | undefined, before: T | undefined) => void;

export class Cache<T extends KubeObject> {
  readonly #onChange: OnChange<T>;
  #entries = new Map<string, Entry<T>>();
  /** The keys whose entries came from an own write that the watch has yet to show. */
  readonly #ahead = new Set<string>();
  #version: bigint | undefined;

  constructor(onChange: OnChange<T>) {
    this.#onChange = onChange;
  }

  get entries(): ReadonlyMap<string, Entry<T>> {
    return this.#entries;
  }

  /** Everything up to this version is in the cache. Undefined before the first list. */
  get version(): bigint | undefined {
    return this.#version;
  }

  /** A list that begins now includes every write so far, and overrules them: etcd may have been restored. */
  beginList(): void {
    this.#ahead.clear();
  }

  /** Swaps in a whole list, and only then reports how it differs. */
  replace(listed: Map<string, Entry<T>>, version: bigint): void {
    const old = this.#entries;
    for (const key of this.#ahead) {
      const entry = old.get(key);
      if (entry && entry.version > version) listed.set(key, entry);
      else this.#ahead.delete(key);
    }
    this.#entries = listed;
    this.#version = version;
    // A copy, since a callback may add entries.
    for (const [key, { object }] of [...listed]) this.#report(object, old.get(key)?.object);
    for (const [key, { object }] of old) if (!listed.has(key)) this.#report(undefined, object);
  }

  /** A watch event. `read` is called only if the version is news. */
  update(key: string, version: bigint, read: () => T | undefined): void {
    const before = this.#advance(key, version);
    if (before && before.version >= version) return;
    this.#set(key, { version, object: read() ?? before?.object });
  }

  /** A watch event. A write that takes an object out of the selection has the same version as its event. */
  delete(key: string, version: bigint): void {
    const before = this.#advance(key, version);
    if (before && before.version <= version) this.#remove(key);
  }

  /** An own write that the watch has passed without showing it was outside the selection. */
  bookmark(version: bigint): void {
    this.#version = version;
    for (const key of this.#ahead) {
      if ((this.#entries.get(key)?.version ?? 0n) <= version) this.#remove(key);
    }
  }

  /** Up to the cache's version the watch has told all, deletions too, so only a later write is news. */
  observe(object: T): void {
    const key = keyOf(object.metadata);
    const version = BigInt(object.metadata.resourceVersion);
    if (this.#version === undefined || version <= this.#version) return;
    if (version <= (this.#entries.get(key)?.version ?? 0n)) return;
    this.#ahead.add(key);
    this.#set(key, { version, object });
  }

  #advance(key: string, version: bigint): Entry<T> | undefined {
    this.#version = version;
    const entry = this.#entries.get(key);
    if (entry && entry.version <= version) this.#ahead.delete(key);
    return entry;
  }

  #set(key: string, entry: Entry<T>): void {
    const before = this.#entries.get(key);
    this.#entries.set(key, entry);
    this.#report(entry.object, before?.object);
  }

  #remove(key: string): void {
    const before = this.#entries.get(key);
    this.#entries.delete(key);
    this.#ahead.delete(key);
    this.#report(undefined, before?.object);
  }

  #report(now: T | undefined, before: T | undefined): void {
    if (now !== before) this.#onChange(now, before);
  }
}
