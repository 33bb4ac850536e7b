/** Keeps a host in its desired state: it repairs on the kernel's event, and passes over everything only as a safety net. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Route } from '../../netlink/entries.ts';
import { Links } from '../../netlink/links.ts';
import { Monitor, type KernelEvent } from '../../netlink/monitor.ts';
import { systemClock, WorkQueue } from '../../reconcile/queue.ts';
import type { Host, Outcome, Survey, Target } from '../host.ts';
import { writeChanges } from '../kernel/write.ts';
import { emptyState, type Change, type Obstacle, type UplinkState } from '../model.ts';
import { ownsRoute } from '../ownership.ts';
import { gatewaysLast } from '../plan/routes.ts';
import { Fights } from './fights.ts';
import { matters, tablesOfInterest, viewAfter, type View } from './interest.ts';

export type Trigger = 'input' | 'drift' | 'rollback';

export interface KeeperObserver {
  changed(changes: readonly Change[], trigger: Trigger, ms: number): void;
  /** Everything that is not in force now, and how the uplinks fare. */
  obstructed(obstacles: readonly Obstacle[], uplinks: readonly UplinkState[]): void;
  failed(error: unknown): void;
}

export interface KeeperOptions {
  readonly observer: KeeperObserver;
  readonly resyncMs: number;
  /** The longest wait before what is not in force is tried again. */
  readonly maxRetryMs?: number;
}

/** Makes the queue try again, with backoff. The obstacles themselves have been reported. */
class NotInForce extends Error {}

const MIN_REST_MS = 10;
/** More lost routes than this are left to a pass. */
const MAX_QUICK_REPAIRS = 1000;

function processName(pid: number): string | undefined {
  try {
    return `${readFileSync(`/proc/${pid}/comm`, 'utf8').trim()} (process ${pid})`;
  } catch {
    return undefined; // It has ended, it is in another namespace, or the port is not its process ID.
  }
}

export class Keeper {
  readonly #host: Host;
  readonly #options: KeeperOptions;
  readonly #execute: (survey: Survey) => Promise<Outcome>;
  readonly #monitor: Monitor;
  readonly #queue: WorkQueue<'pass' | 'repair'>;
  readonly #fights = new Fights(systemClock, processName);
  #target: Target | undefined;
  #view: View = { desired: emptyState(), links: new Links([]), usedLinks: new Set(), usesSources: false };
  #lost: Route[] = [];
  #turn: Promise<unknown> = Promise.resolve();
  #restUntil = 0;

  /** `execute` carries out the plan of a pass. */
  constructor(host: Host, options: KeeperOptions, execute: (survey: Survey) => Promise<Outcome>) {
    this.#execute = execute;
    this.#host = host;
    this.#options = options;
    this.#monitor = new Monitor(
      this.#interest(),
      () => this.#view.links,
      (event) => this.#onEvent(event),
    );
    this.#queue = new WorkQueue({
      reconcile: (key, signal) => (key === 'pass' ? this.#pass(signal) : this.exclusively(() => this.#repair())),
      onError: (_, error) => {
        if (!(error instanceof NotInForce)) options.observer.failed(error);
      },
      concurrency: 2,
      firstRetryMs: 1000,
      maxRetryMs: options.maxRetryMs ?? 30_000,
    });
  }

  /** Stopping leaves the kernel as it is. */
  async run(signal: AbortSignal): Promise<void> {
    await this.#queue.run(signal);
    await this.exclusively(() => Promise.resolve());
    this.#monitor.close();
  }

  /** Runs a job while nothing else uses the host. Jobs run in the order of their arrival. */
  exclusively<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#turn.then(job);
    this.#turn = result.catch(() => undefined);
    return result;
  }

  get target(): Target | undefined {
    return this.#target;
  }

  /** Keeps a target from now on. A pass follows, since events for its tables were not being listened to. */
  keep(target: Target): void {
    this.#target = target;
    this.#view = { ...this.#view, desired: target.desired, usedLinks: undefined };
    this.#monitor.setInterest(this.#interest());
    this.#queue.add('pass');
  }

  #interest(): Parameters<Monitor['setInterest']>[0] {
    const { socket, record } = this.#host;
    return { ignorePortId: socket.portId, protocol: record.id, tables: tablesOfInterest(this.#view.desired) };
  }

  #onEvent(event: KernelEvent): void {
    const { record } = this.#host;
    if (!this.#target || !matters(event, this.#view, record)) return;
    if (event.kind === 'rule') this.#fights.touched({ kind: 'rule', entry: event.rule }, event.sender);
    if (event.kind === 'route') {
      this.#fights.touched({ kind: 'route', entry: event.route }, event.sender);
      const wasOurs = event.deleted && ownsRoute(record, event.route, this.#view.links);
      if (wasOurs && this.#lost.length < MAX_QUICK_REPAIRS) {
        this.#lost.push(event.route);
        return this.#queue.add('repair');
      }
    }
    this.#queue.add('pass');
  }

  /** Puts lost routes back without reading the kernel, however many routes it has: an add can overwrite nothing. */
  async #repair(): Promise<void> {
    const started = systemClock.now();
    const { socket, record } = this.#host;
    const { desired, links } = this.#view;
    const wanted = new Set(this.#lost.splice(0).flatMap((route) => desired.routes.get(route) ?? []));
    const changes = gatewaysLast(
      [...wanted].map((entry) => ({ kind: 'route', action: 'add', entry, origin: entry.origin }) as const),
    );
    const ready = changes.filter((change) => ownsRoute(record, change.entry, links) && this.#fights.wait(change) === 0);
    const { applied } = await writeChanges(socket, ready, { ownerId: record.id, links });
    this.#repaired(applied, started);
    if (applied.length < changes.length) this.#queue.add('pass');
  }

  /** Passes rest for twice as long as they work, so no storm of events can take more than a third of a core. */
  async #pass(signal: AbortSignal): Promise<void> {
    await sleep(Math.max(this.#restUntil - systemClock.now(), 0), undefined, { signal });
    await this.exclusively(async () => {
      const [started, cpuBefore] = [systemClock.now(), process.cpuUsage()];
      try {
        if (this.#target) await this.#converge(this.#target, started);
      } finally {
        // Time spent waiting for a probe is no work.
        const { user, system } = process.cpuUsage(cpuBefore);
        this.#restUntil = systemClock.now() + Math.max((2 * (user + system)) / 1000, MIN_REST_MS);
        this.#queue.addAfter('pass', this.#options.resyncMs);
      }
    });
  }

  async #converge(target: Target, started: number): Promise<void> {
    this.#view = { ...this.#view, usedLinks: undefined };
    this.#lost = [];
    const survey = await this.#host.survey(target);
    const { plan, held, waitMs } = this.#fights.holdBack(survey.plan);
    const { applied, conflicts, refused, uplinks } = await this.#execute({ ...survey, plan });
    this.#view = viewAfter(survey);
    this.#repaired(applied, started);
    this.#options.observer.obstructed([...conflicts, ...refused, ...held], uplinks);
    if (held.length > 0) this.#queue.addAfter('pass', waitMs);
    if (conflicts.length + refused.length > 0) throw new NotInForce();
  }

  #repaired(changes: readonly Change[], started: number): void {
    if (changes.length === 0) return;
    this.#fights.repaired(changes);
    this.#options.observer.changed(changes, 'drift', systemClock.now() - started);
  }
}
