/** Named queues of tasks: each is serial, and all run beside one another. An owner shares none with another. */
import { systemClock, WorkQueue, type Clock } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';

export const MAIN_QUEUE = 'main';

export interface Task {
  /** What it does, such as `ModuleRun` or `hooks/tls.py: Schedule daily`. */
  readonly title: string;
  /** The task is needless while another with this ID waits in its queue. */
  readonly id?: string;
  /** After a failure it is dropped, and not tried again. */
  readonly allowFailure?: boolean;
  run(signal: AbortSignal): Promise<void>;
  /** Takes over the work of the task that would follow it, if it can. Never called while it runs. */
  absorb?(next: Task): boolean;
}

export interface QueueView {
  /** A module's name, or `global`. */
  readonly owner: string;
  readonly name: string;
  readonly tasks: readonly string[];
  /** The rest is about the first task. */
  readonly running: boolean;
  readonly failures: number;
  readonly error?: string;
  readonly retryInSeconds?: number;
}

interface Queue {
  readonly owner: string;
  readonly name: string;
  readonly tasks: Task[];
  readonly dropped: AbortController;
  running?: Promise<void>;
  failure?: { readonly count: number; readonly message: string; readonly retryAt: number };
}

export interface QueuesOptions {
  readonly log: Logger;
  /** Called when a queue of this owner begins or ceases to fail. */
  readonly onChange?: (owner: string) => void;
  readonly clock?: Clock;
}

/** 5, 6, 7, 9, 13, 21 and then 32 s, and up to a second more. */
export function retryDelayMs(failures: number): number {
  return (Math.min(5 + Math.floor(2 ** (failures - 2)), 32) + Math.random()) * 1000;
}

export class Queues {
  readonly #byOwner = new Map<string, Map<string, Queue>>();
  readonly #options: QueuesOptions;
  readonly #clock: Clock;
  readonly #work: WorkQueue<Queue>;

  constructor(options: QueuesOptions) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
    this.#work = new WorkQueue({
      reconcile: (queue, signal) => (queue.running = this.#runFirst(queue, signal)),
      onError: (_, error) => options.log.error({ err: error }, `a queue has failed: ${messageOf(error)}`),
      concurrency: Infinity,
      clock: this.#clock,
    });
  }

  add(owner: string, name: string, task: Task): void {
    const queues = this.#byOwner.get(owner) ?? new Map<string, Queue>();
    const queue = queues.get(name) ?? { owner, name, tasks: [], dropped: new AbortController() };
    this.#byOwner.set(owner, queues.set(name, queue));
    const waiting = queue.tasks.slice(queue.running ? 1 : 0);
    if (task.id !== undefined && waiting.some(({ id }) => id === task.id)) return;
    if (!waiting.at(-1)?.absorb?.(task)) queue.tasks.push(task);
    if (!queue.failure && !queue.running) this.#work.add(queue);
  }

  /** Tries the owner's failed tasks now, because something that they read has changed. */
  hurry(owner: string): void {
    for (const queue of this.#byOwner.get(owner)?.values() ?? []) if (queue.failure) this.#work.add(queue);
  }

  /** Forgets the owner's tasks, and resolves once those that were running have been stopped. */
  async drop(owner: string): Promise<void> {
    const queues = [...(this.#byOwner.get(owner)?.values() ?? [])];
    this.#byOwner.delete(owner);
    for (const { dropped } of queues) dropped.abort();
    await Promise.all(queues.map(({ running }) => running ?? Promise.resolve()));
  }

  list(owner?: string): QueueView[] {
    const owners = owner === undefined ? [...this.#byOwner.keys()] : [owner];
    const queues = owners.flatMap((each) => [...(this.#byOwner.get(each)?.values() ?? [])]);
    return queues.map(({ owner, name, tasks, running, failure }) => ({
      owner,
      name,
      tasks: tasks.map(({ title }) => title),
      running: running !== undefined,
      failures: failure?.count ?? 0,
      error: failure?.message,
      retryInSeconds: failure && !running ? Math.ceil((failure.retryAt - this.#clock.now()) / 1000) : undefined,
    }));
  }

  /** Works until the signal aborts, and then waits for the running tasks to end. */
  async run(signal: AbortSignal): Promise<void> {
    const stop = (): void => {
      for (const queues of this.#byOwner.values()) for (const { dropped } of queues.values()) dropped.abort();
    };
    signal.addEventListener('abort', stop);
    await this.#work.run(signal).finally(() => signal.removeEventListener('abort', stop));
  }

  async #runFirst(queue: Queue, stopped: AbortSignal): Promise<void> {
    // The task may add to its own queue, which must know by then that it runs.
    await Promise.resolve();
    const { owner, tasks, failure } = queue;
    const { signal } = queue.dropped;
    const over = (): boolean => signal.aborted || stopped.aborted;
    const [task] = tasks;
    try {
      if (task && !over()) await task.run(signal);
      queue.failure = undefined;
    } catch (error) {
      if (task && !over()) this.#fail(queue, task, messageOf(error));
    }
    queue.running = undefined;
    if (over()) return;
    if (!queue.failure) tasks.shift();
    if (!queue.failure && tasks.length > 0) this.#work.add(queue);
    if (failure?.message !== queue.failure?.message) this.#options.onChange?.(owner);
  }

  #fail(queue: Queue, { title, allowFailure }: Task, message: string): void {
    const { log } = this.#options;
    const { owner, name } = queue;
    if (allowFailure) {
      queue.failure = undefined;
      return log.warn({ module: owner, queue: name }, `${owner}: ${title} failed, as it may: ${message}`);
    }
    const count = (queue.failure?.count ?? 0) + 1;
    const delay = retryDelayMs(count);
    queue.failure = { count, message, retryAt: this.#clock.now() + delay };
    this.#work.addAfter(queue, delay);
    const retry = `and is tried again in ${Math.floor(delay / 1000)} s`;
    log.error({ module: owner, queue: name }, `${owner}: ${title} failed, ${retry}: ${message}`);
  }
}
