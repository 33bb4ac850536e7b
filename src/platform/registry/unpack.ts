/** Unpacks an image into a new folder. Links are made last, so nothing is ever written through one. */
import {
  closeSync,
  copyFileSync,
  createReadStream,
  createWriteStream,
  lstatSync,
  mkdirSync,
  openSync,
  rmSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { mkdir, open, rm } from 'node:fs/promises';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { messageOf } from '../../telemetry/errors.ts';
import type { Manifest, Repository } from './repository.ts';

export interface Limits {
  /** Unpacked, and packed too. */
  readonly bytes: number;
  readonly files: number;
}

export const MODULE_LIMITS: Limits = { bytes: 1024 * 1024 * 1024, files: 50_000 };
export const METADATA_LIMITS: Limits = { bytes: 32 * 1024 * 1024, files: 2000 };

const MAX_LINKS_FOLLOWED = 40;
const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';

function outside(name: string): Error {
  return new Error(`${JSON.stringify(name.slice(0, 200))} points outside its folder`);
}

/** From the root. Empty for the root itself. */
function confined(name: string): string {
  const steps = name.split('/').filter((step) => step !== '' && step !== '.');
  if ((name.startsWith('/') && steps.length > 0) || steps.includes('..')) throw outside(name);
  return steps.join('/');
}

/** Follows a link as the kernel would, through the other links too. Throws if it ever leaves the root. */
export function checkLink(links: ReadonlyMap<string, string>, name: string): void {
  const [left, here] = [name.split('/'), [] as string[]];
  for (let followed = 0, step; (step = left.shift()) !== undefined;) {
    if (step === '..' && here.pop() === undefined) throw outside(name);
    if (['', '.', '..'].includes(step)) continue;
    const target = links.get([...here, step].join('/'));
    if (target === undefined) here.push(step);
    else if (target.startsWith('/')) throw outside(name);
    else if (++followed > MAX_LINKS_FOLLOWED) throw new Error(`the link ${name} leads in a circle`);
    else left.unshift(...target.split('/'));
  }
}

class Tree {
  bytes = 0;
  readonly #root: string;
  readonly #limits: Limits;
  readonly #links = new Map<string, string>();
  /** The layer that wrote each file or link. */
  readonly #written = new Map<string, number>();
  #entries = 0;
  #descriptor: number | undefined;

  constructor(root: string, limits: Limits) {
    this.#root = root;
    this.#limits = limits;
  }

  add(entry: ReadEntry, layer: number): void {
    const name = confined(entry.path);
    const [file, base] = [path.join(this.#root, name), path.basename(name)];
    if (++this.#entries > this.#limits.files) throw new Error(`it has over the limit of ${this.#limits.files} files`);
    for (let parent = path.dirname(name); parent !== '.'; parent = path.dirname(parent))
      if (this.#links.has(parent)) throw new Error(`${name} lies behind the link ${parent}`);
    if (base === OPAQUE) return this.#clear(path.dirname(name), layer);
    if (base.startsWith(WHITEOUT))
      return this.#remove(confined(`${path.dirname(name)}/${base.slice(WHITEOUT.length)}`));
    if (entry.type === 'Directory') {
      if (this.#written.has(name)) this.#remove(name);
      return void mkdirSync(file, { recursive: true });
    }
    this.#remove(name);
    mkdirSync(path.dirname(file), { recursive: true });
    this.#written.set(name, layer);
    if (entry.type === 'SymbolicLink') this.#links.set(name, entry.linkpath ?? '');
    else if (entry.type === 'Link') this.#copy(confined(entry.linkpath ?? ''), file);
    else if (/^(Old|Contiguous)?File$/.test(entry.type)) this.#write(entry, file);
    else throw new Error(`${name} is neither a file, a folder nor a link`);
  }

  finish(): void {
    for (const name of this.#links.keys()) checkLink(this.#links, name);
    for (const [name, target] of this.#links) symlinkSync(target, path.join(this.#root, name));
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }

  #count(bytes: number): void {
    if ((this.bytes += bytes) > this.#limits.bytes)
      throw new Error(`it is over the limit of ${this.#limits.bytes >> 20} MiB`);
  }

  #write(entry: ReadEntry, file: string): void {
    this.#count(entry.size);
    this.close();
    const descriptor = (this.#descriptor = openSync(file, 'wx', (entry.mode ?? 0) & 0o111 ? 0o755 : 0o644));
    entry.on('data', (chunk: Buffer) => {
      for (let done = 0; done < chunk.length;) done += writeSync(descriptor, chunk, done);
    });
  }

  #copy(source: string, file: string): void {
    const found = lstatSync(path.join(this.#root, source), { throwIfNoEntry: false });
    if (!found?.isFile()) throw new Error(`a hard link names ${source}, which is no file of the image`);
    this.#count(found.size);
    copyFileSync(path.join(this.#root, source), file);
  }

  #remove(name: string): void {
    if (!name) throw new Error('an entry would replace the folder itself');
    const file = path.join(this.#root, name);
    const isFolder = lstatSync(file, { throwIfNoEntry: false })?.isDirectory();
    const inside = isFolder ? [...this.#written.keys()].filter((each) => each.startsWith(`${name}/`)) : [];
    for (const each of [name, ...inside]) for (const known of [this.#links, this.#written]) known.delete(each);
    rmSync(file, { recursive: true, force: true });
  }

  #clear(folder: string, layer: number): void {
    for (const [name, from] of this.#written)
      if (from < layer && (folder === '.' || name.startsWith(`${folder}/`))) this.#remove(name);
  }
}

async function unpackLayer(file: string, tree: Tree, layer: number, limits: Limits): Promise<void> {
  const handle = await open(file);
  const { buffer: magic } = await handle.read(Buffer.alloc(4)).finally(() => handle.close());
  if (magic.readUInt32LE() === 0xfd2fb528) throw new Error('a layer is packed with zstd: push it with gzip');
  let failure: Error | undefined;
  let isEnded = false;
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  parser.on('entry', (entry: ReadEntry) => {
    try {
      if (!failure) tree.add(entry, layer);
    } catch (error) {
      failure = error as Error;
    }
    entry.resume();
  });
  parser.on('error', (error: Error & { tarCode?: string }) => {
    // Images that only carry a tag or a label have a layer with no entries.
    if (!(isEnded && error.message.includes('Unrecognized')))
      failure ??= new Error(`a layer is truncated, or no tar: ${error.message}`);
  });
  parser.on('eof', () => (isEnded = true));
  const packed = createReadStream(file);
  let read = 0;
  // Not the last step of a pipeline, which would report an abort in place of the error that is thrown here.
  for await (const chunk of (magic.readUInt16BE() === 0x1f8b
    ? packed.compose(createGunzip())
    : packed) as AsyncIterable<Buffer>) {
    if (read === 0 && chunk.readUInt8() === 0x1f) throw new Error('a layer is packed twice');
    if ((read += chunk.length) > 2 * limits.bytes) throw new Error(`it is over the limit of ${limits.bytes >> 20} MiB`);
    parser.write(chunk);
    if (failure) throw failure;
  }
  if (read > 0) parser.end();
  if (failure) throw failure;
}

/** Gives the bytes that it has unpacked. After an error, the folder is gone. */
export async function unpackImage(
  repository: Repository,
  { layers }: Manifest,
  dir: string,
  limits: Limits,
): Promise<number> {
  if ((layers ?? []).reduce((sum, { size }) => sum + size, 0) > limits.bytes)
    throw new Error(`${repository.title} is refused: it is over the limit of ${limits.bytes >> 20} MiB`);
  const [tree, packed] = [new Tree(dir, limits), `${dir}.layer`];
  const refuse = (error: unknown): never => {
    throw new Error(`${repository.title} is refused: ${messageOf(error).replaceAll(`${dir}/`, '')}`, { cause: error });
  };
  await mkdir(dir);
  try {
    for (const [index, layer] of (layers ?? []).entries()) {
      await pipeline(repository.blob(layer), createWriteStream(packed));
      await unpackLayer(packed, tree, index, limits).catch(refuse);
    }
    await Promise.resolve()
      .then(() => tree.finish())
      .catch(refuse);
    return tree.bytes;
  } catch (error) {
    await rm(dir, { recursive: true, force: true });
    throw error;
  } finally {
    tree.close();
    await rm(packed, { force: true });
  }
}
