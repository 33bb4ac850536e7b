/**
 * The mode Proxy: what is pulled is copied into Distribution, and served from there while the upstream is away.
 * Distribution's own pull-through mode cannot start without its upstream, and forgets an image after a week.
 */
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum } from '../json.ts';
import { copyImage, DIGEST, type Manifest, type Repository } from './repository.ts';
import { RegistryError } from './session.ts';

export type Source = Pick<Repository, 'tags' | 'manifest' | 'openBlob'>;

/** An upstream that is silent for longer does not keep a client from what is here. */
const PATIENCE_MS = 5000;
/** A copy that takes longer goes on after the answer. */
const COPY_WAIT_MS = 15_000;

async function freshOrKept<T>(fresh: Promise<T>, kept: () => Promise<T>): Promise<T> {
  const answered = fresh.then(
    () => true,
    (error: unknown) => error instanceof RegistryError && error.status === 404,
  );
  return (await Promise.race([answered, sleep(PATIENCE_MS, false, { ref: false })]))
    ? fresh
    : kept().catch(() => fresh);
}

export class Cache {
  readonly #store: Repository;
  readonly #tagsDir: string;
  readonly #log: Logger;
  readonly #copies = new Map<string, Promise<void>>();

  constructor(store: Repository, tagsDir: string, log: Logger) {
    this.#store = store;
    this.#tagsDir = tagsDir;
    this.#log = log;
  }

  /** `name` is the repository's path below the root. */
  before(upstream: Repository, name: string): Source {
    const [local, file] = [this.#store.child(name), path.join(this.#tagsDir, checksum(name))];
    const keptTags = async (): Promise<string[]> => (await readFile(file, 'utf8')).split('\n').filter(Boolean);
    return {
      tags: () =>
        freshOrKept(
          upstream.tags().then((tags) => this.#keepTags(file, tags)),
          keptTags,
        ),
      manifest: async (reference) => {
        const kept = await local.manifest(reference).catch(() => undefined);
        if (kept && DIGEST.test(reference)) return kept;
        const manifest = await freshOrKept(upstream.manifest(reference), () => local.manifest(reference));
        if (manifest.digest !== kept?.digest)
          await Promise.race([
            this.#copy(upstream, local, manifest, reference),
            sleep(COPY_WAIT_MS, undefined, { ref: false }),
          ]);
        return manifest;
      },
      openBlob: (digest, method) => local.openBlob(digest, method).catch(() => upstream.openBlob(digest, method)),
    };
  }

  async #keepTags(file: string, tags: string[]): Promise<string[]> {
    const partial = `${file}.${randomUUID()}`;
    await mkdir(this.#tagsDir, { recursive: true });
    await writeFile(partial, tags.join('\n'));
    await rename(partial, file);
    return tags;
  }

  #copy(from: Repository, to: Repository, manifest: Manifest, reference: string): Promise<void> {
    const key = `${from.title}:${reference}`;
    const copy =
      this.#copies.get(key) ??
      copyImage(from, to, manifest, reference)
        .catch((error: unknown) => this.#log.warn(`cannot keep ${key}: ${messageOf(error)}`))
        .finally(() => this.#copies.delete(key));
    this.#copies.set(key, copy);
    return copy;
  }
}
