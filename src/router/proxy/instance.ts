/** One HAProxy process with the layout that it holds. */
import { setTimeout as sleep } from 'node:timers/promises';
import { raiseFlag, setFrontendMaxconn, SHOW_INFO, succeeded } from '../../haproxy/commands.ts';
import type { HaproxyProcess } from '../../haproxy/process.ts';
import { failedServers, SHOW_SERVERS_STATE } from '../../haproxy/server-state.ts';
import { parseInfo, showStats } from '../../haproxy/stats.ts';
import { inTurns } from '../../reconcile/steps.ts';
import type { Materials, RouteChanges, ServedRoute } from '../model.ts';
import type { Reading } from '../observation.ts';
import type { RouterSettings } from '../settings.ts';
import type { Plan } from './launch.ts';
import type { Layout } from './layout.ts';
import { readStats, type Ledger, type Stats } from './ledger.ts';
import { FRONTENDS } from './names.ts';
import type { Slot } from './slot.ts';

/** How long busy kept-alive clients get to leave a replaced process, before it closes connections under them. */
const HANDOVER_MS = 250;
/** To show one backend, HAProxy passes over all. That is about this many times quicker than showing them. */
const SHOWN_PER_PASS = 500;

/** What outlives a process. */
export interface Books {
  readonly settings: RouterSettings;
  /** As desired. */
  readonly routes: ReadonlyMap<string, ServedRoute>;
  readonly ledger: Ledger;
}

export class Instance {
  readonly process: HaproxyProcess;
  readonly layout: Layout;
  /** As it started. Only the default certificate changes live. */
  readonly materials: Materials;
  readonly addresses: readonly string[];
  readonly #books: Books;
  #trusted = true;

  constructor(process: HaproxyProcess, { layout, materials, addresses }: Plan, books: Books) {
    this.process = process;
    this.layout = layout;
    this.materials = materials;
    this.addresses = addresses;
    this.#books = books;
  }

  /** Whether it runs, and is known to hold what the layout says. One failed command ends that for good. */
  get isSound(): boolean {
    return this.#trusted && this.process.running;
  }

  /** The changes must have no obstacle. */
  async apply(changes: RouteChanges): Promise<void> {
    this.#trusted = false;
    await this.process.runtime.run(this.layout.apply(changes, performance.now()));
    this.#trusted = true;
  }

  /** Reads the counters of some vacated slots. It changes nothing, so changes may go on meanwhile. */
  async inspect(slots: readonly Slot[]): Promise<Stats> {
    const types = ['backend', 'server'] as const;
    const commands = slots.length > SHOWN_PER_PASS ? [showStats(types)] : slots.map((s) => showStats(types, s.backend));
    return inTurns(readStats(await this.process.inquiries.run(commands)));
  }

  /**
   * Deletes the servers that have waited long enough, and frees the inspected slots that were idle. HAProxy refuses to
   * delete a server with connections, but does not see a request that failed to connect and waits to try again.
   */
  async sweep(inspected: readonly Slot[], stats: Stats): Promise<void> {
    const { layout } = this;
    const { runtime } = this.process;
    const { settings, ledger, routes } = this.#books;
    const idle = new Set(inspected.filter(({ backend }) => stats.byProxy.get(backend)?.get('BACKEND')?.scur === 0));
    const now = performance.now();
    const longAgo = now - settings.timeouts.connect - 2000;
    this.#trusted = false;
    await runtime.run(layout.clear(idle, longAgo, now));
    const due = layout.deletions(idle, longAgo);
    const replies = await runtime.send(due.map(({ command }) => command));
    const deleted = due.filter(({ command }, index) => succeeded(command, replies[index] ?? ''));
    for (const slot of layout.tidy(deleted, idle)) ledger.close(slot, stats, routes);
    await runtime.run(layout.tlsStore.flush().deletions);
    this.#trusted = true;
  }

  /** By route key, the servers that have failed their checks. */
  async failedServers(): Promise<Map<string, Set<string>>> {
    const failed = new Map<string, Set<string>>();
    const [reply = ''] = await this.process.runtime.run([SHOW_SERVERS_STATE]);
    const down = failedServers(reply);
    for (const [key, { servers }] of down.size > 0 ? this.#books.routes : []) {
      const backend = this.layout.slotOf(key)?.backend ?? '';
      failed.set(key, new Set(servers.map(({ name }) => name).filter((name) => down.has(`${backend}/${name}`))));
    }
    return failed;
  }

  async read(maxServers: number): Promise<Reading> {
    const { routes, ledger } = this.#books;
    const current = [...routes.keys()].flatMap((key) => this.layout.slotOf(key) ?? []);
    const interpret = ledger.snapshot([...this.layout.vacated, ...current], routes);
    let serverCount = 0;
    for (const { servers } of routes.values()) serverCount += servers.length;
    const withServers = serverCount <= maxServers;
    const show = showStats(withServers ? ['frontend', 'backend', 'server'] : ['frontend', 'backend']);
    const [info = '', ...replies] = await this.process.inquiries.run([SHOW_INFO, show]);
    const stats = await inTurns(readStats(replies));
    const figures = await inTurns(interpret(stats, withServers));
    return { ...figures, info: parseInfo(info), serverCount, unreadableRows: stats.unreadableRows };
  }

  /** From now on each response ends its connection. A drain closes idle ones, under any request that is on its way. */
  async dismissClients(): Promise<void> {
    await this.process.runtime.run(raiseFlag('proc.replaced'));
  }

  /** Leaves new requests to its successor. It ends when its last request or tunnel does. */
  async handOver(signal: AbortSignal): Promise<void> {
    const { runtime } = this.process;
    const { settings, ledger, routes } = this.#books;
    const closing = Object.values(FRONTENDS).map((frontend) => setFrontendMaxconn(frontend, 0));
    // Should any of this fail, the drain still does the job, only less gently.
    await Promise.allSettled([
      runtime.run([...closing, ...raiseFlag('proc.replaced')]),
      sleep(HANDOVER_MS, undefined, { signal }),
    ]);
    const last = settings.stats && !signal.aborted ? [showStats(['frontend', 'backend', 'server'])] : [];
    const replies = await runtime.run(last).catch(() => []);
    void this.process.drain();
    ledger.closeAll(this.layout.pools.slots, await inTurns(readStats(replies)), routes);
  }
}
