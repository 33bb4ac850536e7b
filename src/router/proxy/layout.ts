/** Which route has which pooled backend in one HAProxy process, and the commands that change that. It does no I/O. */
import type { Command } from '../../haproxy/commands.ts';
import type { Balance, RouteChanges, ServedRoute } from '../model.ts';
import { PrefixMap } from './prefixes.ts';
import { Slot } from './slot.ts';

/** A backend's algorithm cannot change live, so each has a pool. */
const BALANCES: readonly Balance[] = ['random', 'roundrobin'];
const SMALLEST_POOL = 128;

export type PoolSizes = Readonly<Record<Balance, number>>;

function perPool<Value>(valueOf: (balance: Balance) => Value): Record<Balance, Value> {
  return { random: valueOf('random'), roundrobin: valueOf('roundrobin') };
}

export interface RetiredServer {
  readonly slot: Slot;
  readonly name: string;
}

export class Layout {
  readonly sizes: PoolSizes;
  readonly slots: readonly Slot[];
  readonly prefixes = new PrefixMap();
  readonly #free: Record<Balance, Slot[]>;
  readonly #placed = new Map<string, { readonly route: ServedRoute; readonly slot: Slot }>();
  /** Slots that have retired servers. */
  readonly #untidy = new Set<Slot>();
  /** Slots that their route has left. One is free only when empty, or a retry could reach the next route's pod. */
  readonly #vacated = new Set<Slot>();

  /** The layout of a process that starts with `routes`. At least a quarter of each pool is spare. */
  constructor(routes: ReadonlyMap<string, ServedRoute>, atLeast?: PoolSizes) {
    const all = [...routes.values()];
    this.sizes = perPool((balance) => {
      const used = all.filter((route) => route.balance === balance).length;
      return Math.max(atLeast?.[balance] ?? SMALLEST_POOL, Math.ceil((used * 4) / 3));
    });
    const pools = perPool((balance) =>
      Array.from({ length: this.sizes[balance] }, (_, index) => new Slot(`${balance}_${index}`, balance)),
    );
    this.slots = Object.values(pools).flat();
    this.#free = perPool((balance) => pools[balance].toReversed());
    this.apply(routes, 0);
  }

  get isTidy(): boolean {
    return this.#untidy.size === 0;
  }

  /** The pools that, after `changes`, would have less than the share `spare` free. */
  shortPools(spare: number, changes: RouteChanges = new Map()): Balance[] {
    const left = perPool((balance) => this.#free[balance].length);
    for (const [key, route] of changes) if (route && !this.#placed.get(key)?.slot.suits(route)) left[route.balance]--;
    return BALANCES.filter((balance) => left[balance] < this.sizes[balance] * spare);
  }

  doubled(pools: readonly Balance[]): PoolSizes {
    return perPool((balance) => this.sizes[balance] * (pools.includes(balance) ? 2 : 1));
  }

  /**
   * Takes on changes that fit the pools, and gives the commands for them. New servers come first, then the map,
   * and old servers go last, so that every request in between has somewhere to go.
   */
  apply(changes: RouteChanges, now: number): Command[] {
    const fills: Command[][] = [];
    const retirements: Command[][] = [];
    for (const [key, route] of changes) {
      const old = this.#placed.get(key);
      const stays = old !== undefined && route !== undefined && old.slot.suits(route);
      if (old) {
        this.#placed.delete(key);
        this.prefixes.remove(key, old.route);
        const commands = old.slot.retireOthers(stays ? route.servers : [], now);
        retirements.push(commands);
        if (commands.length > 0 || !stays) this.#untidy.add(old.slot);
        if (!stays) this.#vacated.add(old.slot);
      }
      if (route) {
        const slot = stays ? old.slot : this.#free[route.balance].pop();
        if (!slot) throw new Error(`the pool of ${route.balance} backends is used up`);
        this.#placed.set(key, { route, slot });
        this.prefixes.add(key, route, slot.backend);
        fills.push(slot.fill(route.servers));
      }
    }
    return [fills.flat(), this.prefixes.flush(), retirements.flat()].flat();
  }

  /** The servers that were retired by `time`, and all the retired ones in `idleBackends`. */
  retiredServers(time: number, idleBackends: ReadonlySet<string>): RetiredServer[] {
    return [...this.#untidy].flatMap((slot) =>
      slot.retiredBy(idleBackends.has(slot.backend) ? Infinity : time).map((name) => ({ slot, name })),
    );
  }

  /** Notes that HAProxy has deleted some servers, and frees the vacated slots that are now empty. */
  tidy(deleted: readonly RetiredServer[]): void {
    for (const { slot, name } of deleted) slot.forget(name);
    for (const slot of this.#untidy) {
      if (slot.retiredBy(Infinity).length === 0) this.#untidy.delete(slot);
      if (slot.isEmpty && this.#vacated.delete(slot)) this.#free[slot.balance].push(slot);
    }
  }
}
