// Finds programs that a distribution does not package, and installs them from conda-forge when they are missing.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { CACHE } from '../checkout.js';
import { fail } from '../failure.js';

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

/**
 * Programs that are installed together, into the cache's folder `name`. `packages` has each one's package, `installedBy`
 * the command that installs them, and `variable` may name a folder that has them already.
 */
export function toolset({ name, packages, installedBy, variable }) {
  const prefix = path.join(CACHE, name);
  const folder = variable ? ` or in the folder that ${variable} names` : '';
  const byHand = `put ${Object.keys(packages).join(', ')} on PATH${folder}`;
  // PATH comes last: the other two hold programs of one version, and those on PATH may be of any.
  const find = (program) =>
    [process.env[variable], path.join(prefix, 'bin'), ...process.env.PATH.split(':')]
      .filter(Boolean)
      .map((each) => path.resolve(each, program))
      .find((file) => existsSync(file));

  function pathOf(program) {
    const file = find(program);
    if (file) return file;
    throw new Error(
      `${program} is missing: run ${installedBy}, which installs the conda-forge package ${packages[program]}, or ${byHand}`,
    );
  }

  function install() {
    const missing = Object.keys(packages).filter((program) => !find(program));
    if (missing.length === 0) return;

    const installer = INSTALLERS.find((each) => spawnSync(each, ['--version']).status === 0);
    if (!installer) {
      fail(
        `This needs ${missing.join(', ')}, and none of ${INSTALLERS.join(', ')} is here to install them.\n` +
          'Install micromamba, which is one file and needs no root:\n\n' +
          '  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html\n\n' +
          `Or ${byHand}. Then run this again.`,
      );
    }
    console.log(`This machine lacks ${missing.join(', ')}. Installing from conda-forge into ${prefix}.`);
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
    const { status } = spawnSync(installer, [...args, ...Object.values(packages)], { stdio: ['ignore', 2, 2] });
    if (status !== 0) fail(`${installer} failed. Run this again, or ${byHand}.`);
  }

  return { pathOf, install };
}
