/** The files of a proxy. Each is replaced in one step, and all can be put back. */
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { toBytes } from '../../gotemplate/index.ts';

const AT_ONCE = 64;

export interface File {
  readonly content: string | Buffer;
  /** Whether only the router's user may read it. */
  readonly isSecret: boolean;
}

/** By path. Undefined stands for a file that does not exist. */
type Files = ReadonlyMap<string, File | undefined>;

/** It waits for all that it has begun, so that nothing is written after a failure was reported. */
async function inBatches<T>(items: readonly T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += AT_ONCE) {
    const batch = items.slice(start, start + AT_ONCE).map(work);
    await Promise.allSettled(batch);
    await Promise.all(batch);
  }
}

/** All are written beside their places before any is moved there, so a full disk changes none. */
async function put(files: Files): Promise<void> {
  const suffix = randomBytes(4).toString('hex');
  const entries = Array.from(files, ([name, file], n) => ({
    name,
    file,
    draft: path.join(path.dirname(name), `.${suffix}-${n}`),
  }));
  for (const folder of new Set(entries.map(({ name }) => path.dirname(name)))) await mkdir(folder, { recursive: true });
  try {
    await inBatches(entries, async ({ file, draft }) => {
      if (!file) return;
      const bytes = typeof file.content === 'string' ? toBytes(file.content) : file.content;
      await writeFile(draft, bytes, { mode: file.isSecret ? 0o600 : 0o644, flag: 'wx' });
    });
    await inBatches(entries, ({ name, file, draft }) => (file ? rename(draft, name) : rm(name, { force: true })));
  } catch (error) {
    await inBatches(entries, ({ draft }) => rm(draft, { force: true }));
    throw error;
  }
}

export class FileSet {
  readonly #folders: readonly string[];
  /** As the last good reload had them. */
  #good: ReadonlyMap<string, File> | undefined;

  /** Whatever else is in `folders` is removed. */
  constructor(folders: readonly string[]) {
    this.#folders = folders;
  }

  holds(files: ReadonlyMap<string, File>): boolean {
    return this.#good?.size === files.size && this.#differing(files).size === 0;
  }

  /** Writes the files, and keeps them if `check` resolves. */
  async replace(files: ReadonlyMap<string, File>, check: () => Promise<void>): Promise<void> {
    const changed = this.#differing(files);
    const before = new Map<string, File | undefined>();
    await inBatches([...changed], async ([name, { isSecret }]) => {
      const found =
        this.#good?.get(name) ??
        (await readFile(name).then(
          (content) => ({ content, isSecret }),
          () => undefined,
        ));
      before.set(name, found);
    });
    try {
      await put(changed);
      await check();
    } catch (error) {
      await Promise.allSettled([put(before)]);
      throw error;
    }
    const earlier = this.#good ? [...this.#good.keys()] : await this.#leftOver();
    this.#good = files;
    await Promise.allSettled([
      put(new Map(earlier.filter((name) => !files.has(name)).map((name) => [name, undefined]))),
    ]);
  }

  #differing(files: ReadonlyMap<string, File>): Map<string, File> {
    return new Map([...files].filter(([name, { content }]) => this.#good?.get(name)?.content !== content));
  }

  /** From an earlier run. Only the names that routes' files have, so that nothing of the operator's goes. */
  async #leftOver(): Promise<string[]> {
    const lists = this.#folders.map(async (folder) =>
      (await readdir(folder).catch(() => []))
        .filter((name) => /:.*\.(?:pem|txt)$/.test(name))
        .map((name) => path.join(folder, name)),
    );
    return (await Promise.all(lists)).flat();
  }
}
