/** Keeps a value in step with the files that it is made of. */
import { isUtf8 } from 'node:buffer';
import { constants, open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import { isOpenForWriting } from '../../manifests/half-written.ts';
import { takeSnapshot, Watches, type Snapshot } from '../../manifests/snapshot.ts';
import { messageOf } from '../../telemetry/errors.ts';

const MAX_MIB = 64;
/** Longer than the step of a file's timestamps, so that a second write always shows. */
const SETTLE_MS = 15;
/** A certificate and its key are saved one after the other, and do not match in between. */
const PATIENCE_MS = 1000;
/** For changes that inotify does not report, as on NFS. */
const POLL_MS = 2000;

export interface Source<T> {
  /** Such as "the default certificate". */
  readonly what: string;
  /** The file, folder or setting that a message names. */
  readonly place: string;
  readonly files: readonly string[];
  /** Its errors never quote what the files hold. */
  readonly read: () => Promise<T>;
}

export interface Following<T> {
  readonly log: Record<'info' | 'warn' | 'error', (message: string) => void>;
  readonly signal: AbortSignal;
  readonly onChange: (value: T) => void;
}

export async function readBytes(file: string): Promise<Buffer> {
  // Without blocking, since opening a pipe would wait for its writer.
  const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await handle.stat();
    if (!stats.isFile()) throw new Error(`${file} is not a regular file`);
    if (stats.size > MAX_MIB * 2 ** 20) throw new Error(`${file} is larger than ${MAX_MIB} MiB`);
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}

export async function readText(file: string): Promise<string> {
  const bytes = await readBytes(file);
  if (!isUtf8(bytes)) throw new Error(`${file} is not UTF-8 text: it is in another encoding, or binary like DER`);
  return new TextDecoder().decode(bytes);
}

export function readSource<T>({ what, place, read }: Source<T>): Promise<T> {
  return read().catch((error: unknown) => {
    throw new InvalidInput([{ file: place, message: `cannot be used as ${what}: ${messageOf(error)}` }]);
  });
}

async function keepFollowing<T>(source: Source<T>, first: T, seen: Snapshot, following: Following<T>): Promise<void> {
  const { log, signal, onChange } = following;
  const watches = new Watches();
  let [value, good, since, reported] = [first, seen, 0, ''];
  while (!signal.aborted) {
    watches.cover(seen.places);
    const snapshot = await takeSnapshot(source.files);
    if (!isDeepStrictEqual(snapshot, seen)) [seen, since] = [snapshot, performance.now()];
    else if (isDeepStrictEqual(snapshot, good)) await watches.wait(POLL_MS, signal);
    else if ([...snapshot.files.keys()].some(isOpenForWriting)) await sleep(4 * SETTLE_MS);
    else {
      const result = await readSource(source).then(
        (next) => ({ next }),
        (error: unknown) => ({ problem: messageOf(error) }),
      );
      if (following.signal.aborted || !isDeepStrictEqual(snapshot, await takeSnapshot(source.files))) continue;
      if ('next' in result) {
        const changed = !isDeepStrictEqual(result.next, value);
        if (changed || reported) log.info(`read ${source.what} anew from ${source.place}`);
        [value, good, reported] = [result.next, snapshot, ''];
        if (changed) onChange(value);
      } else {
        const patient = performance.now() - since < PATIENCE_MS;
        if (!patient && result.problem !== reported) log.error(`${result.problem}; the last good one stays in use`);
        if (!patient) reported = result.problem;
        await watches.wait(patient ? PATIENCE_MS : POLL_MS, signal);
      }
    }
    // Also keeps a busy folder beside the files from spinning this loop.
    await sleep(SETTLE_MS);
  }
  watches.cover([]);
}

/** Rejects if the files are bad now. Later, bad files are logged once and change nothing. */
export async function follow<T>(source: Source<T>, following: Following<T>): Promise<T> {
  const before = await takeSnapshot(source.files);
  const first = await readSource(source);
  if (source.files.length > 0) void keepFollowing(source, first, before, following);
  return first;
}
