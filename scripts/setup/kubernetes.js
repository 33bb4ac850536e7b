// Finds the programs of a Kubernetes control plane, and installs them from conda-forge when they are missing.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { fail } from '../failure.js';

const PACKAGES = { 'kube-apiserver': 'kubernetes-server', kubectl: 'kubernetes-client', etcd: 'etcd' };
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const PREFIX = path.join(process.env.XDG_CACHE_HOME || path.join(homedir(), '.cache'), 'fairlead/kubernetes');
const BY_HAND = `put ${Object.keys(PACKAGES).join(', ')} on PATH or in the folder that KUBEBUILDER_ASSETS names`;

/** PATH comes last: the other two hold programs of one version, and the kubectl on PATH may be of any. */
function find(program) {
  return [process.env.KUBEBUILDER_ASSETS, path.join(PREFIX, 'bin'), ...process.env.PATH.split(':')]
    .filter(Boolean)
    .map((folder) => path.resolve(folder, program))
    .find((file) => existsSync(file));
}

/** The path of kube-apiserver, kubectl or etcd. */
export function kubernetesProgram(program) {
  const file = find(program);
  if (file) return file;
  throw new Error(
    `${program} is missing: run npm test, which installs the conda-forge package ${PACKAGES[program]}, or ${BY_HAND}`,
  );
}

export function installKubernetes() {
  const missing = Object.keys(PACKAGES).filter((program) => !find(program));
  if (missing.length === 0) return;

  const installer = INSTALLERS.find((name) => spawnSync(name, ['--version']).status === 0);
  if (!installer) {
    fail(
      `The cluster tests need ${missing.join(', ')}, and none of ${INSTALLERS.join(', ')} is here to install them.\n` +
        'Install micromamba, which is one file and needs no root:\n\n' +
        '  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html\n\n' +
        `Or ${BY_HAND}. Then run this again.`,
    );
  }
  console.log(`This machine lacks ${missing.join(', ')}. Installing from conda-forge into ${PREFIX}.`);
  const args = ['create', '--yes', '--quiet', '--prefix', PREFIX, '--override-channels', '--channel', 'conda-forge'];
  const { status } = spawnSync(installer, [...args, ...Object.values(PACKAGES)], { stdio: ['ignore', 2, 2] });
  if (status !== 0) fail(`${installer} failed. Run this again, or ${BY_HAND}.`);
}
