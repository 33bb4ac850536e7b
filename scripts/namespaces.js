// Throwaway network namespaces, with root or without.
import { spawnSync } from 'node:child_process';
import { fail } from './failure.js';

/** Followed by more flags and a command, it runs the command as root of a new, empty network. */
export const UNSHARE = ['unshare', ...(process.getuid() === 0 ? [] : ['--user', '--map-root-user']), '--net'];

function tryInNamespace(script, flags = []) {
  return spawnSync(UNSHARE[0], [...UNSHARE.slice(1), ...flags, 'sh', '-ec', script], { encoding: 'utf8' });
}

export function requireNamespaces(flags) {
  const { status, stderr } = tryInNamespace('ip link add near type veth peer name far', flags);
  if (status === 0) return;
  const advice =
    process.getuid() === 0
      ? 'In a container, this takes --privileged.'
      : 'Some systems, such as Ubuntu 24.04, allow this only to root. Put sudo env "PATH=$PATH" before the command.';
  fail(`Cannot make a throwaway network: ${stderr.trim()}\n${advice}`);
}

/** Whether this kernel has 802.1Q. Making a VLAN is the only test that also covers a module that is not loaded yet. */
export function kernelHasVlans() {
  const script = 'ip link add trunk type veth peer name far; ip link add link trunk name tagged type vlan id 1';
  return tryInNamespace(script).status === 0;
}
