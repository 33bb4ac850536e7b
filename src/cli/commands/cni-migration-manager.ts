import type { Command } from 'commander';
import { runManager } from '../../platform/cni/manager.ts';
import { untilStopped } from '../cni-options.ts';
import { addLogFlags, type LogFlags } from '../daemon.ts';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command.description('Takes a migration through its phases. The platform runs it while there is one.');
  addLogFlags(command);
  addExamples(command, ['fairlead cni-migration manager']);
  command.action((flags: LogFlags) => untilStopped(flags, runManager));
}
