/** Every module that this process can see, and the values that they share. */
import { readdir, realpath, stat } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUNDLES, CORE_MODULE, GLOBAL } from '../../api/module.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { readMapping, unlessAbsent } from '../documents.ts';
import { checksum, merge, type JsonObject } from '../json.ts';
import { fingerprintOf } from './files.ts';
import {
  namesOf,
  readDefinition,
  readGlobal,
  readModule,
  type Configurable,
  type ModuleFolder,
  type Origin,
} from './folder.ts';

export interface Downloaded {
  readonly name: string;
  readonly dir: string;
  readonly origin: Origin;
  readonly digest: string;
  /** Of what was asked for. */
  readonly pin: string;
}

export interface Places {
  readonly modulesDirs: readonly string[];
  readonly globalHooksDir: string;
}

export interface Entry {
  readonly name: string;
  readonly dir: string;
  readonly fingerprint: string;
  readonly isDownloaded: boolean;
  /** One of the two. */
  readonly folder?: ModuleFolder;
  readonly error?: string;
}

export interface Shared {
  readonly global: Configurable;
  /** Of the files values.yaml. */
  readonly values: JsonObject;
  /** Of the files values-BUNDLE.yaml, by bundle. */
  readonly bundles: Readonly<Record<string, JsonObject>>;
  readonly digests: JsonObject;
}

export interface Catalogue {
  readonly fingerprint: string;
  readonly modules: ReadonlyMap<string, Entry>;
  /** A text says why it cannot be read. */
  readonly shared: Shared | string;
}

interface Found {
  readonly dir: string;
  readonly fingerprint: string;
  readonly download?: Downloaded;
  readonly error?: string;
}

interface Scan {
  readonly folders: readonly Found[];
  readonly global: string;
  readonly files: readonly unknown[];
}

const SETTLE_MS = 250;
const SHARED_FILES = [
  'values.yaml',
  'images_digests.json',
  ...BUNDLES.map((name) => `values-${name.toLowerCase()}.yaml`),
];

async function foldersIn(dir: string): Promise<string[]> {
  const names = ((await readdir(dir).catch(unlessAbsent)) ?? []).filter((name) => !name.startsWith('.')).sort();
  const kinds = await Promise.all(names.map((name) => stat(path.join(dir, name)).catch(() => undefined)));
  return names.filter((_, index) => kinds[index]?.isDirectory()).map((name) => path.join(dir, name));
}

async function find(dir: string, download?: Downloaded): Promise<Found> {
  try {
    return { dir, download, fingerprint: checksum([await fingerprintOf(await realpath(dir)), download]) };
  } catch (error) {
    return { dir, download, fingerprint: messageOf(error), error: messageOf(error) };
  }
}

async function scan({ modulesDirs, globalHooksDir }: Places, downloads: readonly Downloaded[]): Promise<Scan> {
  const builtIn = (await Promise.all(modulesDirs.map(foldersIn))).flat().filter((dir) => dir !== globalHooksDir);
  const shared = modulesDirs.flatMap((dir) => SHARED_FILES.map((name) => path.join(dir, name)));
  const stats = await Promise.all(shared.map((file) => stat(file).catch(unlessAbsent)));
  return {
    folders: await Promise.all([...builtIn.map((dir) => find(dir)), ...downloads.map((each) => find(each.dir, each))]),
    global: await fingerprintOf(globalHooksDir),
    files: stats.map((file) => file && [file.ino, file.size, file.mtimeMs]),
  };
}

async function readEntry({ dir, fingerprint, download, error: unreadable }: Found, before?: Entry): Promise<Entry> {
  if (before?.fingerprint === fingerprint) return before;
  try {
    if (unreadable) throw new Error(unreadable);
    const known = download && { name: download.name, origin: download.origin };
    const folder = await readModule(dir, fingerprint, known);
    return { name: folder.name, dir, fingerprint, isDownloaded: !!download, folder };
  } catch (error) {
    const named = download ?? (await readDefinition(dir).catch(() => undefined)) ?? before ?? namesOf(dir);
    return { name: named.name, dir, fingerprint, isDownloaded: !!download, error: messageOf(error) };
  }
}

async function readShared({ modulesDirs, globalHooksDir }: Places, fingerprint: string): Promise<Shared> {
  const read = async (name: string): Promise<JsonObject> =>
    merge(...(await Promise.all(modulesDirs.map(async (dir) => (await readMapping(path.join(dir, name))) ?? {}))));
  const bundles = BUNDLES.map(async (name) => [name, await read(`values-${name.toLowerCase()}.yaml`)] as const);
  return {
    bundles: Object.fromEntries(await Promise.all(bundles)),
    global: await readGlobal(globalHooksDir, fingerprint),
    values: await read('values.yaml'),
    digests: await read('images_digests.json'),
  };
}

/** Gives `before` itself if nothing has changed. Of two modules with one name, the one that is found first counts. */
export async function readCatalogue(
  places: Places,
  downloads: readonly Downloaded[],
  before: Catalogue | undefined,
  signal: AbortSignal,
): Promise<Catalogue> {
  let found = await scan(places, downloads);
  if (checksum(found) === before?.fingerprint) return before;
  // Half of a chart that is being copied would uninstall the other half.
  for (let earlier; before && checksum(earlier) !== checksum(found); found = await scan(places, downloads)) {
    earlier = found;
    await sleep(SETTLE_MS, undefined, { signal });
  }
  const known = new Map([...(before?.modules.values() ?? [])].map((entry) => [entry.dir, entry]));
  const modules = new Map<string, Entry>();
  for (const entry of await Promise.all(found.folders.map((each) => readEntry(each, known.get(each.dir)))))
    if (!modules.has(entry.name) && entry.name !== GLOBAL && entry.name !== CORE_MODULE) modules.set(entry.name, entry);
  return { fingerprint: checksum(found), modules, shared: await readShared(places, found.global).catch(messageOf) };
}
