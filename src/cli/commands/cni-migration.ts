import type { Command } from 'commander';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command.description(
    "Changes a cluster's network plugin. Pods have no network from the cleaning of their node until their restart.",
  );
  command.command('switch').summary('begin a migration');
  command.command('watch').summary('follow it to its end');
  command.command('abort').summary('go back, unless the nodes are being cleaned');
  command.command('cleanup').summary('delete the record of a migration that is over');
  addExamples(command, ['fairlead cni-migration switch --to-cni simple-bridge', 'fairlead cni-migration watch']);
}
