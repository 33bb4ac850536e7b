/** Keeps a HAProxy serving the desired routes: by commands to the running process, and failing that by a new one. */
import { isDeepStrictEqual } from 'node:util';
import { SHOW_INFO } from '../../haproxy/commands.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { listenAddresses } from '../listen-addresses.ts';
import type { Materials, RouteChanges, ServedRoute } from '../model.ts';
import type { Proxy, ProxyContext, Reading } from '../observation.ts';
import type { Settlement } from '../verdict.ts';
import type { Instance } from './instance.ts';
import type { Culprit, Site } from './launch.ts';
import { Ledger, type Stats } from './ledger.ts';
import { RELOAD_REASONS, type ReloadReason } from './metrics.ts';
import type { Slot } from './slot.ts';
import { Succession } from './succession.ts';

/** Slots are reclaimed when less than `LOW` of a pool is free, and the pool doubles unless that frees `AMPLE`. */
const LOW = 1 / 8;
const AMPLE = 1 / 4;
const SWEEP_INTERVAL_MS = 1000;
/** A sweep holds up changes, so it takes no more slots than this unless a pool is short. */
const SLOTS_PER_SWEEP = 200;
/** Keeps a HAProxy that dies as soon as it has started from taking a whole core. */
const RESTART_SPACING_MS = 500;
/** Changes wait during a reload. This many times its length passes before the next that a route asks for. */
const RELOAD_REST = 3;

/** One runs at a time, so a change that arrives during a reload waits, and goes to the new process. */
type Job = 'sync' | 'sweep' | 'reload';

export interface ProxyOptions extends ProxyContext {
  readonly site: Site;
  /** Must call `accept` with the culprits' routes taken out. */
  readonly onRefused: (culprits: readonly Culprit[]) => void;
}

export class Supervisor implements Proxy {
  readonly routes = new Map<string, ServedRoute>();
  readonly #options: ProxyOptions;
  readonly #ledger = new Ledger();
  readonly #succession: Succession;
  readonly #stopping = new AbortController();
  readonly #queue: WorkQueue<Job>;
  /** The keys of the routes that the current process may not have as desired. Each is in one of the three. */
  readonly #changed = new Set<string>();
  readonly #underWay = new Set<string>();
  readonly #awaitingReload = new Set<string>();
  #materials: Materials;
  #addresses: readonly string[];
  #current: Instance | undefined;
  #working: Promise<void> = Promise.resolve();
  #reloading: Promise<unknown> = Promise.resolve();
  /** It has no counters while they are being read. */
  #inspection: { instance: Instance; slots: Slot[]; stats?: Stats } | undefined;
  #restUntil = 0;
  #intervalEnds = 0;

