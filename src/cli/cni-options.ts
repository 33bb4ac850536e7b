/** What the daemons of CNI migration and of Simple bridge share. */
import { Option, type Command } from 'commander';
import { connect, type Client } from '../kube/client.ts';
import type { Logger } from '../telemetry/log.ts';
import { notEmpty } from './arguments.ts';
import { loggerFor, stopOnSignals, type LogFlags } from './daemon.ts';

export interface NodeFlags extends LogFlags {
  readonly nodeName: string;
  readonly hostRoot: string;
}

export function addNodeFlags(command: Command): void {
  command
    .addOption(
      new Option('--node-name <name>', "this node's name").env('NODE_NAME').argParser(notEmpty).makeOptionMandatory(),
    )
    .option('--host-root <folder>', "where the host's /etc/cni, /var/lib/cni and so on are", notEmpty, '/');
}

export async function untilStopped(
  flags: LogFlags,
  run: (client: Client, log: Logger, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const [client, stop] = [await connect(process.env), new AbortController()];
  stopOnSignals(stop);
  await run(client, loggerFor(flags), stop.signal).finally(() => (stop.abort(), client.close()));
}
