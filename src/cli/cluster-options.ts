/** The flags with which people pick a cluster for kubectl. */
import type { Command } from 'commander';
import type { Client } from '../kube/client.ts';
import { notEmpty } from './arguments.ts';

export interface ClusterFlags {
  readonly kubeconfig?: string;
  readonly context?: string;
}

export function addClusterFlags(command: Command): void {
  command
    .option('--kubeconfig <file>', 'the kubeconfig to use (default: KUBECONFIG, or else ~/.kube/config)', notEmpty)
    .option('--context <name>', "the kubeconfig's context to use (default: its current one)", notEmpty);
}

/** The client is loaded only here, so that a command that also works from files does not pay for it. */
export async function connectTo({ kubeconfig, context }: ClusterFlags): Promise<Client> {
  const { connect } = await import('../kube/client.ts');
  return connect({ ...process.env, KUBECONFIG: kubeconfig ?? process.env.KUBECONFIG }, undefined, context);
}

export async function withCluster<T>(flags: ClusterFlags, use: (client: Client) => Promise<T>): Promise<T> {
  const client = await connectTo(flags);
  return use(client).finally(() => client.close());
}
