import { Option, type Command } from 'commander';
import { runAgent } from '../../platform/cni/agent.ts';
import { duration, wholeNumber } from '../arguments.ts';
import { addNodeFlags, untilStopped, type NodeFlags } from '../cni-options.ts';
import { addLogFlags } from '../daemon.ts';
import { addExamples } from '../options.ts';

export function define(command: Command): void {
  command
    .description("Does one node's part in a migration. The platform runs it on every node while there is one.")
    .option('--batch-size <pods>', "how many of the node's pods restart at once", wholeNumber(1, 1000), 5)
    .addOption(
      new Option('--eviction-timeout <time>', 'after this, a pod that cannot be evicted is deleted')
        .argParser(duration)
        .default(60_000, '1m'),
    );
  addNodeFlags(command);
  addLogFlags(command);
  addExamples(command, ['fairlead cni-migration agent --node-name edge-1']);
  command.action((flags: NodeFlags & { readonly batchSize: number; readonly evictionTimeout: number }) => {
    const { nodeName: node, hostRoot: root, batchSize, evictionTimeout: evictionTimeoutMs } = flags;
    return untilStopped(flags, (client, log, signal) =>
      runAgent(client, { log, node, root, batchSize, evictionTimeoutMs }, signal),
    );
  });
}
