/** For commands that work on a host or on a cluster: a flag of the other mode is refused, and not ignored. */
import type { Command } from 'commander';

export const HOST_FLAGS = [
  '--node-name',
  '--node-label',
  '--allow-main-table-sync',
  '--adopt',
  '--no-prune',
  '--state-dir',
  '--owner-id',
] as const;

export const CLUSTER_FLAGS = ['--kubeconfig', '--context', '--node'] as const;

/** Only one that was typed counts, since a variable may be set for other commands. */
export function refuseFlags(command: Command, flags: readonly string[], why: string): void {
  for (const option of command.options) {
    const { long = '' } = option;
    if (flags.includes(long) && command.getOptionValueSource(option.attributeName()) === 'cli')
      command.error(`error: ${long} ${why}`);
  }
}
