import { Option, type Command } from 'commander';
import { CNIS, type Cni } from '../../api/cni-migration.ts';
import { checkSwitch, createMigration } from '../../platform/cni/operate.ts';
import { wordOf } from '../arguments.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { addExamples } from '../options.ts';
import { confirm, keyboard, printLines } from '../terminal.ts';
import { programName } from '../usage.ts';

async function begin(flags: ClusterFlags & { readonly toCni: Cni; readonly yes?: boolean }): Promise<void> {
  await withCluster(flags, async (client) => {
    const current = await checkSwitch(client, flags.toCni);
    const input = flags.yes ? undefined : keyboard(false);
    const question = `Every pod on the pod network loses it for a while, and is restarted. Switch from ${current} to ${flags.toCni}?`;
    if (input && !(await confirm(input, question))) throw new Error('nothing was changed');
    const { metadata } = await createMigration(client, flags.toCni, new Date());
    printLines(process.stdout, [`${metadata.name} has begun. Follow it with: ${programName()} cni-migration watch`]);
  });
}

export function define(command: Command): void {
  command
    .description('Begins a migration to another network plugin. On a terminal it asks first.')
    .addOption(
      new Option('--to-cni <name>', 'the plugin to change to')
        .choices(CNIS)
        .argParser((name) => wordOf(CNIS)(name.replace(/^cni-/i, '')))
        .makeOptionMandatory(),
    )
    .option('-y, --yes', 'do not ask');
  addClusterFlags(command);
  addExamples(command, ['fairlead cni-migration switch --to-cni simple-bridge']);
  command.action(begin);
}
