/** Changes that undo themselves. */
import { closeSync } from 'node:fs';
import path from 'node:path';
import { inTurns } from '../../reconcile/steps.ts';
import { stillUnmarked, withNewAddresses } from '../address-ledger.ts';
import type { Host, Outcome, Survey } from '../host.ts';
import { readKernel } from '../kernel/read.ts';
import { currentBootId } from '../kernel/settings.ts';
import { writeChanges, type WriteOptions } from '../kernel/write.ts';
import { emptyState } from '../model.ts';
import { withOrigins } from '../origins.ts';
import { planUndo } from '../plan/undo.ts';
import { RouteIndex } from '../route-index.ts';
import { removeFile } from '../state/files.ts';
import { tryLock } from '../state/lock.ts';
import { recordFile } from '../state/record.ts';
import {
  advanceJournal,
  dropJournal,
  hasJournal,
  readJournal,
  writeJournal,
  type Journal,
  type Stage,
} from './journal.ts';
import { describeProbes, PATIENCE_MS, tryProbes, type Probe } from './probe.ts';
import { takeSnapshot } from './snapshot.ts';

export interface GuardOptions extends Pick<WriteOptions, 'onProgress' | 'signal'> {
  /** Those that have just passed. */
  readonly probes: readonly Probe[];
  readonly onTrial?: boolean;
  readonly fingerprint?: string;
  /** Gives the keys of the entries that the probes have not vouched for. */
  readonly unproven?: (outcome: Outcome) => string[];
  /** It completes the last change, so `rollback` still undoes that one. */
  readonly isRepair?: boolean;
}

export interface Rollback {
  readonly cause: 'probe' | 'unconfirmed' | 'request';
  /** To follow "the change was rolled back: ". */
  readonly reason: string;
  readonly journal: Journal;
  readonly outcome: Outcome;
  readonly ms: number;
}

export type Verdict = { readonly kept: Outcome; readonly ms: number } | { readonly rollback: Rollback };

/** Held for as long as a process stands by to undo a change on trial. */
export function trialLock(folder: string): string {
  return path.join(folder, 'trial.lock');
}

/** Needs nothing of the disk until the kernel is restored. Others' entries do not outlive a reboot, so neither does their restoring. */
export async function rollBack(
  host: Host,
  journal: Journal,
  stage: Stage,
  cause: Rollback['cause'],
  reason: string,
): Promise<Rollback> {
  const started = performance.now();
  const sameBoot = journal.bootId === currentBootId();
  const before = sameBoot
    ? journal.before
    : { ...journal.before, others: { vlans: [], addresses: [], routes: [], rules: [] } };
  const owner = {
    ...host.record,
    ledger: new Set([...host.record.ledger, ...journal.record.ledger]),
    addresses: new Set([...(host.record.addresses ?? []), ...(journal.record.addresses ?? [])]),
  };
  const keys = new RouteIndex(before.own.routes.map((route) => ({ ...route, origin: '' })));
  const wholeTables = new Map(before.others.routes.map(({ table }) => [table, '']));
  const kernel = await readKernel(host.socket, { ...emptyState(), routes: keys, hardSync: wholeTables }, owner);
  const { changes, conflicts } = withOrigins(await inTurns(planUndo(kernel, before, owner)), host.record.origins);
  // A crash from here on leaves the journal where it is, and the next start does all this again.
  const result = await writeChanges(host.socket, changes, { ownerId: owner.id, links: kernel.links });
  const ms = performance.now() - started;
  const addresses = await stillUnmarked(host.socket, withNewAddresses(owner, changes), result.refused);
  await host.remember({ ...journal.record, addresses });
  if (!host.isSaved) await removeFile(recordFile(host.stateDir, owner.id));
  await advanceJournal(host, stage, 'rolled-back');
  return { cause, reason, journal, outcome: { ...result, conflicts, uplinks: [] }, ms };
}

async function probeAfter(host: Host, journal: Journal): Promise<Rollback | undefined> {
  const { failed } = await tryProbes(journal.probes, PATIENCE_MS.after);
  if (failed.length === 0) return undefined;
  return rollBack(
    host,
    journal,
    'unconfirmed',
    'probe',
    `probe ${describeProbes(failed)} passed before it and failed after it`,
  );
}

export async function confirmChange(host: Host, fingerprint?: string, unproven?: string[]): Promise<void> {
  if (hasJournal(host.folder, 'unconfirmed')) await advanceJournal(host, 'unconfirmed', 'confirmed');
  await host.remember({ confirmed: fingerprint, unproven });
  await dropJournal(host, 'rolled-back');
}

/** Journals, writes and probes. If the journal cannot be written nothing changes; an error or an abort after that undoes all. */
export async function guardedChange(host: Host, survey: Survey, options: GuardOptions): Promise<Verdict> {
  const { probes, onTrial = false, fingerprint } = options;
  const started = performance.now();
  if (survey.plan.changes.length === 0) {
    const kept = await host.execute(survey);
    await confirmChange(host, fingerprint, options.unproven?.(kept));
    return { kept, ms: performance.now() - started };
  }
  const before = await takeSnapshot(host, survey);
  const journal = {
    startedAt: new Date().toISOString(),
    bootId: currentBootId(),
    probes,
    onTrial,
    fingerprint,
    record: host.record,
    before,
  };
  await writeJournal(host, journal);
  const kept = await host.execute(survey, options).catch(async (error: unknown) => {
    await rollBack(host, journal, 'unconfirmed', 'request', '');
    await dropJournal(host, 'rolled-back');
    throw error;
  });
  const ms = performance.now() - started;
  const rollback = await probeAfter(host, journal);
  if (rollback) return { rollback };
  if (options.isRepair) await dropJournal(host, 'unconfirmed');
  else if (!onTrial) await confirmChange(host, fingerprint, options.unproven?.(kept));
  return { kept, ms };
}

/** For every writer's start: settles a change whose maker ended before it could. */
export async function recover(host: Host): Promise<{ rollback?: Rollback; passed?: Journal }> {
  const journal = await readJournal(host, 'unconfirmed');
  if (!journal) return {};
  if (journal.onTrial) {
    const lock = tryLock(trialLock(host.folder));
    if (lock === undefined) throw new Error('a change is on trial: run fairlead confirm or fairlead rollback first');
    closeSync(lock);
    return {
      rollback: await rollBack(host, journal, 'unconfirmed', 'unconfirmed', 'it was on trial and was never confirmed'),
    };
  }
  const rollback = await probeAfter(host, journal);
  if (rollback) return { rollback };
  // It may be half made, so its fingerprint is not recorded: the rest of it will be guarded in turn.
  await advanceJournal(host, 'unconfirmed', 'confirmed');
  return { passed: journal };
}

/** Undoes the change that is on trial, or else the last one. */
export async function rollBackLast(host: Host): Promise<Rollback> {
  for (const stage of ['unconfirmed', 'confirmed'] as const) {
    const journal = await readJournal(host, stage);
    if (journal) return rollBack(host, journal, stage, 'request', 'fairlead rollback asked for it');
  }
  if (hasJournal(host.folder, 'rolled-back')) throw new Error('the last change has already been rolled back');
  throw new Error(`there is no change to roll back for owner ID ${host.record.id} in ${host.stateDir}`);
}
