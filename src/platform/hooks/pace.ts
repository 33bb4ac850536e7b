/** When a hook may run: its schedules, and its limit on runs. */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseDuration } from '../../api/duration.ts';
import type { HookConfig } from '../../api/hook-config.ts';
import { parseCrontab } from './config.ts';

/** The wall clock may be set meanwhile. */
const LONGEST_SLEEP_MS = 60_000;

/** Until the signal aborts. */
export async function keepSchedule(crontab: string, onTick: () => void, signal: AbortSignal): Promise<void> {
  const after = parseCrontab(crontab);
  for (let due = after(Date.now()); due !== undefined && !signal.aborted;) {
    const left = due - Date.now();
    if (left > 0) await sleep(Math.min(left, LONGEST_SLEEP_MS), undefined, { signal }).catch(() => undefined);
    else {
      onTick();
      due = after(Date.now());
    }
  }
}

/** A token bucket. Each call takes a token, and gives the milliseconds until that token is there. */
export function bucketOf({ executionMinInterval = '0', executionBurst }: HookConfig['settings'] = {}): (
  now: number,
) => number {
  const interval = parseDuration(executionMinInterval) ?? 0;
  let full = -Infinity;
  return (now) => {
    full = Math.max(full, now) + interval;
    return Math.max(0, full - (executionBurst || 1) * interval - now);
  };
}
