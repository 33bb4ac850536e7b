/**
 * Who writes, among routers of one name. Each writes under a field manager that holds its start time, so the API
 * server tells everyone who wrote last, with no Lease and no rights beyond the status. The newest replica leads.
 */
import { createHash } from 'node:crypto';
import { systemClock, type Clock } from '../../reconcile/queue.ts';

export type Writer = 'self' | 'newer' | 'older' | 'stranger';

/** How long a newer replica counts as present after its last write. */
const LEASE_MS = 60_000;
/** How long it may be silent before its work is done for it. */
const TURN_MS = 1000;
const MAX_HOLD_MS = 30_000;
const FIRST_PAUSE_MS = 30_000;
/** Long enough for a newer replica to undo a write. */
const PROBE_MS = 5000;

export class Replicas {
  readonly manager: string;
  readonly #prefix: string;
  readonly #maxPauseMs: number;
  readonly #clock: Clock;
  /** What to call to write each status that is left to a newer replica. */
  readonly #yielded = new Map<string, () => void>();
  #heardAt = -Infinity;
  #rounds = 0;
  #timer: { readonly probing: boolean; readonly cancel: () => void } | undefined;

  constructor(name: string, startedAt: Date, maxPauseMs: number, clock = systemClock) {
    this.#prefix = `fairlead-router-${createHash('sha256').update(name).digest('hex').slice(0, 8)}-`;
    this.manager = this.#prefix + startedAt.toISOString();
    this.#maxPauseMs = maxPauseMs;
    this.#clock = clock;
  }

  who(manager: string | undefined): Writer {
    if (!manager?.startsWith(this.#prefix)) return 'stranger';
    if (manager === this.manager) return 'self';
    return manager > this.manager ? 'newer' : 'older';
  }

  /** A status has just been written. */
  heard(manager: string | undefined): void {
    if (this.who(manager) === 'newer') this.#heardAt = this.#clock.now();
  }

  /** When to write a status that became due at `since`: at once, unless a newer replica is likely to do it. */
  turnFor(since: number): number {
    if (since - this.#heardAt > LEASE_MS) return since;
    return Math.min(Math.max(since, this.#heardAt) + TURN_MS, since + MAX_HOLD_MS);
  }

  /**
   * Leaves a status as a newer replica wants it. After a pause one such status is written, and only if that stands,
   * the rest: a quarrel over any number of routes costs two writes a round.
   */
  yieldTo(key: string, resume: () => void): void {
    this.#yielded.set(key, resume);
    if (this.#timer && !this.#timer.probing) return;
    this.#timer?.cancel();
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#rounds++, this.#maxPauseMs);
    this.#timer = { probing: false, cancel: this.#clock.after(pause, () => this.#probe()) };
  }

  /** The status is no longer in dispute. */
  settle(key: string): void {
    this.#yielded.delete(key);
  }

  close(): void {
    this.#timer?.cancel();
    this.#yielded.clear();
  }

  #probe(): void {
    this.#resume(1);
    const end = (): void => {
      this.#timer = undefined;
      this.#rounds = 0;
      this.#resume(Infinity);
    };
    this.#timer = { probing: true, cancel: this.#clock.after(PROBE_MS, end) };
  }

  #resume(count: number): void {
    for (const [key, resume] of [...this.#yielded].slice(0, count)) {
      this.#yielded.delete(key);
      resume();
    }
  }
}
