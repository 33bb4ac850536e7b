// Keeps node_modules as the lockfile describes it.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../checkout.js';
import { fail } from '../failure.js';

function packagesIn(lockfile) {
  const file = path.join(ROOT, lockfile);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {};
}

/** npm records what it has installed. An optional package may be absent, as most are for other platforms. */
function isCurrent() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.entries(packagesIn('package-lock.json')).every(
    ([folder, { version, optional }]) =>
      !folder || (installed[folder] ? installed[folder].version === version : optional),
  );
}

/** The folders of the installed packages that the built program loads. */
export function runtimePackages() {
  const installed = packagesIn('node_modules/.package-lock.json');
  return Object.keys(installed).filter((folder) => !installed[folder].dev);
}

export function installNodePackages() {
  if (isCurrent()) return;
  console.error('Installing the packages of package-lock.json.');
  // The native parts of esbuild and koffi come prebuilt, so no package needs its install script.
  const args = [
    'ci',
    '--global=false',
    '--prefix',
    ROOT,
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ];
  if (spawnSync('npm', args, { cwd: ROOT, stdio: ['ignore', 2, 2] }).status !== 0) fail('npm ci failed.');
}
