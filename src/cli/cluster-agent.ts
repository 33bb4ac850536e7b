/** The wiring of `MODE=kubernetes`, which the ipruler modes never load. */
import type { Command } from 'commander';
import { connect } from '../kube/client.ts';
import { runClusterAgent } from '../node/cluster/agent.ts';
import { Host, type HostOptions } from '../node/host.ts';
import { withDaemon, type Daemon } from '../node/keeper/daemon.ts';
import { OWNER_IDS } from '../node/ownership.ts';
import { serveTelemetry, type ListenAddress } from '../telemetry/http.ts';
import type { Inspectors } from '../telemetry/inspection.ts';
import { daemonOptions, stopOnSignals, type DaemonFlags } from './daemon.ts';

export interface ClusterAgentFlags extends HostOptions, DaemonFlags {
  readonly nodeName?: string;
  readonly healthAddress?: ListenAddress;
  readonly periodicReconcileInterval?: number;
  readonly requeueInterval?: number;
}

/** Loaded at the first question, so an agent that nobody asks pays no memory for it. */
function inspectorsOf(daemon: Daemon, node: string): Inspectors {
  return {
    kernel: async (question) => (await import('../node/inspect/agent.ts')).inspectAgent(daemon, node, question),
  };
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
  const { metricsAddress, ...common } = daemonOptions(flags);
  const target = { nodeLabel: new Map(), adopt: false, prune: true, allowMainTableSync: false };
  const options = {
    ...common,
    ...target,
    probes: [client.address, ...common.probes],
    resyncMs,
    maxRetryMs,
    metricsAddress: undefined,
  };
  stopOnSignals(options.stop);
  const host = await Host.open({ stateDir, ownerId, heir: ownerId === OWNER_IDS.kubernetes }, 'write');
  try {
    await withDaemon(host, options, async (daemon) => {
      const { registry } = daemon.metrics;
      const inspection = { podUid: process.env.POD_UID, inspectors: inspectorsOf(daemon, nodeName) };
      const closeMetrics = metricsAddress && (await serveTelemetry(metricsAddress, registry, inspection));
      let closeHealth;
      try {
        closeHealth = healthAddress && (await serveTelemetry(healthAddress, registry));
        await runClusterAgent(daemon, client, nodeName);
      } finally {
        closeHealth?.();
        closeMetrics?.();
      }
    });
  } finally {
    host.close();
    client.close();
  }
}
