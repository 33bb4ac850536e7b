/** A router's HAProxy processes: it starts each with the whole state, and sees the replaced ones out. */
import type { HaproxyProcess } from '../../haproxy/process.ts';
import { StartFailure } from '../../haproxy/start-failure.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Materials } from '../model.ts';
import { Instance, type Books } from './instance.ts';
import { launch, RefusedParts, type Culprit, type Plan, type Site } from './launch.ts';
import { Layout } from './layout.ts';
import type { ProxyMetrics } from './metrics.ts';
import type { PoolSizes } from './pools.ts';

/** Each long-lived tunnel can keep a replaced process alive. */
const MAX_PROCESSES = 10;

export interface SuccessionOptions {
  readonly site: Site;
  readonly books: Books;
  readonly metrics: ProxyMetrics;
  readonly log: Logger;
  readonly materials: () => Materials;
  readonly addresses: () => readonly string[];
  /** Must take the culprits out of the desired routes before it returns. */
  readonly onRefused: (culprits: readonly Culprit[]) => void;
  /** Called as the desired state is read for a new process. */
  readonly onSnapshot: () => void;
}

export class Succession {
  readonly #options: SuccessionOptions;
  readonly #processes = new Set<HaproxyProcess>();
  #triedHttps = false;
  #hasHttps = false;

  constructor(options: SuccessionOptions) {
    this.#options = options;
  }

  get hasHttps(): boolean {
    return this.#hasHttps;
  }

  /** Whether a route with TLS would have the next process open the HTTPS port. */
  get awaitsTls(): boolean {
    return this.#options.site.settings.openHttps === 'if-needed' && !this.#triedHttps;
  }

  /** Resolves once the new process serves. If it rejects, the predecessor is untouched. */
  async start(sizes: PoolSizes, predecessor: Instance | undefined, signal: AbortSignal): Promise<Instance> {
    const { site, books, metrics, log, materials, addresses, onRefused, onSnapshot } = this.#options;
    const { settings, binary } = site;
    const failed = (await predecessor?.failedServers().catch(() => undefined)) ?? new Map<string, Set<string>>();
    const refused = new Set<string>();
    // A port that is taken on a new address must not end the TLS that is served on the others.
    const needsHttps = settings.openHttps === 'always' || (this.#hasHttps && Boolean(predecessor?.addresses.length));
    let portIsTaken = false;
    for (;;) {
      signal.throwIfAborted();
      onSnapshot();
      const hasTls = [...books.routes.values()].some(({ termination }) => termination);
      const https: boolean = settings.openHttps !== 'never' && !portIsTaken && (hasTls || !this.awaitsTls);
      const dialect = { settings, branch: binary.branch };
      const layout = new Layout(dialect, materials().defaultCertificate, books.routes, sizes);
      const plan: Plan = {
        layout,
        materials: materials(),
        addresses: addresses(),
        https,
        failed,
        predecessor: predecessor?.process,
      };
      try {
        const process = await launch(site, plan, metrics, signal);
        this.#hasHttps = https;
        this.#triedHttps ||= https || portIsTaken;
        this.#adopt(process);
        return new Instance(process, plan, books);
      } catch (error) {
        if (error instanceof RefusedParts && error.culprits.some(({ id }) => !refused.has(id))) {
          for (const { id } of error.culprits) refused.add(id);
          onRefused(error.culprits);
        } else if (https && !needsHttps && isAbout(settings.httpsPort, error)) {
          log[hasTls ? 'warn' : 'info'](`${error.message}. Until the next reload, no TLS is served`);
          portIsTaken = true;
        } else {
          throw error;
        }
      }
    }
  }

  /** Drains every process, and cuts what is left at the drain timeout. `settled` is when no other can still start. */
  async stop(settled: Promise<void>): Promise<void> {
    const { site, log } = this.#options;
    const { drainTimeoutMs } = site.settings;
    const drainAll = (): Promise<unknown> => Promise.all([...this.#processes].map((process) => process.stop()));
    const deadline = setTimeout(() => {
      log.warn(`Connections were still open after the drain timeout of ${drainTimeoutMs} ms, and are cut`);
      for (const process of this.#processes) void process.kill();
    }, drainTimeoutMs);
    await Promise.all([drainAll(), settled.then(drainAll)]);
    clearTimeout(deadline);
  }

  #adopt(process: HaproxyProcess): void {
    const { log, metrics } = this.#options;
    // The one that is being replaced comes last, and is spared.
    const replaced = [...this.#processes].slice(0, -1);
    this.#processes.add(process);
    metrics.processes.set(this.#processes.size);
    if (process.output) log.debug(`HAProxy said as it started: ${process.output}`);
    void process.ended.then(() => {
      this.#processes.delete(process);
      metrics.processes.set(this.#processes.size);
    });
    if (this.#processes.size <= MAX_PROCESSES) return;
    const quietest = replaced.reduce((least, other) => (other.clients < least.clients ? other : least));
    log.warn(`Of ${this.#processes.size} HAProxy processes, the one with the fewest connections is ended`);
    void quietest.kill();
  }
}

function isAbout(port: number, error: unknown): error is StartFailure {
  return error instanceof StartFailure && error.port === port;
}
