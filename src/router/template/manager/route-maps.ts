/** The maps of the running HAProxy that lead from a request to a backend. */
import path from 'node:path';
import type { Command } from '../../../haproxy/commands.ts';
import type { ListedMap } from '../../../haproxy/inventory.ts';
import { backendPrefixOf } from '../alias.ts';
import { mapEntries, ROUTE_MAPS } from '../maps.ts';
import type { Dialect, ServiceAliasConfig } from '../types.ts';
import { planMap, type Entry } from './map-edits.ts';

/** A route, and the backend that serves it. */
export interface Destination {
  readonly alias: ServiceAliasConfig;
  readonly backend: string;
}

export interface MapsPlan {
  readonly commands: readonly Command[];
  /** Notes that the commands are being run. */
  readonly accept: () => void;
}

/** A template that has not loaded these finds its backends in some other way. */
const NEEDED = {
  '': 'os_http_be.map',
  edge: 'os_edge_reencrypt_be.map',
  reencrypt: 'os_edge_reencrypt_be.map',
  passthrough: 'os_tcp_be.map',
};

interface RouteMap extends ListedMap {
  readonly file: string;
  readonly entries: Map<string, Entry>;
  /** Whether the template has written the lines of `generateHAProxyMap`, and no others. */
  readonly isUsual: boolean;
  version: number;
}

export class RouteMaps {
  readonly #dialect: Dialect;
  /** Each comes before those that lead to it. */
  readonly #maps: RouteMap[];

  /** `loaded` has each map's text. */
  constructor(
    loaded: ReadonlyMap<ListedMap, string>,
    aliases: ReadonlyMap<string, ServiceAliasConfig>,
    dialect: Dialect,
  ) {
    this.#dialect = dialect;
    this.#maps = ROUTE_MAPS.flatMap((file) =>
      [...loaded].flatMap(([listed, text]) => {
        if (path.basename(listed.name) !== file) return [];
        const entries = new Map<string, Entry>();
        for (const [id, alias] of aliases) {
          const entry = this.#entryOf(file, id, { alias, backend: `${backendPrefixOf(alias.tlsTermination)}:${id}` });
          if (entry) entries.set(id, entry);
        }
        const written = new Set(
          text.match(/[^\s#].*|#.*/g)?.flatMap((line) => (line.startsWith('#') ? [] : line.trim().replace(/\s+/, ' '))),
        );
        const expected = new Set(Array.from(entries.values(), ({ key, value }) => `${key} ${value}`));
        return {
          ...listed,
          file,
          entries,
          isUsual: written.size === expected.size && [...written].every((line) => expected.has(line)),
        };
      }),
    );
  }

  /** It throws if the maps cannot take the change. */
  plan(id: string, before: Destination | undefined, after: Destination | undefined): MapsPlan {
    for (const each of [before, after]) {
      const needed = each && NEEDED[each.alias.tlsTermination];
      if (needed && !this.#maps.some(({ file }) => file === needed))
        throw new Error(`HAProxy has not loaded ${needed}`);
    }
    const plans = this.#maps.map((map) => {
      const entry = after && this.#entryOf(map.file, id, after);
      const plan = planMap(map, id, entry);
      if (!map.isUsual && plan.writes.length + plan.deletions.length > 0) {
        throw new Error(`${map.name} does not have the lines of generateHAProxyMap`);
      }
      return { ...plan, map, entry };
    });
    return {
      commands: [...plans.flatMap(({ writes }) => writes), ...plans.toReversed().flatMap(({ deletions }) => deletions)],
      accept() {
        for (const { map, entry, version } of plans) {
          map.version = version;
          if (entry) map.entries.set(id, entry);
          else map.entries.delete(id);
        }
      },
    };
  }

  #entryOf(file: string, id: string, { alias, backend }: Destination): Entry | undefined {
    const { host, isWildcard, tlsTermination } = alias;
    const [entry] = mapEntries(file, id, alias, this.#dialect);
    return (
      entry && {
        ...entry,
        host,
        isWildcard,
        value: entry.value === `${backendPrefixOf(tlsTermination)}:${id}` ? backend : entry.value,
      }
    );
  }
}
