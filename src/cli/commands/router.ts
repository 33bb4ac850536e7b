import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { connect } from '../../kube/client.ts';
import { tryLock } from '../../node/state/lock.ts';
import { serveCluster } from '../../router/cluster/serve.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { addLogFlags, loggerFor, stopOnSignals, type LogFlags } from '../daemon.ts';
import { addExamples, stateDirOption } from '../options.ts';
import { addRouterFlags, routerSettings, type RouterFlags } from '../router-options.ts';
import { tuneForServing, tuneForStart } from '../tuning.ts';

type Flags = RouterFlags & LogFlags & { readonly stateDir: string; readonly kubeconfig?: string };

/** The first numbered folder that no living router has. The kernel frees its lock when this process ends. */
function claimFolder(parent: string): string {
  try {
    mkdirSync(parent, { recursive: true });
    for (let number = 1; ; number++) {
      const folder = path.resolve(parent, `router-${number}`);
      if (tryLock(`${folder}.lock`) !== undefined) return folder;
    }
  } catch (error) {
    throw new Error(
      `cannot write in ${parent} (${messageOf(error)}): choose another folder with --state-dir or --working-dir`,
      {
        cause: error,
      },
    );
  }
}

async function router(flags: Flags, command: Command): Promise<void> {
  tuneForStart();
  const log = loggerFor(flags);
  const stop = new AbortController();
  stopOnSignals(stop);
  // Wrong settings and a missing cluster are reported before anything is written.
  const checked = routerSettings(flags, '', log);
  const client = await connect({ ...process.env, KUBECONFIG: flags.kubeconfig || process.env.KUBECONFIG });
  const atOpenShiftHome = command.getOptionValueSource('stateDir') === 'default';
  const template = checked.template && { ...checked.template, atOpenShiftHome };
  const settings = { ...checked, template, workDir: claimFolder(flags.workingDir ?? flags.stateDir) };
  const { updateStatus, watchEndpoints, resyncInterval: resyncIntervalMs, ownNode: node } = flags;
  const options = { client, settings, node, updateStatus, watchEndpoints, resyncIntervalMs, env: process.env, log };
  await serveCluster({ ...options, onReady: tuneForServing }, stop.signal).finally(() => client.close());
}

export function define(command: Command): void {
  command.description(
    "Serves a cluster's Routes and Ingresses through HAProxy, with the OpenShift router's flags and variables. KUBECONFIG or the pod's service account finds the cluster.",
  );
  addRouterFlags(command, 'router');
  command.option('--kubeconfig <file>', 'takes the place of KUBECONFIG').addOption(stateDirOption());
  addLogFlags(command);
  addExamples(command, [
    'fairlead router --router-canonical-hostname edge.example.com',
    'fairlead router --name internal --labels shard=internal --router-domain apps.example.net',
    'NODE_NAME=edge-1 fairlead router --name dmz --uplink dmz --listen-addr 192.0.2.11:1937',
    'fairlead router --template haproxy-config.template --reload reload-haproxy',
    'fairlead router render --help',
    'ROUTER_SERVICE_HTTP_PORT=8080 ROUTER_SERVICE_HTTPS_PORT=8443 fairlead router --state-dir /tmp/fairlead',
  ]);
  command.action(router);
}
