/** Keeps a proxy in step with the state: through a ConfigManager where that can, and else by a reload. */
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Certificate } from '../model.ts';
import type { Installer } from './installer.ts';
import { changeLive } from './live-change.ts';
import type { Placed, StateListener, TemplateState } from './state.ts';
import { BLUEPRINT_POOL_NAMESPACE, type ConfigManager, type Log } from './types.ts';

const FIRST_RETRY_MS = 500;

export interface CommitterOptions {
  readonly state: TemplateState;
  readonly installer: Installer;
  readonly manager: ConfigManager | undefined;
  readonly peerService: string | undefined;
  readonly intervalMs: number;
  /** It is asked before each render. */
  readonly defaultCertificate: () => Promise<Certificate> | Certificate;
  readonly bindPorts: () => boolean;
  readonly log: Log;
  /** Called as a render begins. What it gives is called at the end, with whether the proxy was reloaded. */
  readonly onAttempt?: () => (reloaded: boolean) => void;
  /** Called when fewer routes may be pending, and after a failure. */
  readonly onProgress?: () => void;
}

interface Waiter {
  readonly resolve: () => void;
  readonly reject: (error: unknown) => void;
}

export class Committer implements StateListener {
  /** Why the last reload failed, until one works. */
  fault: string | undefined;
  readonly #options: CommitterOptions;
  readonly #stopping = new AbortController();
  readonly #queue: WorkQueue<'live' | 'reload'>;
  readonly #working: Promise<void>;
  /** What the proxy serves. Undefined before the first reload. */
  #applied: Map<string, Placed> | undefined;
  /** The routes that it may not have as the state does: those still to be tried live, and those that need a reload. */
  readonly #changed = new Set<string>();
  #awaitingReload = new Set<string>();
  #waiters: Waiter[] = [];
  /** `files` may have changed, or the proxy has changes that the files have not, so it is `due` whatever they hold. */
  #need: 'nothing' | 'files' | 'due' = 'due';
  #hasDiverged = false;
  #restUntil = 0;

  constructor(options: CommitterOptions) {
    this.#options = options;
    this.#queue = new WorkQueue({
      reconcile: (job) => (job === 'live' ? this.#applyLive() : this.#reload()),
      onError: (_, error, retryInMs) => {
        const waitMs = Math.round(Math.max(retryInMs, this.#restUntil - performance.now()));
        options.log.error(`${messageOf(error)}. The last good files stay, and the next try is in ${waitMs} ms`);
        this.#restUntil = performance.now() + waitMs;
      },
      firstRetryMs: FIRST_RETRY_MS,
    });
    this.#working = this.#queue.run(this.#stopping.signal);
  }

  onRoute(id: string): void {
    this.#changed.add(id);
    this.#queue.add('live');
  }

  /** A manager's proxy is spared a reload for a Service that no route leads to. */
  onService(id: string): void {
    const { manager, peerService } = this.#options;
    if (!manager || id === peerService) this.outdate('files');
  }

  /** The next commit renders. With `due` it also reloads, whatever comes of that. */
  outdate(need: 'files' | 'due'): void {
    if (this.#need !== 'due') this.#need = need;
  }

  isPending(id: string): boolean {
    return this.#changed.has(id) || this.#awaitingReload.has(id) || this.#isBehind(id);
  }

  /** Lets the next reload come at once. */
  hurry(): void {
    this.#restUntil = 0;
  }

  commit(): Promise<void> {
    const done = new Promise<void>((resolve, reject) => {
      if (this.#stopping.signal.aborted) reject(new Error('the router has stopped'));
      else this.#waiters.push({ resolve, reject });
    });
    // The failure is logged, so a caller need not wait for it.
    done.catch(() => undefined);
    this.#queue.add('live');
    return done;
  }

  async stop(): Promise<void> {
    const { installer, manager } = this.#options;
    if (this.#stopping.signal.aborted) return;
    this.#stopping.abort();
    await this.#working;
    for (const { reject } of this.#waiters.splice(0)) reject(new Error('the router has stopped'));
    manager?.close?.();
    await installer.uninstall();
  }

  #isBehind(id: string): boolean {
    return this.#applied?.get(id) !== this.#options.state.routes.get(id);
  }

  async #applyLive(): Promise<void> {
    const waiting = this.#waiters.length;
    // What changes meanwhile is for the next pass, so that a steady stream of changes holds up no reload.
    for (const id of [...this.#changed]) {
      this.#changed.delete(id);
      if (await this.#tryLive(id)) continue;
      this.#awaitingReload.add(id);
      this.outdate('files');
    }
    if (this.#need === 'nothing') for (const { resolve } of this.#waiters.splice(0, waiting)) resolve();
    else if (waiting > 0) this.#queue.addAfter('reload', Math.max(0, this.#restUntil - performance.now()));
    this.#options.onProgress?.();
  }

  async #tryLive(id: string): Promise<boolean> {
    const { manager, state, log } = this.#options;
    const [applied, placed] = [this.#applied, state.routes.get(id)];
    if (!manager || !applied || this.#awaitingReload.has(id) || id.startsWith(BLUEPRINT_POOL_NAMESPACE)) return false;
    this.#hasDiverged = true;
    try {
      await changeLive(manager, id, applied.get(id), placed);
    } catch (error) {
      log.info(`the route ${id} needs a reload: ${messageOf(error)}`);
      return false;
    }
    if (placed) applied.set(id, placed);
    else applied.delete(id);
    return true;
  }

  async #reload(): Promise<void> {
    const { state, installer, defaultCertificate, bindPorts, onAttempt, onProgress } = this.#options;
    const rest = this.#restUntil - performance.now();
    if (this.#need === 'nothing') return;
    if (rest > 0) return this.#queue.addAfter('reload', rest);

    const ended = onAttempt?.();
    const [certificate] = await Promise.allSettled([(async () => defaultCertificate())()]);
    const [need, waiters, routes] = [this.#need, this.#waiters.splice(0), new Map(state.routes)];
    for (const id of this.#changed) this.#awaitingReload.add(id);
    this.#changed.clear();
    this.#need = 'nothing';
    try {
      if (certificate.status === 'rejected') throw certificate.reason;
      const files = installer.render(state, certificate.value, bindPorts());
      const reloads = need === 'due' || this.#hasDiverged || !installer.holds(files);
      if (reloads) await this.#announced(routes, () => installer.install(files));
      [this.#applied, this.#awaitingReload, this.#hasDiverged, this.fault] = [routes, new Set(), false, undefined];
      ended?.(reloads);
      for (const { resolve } of waiters) resolve();
    } catch (error) {
      [this.#need, this.fault] = ['due', messageOf(error)];
      for (const { reject } of waiters) reject(error);
      throw error;
    } finally {
      onProgress?.();
    }
  }

  async #announced(routes: ReadonlyMap<string, Placed>, install: () => Promise<void>): Promise<void> {
    const { manager, intervalMs } = this.#options;
    this.#restUntil = performance.now() + intervalMs;
    manager?.notify('reload-start');
    try {
      if (manager) for (const [id, { route }] of routes) manager.register(id, route);
      await install();
    } catch (error) {
      manager?.notify('reload-error');
      throw error;
    }
    manager?.notify('reload-end');
  }
}
