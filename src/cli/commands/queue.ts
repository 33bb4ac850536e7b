import type { Command } from 'commander';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command.description("Shows the platform's queues.");
  command.command('list').summary('list the tasks that run, wait or fail');
  addExamples(command, ['fairlead queue list']);
}
