/** Files that are whole or not there, whenever the process or the machine stops. */
import { open, readFile, rename, rm, unlink } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';

/** Format 2 adds addresses and uplinks to format 1. */
export const VERSION = 2;
export const storedVersion = z.literal([1, VERSION]);

/** The oldest format that can hold it, so that a host with no Uplink keeps its fingerprints and can go back a release. */
export function formatFor(hasAddressesOrUplinks: boolean): number {
  return hasAddressesOrUplinks ? VERSION : 1;
}

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT';
}

export async function writeAtomically(file: string, text: string, mode = 0o644): Promise<void> {
  // With a leading dot and not yet executable, so that whatever runs every file of the folder passes it over.
  const partial = path.join(path.dirname(file), `.${path.basename(file)}.partial`);
  try {
    const handle = await open(partial, 'w', 0o600);
    try {
      await handle.writeFile(text);
      await handle.chmod(mode);
      await handle.sync();
    } finally {
      await handle.close();
    }
    await moveFile(partial, file);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    throw new Error(`cannot write ${file}: ${messageOf(error)}`, { cause: error });
  }
}

export async function moveFile(from: string, to: string): Promise<void> {
  await rename(from, to);
  await syncFolder(path.dirname(to));
}

export async function removeFile(file: string): Promise<void> {
  try {
    await unlink(file);
    await syncFolder(path.dirname(file));
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder);
  await handle.sync().finally(() => handle.close());
}

/** Gives nothing for a file that is not there. One that is damaged, or from a later release, is never guessed at. */
export async function readStored<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  let stored: unknown;
  try {
    stored = JSON.parse(await readFile(file, 'utf8'));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new Error(`cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
  const found: unknown = Reflect.get(Object(stored), 'version');
  if (typeof found === 'number' && found > VERSION) {
    throw new Error(`${file} has format ${found}, from a later release of Fairlead; this one reads up to ${VERSION}`);
  }
  const result = schema.safeParse(stored);
  if (result.success) return result.data;
  throw new Error(
    `${file} is damaged at ${result.error.issues[0]?.path.join('.') || 'its start'}: restore it, or move it away`,
  );
}
