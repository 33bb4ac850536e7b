/** Follows the `-f` arguments as they are edited. */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '../telemetry/log.ts';
import { isCutShort, isOpenForWriting } from './half-written.ts';
import { parseAside } from './parse-aside.ts';
import { combine, type Manifests, type ParsedSource } from './parse.ts';
import { takeSnapshot, Watches, type Snapshot } from './snapshot.ts';
import { readSources, readText } from './sources.ts';

/** Longer than the step of a file's timestamps, so that a second write always shows. */
const SETTLE_MS = 15;
/** For a change that may be the first half of a save. */
const PATIENCE_MS = 1000;
/** For changes that inotify does not report, as on NFS. */
const POLL_MS = 2000;

export interface FollowOptions {
  readonly signal: AbortSignal;
  readonly log: Logger;
}

/** A file that shrank in place may be being appended to, and one that is gone may have been moved aside by an editor. */
function mayBeUnfinished(before: Snapshot, now: Snapshot): boolean {
  return [...before.files].some(([file, was]) => {
    const is = now.files.get(file);
    return !is || (is.inode === was.inode && is.size < was.size);
  });
}

/** Parses only the files whose text has changed, and reads a pipe only once. */
function manifestReader(args: readonly string[]): (snapshot: Snapshot) => Promise<Manifests> {
  const streams = new Map<string, Promise<string>>();
  let lastGood = new Map<string, ParsedSource>();
  return async (snapshot) => {
    const { sources, errors } = await readSources(args, (file) => {
      if (snapshot.streams.has(file) && !streams.has(file)) streams.set(file, readText(file));
      return streams.get(file) ?? readText(file);
    });
    const parsed = [];
    for (const source of sources) {
      const earlier = lastGood.get(source.name);
      if (earlier && isCutShort(source.text, earlier.source.text)) {
        errors.push({
          file: source.name,
          message: 'breaks off in the middle of a line: if it is whole, end it with a newline',
        });
      }
      parsed.push(earlier?.source.text === source.text ? earlier : await parseAside(source));
    }
    const manifests = combine(parsed, errors);
    if (manifests.errors.length === 0) lastGood = new Map(parsed.map((each) => [each.source.name, each]));
    return manifests;
  };
}

/** Yields the input at the start, and again after each change, good or bad. It ends when the signal aborts. */
export async function* followManifests(
  args: readonly string[],
  { signal, log }: FollowOptions,
): AsyncGenerator<Manifests> {
  const read = manifestReader(args);
  const watches = new Watches();
  let yielded: Snapshot | undefined;
  let seen = { snapshot: await takeSnapshot(args), since: performance.now(), reported: false };
  try {
    while (!signal.aborted) {
      watches.cover(seen.snapshot.places);
      const snapshot = await takeSnapshot(args);
      if (!isDeepStrictEqual(snapshot, seen.snapshot)) {
        seen = { snapshot, since: performance.now(), reported: false };
        await sleep(SETTLE_MS);
        continue;
      }
      const age = performance.now() - seen.since;
      const changed = [...snapshot.files].filter(
        ([file, stamp]) => !isDeepStrictEqual(stamp, yielded?.files.get(file)),
      );
      const writing = changed.find(([file]) => isOpenForWriting(file))?.[0];
      if (isDeepStrictEqual(snapshot, yielded)) {
        await watches.wait(POLL_MS, signal);
      } else if (writing !== undefined) {
        if (age > PATIENCE_MS && !seen.reported) log.warn(`waiting for ${writing}, which is still open for writing`);
        seen.reported = age > PATIENCE_MS;
        await sleep(4 * SETTLE_MS);
      } else if (yielded && age < PATIENCE_MS && mayBeUnfinished(yielded, snapshot)) {
        await watches.wait(PATIENCE_MS - age, signal);
      } else {
        const manifests = await read(snapshot);
        if (!isDeepStrictEqual(snapshot, await takeSnapshot(args))) continue;
        yielded = snapshot;
        yield manifests;
      }
      // A busy folder beside the input must not keep this loop spinning.
      await sleep(SETTLE_MS);
    }
  } finally {
    watches.cover([]);
  }
}
