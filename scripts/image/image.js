// Builds the image with no container engine: a layer with Debian and the programs, and one with Fairlead.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { CACHE, ROOT, VERSION } from '../checkout.js';
import { installReleasePrograms, releaseProgram } from '../setup/helm.js';
import { makeDebian } from './debian.js';
import { makeLayer, writeLayout } from './layout.js';

const [PACKAGES, PREPARE] = ['packages', 'prepare.sh'].map((name) => path.join(ROOT, 'image', name));
/** After that, the base is built again, for Debian's security updates. */
const BASE_LIFETIME_MS = 24 * 3600 * 1000;

/** Keep the Containerfile's last lines in step. */
const CONFIG = {
  User: '65532:65532',
  Env: ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin'],
  Entrypoint: ['fairlead'],
  Cmd: ['--help'],
  Labels: {
    'app.kubernetes.io/name': 'fairlead',
    'org.opencontainers.image.title': 'Fairlead',
    'org.opencontainers.image.version': VERSION,
  },
};

async function baseLayer(scratch) {
  const folder = path.join(CACHE, 'image');
  const record = path.join(folder, 'base.json');
  installReleasePrograms();
  const helm = realpathSync(releaseProgram('helm'));
  const hash = createHash('sha256')
    .update(process.version)
    .update(execFileSync(helm, ['version']));
  for (const file of [PACKAGES, PREPARE, path.join(import.meta.dirname, 'debian.js')]) hash.update(readFileSync(file));
  const recipe = hash.digest('hex');
  const kept = existsSync(record) ? JSON.parse(readFileSync(record, 'utf8')) : undefined;
  if (kept?.recipe === recipe && Date.now() - kept.builtAt < BASE_LIFETIME_MS) return kept.layer;

  console.error(
    'Building the layer with Debian, HAProxy, Helm and Node. It takes about a minute, and is kept for a day.',
  );
  const tar = path.join(scratch, 'base.tar');
  makeDebian(tar, {
    variant: 'essential',
    packages: readFileSync(PACKAGES, 'utf8').trim().split(/\s+/),
    hooks: [
      `upload ${JSON.stringify(helm)} /usr/local/bin/helm`,
      'chmod 755 "$1"/usr/local/bin/helm',
      `upload ${JSON.stringify(PREPARE)} /prepare.sh`,
      `chroot "$1" env ${CONFIG.Env[0]} sh /prepare.sh`,
      // The sources may name a private mirror, with its password.
      'rm -f "$1"/prepare.sh "$1"/etc/apt/sources.list "$1"/etc/apt/sources.list.d/*',
    ],
  });
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const layer = await makeLayer(tar, path.join(folder, 'base.tar.gz'));
  writeFileSync(record, JSON.stringify({ recipe, builtAt: Date.now(), layer }));
  return layer;
}

/** The same files give the same digest, whoever packs them and when. */
export function packFolder(folder) {
  const tar = `${folder}.tar`;
  const neutral = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner', '--mode=u=rwX,go=rX'];
  execFileSync('tar', ['--create', '--file', tar, ...neutral, '--directory', folder, '.']);
  return makeLayer(tar, `${tar}.gz`);
}

/** Writes an OCI layout, and gives the image's digest. */
export async function buildImage(folder) {
  const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-image-'));
  // Also when a step ends the process.
  process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));
  const base = await baseLayer(scratch);
  const stage = path.join(scratch, 'stage');
  execFileSync(process.execPath, [path.join(import.meta.dirname, 'stage.js'), stage], { stdio: 'inherit' });
  return writeLayout(folder, { name: `fairlead:${VERSION}`, layers: [base, await packFolder(stage)], config: CONFIG });
}

/** What a release channel holds. Gives the folder of its OCI layout. */
export async function buildChannelImage(scratch, version = VERSION) {
  const [files, layout] = ['channel-files', 'channel'].map((name) => path.join(scratch, name));
  mkdirSync(files, { recursive: true });
  writeFileSync(
    path.join(files, 'version.json'),
    JSON.stringify({ version: `v${version}`, requirements: { k8s: '1.30' } }),
  );
  writeLayout(layout, {
    name: 'release-channel',
    layers: [await packFolder(files)],
    config: { Labels: CONFIG.Labels },
  });
  return layout;
}
