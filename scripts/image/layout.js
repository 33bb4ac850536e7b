// Writes an image as an OCI layout.
import { createHash } from 'node:crypto';
import { copyFileSync, createReadStream, createWriteStream, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';

const MEDIA = 'application/vnd.oci.image';

async function digestOf(file) {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file), hash);
  return `sha256:${hash.digest('hex')}`;
}

/** Compresses a tar into `file`, and gives what a manifest needs to know of it. */
export async function makeLayer(tar, file) {
  const [diffId] = await Promise.all([
    digestOf(tar),
    pipeline(createReadStream(tar), createGzip({ level: 4, chunkSize: 1 << 20 }), createWriteStream(file)),
  ]);
  return { file, diffId, digest: await digestOf(file), size: statSync(file).size };
}

/** Replaces `folder`, and gives the image's digest. */
export function writeLayout(folder, { name, layers, config }) {
  const blobs = path.join(folder, 'blobs/sha256');
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(blobs, { recursive: true });
  const blob = (digest) => path.join(blobs, digest.split(':')[1]);
  const store = (type, object) => {
    const bytes = Buffer.from(JSON.stringify(object));
    const digest = `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
    writeFileSync(blob(digest), bytes);
    return { mediaType: `${MEDIA}.${type}.v1+json`, digest, size: bytes.length };
  };

  for (const { file, digest } of layers) copyFileSync(file, blob(digest));
  const manifest = store('manifest', {
    schemaVersion: 2,
    mediaType: `${MEDIA}.manifest.v1+json`,
    config: store('config', {
      os: 'linux',
      architecture: { x64: 'amd64', ppc64: 'ppc64le' }[process.arch] ?? process.arch,
      config,
      rootfs: { type: 'layers', diff_ids: layers.map(({ diffId }) => diffId) },
    }),
    layers: layers.map(({ digest, size }) => ({ mediaType: `${MEDIA}.layer.v1.tar+gzip`, digest, size })),
  });
  const manifests = [{ ...manifest, annotations: { 'org.opencontainers.image.ref.name': name } }];
  writeFileSync(path.join(folder, 'index.json'), JSON.stringify({ schemaVersion: 2, manifests }));
  writeFileSync(path.join(folder, 'oci-layout'), JSON.stringify({ imageLayoutVersion: '1.0.0' }));
  return manifest.digest;
}
