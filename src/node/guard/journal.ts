/**
 * The way back from a change, on the disk before the change's first write. Its stage is its file name, so moving on
 * is a rename: atomic, and possible on a full disk.
 */
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { inTurns } from '../../reconcile/steps.ts';
import type { Host } from '../host.ts';
import { formatFor, moveFile, readStored, removeFile, storedVersion, writeAtomically } from '../state/files.ts';
import { recordFields, recordFromJson, recordToJson, type OwnerRecord } from '../state/record.ts';
import type { Probe } from './probe.ts';
import type { Snapshot } from './snapshot.ts';
import { entriesFromJson, entriesToJson, storedAddress, storedEntries } from './stored-entries.ts';

export type Stage = 'unconfirmed' | 'confirmed' | 'rolled-back';

export interface Journal {
  readonly startedAt: string;
  readonly bootId: string;
  /** Those that passed before the change. */
  readonly probes: readonly Probe[];
  /** Whether only `confirm` can confirm it. */
  readonly onTrial: boolean;
  /** Of the desired state, when a daemon made the change. */
  readonly fingerprint?: string | undefined;
  readonly record: OwnerRecord;
  readonly before: Snapshot;
}

const storedJournal = z.object({
  version: storedVersion,
  startedAt: z.string(),
  bootId: z.string(),
  probes: z.array(z.object({ host: z.string(), port: z.int() })),
  onTrial: z.boolean(),
  fingerprint: z.string().optional(),
  record: recordFields,
  before: z.object({ own: storedEntries, others: storedEntries, addresses: z.array(storedAddress) }),
});

function fileOf(folder: string, stage: Stage): string {
  return path.join(folder, `undo-${stage}.json`);
}

export function hasJournal(folder: string, stage: Stage): boolean {
  return existsSync(fileOf(folder, stage));
}

export async function writeJournal({ folder }: Host, { record, before, ...rest }: Journal): Promise<void> {
  const [own, others] = [await inTurns(entriesToJson(before.own)), await inTurns(entriesToJson(before.others))];
  const addresses = before.guests.map((address) => z.encode(storedAddress, address));
  const version = formatFor(own.addresses !== undefined || Boolean(record.addresses?.size));
  const stored = { version, ...rest, record: recordToJson(record), before: { own, others, addresses } };
  await writeAtomically(fileOf(folder, 'unconfirmed'), `${JSON.stringify(stored)}\n`);
}

export async function readJournal(host: Host, stage: Stage): Promise<Journal | undefined> {
  const stored = await readStored(fileOf(host.folder, stage), storedJournal);
  if (!stored) return undefined;
  const { own, others, addresses } = stored.before;
  const before = { own: entriesFromJson(own), others: entriesFromJson(others), guests: addresses };
  return { ...stored, record: recordFromJson(host.record.id, stored.record), before };
}

/** Only the latest change is kept, so a second `rollback` never goes further back than was asked. */
export async function advanceJournal({ folder }: Host, from: Stage, to: 'confirmed' | 'rolled-back'): Promise<void> {
  const stale = to === 'confirmed' ? 'rolled-back' : 'confirmed';
  if (stale !== from) await removeFile(fileOf(folder, stale));
  await moveFile(fileOf(folder, from), fileOf(folder, to));
}

/** One that was rolled back stays for as long as it holds the only copy of the record. */
export async function dropJournal(host: Host, stage: Stage): Promise<void> {
  if (stage !== 'rolled-back' || host.isSaved) await removeFile(fileOf(host.folder, stage));
}
