/** What the input's files look like from outside, which is enough to tell that they have changed. */
import { watch, type FSWatcher } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { listFiles, STDIN } from './sources.ts';

interface Stamp {
  readonly inode: number;
  readonly size: number;
  readonly changedMs: number;
}

export interface Snapshot {
  /** The regular files. */
  readonly files: ReadonlyMap<string, Stamp>;
  /** Pipes, which can be read only once. */
  readonly streams: ReadonlySet<string>;
  /** Where a change would show: an editor's rename and a ConfigMap's symlink swap happen in a folder, not in a file. */
  readonly places: ReadonlySet<string>;
}

export async function takeSnapshot(args: readonly string[]): Promise<Snapshot> {
  const [files, streams, places] = [new Map<string, Stamp>(), new Set([STDIN]), new Set<string>()];
  for (const argument of args.filter((each) => each !== STDIN)) {
    places.add(path.dirname(argument)).add(argument);
    for (const file of await listFiles(argument).catch(() => [])) {
      const stats = await stat(file).catch(() => undefined);
      if (stats?.isFile()) {
        files.set(file, { inode: stats.ino, size: stats.size, changedMs: stats.ctimeMs });
        places.add(path.dirname(await realpath(file).catch(() => file)));
      } else if (stats) {
        streams.add(file);
        places.delete(file);
      }
    }
  }
  return { files, streams, places };
}

/** Wakes whoever waits when something happens in one of some places. */
export class Watches {
  #watchers: FSWatcher[] = [];
  #happened = false;
  #wake: (() => void) | undefined;

  /** Starts afresh, since a path may now lead to another folder. What happens from here on ends the next wait. */
  cover(places: Iterable<string>): void {
    const previous = this.#watchers;
    const notice = (): void => {
      this.#happened = true;
      this.#wake?.();
    };
    this.#happened = false;
    this.#watchers = [...places].flatMap((place) => {
      try {
        return [watch(place, notice).on('error', notice)];
      } catch {
        return []; // It is not there, or inotify is used up. The wait's time limit stands in.
      }
    });
    for (const watcher of previous) watcher.close();
  }

  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (this.#happened || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      const timer = setTimeout(wake, ms);
      signal.addEventListener('abort', wake);
      this.#wake = wake;
    });
  }
}
