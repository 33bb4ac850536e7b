/** `module enable` and `module disable`. */
import type { Command } from 'commander';
import { switchModule } from '../../platform/modules/switch.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { nameOfModule } from '../module-options.ts';
import { addExamples } from '../options.ts';
import { printLines } from '../terminal.ts';

async function flip(
  name: string,
  flags: ClusterFlags & { readonly allowDisabling?: boolean },
  command: Command,
): Promise<void> {
  const enabled = command.name() === 'enable';
  const changed = await withCluster(flags, (client) => switchModule(client, name, enabled, flags.allowDisabling));
  printLines(process.stdout, [`The ModuleConfig ${name} ${changed ? 'now' : 'already'} ${command.name()}s it.`]);
}

export function define(command: Command): void {
  const isEnable = command.name() === 'enable';
  command
    .description(
      isEnable
        ? 'Turns a module on in its ModuleConfig, which is made if there is none.'
        : 'Turns a module off in its ModuleConfig. Its release is uninstalled; its CRDs and its settings stay.',
    )
    .argument('<name>', 'the module', nameOfModule);
  if (!isEnable) command.option('--allow-disabling', 'confirm it, for a module that asks for that');
  addClusterFlags(command);
  addExamples(command, [
    `fairlead module ${command.name()} static-routing-manager${isEnable ? '' : ' --allow-disabling'}`,
  ]);
  command.action(flip);
}
