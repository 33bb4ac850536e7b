/** The process that stands by to undo a change on trial. It has no terminal, so losing one does not stop it. */
import { closeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Host, type HostOptions } from '../host.ts';
import { OwnerBusy, tryLock } from '../state/lock.ts';
import { ownerFolder } from '../state/record.ts';
import { rollBack, trialLock, type Rollback } from './guard.ts';
import { hasJournal, readJournal } from './journal.ts';

const POLL_MS = 50;

export interface TrialOptions extends HostOptions {
  readonly withinMs: number;
  /** Called once the watch stands. Resolves when the change has been made, or its maker has died. */
  readonly changeMade: () => Promise<unknown>;
  /** Cuts the time short: a watcher that is told to stop undoes the change first. */
  readonly signal: AbortSignal;
}

async function undoIfOnTrial(options: HostOptions): Promise<Rollback | undefined> {
  const host = await Host.open(options, 'write');
  try {
    const journal = await readJournal(host, 'unconfirmed');
    return journal?.onTrial
      ? await rollBack(host, journal, 'unconfirmed', 'unconfirmed', 'it was not confirmed in time')
      : undefined;
  } finally {
    host.close();
  }
}

export async function watchTrial(options: TrialOptions): Promise<Rollback | undefined> {
  const folder = ownerFolder(options.stateDir, options.ownerId);
  // The watcher of the trial before this one goes as soon as it sees that there is no journal.
  let lock;
  while ((lock = tryLock(trialLock(folder))) === undefined) await sleep(POLL_MS);
  try {
    await options.changeMade();
    const deadline = performance.now() + options.withinMs;
    while (hasJournal(folder, 'unconfirmed')) {
      try {
        if (options.signal.aborted || performance.now() >= deadline) return await undoIfOnTrial(options);
      } catch (error) {
        if (!(error instanceof OwnerBusy)) throw error;
      }
      await sleep(POLL_MS);
    }
    return undefined;
  } finally {
    closeSync(lock);
  }
}
