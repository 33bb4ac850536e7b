/** The router: objects go into the route table, and what they change goes to the proxy. */
import { setTimeout as sleep } from 'node:timers/promises';
import { findBinary } from '../haproxy/binary.ts';
import { readEnvironment } from '../haproxy/environment.ts';
import type { Inspectors } from '../telemetry/inspection.ts';
import type { Logger } from '../telemetry/log.ts';
import { Registry } from '../telemetry/metrics.ts';
import { Backlog } from './backlog.ts';
import { fingerprintOf } from './inspect/fingerprint.ts';
import { inspectorsOf } from './inspect/topics.ts';
import { specificAddresses } from './listen-addresses.ts';
import { followMaterials } from './materials.ts';
import type { Materials } from './model.ts';
import type { RouterObject, RouteSource } from './objects.ts';
import type { Proxy, ProxyContext } from './observation.ts';
import type { Culprit } from './proxy/launch.ts';
import { proxyMetrics, type ProxyMetrics } from './proxy/metrics.ts';
import { Supervisor, type ProxyOptions } from './proxy/supervisor.ts';
import { reportTransitions } from './report.ts';
import type { RouterSettings } from './settings.ts';
import { serveStats, type ReviewToken } from './stats/server.ts';
import { RouteTable } from './table.ts';
import type { Transition } from './verdict.ts';

export interface RouterOptions {
  readonly settings: RouterSettings;
  readonly log: Logger;
  /** Called in order, and only once the proxy serves what the transitions say. */
  readonly onLive?: (transitions: readonly Transition[]) => void;
  readonly reviewToken?: ReviewToken;
  /** Whoever shows it may ask the `inspectors` on the stats port. */
  readonly podUid?: string | undefined;
}

interface Waiter {
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

type MakeProxy = (table: RouteTable, context: ProxyContext & Pick<ProxyOptions, 'onRefused'>) => Proxy;

async function proxyMakerFor(settings: RouterSettings): Promise<MakeProxy> {
  const { template } = settings;
  if (template) {
    const { TemplateProxy } = await import('./template/proxy.ts');
    if (process.pid === 1) (await import('./template/orphans.ts')).reapOrphans();
    return (table, context) => new TemplateProxy(settings, template, table, context);
  }
  const site = { settings, environment: readEnvironment(), binary: await findBinary(settings.haproxyBinary) };
  return (_, context) => new Supervisor({ ...context, site });
}

export class Router {
  /** What `trace` and `status` may ask. */
  readonly inspectors: Inspectors = inspectorsOf(() => ({
    settings: this.#options.settings,
    table: this.#table,
    proxy: this.#proxy,
    defaultCertificate: this.#materials.defaultCertificate,
    unready: this.#whyUnready() ?? this.#proxy.fault,
    input: this.#input && (this.#input.fingerprint ??= fingerprintOf(this.#input.objects)),
  }));
  readonly #options: RouterOptions;
  readonly #table: RouteTable;
  readonly #proxy: Proxy;
  readonly #registry = new Registry();
  readonly #metrics: ProxyMetrics = proxyMetrics(this.#registry);
  readonly #backlog = new Backlog();
  readonly #waiters: Waiter[] = [];
  readonly #closed: AbortController;
  #materials: Materials;
  #phase: 'open' | 'starting' | 'serving' | 'stopping' = 'open';
  #whyNoAddress: string | undefined;
  /** What `replaceAll` was last given. */
  #input: { readonly objects: readonly RouterObject[]; fingerprint?: string } | undefined;
  /** When the first event came that is not yet settled. */
  #unsettledSince: number | undefined;