  constructor(options: ProxyOptions) {
    const { site, materials, log, onSetback } = options;
    this.#options = options;
    this.#materials = materials;
    this.#addresses = listenAddresses(site.settings, site.environment);
    this.#succession = new Succession({
      ...options,
      books: { settings: site.settings, routes: this.routes, ledger: this.#ledger },
      materials: () => this.#materials,
      addresses: () => this.#addresses,
      onSnapshot: () => this.#begin([...this.#changed, ...this.#awaitingReload]),
    });
    this.#queue = new WorkQueue<Job>({
      reconcile: (job, signal) => this.#work(job, signal),
      onError: (_, error, retryInMs) => {
        log.error(`${messageOf(error)}. The router tries again in ${retryInMs} ms`);
        this.#restUntil = performance.now() + retryInMs;
        onSetback(error);
      },
      maxRetryMs: 5000,
    });
  }

  get hasStarted(): boolean {
    return this.#current !== undefined;
  }

  get addresses(): readonly string[] {
    return this.#current?.addresses ?? [];
  }

  get hasHttps(): boolean {
    return this.#succession.hasHttps;
  }

  /** Resolves once the routes so far are served. */
  async start(): Promise<void> {
    const { site, log } = this.#options;
    const { httpPort, httpsPort } = site.settings;
    const starting = this.#succession.start(new Map(), undefined, this.#stopping.signal);
    this.#working = Promise.allSettled([starting]).then(() => this.#queue.run(this.#stopping.signal));
    this.#serveFrom(await starting);
    const addresses = this.addresses.join(', ') || 'no address yet';
    const https = this.#succession.hasHttps ? ` and HTTPS on port ${httpsPort}` : '';
    log.info(`HAProxy ${site.binary.version} serves HTTP on port ${httpPort}${https} of ${addresses}`);
    this.#finish();
  }

  accept({ changes }: Settlement): void {
    this.#update(changes);
  }

  #update(changes: RouteChanges): void {
    for (const [key, route] of changes) {
      if (route) this.routes.set(key, route);
      else if (this.routes.delete(key)) this.#ledger.forget(key);
      this.#awaitingReload.delete(key);
      this.#changed.add(key);
    }
    if (changes.size > 0) this.#queue.add('sync');
  }

  setMaterials(materials: Materials): void {
    this.#materials = materials;
    this.#queue.add('sync');
  }

  setAddresses(addresses: readonly string[]): void {
    this.#addresses = addresses;
    this.#queue.add('sync');
  }

  isPending(key: string): boolean {
    return this.#changed.has(key) || this.#underWay.has(key) || this.#awaitingReload.has(key);
  }

  async responds(): Promise<boolean> {
    const [answer] = await Promise.allSettled([
      this.serving().then(({ process }) => process.inquiries.run([SHOW_INFO])),
    ]);
    return answer.status === 'fulfilled';
  }

  /** It waits out a handover, in which totals move from one process to the ledger. */
  async read(maxServers: number): Promise<Reading> {
    await this.#reloading;
    return (await this.serving()).read(maxServers);
  }

  stop(): Promise<void> {
    this.#stopping.abort();
    return this.#succession.stop(this.#working);
  }

  /** A connection to a draining process would keep it alive. */
  serving(): Promise<Instance> {
    const instance = this.#stopping.signal.aborted ? undefined : this.#current;
    return instance?.process.running ? Promise.resolve(instance) : Promise.reject(new Error('HAProxy is not serving'));
  }

  async #work(job: Job, signal: AbortSignal): Promise<void> {
    const instance = this.#current;
    if (!instance) return;
    if (job === 'sync') await this.#sync(instance);
    else if (job === 'sweep') await this.#sweep(instance);
    else await this.#reloadIfNeeded(instance, signal);

    const { isSound, layout } = this.#current ?? instance;
    const wanted = this.#awaitingReload.size > 0 || layout.pools.shortOf(LOW).length > 0 || this.#filesDiffer();
    const isUrgent = !isSound || this.#addressesDiffer();
    const due = Math.max(this.#restUntil, isUrgent ? 0 : this.#intervalEnds);
    if (isUrgent || wanted || layout.hasLeaked) this.#queue.addAfter('reload', Math.max(0, due - performance.now()));
    if (isSound && !layout.isTidy) this.#queue.addAfter('sweep', SWEEP_INTERVAL_MS);
  }

  /** A change that needs a reload is set aside, and holds up no other. */
  async #sync(instance: Instance): Promise<void> {
    const { layout } = instance;
    let changes = this.#changesOf(this.#changed);
    let obstacles = layout.obstacles(changes);
    if ([...obstacles.values()].some(({ reason }) => reason === 'pool') && layout.vacated.length > 0) {
      await this.#reclaim(instance);
      changes = this.#changesOf(this.#changed);
      obstacles = layout.obstacles(changes);
    }
    if (!instance.isSound) return;
    for (const [key, route] of changes) {
      if (!obstacles.has(key) && !(route?.termination && this.#succession.awaitsTls)) continue;
      changes.delete(key);
      this.#changed.delete(key);
      this.#awaitingReload.add(key);
    }
    const { defaultCertificate } = this.#materials;
    if (layout.canSend(defaultCertificate)) layout.tlsStore.setDefault(defaultCertificate);
    this.#begin([...changes.keys()]);
    if (await this.#attempt(instance, () => instance.apply(changes))) this.#finish();
  }

  /** The counters are read beside the queue, since HAProxy may take long over them. */
  async #sweep(instance: Instance): Promise<void> {
    const earlier = this.#inspection;
    if (earlier && !earlier.stats) return;
    this.#inspection = undefined;
    if (earlier?.stats && earlier.instance === instance) {
      const { slots, stats } = earlier;
      await this.#attempt(instance, () => instance.sweep(slots, stats));
      return;
    }
    const slots = instance.layout.nextVacated(SLOTS_PER_SWEEP);
    const inspection = (this.#inspection = { instance, slots });
    const done = (stats?: Stats): void => {
      if (this.#inspection === inspection) this.#inspection = stats && { ...inspection, stats };
      this.#queue.addAfter('sweep', stats ? 0 : SWEEP_INTERVAL_MS);
    };
    instance.inspect(slots).then(done, () => done());
  }

  /** Frees every slot that can be, now. What an earlier inspection saw is then no longer true. */
  async #reclaim(instance: Instance): Promise<void> {
    const slots = instance.layout.vacated;
    this.#inspection = undefined;
    if (slots.length > 0)
      await this.#attempt(instance, async () => instance.sweep(slots, await instance.inspect(slots)));
  }

  async #reloadIfNeeded(instance: Instance, signal: AbortSignal): Promise<void> {
    const { layout } = instance;
    const isLow = layout.pools.shortOf(LOW).length > 0;
    if (isLow || this.#awaitingReload.size > 0) await this.#reclaim(instance);
    const waiting = this.#changesOf(this.#awaitingReload);
    const obstacles = [...layout.obstacles(waiting).values()];
    const full = obstacles.flatMap((obstacle) => (obstacle.reason === 'pool' ? [obstacle.shape] : []));
    const grown = [...new Set([...full, ...(isLow ? layout.pools.shortOf(AMPLE) : [])])];
    const needsHttps = this.#succession.awaitsTls && [...waiting.values()].some((route) => route?.termination);
    const reasons: (ReloadReason | false | undefined)[] = [
      !instance.isSound && 'failed-command',
      this.#addressesDiffer() && 'addresses',
      grown.length > 0 && 'pool',
      obstacles[0]?.reason,
      needsHttps && 'https',
      this.#filesDiffer() && 'files',
      layout.hasLeaked && 'memory',
    ];
    const reason = reasons.find(Boolean);
    // Slots have come free meanwhile.
    if (!reason) this.#update(waiting);
    else await this.#replace(instance, reason, grown, signal);
  }

  /** Starts a process with the whole desired state. The old one is told to go only once the new one answers. */
  async #replace(old: Instance, why: ReloadReason, grown: readonly string[], signal: AbortSignal): Promise<void> {
    const { site, metrics, log } = this.#options;
    const began = performance.now();
    signal.throwIfAborted();
    const responds = await old.process.responds();
    signal.throwIfAborted();
    // It cannot pass its listening sockets on, so it has to give them up.
    if (!responds) await old.process.kill();

    const next = await this.#succession
      .start(old.layout.pools.doubling(grown), responds ? old : undefined, signal)
      .catch((error: unknown) => {
        metrics.reloadFailure.set(1);
        this.#update(this.#changesOf(this.#underWay));
        this.#underWay.clear();
        throw error;
      });
    this.#serveFrom(next);
    if (responds) await (this.#reloading = old.handOver(signal));
    else this.#ledger.reset();

    const reason = responds ? why : 'crash';
    const now = performance.now();
    this.#restUntil = now + (responds ? RELOAD_REST * (now - began) : RESTART_SPACING_MS);
    this.#intervalEnds = now + site.settings.reloadIntervalMs;
    metrics.reloadFailure.set(0);
    metrics.reloads.inc({ reason });
    const room = grown.map((shape) => `${next.layout.pools.sizeOf(shape)} ${shape}`).join(' and ');
    const how = responds ? 'reloaded' : 'restarted';
    log.info(`HAProxy is ${how}, since ${RELOAD_REASONS[reason]}${room ? `: it has room for ${room} routes` : ''}`);
    this.#finish();
  }

  #serveFrom(instance: Instance): void {
    const earliestRestart = performance.now() + RESTART_SPACING_MS;
    this.#current = instance;
    this.#queue.add('sync');
    void instance.process.ended.then((ending) => {
      if (instance !== this.#current || this.#stopping.signal.aborted) return;
      this.#options.log.error(`HAProxy ${ending}, and will be started again`);
      this.#queue.addAfter('reload', Math.max(0, earliestRestart - performance.now()));
    });
  }

  #addressesDiffer(): boolean {
    return !isDeepStrictEqual(this.addresses, this.#addresses);
  }

  /** Whether the current process has other files than it should, of those that only a start can load. */
  #filesDiffer(): boolean {
    const instance = this.#current;
    if (!instance || instance.materials === this.#materials) return false;
    const loadedAtStart = ({ clientCa, clientCrl, errorPages, defaultCertificate }: Materials): unknown[] => [
      ...[clientCa?.id, clientCrl, errorPages],
      instance.layout.canSend(this.#materials.defaultCertificate) || defaultCertificate.id,
    ];
    return !isDeepStrictEqual(loadedAtStart(instance.materials), loadedAtStart(this.#materials));
  }

  #changesOf(keys: Iterable<string>): Map<string, ServedRoute | undefined> {
    return new Map(Array.from(keys, (key) => [key, this.routes.get(key)]));
  }

  #begin(keys: readonly string[]): void {
    for (const key of keys) {
      this.#changed.delete(key);
      this.#awaitingReload.delete(key);
      this.#underWay.add(key);
    }
  }

  #finish(): void {
    const applied = [...this.#underWay];
    this.#underWay.clear();
    this.#options.onProgress(applied);
  }

  /** Runs commands on a process if it is sound. It tracks itself whether a failure leaves it so. */
  async #attempt(instance: Instance, commands: () => Promise<void>): Promise<boolean> {
    const { aborted } = this.#stopping.signal;
    if (!instance.isSound || aborted) return false;
    try {
      await commands();
      return true;
    } catch (error) {
      if (!this.#stopping.signal.aborted) this.#options.log.warn(`A live change failed: ${messageOf(error)}`);
      return false;
    }
  }
}
