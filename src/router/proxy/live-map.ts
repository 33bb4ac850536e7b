/** One map of a running HAProxy. Several routes may want a key, and the highest bid has it. */
import { addMapEntry, deleteMapEntry, replaceMap, setMapEntry, type Command } from '../../haproxy/commands.ts';
import type { MapEntry } from '../../haproxy/lookups.ts';
import { Grouped } from '../grouped.ts';

/** To change or delete an entry, HAProxy scans the map. Past this many scans, sending all of it is quicker. */
const MAX_SCANS = 2000;

export interface Bid {
  readonly rank: number;
  readonly value: string;
}

/** Other commands go between the two. */
export interface Edits {
  readonly writes: Command[];
  readonly deletions: Command[];
}

/** Any exact host comes before any wildcard, which comes before no host. */
function precedence(key: string): number {
  return key.length + (key.startsWith('/') ? 0 : key.startsWith('*') ? 1e6 : 2e6);
}

export class LiveMap {
  readonly file: string;
  /** By map key, then bidder. */
  readonly #bids = new Grouped<Bid>();
  /** What HAProxy holds, once it has run the commands of `flush`. */
  readonly #entries = new Map<string, string>();
  readonly #touched = new Set<string>();
  #version = 0;

  constructor(file: string) {
    this.file = file;
  }

  /** Makes a bid, or withdraws it. */
  bid(key: string, bidder: string, bid: Bid | undefined): void {
    if (bid) this.#bids.set(key, bidder, bid);
    else this.#bids.delete(key, bidder);
    this.#touched.add(key);
  }

  /** Whose bid has the key. */
  holderOf(key: string): string | undefined {
    const value = this.#entries.get(key);
    return [...this.#bids.get(key)].find(([, bid]) => bid.value === value)?.[0];
  }

  /** What HAProxy should find: the text itself, or its longest prefix. */
  match(text: string, by: 'whole' | 'prefix'): MapEntry | undefined {
    for (let key = text; key !== ''; key = by === 'prefix' ? key.slice(0, -1) : '') {
      const value = this.#entries.get(key);
      if (value !== undefined) return { key, value };
    }
    return undefined;
  }

  /** Long keys are written first and deleted last, so that no request falls to a shorter path in between. */
  flush(): Edits {
    const writes: Command[] = [];
    const deletions: Command[] = [];
    let scans = 0;
    for (const key of [...this.#touched].sort((a, b) => precedence(b) - precedence(a))) {
      const held = this.#entries.get(key);
      const value = this.#settle(key);
      if (value === held) continue;
      if (held !== undefined) scans++;
      if (value === undefined) deletions.push(deleteMapEntry(this.file, key));
      else writes.push((held === undefined ? addMapEntry : setMapEntry)(this.file, key, value));
    }
    this.#touched.clear();
    if (scans > MAX_SCANS) return { writes: replaceMap(this.file, ++this.#version, this.#entries), deletions: [] };
    return { writes, deletions: deletions.reverse() };
  }

  /** The file that a process starts with, in place of `flush`. It has no quoting: a key ends at the first space. */
  render(): string {
    for (const key of this.#touched) this.#settle(key);
    this.#touched.clear();
    return Array.from(this.#entries, ([key, value]) => `${key} ${value}\n`).join('');
  }

  #settle(key: string): string | undefined {
    let best: Bid | undefined;
    for (const bid of this.#bids.get(key).values()) if (!best || bid.rank >= best.rank) best = bid;
    if (best) this.#entries.set(key, best.value);
    else this.#entries.delete(key);
    return best?.value;
  }
}
