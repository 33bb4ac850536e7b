import type { Command } from 'commander';
import { plural } from '../../node/describe.ts';
import { deleteMigrations } from '../../platform/cni/operate.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { addExamples } from '../options.ts';
import { printLines } from '../terminal.ts';

export function define(command: Command): void {
  command
    .description('Deletes every CNIMigration and CNINodeMigration. It changes neither plugin.')
    .option('--force', 'also while a migration is under way');
  addClusterFlags(command);
  addExamples(command, ['fairlead cni-migration cleanup']);
  command.action(async (flags: ClusterFlags & { readonly force?: boolean }) => {
    const count = await withCluster(flags, (client) => deleteMigrations(client, !!flags.force));
    printLines(process.stdout, [`Deleted ${plural(count, 'migration')}.`]);
  });
}
