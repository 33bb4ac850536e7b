import type { Command } from 'commander';
import { addLeaderFlags, askLeader, type LeaderFlags } from '../module-options.ts';
import { addExamples, outputOption, type OutputFlags } from '../options.ts';
import { printJson, printLines } from '../terminal.ts';

async function list(flags: LeaderFlags & OutputFlags): Promise<void> {
  const text = await askLeader(`/queue/list.${flags.output}`, flags);
  if (flags.output === 'json') printJson(JSON.parse(text) as object);
  else printLines(process.stdout, text.trimEnd().split('\n'));
}

export function define(command: Command): void {
  command.description("Lists the platform's tasks by module and queue, and the error of each that fails.");
  addLeaderFlags(command);
  command.addOption(outputOption());
  addExamples(command, ['fairlead queue list', 'fairlead queue list -o json']);
  command.action(list);
}
