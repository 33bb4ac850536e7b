import type { Command } from 'commander';
import { abortMigration } from '../../platform/cni/operate.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { addExamples } from '../options.ts';
import { printLines } from '../terminal.ts';

export function define(command: Command): void {
  command.description(
    "Turns the old plugin's module on again, and the new one off. It is refused once the nodes are being cleaned.",
  );
  addClusterFlags(command);
  addExamples(command, ['fairlead cni-migration abort']);
  command.action(async (flags: ClusterFlags) => {
    const { metadata } = await withCluster(flags, abortMigration);
    printLines(process.stdout, [`${metadata.name} is being aborted.`]);
  });
}
