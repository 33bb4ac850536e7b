import type { Command } from 'commander';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command.description("Shows, switches and checks the platform's modules.");
  command.command('list').summary('list the modules, and their state');
  command.command('enable').summary('turn a module on');
  command.command('disable').summary('turn a module off, which uninstalls it');
  command.command('values').summary('print the values that its hooks and its chart get');
  command.command('render').summary("print a running module's manifests, or a folder's");
  command.command('lint').summary("list every error in a module's folder");
  command.command('push').summary("publish a module's folder to a registry");
  addExamples(command, [
    'fairlead module list',
    'fairlead module enable static-routing-manager',
    'fairlead module lint ./my-module',
  ]);
}
