/** Keeps a HAProxy serving the desired routes: by commands to the running process, and failing that by a new one. */
import { findBinary } from '../../haproxy/binary.ts';
import { readEnvironment } from '../../haproxy/environment.ts';
import type { HaproxyProcess } from '../../haproxy/process.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Balance, RouteChanges, ServedRoute } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { listenAddresses } from './config.ts';
import { Instance, type Site } from './instance.ts';
import { Layout } from './layout.ts';

/** Slots are reclaimed when less than `LOW` of a pool is free, and the pool doubles unless that frees `AMPLE`. */
const LOW = 1 / 8;
const AMPLE = 1 / 4;
const SWEEP_INTERVAL_MS = 2000;
/** Each long-lived tunnel can keep a replaced process alive. */
const MAX_PROCESSES = 10;
/** Keeps a HAProxy that dies as soon as it has started from taking a whole core. */
const RESTART_SPACING_MS = 500;

/** One runs at a time, so a change that arrives during a reload waits, and goes to the new process. */
type Job = 'sync' | 'sweep' | 'grow';

export interface Watcher {
  /** Called once, when the changes are served. */
  readonly onLive: () => void;
  /** Called when an attempt fails. Unless the router has stopped, more attempts follow. */
  readonly onSetback: (error: unknown) => void;
}

function merge(routes: Map<string, ServedRoute>, changes: RouteChanges): Map<string, ServedRoute> {
  for (const [key, route] of changes) {
    if (route) routes.set(key, route);
    else routes.delete(key);
  }
  return routes;
}

export async function startProxy(settings: RouterSettings, initial: RouteChanges, log: Logger): Promise<Supervisor> {
  const binary = await findBinary(settings.haproxyBinary);
  const site = { settings, environment: readEnvironment(), binary: binary.path };
  const addresses = listenAddresses(settings, site.environment).join(', ');
  const routes = merge(new Map(), initial);
  const first = await Instance.start(site, new Layout(routes), undefined, new AbortController().signal);
  log.info(`HAProxy ${binary.version} serves HTTP on port ${settings.httpPort} of ${addresses}`);
  return new Supervisor(site, routes, first, log);
}

export class Supervisor {
  readonly #site: Site;
  readonly #log: Logger;
  readonly #routes: Map<string, ServedRoute>;
  /** The keys of the routes that the current process may not have as desired. */
  readonly #pending = new Set<string>();
  readonly #watchers: Watcher[] = [];
  /** Oldest first, the current one included. */
  readonly #processes = new Set<HaproxyProcess>();
  readonly #stopping = new AbortController();
  readonly #queue: WorkQueue<Job>;
  readonly #working: Promise<void>;
  #current: Instance;

