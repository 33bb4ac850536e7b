/** The work queue of each of the platform's lesser controllers. */
import { isConflict } from '../kube/finalizers.ts';
import { WorkQueue } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';

/** Gives the milliseconds after which it wants to run again, if it does. */
export type Reconcile = (key: string, signal: AbortSignal) => Promise<number | undefined>;

/** A timer cannot wait for weeks, and the wall clock may be set meanwhile. */
const LONGEST_WAIT_MS = 3_600_000;

/** `task` follows "cannot", and the key follows it. */
export function loop(log: Logger, task: string, reconcile: Reconcile, concurrency = 4): WorkQueue<string> {
  const queue: WorkQueue<string> = new WorkQueue({
    reconcile: async (key, signal) => {
      const againMs = await reconcile(key, signal);
      if (againMs !== undefined && againMs !== Infinity) queue.addAfter(key, Math.min(againMs, LONGEST_WAIT_MS));
    },
    onError: (key, error) => isConflict(error) || log.warn(`cannot ${task} ${key}: ${messageOf(error)}`),
    concurrency,
    firstRetryMs: 250,
  });
  return queue;
}

export async function runAll(
  parts: readonly { run(signal: AbortSignal): Promise<void> }[],
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(parts.map((part) => part.run(signal)));
}

/** Something that happens once, and that others wait for. */
export class Latch {
  open: () => void = () => undefined;
  readonly opened = new Promise<void>((resolve) => (this.open = resolve));
}
