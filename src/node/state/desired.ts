/**
 * A daemon's desired states, each in a file named after its fingerprint. The record says which one is confirmed, so a
 * rollback goes back to the earlier one without a write here.
 */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import type { Steps } from '../../reconcile/steps.ts';
import { asDesired } from '../guard/snapshot.ts';
import { entriesFromJson, entriesToJson, storedEntries, storedUplinks } from '../guard/stored-entries.ts';
import type { DesiredState } from '../model.ts';
import { formatFor, readStored, storedVersion, writeAtomically } from './files.ts';

export interface Encoded {
  readonly text: string;
  /** The same for inputs that ask the same of the kernel, whatever their comments and their Routes. */
  readonly fingerprint: string;
}

export function* encodeDesired(desired: DesiredState): Steps<Encoded> {
  const entries = yield* entriesToJson({ ...desired, routes: desired.routes.all });
  const uplinks = desired.uplinks.length > 0 ? z.encode(storedUplinks, desired.uplinks) : undefined;
  const version = formatFor(uplinks !== undefined || entries.addresses !== undefined);
  const text = `${JSON.stringify({ version, entries, hardSync: [...desired.hardSync], uplinks })}\n`;
  return { text, fingerprint: createHash('sha256').update(text).digest('hex').slice(0, 32) };
}

function fileOf(folder: string, fingerprint: string): string {
  return path.join(folder, `desired-${fingerprint}.json`);
}

/** Keeps only this one and those in `keep`. */
export async function saveDesired(
  folder: string,
  { text, fingerprint }: Encoded,
  keep: readonly (string | undefined)[],
): Promise<void> {
  const wanted = [fingerprint, ...keep].map((each) => fileOf(folder, each ?? ''));
  for (const name of await readdir(folder)) {
    if (name.startsWith('desired-') && !wanted.includes(path.join(folder, name))) await rm(path.join(folder, name));
  }
  if (!existsSync(fileOf(folder, fingerprint))) await writeAtomically(fileOf(folder, fingerprint), text);
}

export async function loadDesired(folder: string, fingerprint: string | undefined): Promise<DesiredState | undefined> {
  const schema = z.object({
    version: storedVersion,
    uplinks: storedUplinks.default([]),
    entries: storedEntries,
    hardSync: z.array(z.tuple([z.int(), z.string()])),
  });
  const stored = fingerprint === undefined ? undefined : await readStored(fileOf(folder, fingerprint), schema);
  return (
    stored && {
      ...asDesired(entriesFromJson(stored.entries)),
      hardSync: new Map(stored.hardSync),
      uplinks: stored.uplinks,
    }
  );
}