  constructor(site: Site, routes: Map<string, ServedRoute>, first: Instance, log: Logger) {
    this.#site = site;
    this.#routes = routes;
    this.#log = log;
    this.#current = first;
    this.#queue = new WorkQueue<Job>({
      reconcile: (job, signal) => this.#work(job, signal),
      onError: (job, error, retryInMs) => {
        log.error(`${messageOf(error)}. The router tries again in ${retryInMs} ms`);
        if (job === 'sync') for (const { onSetback } of this.#watchers) onSetback(error);
      },
      maxRetryMs: 5000,
    });
    this.#working = this.#queue.run(this.#stopping.signal);
    this.#watch(first.process);
  }

  update(changes: RouteChanges, watcher: Watcher): void {
    if (this.#stopping.signal.aborted) {
      watcher.onSetback(new Error('the router has stopped'));
      return;
    }
    merge(this.#routes, changes);
    for (const key of changes.keys()) this.#pending.add(key);
    this.#watchers.push(watcher);
    this.#queue.add('sync');
  }

  async stop(): Promise<void> {
    const { drainTimeoutMs } = this.#site.settings;
    const drainAll = (): Promise<unknown> => Promise.all([...this.#processes].map((process) => process.stop()));
    const deadline = setTimeout(() => {
      this.#log.warn(`Connections were still open after the drain timeout of ${drainTimeoutMs} ms, and are cut`);
      for (const process of this.#processes) void process.kill();
    }, drainTimeoutMs);
    this.#stopping.abort();
    await Promise.all([drainAll(), this.#working]);
    clearTimeout(deadline);
    for (const { onSetback } of this.#watchers.splice(0)) onSetback(new Error('the router has stopped'));
  }

  async #work(job: Job, signal: AbortSignal): Promise<void> {
    const instance = this.#current;
    if (job === 'sync') {
      await this.#sync(signal);
    } else if (job === 'sweep') {
      await this.#attempt(() => instance.sweep());
    } else if (instance.layout.shortPools(LOW).length > 0) {
      await this.#attempt(() => instance.reclaim());
      const short = instance.layout.shortPools(AMPLE);
      if (short.length > 0 && instance.isSound) await this.#replace(short, signal);
    }

    const { isSound, layout } = this.#current;
    if (!isSound) {
      if (job !== 'sync') this.#queue.add('sync');
      return;
    }
    if (!layout.isTidy) this.#queue.addAfter('sweep', SWEEP_INTERVAL_MS);
    if (job === 'sync' && layout.shortPools(LOW).length > 0) this.#queue.add('grow');
  }

  async #sync(signal: AbortSignal): Promise<void> {
    const instance = this.#current;
    const { layout } = instance;
    const pending = (): RouteChanges => new Map([...this.#pending].map((key) => [key, this.#routes.get(key)]));
    if (layout.shortPools(0, pending()).length > 0) await this.#attempt(() => instance.reclaim());

    const changes = pending();
    const watching = this.#watchers.length;
    const short = layout.shortPools(0, changes);
    if (short.length === 0) {
      this.#pending.clear();
      await this.#attempt(() => instance.apply(changes));
    }
    if (short.length > 0 || !instance.isSound) await this.#replace(short, signal);
    for (const { onLive } of this.#watchers.splice(0, watching)) onLive();
  }

  /** Runs commands on the current process if it is sound. It tracks itself whether a failure leaves it so. */
  async #attempt(commands: () => Promise<void>): Promise<void> {
    if (!this.#current.isSound || this.#stopping.signal.aborted) return;
    await commands().catch((error: unknown) => {
      if (!this.#stopping.signal.aborted) this.#log.warn(`A live change failed: ${messageOf(error)}`);
    });
  }

  /** Starts a process with the whole desired state. The old one is told to go only once the new one answers. */
  async #replace(grown: readonly Balance[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const old = this.#current;
    const responds = await old.process.responds();
    signal.throwIfAborted();
    // It cannot pass its listening sockets on, so it has to give them up.
    if (!responds) await old.process.kill();

    const layout = new Layout(this.#routes, old.layout.doubled(grown));
    const included = [...this.#pending];
    this.#pending.clear();
    try {
      const next = await Instance.start(this.#site, layout, responds ? old.process : undefined, signal);
      if (signal.aborted) await next.process.stop();
      signal.throwIfAborted();
      this.#current = next;
    } catch (error) {
      for (const key of included) this.#pending.add(key);
      throw error;
    }
    this.#watch(this.#current.process);
    if (responds) await old.handOver(signal);

    const room = grown.map((balance) => `${layout.sizes[balance]} ${balance}`).join(' and ');
    const how = responds ? 'reloaded' : 'restarted';
    this.#log.info(room ? `HAProxy is ${how}, with room for ${room} routes` : `HAProxy is ${how} with all routes`);
  }

  #watch(process: HaproxyProcess): void {
    const startedAt = performance.now();
    this.#processes.add(process);
    if (process.output) this.#log.debug(`HAProxy said as it started: ${process.output}`);
    void process.ended.then((ending) => {
      this.#processes.delete(process);
      if (process !== this.#current.process || this.#stopping.signal.aborted) return;
      this.#log.error(`HAProxy ${ending}, and will be started again`);
      this.#queue.addAfter('sync', Math.max(0, startedAt + RESTART_SPACING_MS - performance.now()));
    });

    const [oldest] = this.#processes;
    if (oldest && this.#processes.size > MAX_PROCESSES) {
      this.#log.warn(`The oldest of ${this.#processes.size} HAProxy processes is ended, and its connections are cut`);
      void oldest.kill();
    }
  }
}
