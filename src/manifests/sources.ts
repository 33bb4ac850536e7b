/** From `-f` arguments to text. No slip may read as "nothing", so what is missing or empty is an error. */
import { createReadStream } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { getSystemErrorMap } from 'node:util';
import type { Diagnostic } from './diagnostic.ts';
import { MAX_FILE_BYTES } from './limits.ts';

export interface Source {
  readonly name: string;
  readonly text: string;
}

export const STDIN = '-';
const TOO_LARGE = `is larger than the limit of ${MAX_FILE_BYTES / 1024 / 1024} MiB: split it into several files`;

/** Names with a leading dot are editors' lock files and a ConfigMap volume's own folders. */
export function isManifestName(name: string): boolean {
  return /^[^.].*\.(ya?ml|json)$/is.test(name);
}

export function reasonOf(error: unknown): string {
  const { errno, code, message } = error as NodeJS.ErrnoException;
  if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') return 'is not UTF-8 text: save it as UTF-8';
  return errno === undefined ? message : `cannot be read: ${getSystemErrorMap().get(errno)?.[1] ?? message}`;
}

/** The files that an argument stands for: itself, or the manifests directly in it, sorted by name. */
export async function listFiles(argument: string): Promise<string[]> {
  if (argument === STDIN || !(await stat(argument)).isDirectory()) return [argument];
  const entries = await readdir(argument, { withFileTypes: true });
  const names = entries.filter((entry) => isManifestName(entry.name) && !entry.isDirectory()).map(({ name }) => name);
  if (names.length === 0) throw new Error('has no .yaml, .yml or .json file directly in it');
  return names.sort().map((name) => path.join(argument, name));
}

export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}

export async function readText(file: string): Promise<string> {
  if (file !== STDIN && (await stat(file)).size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
  const stream: AsyncIterable<Buffer> =
    file === STDIN ? process.stdin : createReadStream(file, { highWaterMark: 1 << 20 });
  const chunks = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Error(TOO_LARGE);
    chunks.push(chunk);
  }
  return decodeText(Buffer.concat(chunks));
}

/** Reads each file once, however many arguments name it. */
export async function readSources(
  args: readonly string[],
  read = readText,
): Promise<{ sources: Source[]; errors: Diagnostic[] }> {
  const sources: Source[] = [];
  const errors: Diagnostic[] = [];
  const seen = new Set<string>();
  const fail = (file: string, error: unknown): never[] => {
    errors.push({ file, message: reasonOf(error) });
    return [];
  };
  for (const argument of args) {
    for (const file of await listFiles(argument).catch((error: unknown) => fail(argument, error))) {
      const name = file === STDIN ? '<stdin>' : file;
      const identity = file === STDIN ? STDIN : await realpath(file).catch(() => file);
      if (seen.has(identity)) continue;
      seen.add(identity);
      await read(file).then(
        (text) => sources.push({ name, text }),
        (error: unknown) => fail(name, error),
      );
    }
  }
  return { sources, errors };
}
