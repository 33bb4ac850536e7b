// Gets all that needs a network, since the lab has none.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { CACHE, IMAGE_LAYOUT } from '../../../scripts/checkout.js';
import { fail } from '../../../scripts/failure.js';
import { buildImage, packFolder } from '../../../scripts/image/image.js';
import { writeLayout } from '../../../scripts/image/layout.js';
import { NODES } from '../../../scripts/setup/programs.js';
import { installPrograms } from '../../../scripts/setup/system-packages.js';

const LAB = path.join(CACHE, 'lab');

/** The example's application, and every pod's sandbox. The package is unpacked, so this machine's busybox stays. */
async function buildBusybox() {
  const work = path.join(LAB, 'busybox');
  const bin = path.join(work, 'root/bin');
  rmSync(work, { recursive: true, force: true });
  mkdirSync(bin, { recursive: true });
  const unpack = 'apt-get download -qq -o APT::Sandbox::User=root busybox-static && dpkg-deb -x ./*.deb package';
  execFileSync('sh', ['-c', unpack], { cwd: work, stdio: 'inherit' });
  const unpacked = readdirSync(work, { recursive: true }).find((name) => /^package.*\/bin\/busybox$/.test(name));
  copyFileSync(path.join(work, unpacked), path.join(bin, 'busybox'));
  for (const name of ['sh', 'sleep', 'httpd', 'wget']) symlinkSync('busybox', path.join(bin, name));
  const config = { Env: ['PATH=/bin'], Cmd: ['sleep', '2147483647'] };
  const layers = [await packFolder(path.dirname(bin))];
  writeLayout(path.join(LAB, 'images/busybox'), { name: 'busybox', layers, config });
}

/** Gives the words that run a command in a new lab. */
export async function prepareLab() {
  if (process.getuid() !== 0) {
    fail(
      'The lab runs kubelets, which takes root. Put sudo env "PATH=$PATH" before the command, or set E2E_KUBECONFIG.',
    );
  }
  await installPrograms(NODES);
  await buildBusybox();
  await buildImage(IMAGE_LAYOUT);
  return [path.join(import.meta.dirname, 'cluster.sh'), LAB];
}
