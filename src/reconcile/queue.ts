/** The one keyed work queue: it merges repeats of a key, never runs a key twice at once, and retries with backoff. */

export interface Clock {
  now(): number;
  /** Calls back after a delay, unless the returned function is called first. */
  after(ms: number, callback: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => performance.now(),
  after: (ms, callback) => {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
}

/** A controller that also aborts when the signal does. Abort it when its work ends, or the signal keeps it. */
export function within(signal: AbortSignal): AbortController {
  const inner = new AbortController();
  const abort = (): void => inner.abort();
  signal.addEventListener('abort', abort);
  inner.signal.addEventListener('abort', () => signal.removeEventListener('abort', abort));
  if (signal.aborted) abort();
  return inner;
}

export interface QueueOptions<Key> {
  /** Brings one key to its desired state. If it throws, the key is tried again after a delay that doubles. */
  readonly reconcile: (key: Key, signal: AbortSignal) => Promise<void>;
  readonly onError: (key: Key, error: unknown, retryInMs: number) => void;
  readonly concurrency?: number;
  readonly firstRetryMs?: number;
  readonly maxRetryMs?: number;
  readonly clock?: Clock;
}

export class WorkQueue<Key> {
  readonly #options: Required<QueueOptions<Key>>;
  readonly #waiting = new Set<Key>();
  readonly #active = new Set<Key>();
  /** Keys that were added while active: their reconciler may have read the state before it changed. */
  readonly #again = new Set<Key>();
  readonly #delayed = new Map<Key, { readonly due: number; readonly cancel: () => void }>();
  readonly #failures = new Map<Key, number>();
  #onIdle: (() => void)[] = [];
  #signal: AbortSignal | undefined;

  constructor(options: QueueOptions<Key>) {
    this.#options = { concurrency: 1, firstRetryMs: 100, maxRetryMs: 30_000, clock: systemClock, ...options };
  }

  /** Reconciles the key soon. Keys added in one turn of the event loop are merged. */
  add(key: Key): void {
    if (this.#signal?.aborted) return;
    this.#delayed.get(key)?.cancel();
    this.#delayed.delete(key);
    (this.#active.has(key) ? this.#again : this.#waiting).add(key);
    queueMicrotask(() => this.#dispatch());
  }

  /** Reconciles the key within `ms`. Of several deadlines for one key, the earliest holds. */
  addAfter(key: Key, ms: number): void {
    if (this.#signal?.aborted || this.#waiting.has(key) || this.#again.has(key)) return;
    const { clock } = this.#options;
    const due = clock.now() + ms;
    const earlier = this.#delayed.get(key);
    if (earlier && earlier.due <= due) return;
    earlier?.cancel();
    this.#delayed.set(key, { due, cancel: clock.after(ms, () => this.add(key)) });
  }

  /** Resolves when nothing is running or ready to run. Keys that wait for a delay do not count. */
  async idle(): Promise<void> {
    if (this.#active.size + this.#waiting.size > 0) await new Promise<void>((resolve) => this.#onIdle.push(resolve));
  }

  /** Works until the signal aborts, then waits for the reconcilers that are still running. */
  async run(signal: AbortSignal): Promise<void> {
    this.#signal = signal;
    this.#dispatch();
    await untilAborted(signal);
    for (const { cancel } of this.#delayed.values()) cancel();
    this.#delayed.clear();
    this.#dispatch();
    await this.idle();
  }

  #dispatch(): void {
    const signal = this.#signal;
    if (!signal) return;
    if (signal.aborted) this.#waiting.clear();
    for (const key of this.#waiting) {
      if (this.#active.size >= this.#options.concurrency) break;
      this.#waiting.delete(key);
      this.#active.add(key);
      void this.#work(key, signal);
    }
    if (this.#active.size === 0) {
      for (const resolve of this.#onIdle) resolve();
      this.#onIdle = [];
    }
  }

  async #work(key: Key, signal: AbortSignal): Promise<void> {
    const { reconcile, onError, firstRetryMs, maxRetryMs } = this.#options;
    try {
      await reconcile(key, signal);
      this.#failures.delete(key);
    } catch (error) {
      const failures = this.#failures.get(key) ?? 0;
      const delay = Math.min(firstRetryMs * 2 ** failures, maxRetryMs);
      this.#failures.set(key, failures + 1);
      if (!signal.aborted) onError(key, error, delay);
      this.addAfter(key, delay);
    }
    this.#active.delete(key);
    if (this.#again.delete(key)) this.#waiting.add(key);
    queueMicrotask(() => this.#dispatch());
  }
}
