/** Plans the change of one route in a map of regular expressions, in which the first match wins. */
import { addMapEntry, deleteMapEntry, replaceMap, setMapEntry, type Command } from '../../../haproxy/commands.ts';
import { parentDomain } from '../../model.ts';
import { byRank, type MapEntry } from '../maps.ts';

export interface Entry extends MapEntry {
  readonly host: string;
  readonly isWildcard: boolean;
}

export interface LoadedMap {
  /** As HAProxy knows it. */
  readonly name: string;
  /** The last that HAProxy has given out. */
  readonly version: number;
  /** By route. */
  readonly entries: ReadonlyMap<string, Entry>;
}

export interface MapPlan {
  readonly writes: readonly Command[];
  /** For after the writes of all maps. */
  readonly deletions: readonly Command[];
  readonly version: number;
}

/** Whether one request could match both. */
function overlap(a: Entry, b: Entry): boolean {
  return a.isWildcard || b.isWildcard ? parentDomain(a.host) === parentDomain(b.host) : a.host === b.host;
}

export function planMap({ name, version, entries }: LoadedMap, id: string, entry: Entry | undefined): MapPlan {
  const old = entries.get(id);
  if (old?.key === entry?.key && old?.value === entry?.value) return { writes: [], deletions: [], version };
  let needsRewrite = false;
  for (const [otherId, other] of entries) {
    if (otherId === id) continue;
    if (other.key === entry?.key && other.value !== entry.value)
      throw new Error(`the route ${otherId} still has its host and path`);
    // `set map` and `del map` take every entry with the key, and `add map` appends.
    needsRewrite ||= other.key === old?.key || other.key === entry?.key;
    needsRewrite ||= entry !== undefined && entry.key !== old?.key && byRank(entry, other) < 0 && overlap(entry, other);
  }
  if (needsRewrite) {
    const all = [...entries].flatMap(([each, other]) => (each === id ? [] : other)).concat(entry ?? []);
    const commands = replaceMap(name, version + 1, new Map(all.sort(byRank).map(({ key, value }) => [key, value])));
    return { writes: entry ? commands : [], deletions: entry ? [] : commands, version: version + 1 };
  }
  const write = old?.key === entry?.key ? setMapEntry : addMapEntry;
  return {
    writes: entry ? [write(name, entry.key, entry.value)] : [],
    deletions: old && old.key !== entry?.key ? [deleteMapEntry(name, old.key)] : [],
    version,
  };
}
