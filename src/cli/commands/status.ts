import type { Command } from 'commander';
import { NoCluster } from '../../kube/access.ts';
import type { HostOptions } from '../../node/host.ts';
import type { Logger } from '../../telemetry/log.ts';
import { createLogger } from '../../telemetry/log.ts';
import { clusterStatus, watchCluster } from '../../trace/status/cluster.ts';
import type { Status } from '../../trace/status/model.ts';
import { notEmpty } from '../arguments.ts';
import { addClusterFlags, connectTo, type ClusterFlags } from '../cluster-options.ts';
import { EXIT } from '../exit.ts';
import { CLUSTER_FLAGS, HOST_FLAGS, refuseFlags } from '../misplaced-flags.ts';
import { addExamples, addHostFlags, addInputFlags, outputOption } from '../options.ts';
import type { ChangeFlags, InputFlags, OutputFlags } from '../options.ts';
import { statusLines } from '../status-text.ts';
import { follow } from '../status-watch.ts';
import { paintFor, printJson, printLines } from '../terminal.ts';
import { programName } from '../usage.ts';

interface Flags extends Partial<InputFlags>, ChangeFlags, HostOptions, ClusterFlags, OutputFlags {
  readonly node?: string;
  readonly watch?: boolean;
}

function warnings(): Logger {
  return createLogger({ level: 'warn', format: 'text', write: (line) => printLines(process.stderr, [line.trimEnd()]) });
}

function show(status: Status, { output, full }: Flags): Status {
  if (output === 'json') printJson(status);
  else printLines(process.stdout, statusLines(status, paintFor(process.stdout), full));
  return status;
}

async function ofHost(flags: Flags & InputFlags, command: Command): Promise<Status | undefined> {
  refuseFlags(command, CLUSTER_FLAGS, 'is for a cluster, so it cannot go with -f');
  // These need netlink, which a laptop that only reads a cluster may not have.
  const [{ lookAtHost, watchHost }, { readInput }] = await Promise.all([
    import('../host-status.ts'),
    import('../proposal.ts'),
  ]);
  if (flags.watch) return follow(watchHost(flags, warnings()), flags);
  return show((await lookAtHost(await readInput(flags), flags)).status, flags);
}

async function ofCluster(flags: Flags, command: Command): Promise<Status | undefined> {
  refuseFlags(command, HOST_FLAGS, 'is for this host, so it needs -f');
  const client = await connectTo(flags).catch((error: unknown) => {
    if (!(error instanceof NoCluster)) throw error;
    const remedy = `For this host, run ${programName()} status -f PATH; for a cluster, set KUBECONFIG or give --kubeconfig.`;
    return command.error(`error: ${error.message}\n${remedy}`);
  });
  try {
    if (flags.watch) return await follow(watchCluster(client, flags.node, warnings()), flags);
    return show(await clusterStatus(client, flags.node), flags);
  } finally {
    client.close();
  }
}

async function status(flags: Flags, command: Command): Promise<void> {
  const { filename } = flags;
  const last = await (filename ? ofHost({ ...flags, filename }, command) : ofCluster(flags, command));
  if (!last?.inForce) process.exitCode = EXIT.failed;
}

export function define(command: Command): void {
  command
    .description(
      "Shows what is in force and what is not, problems first: with -f on this host, otherwise in KUBECONFIG's " +
        'cluster. It only reads, and exits with 1 if something is not in force.',
    )
    .option('--node <name>', "only this one of the cluster's nodes", notEmpty)
    .option('-w, --watch', 'follow a rollout, until all is in force or it halts or fails')
    .addOption(outputOption())
    .option('--full', 'list every problem, object and node, where there are many');
  addClusterFlags(command);
  addInputFlags(command, 'optional');
  command.option('--no-prune', 'accept entries that have left the files');
  addHostFlags(command);
  addExamples(command, [
    'fairlead status',
    'fairlead status --node edge-1 -o json',
    'kubectl apply -f routing/ && fairlead status --watch',
    'sudo fairlead status -f /etc/fairlead',
  ]);
  command.action(status);
}
