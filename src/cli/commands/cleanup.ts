import type { Command } from 'commander';
import { Host } from '../../node/host.ts';
import { proposeCleanup } from '../../node/target.ts';
import { execute, settleEarlierChange, type ExecuteFlags } from '../execute.ts';
import { addProbeFlag, addTrialFlag } from '../guard-options.ts';
import { addExamples, addHostFlags, addOutputFlags } from '../options.ts';

async function cleanup(flags: ExecuteFlags): Promise<void> {
  const host = await Host.open(flags, 'write');
  try {
    await settleEarlierChange(host);
    await execute(host, await proposeCleanup(host), [], flags);
  } finally {
    host.close();
  }
}

export function define(command: Command): void {
  command.description('Removes the rules, routes, addresses and VLANs of one owner ID, and nothing else.');
  addProbeFlag(command);
  addTrialFlag(command);
  command.option('-y, --yes', 'do not ask before deleting');
  addOutputFlags(command);
  addHostFlags(command);
  addExamples(command, ['sudo fairlead cleanup', 'sudo fairlead cleanup --owner-id 219 --yes']);
  command.action(cleanup);
}
