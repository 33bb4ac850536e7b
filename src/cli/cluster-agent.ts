/** The wiring of `MODE=kubernetes`, which the ipruler modes never load. */
import type { Command } from 'commander';
import { connect } from '../kube/client.ts';
import { runClusterAgent } from '../node/cluster/agent.ts';
import { Host, type HostOptions } from '../node/host.ts';
import { withDaemon } from '../node/keeper/daemon.ts';
import { OWNER_IDS } from '../node/ownership.ts';
import { serveTelemetry, type ListenAddress } from '../telemetry/http.ts';
import { daemonOptions, stopOnSignals, type DaemonFlags } from './daemon.ts';

export interface ClusterAgentFlags extends HostOptions, DaemonFlags {
  readonly nodeName?: string;
  readonly healthAddress?: ListenAddress;
  readonly periodicReconcileInterval?: number;
  readonly requeueInterval?: number;
}

export async function clusterAgent(flags: ClusterAgentFlags, command: Command): Promise<void> {
  const {
    nodeName,
    stateDir,
    healthAddress,
    periodicReconcileInterval: resyncMs = 30_000,
    requeueInterval: maxRetryMs = 10_000,
  } = flags;
  if (nodeName === undefined) command.error('error: MODE=kubernetes needs NODE_NAME');
  const ownerId = command.getOptionValueSource('ownerId') === 'default' ? OWNER_IDS.kubernetes : flags.ownerId;
  const client = await connect(process.env);
  const common = daemonOptions(flags);
  const target = { nodeLabel: new Map(), adopt: false, prune: true, allowMainTableSync: false };
  const options = {
    ...common,
    ...target,
    probes: [client.address, ...common.probes],
    resyncMs,
    maxRetryMs,
  };
  stopOnSignals(options.stop);
  const host = await Host.open({ stateDir, ownerId, heir: ownerId === OWNER_IDS.kubernetes }, 'write');
  try {
    await withDaemon(host, options, async (daemon) => {
      const closeHealth = healthAddress && (await serveTelemetry(healthAddress, daemon.metrics.registry));
      await runClusterAgent(daemon, client, nodeName).finally(closeHealth);
    });
  } finally {
    host.close();
    client.close();
  }
}
