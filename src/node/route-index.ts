import { formatPrefix, type Ip } from '../api/ip.ts';
import type { Route } from '../netlink/entries.ts';

const MAX_METRICS_TRIED = 16;

/** V8 hashes only the low 64 bits of a bigint, which are zero in most IPv6 prefixes; small integers it hashes fastest. */
function addressKey(address: Ip): number | string {
  return typeof address === 'number' ? address | 0 : address.toString(32);
}

/** Routes by the kernel's key for them: table, destination and metric. Built for a million, so no key is a string. */
export class RouteIndex<T extends Route> {
  readonly #all: T[] = [];
  /** By table, then by metric and prefix length, then by address. */
  readonly #tables = new Map<number, Map<number, Map<number | string, number>>>();
  readonly #metrics = new Set<number>();

  constructor(routes: Iterable<T> = []) {
    for (const route of routes) this.add(route);
  }

  /** In the order in which they were added. */
  get all(): readonly T[] {
    return this.#all;
  }

  get tables(): Iterable<number> {
    return this.#tables.keys();
  }

  /** Adds a route, unless its key is taken: then it gives the route that has it. */
  add(route: T): T | undefined {
    let groups = this.#tables.get(route.table);
    if (!groups) this.#tables.set(route.table, (groups = new Map<number, Map<number | string, number>>()));
    let group = groups.get(route.metric * 256 + route.length);
    if (!group) groups.set(route.metric * 256 + route.length, (group = new Map<number | string, number>()));
    if (group.size === 0) this.#metrics.add(route.metric);
    const key = addressKey(route.address);
    const taken = group.get(key);
    if (taken !== undefined) return this.#all[taken];
    group.set(key, this.#all.push(route) - 1);
    return undefined;
  }

  /** The position in `all` of the route with the same key, or -1. */
  indexOf(route: Route): number {
    if (route.rare && (route.rare.tos !== 0 || route.rare.from)) return -1;
    return (
      this.#tables
        .get(route.table)
        ?.get(route.metric * 256 + route.length)
        ?.get(addressKey(route.address)) ?? -1
    );
  }

  /** False only if there is no route to this destination, with any metric. */
  mayHave(table: number, address: Ip, length: number): boolean {
    if (this.#metrics.size > MAX_METRICS_TRIED) return true;
    for (const metric of this.#metrics) {
      if (
        this.#tables
          .get(table)
          ?.get(metric * 256 + length)
          ?.has(addressKey(address))
      )
        return true;
    }
    return false;
  }

  get(route: Route): T | undefined {
    const index = this.indexOf(route);
    return index < 0 ? undefined : this.#all[index];
  }
}

/** The same key as text, for where routes are few. */
export function routeKey(route: Route): string {
  return `${route.table} ${formatPrefix(route)} metric ${route.metric}`;
}
