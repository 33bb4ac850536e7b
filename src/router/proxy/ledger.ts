/** Keeps each route's totals going. HAProxy counts by backend and by process, and a route outlives both. */
import { parseStats, type Row } from '../../haproxy/stats.ts';
import type { Steps } from '../../reconcile/steps.ts';
import type { ServedRoute } from '../model.ts';
import type { Figures, Reading } from '../observation.ts';
import { LIMIT_TABLES } from './config/route-rules.ts';
import { SLOT_PREFIX } from './names.ts';
import type { Slot } from './slot.ts';

const TOTALS = [
  ...['stot', 'bin', 'bout', 'econ', 'eresp', 'chkfail', 'downtime', 'reuse', 'conn_tot', 'req_tot'],
  ...['1xx', '2xx', '3xx', '4xx', '5xx', 'other'].map((code) => `hrsp_${code}`),
];
const GAUGES = ['qcur', 'qmax', 'scur', 'smax', 'slim', 'rate', 'rate_max', 'qtime', 'ctime', 'rtime'];
const ROWS_PER_STEP = 1000;

/** By `FRONTEND`, `BACKEND` or a server's name. */
type Rows = ReadonlyMap<string, Row>;

export interface Stats {
  readonly byProxy: ReadonlyMap<string, Rows>;
  readonly unreadableRows: number;
}

export function* readStats(replies: readonly string[]): Steps<Stats> {
  const byProxy = new Map<string, Map<string, Row>>();
  let unreadableRows = 0;
  let count = 0;
  for (const reply of replies) {
    for (const row of parseStats(reply, [...TOTALS, ...GAUGES])) {
      if (row) byProxy.set(row.proxy, (byProxy.get(row.proxy) ?? new Map<string, Row>()).set(row.name, row.figures));
      else unreadableRows++;
      if (++count % ROWS_PER_STEP === 0) yield;
    }
  }
  return { byProxy, unreadableRows };
}

/** `row` with the totals of `other` added, or taken away. */
function plus(row: Row, other: Row | undefined, sign = 1): Row {
  if (!other) return row;
  const sum = { ...row };
  for (const total of TOTALS) if (other[total]) sum[total] = (sum[total] ?? 0) + sign * other[total];
  return sum;
}

function hasCounted(row: Row): boolean {
  return TOTALS.some((total) => row[total]);
}

export class Ledger {
  /** What slots and processes that are gone had counted: by a route's key, or by the name of another proxy. */
  #carried = new Map<string, Rows>();
  /** What each reused slot had counted for earlier routes. A server's counters end with the server. */
  #baselines = new Map<Slot, Row>();

  forget(key: string): void {
    this.#carried.delete(key);
  }

  /** After a crash, whose counts are lost. Totals that fell only in part would read as a jump. */
  reset(): void {
    this.#carried.clear();
    this.#baselines.clear();
  }

  /** Closes a slot's account with its owner. */
  close(slot: Slot, { byProxy }: Stats, routes: ReadonlyMap<string, ServedRoute>): void {
    const rows = byProxy.get(slot.backend);
    const route = slot.owner === undefined ? undefined : routes.get(slot.owner);
    if (slot.owner !== undefined && route) {
      const names = ['BACKEND', ...route.servers.map(({ name }) => name)];
      this.#carry(slot.owner, names, (name) => this.#own(slot, rows, name));
    }
    const backend = rows?.get('BACKEND');
    if (backend && hasCounted(backend)) this.#baselines.set(slot, backend);
    slot.owner = undefined;
  }

  /** Closes the accounts of a process that has been replaced. */
  closeAll(slots: readonly Slot[], stats: Stats, routes: ReadonlyMap<string, ServedRoute>): void {
    for (const slot of slots) this.close(slot, stats, routes);
    this.#baselines.clear();
    for (const [proxy, rows] of stats.byProxy) {
      if (!proxy.startsWith(SLOT_PREFIX)) this.#carry(proxy, ['FRONTEND', 'BACKEND'], (name) => rows.get(name));
    }
  }

  /**
   * Notes who owns what now, and gives the function that reads stats which are asked for next. So a slot that changes
   * hands while HAProxy answers is not counted twice. `slots` has each route's current slot last.
   */
  snapshot(
    slots: readonly Slot[],
    routes: ReadonlyMap<string, ServedRoute>,
  ): (stats: Stats, withServers: boolean) => Steps<Pick<Reading, 'frontends' | 'otherBackends' | 'routes'>> {
    const then = new Ledger();
    then.#carried = new Map(this.#carried);
    then.#baselines = new Map(this.#baselines);
    const owned = new Map<string, { route: ServedRoute; slots: Slot[] }>();
    for (const slot of slots) {
      const route = slot.owner === undefined ? undefined : routes.get(slot.owner);
      if (route && slot.owner) owned.set(slot.owner, { route, slots: [slot, ...(owned.get(slot.owner)?.slots ?? [])] });
    }
    return function* ({ byProxy }, withServers) {
      const others = (name: string): Map<string, Figures> => {
        const proxies = [...byProxy].filter(([proxy]) => !proxy.startsWith(SLOT_PREFIX) && !(proxy in LIMIT_TABLES));
        return new Map(
          proxies.flatMap(([proxy, rows]) => {
            const row = rows.get(name);
            return row ? [[proxy, plus(row, then.#carried.get(proxy)?.get(name))]] : [];
          }),
        );
      };
      const figures = [];
      for (const [key, { route, slots: own }] of owned) {
        const sum = (name: string): Figures => {
          const [current = {}, ...earlier] = own.map((slot) => then.#own(slot, byProxy.get(slot.backend), name));
          return [...earlier, then.#carried.get(key)?.get(name)].reduce<Row>((row, other) => plus(row, other), current);
        };
        const servers = withServers ? route.servers.map((server) => ({ server, figures: sum(server.name) })) : [];
        if (figures.push({ route, figures: sum('BACKEND'), servers }) % ROWS_PER_STEP === 0) yield;
      }
      return { frontends: others('FRONTEND'), otherBackends: others('BACKEND'), routes: figures };
    };
  }

  #own(slot: Slot, rows: Rows | undefined, name: string): Row | undefined {
    const row = rows?.get(name);
    return row && name === 'BACKEND' ? plus(row, this.#baselines.get(slot), -1) : row;
  }

  #carry(key: string, names: readonly string[], rowOf: (name: string) => Row | undefined): void {
    const before = this.#carried.get(key);
    const rows = names.map((name) => [name, plus(rowOf(name) ?? {}, before?.get(name))] as const);
    const counted = rows.filter(([, row]) => hasCounted(row));
    if (counted.length > 0) this.#carried.set(key, new Map(counted));
  }
}
