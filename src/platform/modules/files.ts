/** The files of a module's folder, and a mark that changes when they do. */
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import { unlessAbsent } from '../documents.ts';
import { checksum } from '../json.ts';

export interface File {
  /** From the folder that was listed. */
  readonly name: string;
  readonly isExecutable: boolean;
  readonly stamp: readonly number[];
}

/** Links are followed, so one may lead in a circle. */
const MAX_DEPTH = 20;
const MAX_FILES = 100_000;
const TOP_FILES = /^(module\.yaml|Chart\.yaml|values\.yaml|values\.schema\.json|images_digests\.json|enabled)$/;

/** The folders that no chart reads. A batch hook alone is larger than Helm lets a file be. */
export const NOT_CHART = ['hooks', 'lib/python', 'docs', 'images'];

/** At any depth, sorted, with no dot-names. `skip` gets the paths of folders and files. */
export async function listFiles(root: string, skip: (name: string) => boolean = () => false): Promise<File[]> {
  let count = 0;
  const list = async (name: string, depth: number): Promise<File[]> => {
    if (++count > MAX_FILES) throw new Error(`${root} has over the limit of ${MAX_FILES} files`);
    const file = path.join(root, name);
    const found = await stat(file).catch(unlessAbsent);
    if (found?.isFile())
      return [{ name, isExecutable: (found.mode & 0o111) !== 0, stamp: [found.size, found.mtimeMs, found.mode] }];
    if (!found?.isDirectory()) return [];
    if (depth > MAX_DEPTH) throw new Error(`${root} has folders deeper than the limit of ${MAX_DEPTH}`);
    const children = ((await readdir(file).catch(unlessAbsent)) ?? [])
      .filter((child) => !child.startsWith('.'))
      .sort()
      .map((child) => path.join(name, child));
    return (await Promise.all(children.filter((child) => !skip(child)).map((child) => list(child, depth + 1)))).flat();
  };
  return list('', 0);
}

/** It leaves out what a hook may write beside itself, or the module would start anew after each run. */
export async function fingerprintOf(dir: string): Promise<string> {
  const files = await listFiles(dir, (name) => /^(docs|images|lib\/python)$|(^|\/)(venv|__pycache__)$/.test(name));
  const counts = ({ name, isExecutable }: File): boolean => {
    if (name.startsWith('hooks/')) return isExecutable || /\.(py|sh|ya?ml)$/.test(name);
    return name.includes('/') || isExecutable || TOP_FILES.test(name);
  };
  return checksum([dir, files.filter(counts)]);
}
