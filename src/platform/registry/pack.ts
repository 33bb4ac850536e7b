/** Makes an image of files, and pushes it. The same files give the same digest. */
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { Header, Pax } from 'tar';
import { listFiles } from '../modules/files.ts';
import { digestOf, OCI, type Repository } from './repository.ts';

export interface Packed {
  readonly name: string;
  readonly content: Buffer;
  readonly isExecutable?: boolean;
}

const BLOCK = 512;

/** A link becomes what it points to. */
export async function readFolder(dir: string, skip?: (name: string) => boolean): Promise<Packed[]> {
  const files: Packed[] = [];
  for (const { name, isExecutable } of await listFiles(dir, skip))
    files.push({ name, isExecutable, content: await readFile(path.join(dir, name)) });
  return files;
}

export function tarOf(files: readonly Packed[]): Buffer {
  const folders = new Set<string>();
  const head = (name: string, type: 'File' | 'Directory', mode: number, size = 0): Buffer[] => {
    const [header, block] = [
      new Header({ path: name, type, mode, size, mtime: new Date(0), uid: 0, gid: 0 }),
      Buffer.alloc(BLOCK),
    ];
    return header.encode(block) ? [new Pax({ path: name }).encode(), block] : [block];
  };
  const parents = (name: string): Buffer[] => {
    const parent = path.dirname(name);
    return parent === '.' || folders.has(parent)
      ? []
      : (folders.add(parent), [...parents(parent), ...head(`${parent}/`, 'Directory', 0o755)]);
  };
  const blocks = files.flatMap(({ name, content, isExecutable }) => [
    ...parents(name),
    ...head(name, 'File', isExecutable ? 0o755 : 0o644, content.length),
    content,
    Buffer.alloc((BLOCK - (content.length % BLOCK)) % BLOCK),
  ]);
  return Buffer.concat([...blocks, Buffer.alloc(2 * BLOCK)]);
}

export interface Image {
  readonly digest: string;
  readonly push: (repository: Repository, tag: string) => Promise<void>;
}

export function imageOf(files: readonly Packed[], Labels?: Readonly<Record<string, string>>): Image {
  const tar = tarOf(files);
  const settings = {
    os: 'linux',
    architecture: 'amd64',
    config: { Labels },
    rootfs: { type: 'layers', diff_ids: [digestOf(tar)] },
  };
  const [config, layer] = [Buffer.from(JSON.stringify(settings)), gzipSync(tar)];
  const describe = (bytes: Buffer, type = ''): { mediaType: string; digest: string; size: number } => ({
    mediaType: `${OCI}.${type}`,
    digest: digestOf(bytes),
    size: bytes.length,
  });
  const mediaType = `${OCI}.manifest.v1+json`;
  const manifest = {
    schemaVersion: 2,
    mediaType,
    config: describe(config, 'config.v1+json'),
    layers: [describe(layer, 'layer.v1.tar+gzip')],
  };
  const bytes = Buffer.from(JSON.stringify(manifest));
  return {
    digest: digestOf(bytes),
    async push(repository, tag) {
      for (const blob of [config, layer]) await repository.putBlob(describe(blob), () => blob);
      await repository.putManifest(tag, { bytes, mediaType });
    },
  };
}
