/** The prefix map, in which HAProxy looks up `host + path + "?"` and takes the longest key that begins it. */
import { addMapEntry, deleteMapEntry, replaceMap, setMapEntry, type Command } from '../../haproxy/commands.ts';
import { Grouped } from '../grouped.ts';
import type { ServedRoute } from '../model.ts';

export const MAP_FILE = 'routes.map';

/** To change or delete an entry, HAProxy scans the map. Past this many scans, sending all of it is quicker. */
const MAX_SCANS = 2000;

/** `/a` takes `/a` itself and all below `/a/`, but not `/ab`. */
function keysOf({ host, path }: ServedRoute): string[] {
  return path.endsWith('/') ? [host + path] : [`${host}${path}?`, `${host}${path}/`];
}

interface Bid {
  readonly pathLength: number;
  readonly value: string;
}

export class PrefixMap {
  /** By map key, then route key: `/a` and `/a/` both want `host/a/`. */
  readonly #bids = new Grouped<Bid>();
  /** What HAProxy holds, once it has run the commands of `flush`. */
  readonly #entries = new Map<string, string>();
  readonly #touched = new Set<string>();
  #version = 0;

  /** The value's fields are the ones that the frontend reads: the backend, then the cookie's name. */
  add(routeKey: string, route: ServedRoute, backend: string): void {
    for (const key of keysOf(route)) {
      this.#bids.set(key, routeKey, { pathLength: route.path.length, value: `${backend}|${route.cookieName}` });
      this.#touched.add(key);
    }
  }

  remove(routeKey: string, route: ServedRoute): void {
    for (const key of keysOf(route)) {
      this.#bids.delete(key, routeKey);
      this.#touched.add(key);
    }
  }

  /** Long keys are written first and deleted last, so that no request falls to a shorter path in between. */
  flush(): Command[] {
    const writes: Command[] = [];
    const deletions: Command[] = [];
    let scans = 0;
    // Any exact host beats any wildcard.
    const rank = (key: string): number => (key.startsWith('*') ? -1 / key.length : key.length);
    for (const key of [...this.#touched].sort((a, b) => rank(b) - rank(a))) {
      const [winner] = [...this.#bids.get(key).values()].sort((a, b) => b.pathLength - a.pathLength);
      const held = this.#entries.get(key);
      if (winner?.value === held) continue;
      if (held !== undefined) scans++;
      if (winner) {
        writes.push((held === undefined ? addMapEntry : setMapEntry)(MAP_FILE, key, winner.value));
        this.#entries.set(key, winner.value);
      } else {
        deletions.push(deleteMapEntry(MAP_FILE, key));
        this.#entries.delete(key);
      }
    }
    this.#touched.clear();
    if (scans > MAX_SCANS) return replaceMap(MAP_FILE, ++this.#version, this.#entries);
    return writes.concat(deletions.reverse());
  }

  /** A map file has no quoting: a key is literal up to the first space, and no key here has one. */
  render(): string {
    return [...this.#entries].map(([key, value]) => `${key} ${value}\n`).join('');
  }
}
