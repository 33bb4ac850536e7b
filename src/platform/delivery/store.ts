/** The downloaded folder: `NAME/vVERSION`, `NAME/dev`, and in `modules/` a link to each module's active one. */
import { randomUUID } from 'node:crypto';
import { mkdir, readdir, readlink, rename, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';
import { readMapping, unlessAbsent } from '../documents.ts';
import { runProgram } from '../program.ts';
import type { Manifest, Repository } from '../registry/repository.ts';
import { MODULE_LIMITS, unpackImage } from '../registry/unpack.ts';

export const LINKS = 'modules';
const RECEIPT = '.fairlead-receipt.json';
const SYNC_TIMEOUT_MS = 300_000;

/** A folder that has one is whole. */
const receipt = z.object({ version: z.literal(1), digest: z.string(), size: z.number() });

export type Receipt = z.infer<typeof receipt>;

export class Store {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  dirOf(name: string, folder: string): string {
    return path.join(this.root, name, folder);
  }

  async receiptOf(name: string, folder: string): Promise<Receipt | undefined> {
    return receipt.safeParse(await readMapping(path.join(this.dirOf(name, folder), RECEIPT)).catch(() => undefined))
      .data;
  }

  /** What the folder holds is replaced only once the image is whole, has passed `check`, and is on the disk. */
  async fetch(
    [name, folder]: readonly [string, string],
    repository: Repository,
    image: Manifest,
    check: (dir: string) => Promise<unknown>,
    signal: AbortSignal,
    isAnew = false,
  ): Promise<Receipt> {
    const [dir, scratch] = [this.dirOf(name, folder), this.dirOf(name, `.${randomUUID()}`)];
    const checked = (each: string): Promise<unknown> =>
      check(each).catch((error: unknown) => {
        throw new Error(messageOf(error).replaceAll(`${each}/`, '').replaceAll(each, 'the image'), { cause: error });
      });
    const kept = await this.receiptOf(name, folder);
    if (!isAnew && kept?.digest === image.digest) return checked(dir).then(() => kept);
    await mkdir(scratch, { recursive: true, mode: 0o700 });
    try {
      const fresh = path.join(scratch, 'new');
      const made: Receipt = {
        version: 1,
        digest: image.digest,
        size: await unpackImage(repository, image, fresh, MODULE_LIMITS),
      };
      await checked(fresh);
      // The image may have brought a link of this name.
      await rm(path.join(fresh, RECEIPT), { recursive: true, force: true });
      await writeFile(path.join(fresh, RECEIPT), JSON.stringify(made));
      const env = { PATH: process.env.PATH };
      await runProgram(
        { title: 'sync', command: ['sync', '--file-system', fresh], env, timeoutMs: SYNC_TIMEOUT_MS },
        signal,
      );
      await rename(dir, path.join(scratch, 'old')).catch(unlessAbsent);
      await rename(fresh, dir);
      return made;
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }

  async link(name: string, folder: string): Promise<void> {
    const [link, target] = [path.join(this.root, LINKS, name), path.join('..', name, folder)];
    if ((await readlink(link).catch(() => undefined)) === target) return;
    const fresh = path.join(this.root, LINKS, `.${name}`);
    await mkdir(path.dirname(link), { recursive: true, mode: 0o700 });
    await rm(fresh, { force: true });
    await symlink(target, fresh);
    await rename(fresh, link);
  }

  async linked(): Promise<string[]> {
    return ((await readdir(path.join(this.root, LINKS)).catch(unlessAbsent)) ?? []).filter(
      (name) => !name.startsWith('.'),
    );
  }

  /** Removes all but some folders, and with them what an interrupted download has left. */
  async prune(name: string, kept: readonly string[]): Promise<void> {
    for (const folder of (await readdir(path.join(this.root, name)).catch(unlessAbsent)) ?? [])
      if (!kept.includes(folder)) await rm(this.dirOf(name, folder), { recursive: true, force: true });
    if (kept.length > 0) return;
    await rm(path.join(this.root, LINKS, name), { force: true });
    await rm(path.join(this.root, name), { recursive: true, force: true });
  }
}