  /** Reads the router's own files, and opens the stats port. Objects may then be given, and `start` serves them. */
  static async open(options: RouterOptions): Promise<Router> {
    const { settings, log, reviewToken, podUid } = options;
    const makeProxy = await proxyMakerFor(settings);
    const closed = new AbortController();
    let onMaterials = (changed: Materials): void => void (latest = changed);
    let latest = await followMaterials(settings, log, (changed) => onMaterials(changed), closed.signal);
    try {
      const router = new Router(options, makeProxy, latest, closed);
      onMaterials = (changed): void => router.#setMaterials(changed);
      const closeStats = await serveStats({
        ...{ settings, log, reviewToken, podUid, registry: router.#registry, inspectors: router.inspectors },
        proxy: () => (router.#proxy.hasStarted ? router.#proxy : undefined),
        materials: () => router.#materials,
        whyUnready: () => router.#whyUnready(),
      });
      closed.signal.addEventListener('abort', closeStats);
      return router;
    } catch (error) {
      closed.abort();
      throw error;
    }
  }

  private constructor(options: RouterOptions, makeProxy: MakeProxy, materials: Materials, closed: AbortController) {
    this.#options = options;
    this.#materials = materials;
    this.#closed = closed;
    const { uplink } = options.settings;
    if (uplink !== undefined) this.#whyNoAddress = `the addresses of the uplink ${uplink} are not known yet`;
    this.#table = new RouteTable(options.settings);
    this.#table.setDestinationCa(materials.destinationCa);
    this.#proxy = makeProxy(this.#table, {
      ...{ materials, metrics: this.#metrics, log: options.log },
      onProgress: (applied) => this.#report(applied),
      onSetback: (error) => this.#waiters.splice(0).forEach(({ reject }) => reject(error)),
      onRefused: (culprits) => this.#refuse(culprits),
    });
  }

  /** Those that its ports are open on now. `onLive` is called after they have changed. */
  get addresses(): readonly string[] {
    return this.#proxy.addresses;
  }

  /**
   * Gives a router on an uplink its bare IP addresses, before its start or after it. A change takes one hitless reload.
   * With none that it can use, it keeps those that it has, is unready for the reason given, and returns false.
   */
  setAddresses(given: readonly string[], whyNone = 'it has none on this node'): boolean {
    const { settings, log } = this.#options;
    if (settings.uplink === undefined) throw new Error('only a router on an uplink takes addresses');
    const addresses = specificAddresses(given);
    const why =
      addresses.length > 0 ? undefined : `unready until the uplink ${settings.uplink} has an address: ${whyNone}`;
    if (why && why !== this.#whyNoAddress) log.warn(why);
    this.#whyNoAddress = why;
    if (!why) this.#proxy.setAddresses?.(addresses);
    return !why;
  }

  /** Whether an object is in the shard and of our class. */
  owns(object: RouteSource): boolean {
    return this.#table.owns(object);
  }

  /** Adds an object, or replaces the one with its key. Its metadata gives its age. */
  upsert(object: RouterObject): void {
    this.#settleSoon();
    this.#table.upsert(object);
  }

  /** Takes out an object that is another router's, and remembers it for those who ask why it is not served. */
  setAside(object: RouteSource): void {
    this.#settleSoon();
    this.#table.setAside(object);
  }

  /** `key` is the object's `keyOf`. */
  remove(key: string): void {
    this.#settleSoon();
    this.#table.remove(key);
  }

  /**
   * Makes `objects` the whole desired state, in which the first route is the oldest. Once started, it resolves when
   * that is live, and rejects if HAProxy cannot be brought to it now; the router then keeps trying. With a reload
   * interval it does not wait, or a route that waits for its reload would hold up the caller's next changes.
   */
  async replaceAll(objects: readonly RouterObject[]): Promise<void> {
    this.#settleSoon();
    this.#table.replaceAll(objects);
    this.#input = { objects };
    if (this.#phase === 'serving' && this.#options.settings.reloadIntervalMs === 0)
      await new Promise<void>((resolve, reject) => this.#waiters.push({ resolve, reject }));
  }

  /** Resolves once the objects so far are served. */
  async start(): Promise<void> {
    this.#settle();
    this.#phase = 'starting';
    await this.#proxy.start();
    this.#phase = 'serving';
  }

  /** Turns unready, serves on for the shutdown delay, and drains. It also ends a router that never started. */
  async stop(): Promise<void> {
    const { settings, log } = this.#options;
    const delayMs = this.#phase === 'serving' ? settings.shutdownDelayMs : 0;
    this.#phase = 'stopping';
    for (const { resolve } of this.#waiters.splice(0)) resolve();
    if (delayMs > 0) {
      log.info(`unready, and serving for another ${delayMs} ms`);
      void Promise.allSettled([this.#proxy.serving?.().then((instance) => instance.dismissClients())]);
      await sleep(delayMs);
    }
    await this.#proxy.stop().finally(() => this.#closed.abort());
  }

  #whyUnready(): string | undefined {
    return this.#whyNoAddress ?? (this.#phase === 'serving' ? undefined : 'the router is starting or stopping');
  }

  #setMaterials(materials: Materials): void {
    this.#materials = materials;
    this.#settleSoon();
    this.#table.setDestinationCa(materials.destinationCa);
    this.#proxy.setMaterials(materials);
  }

  /** Events that arrive together are settled together. Before the start, all are. */
  #settleSoon(): void {
    if (this.#phase === 'open' || this.#unsettledSince !== undefined) return;
    this.#unsettledSince = performance.now();
    queueMicrotask(() => {
      this.#settle();
      this.#report();
    });
  }

  #settle(): void {
    const settlement = this.#table.settle();
    this.#backlog.add(settlement.transitions, settlement.changes, this.#unsettledSince);
    this.#unsettledSince = undefined;
    this.#proxy.accept(settlement);
  }

  #refuse(culprits: readonly Culprit[]): void {
    for (const { kind, id, message } of culprits) {
      if (kind === 'material') this.#table.refuseMaterial(id, message);
      else this.#table.refuseRoute(id, message);
    }
    this.#settle();
  }

  #report(applied: readonly string[] = []): void {
    if (!this.#proxy.hasStarted) return;
    const { log, onLive } = this.#options;
    const live = this.#backlog.takeLive(applied, (key) => this.#proxy.isPending(key));
    const now = performance.now();
    for (const { since } of live) if (since !== undefined) this.#metrics.liveSeconds.observe((now - since) / 1000);
    const transitions = live.map(({ transition }) => transition);
    reportTransitions(transitions, log);
    onLive?.(transitions);
    if (!this.#backlog.isEmpty || this.#unsettledSince !== undefined) return;
    for (const { resolve } of this.#waiters.splice(0)) resolve();
  }
}
