import type { Command } from 'commander';
import { execute, settleEarlierChange, type ExecuteFlags } from '../execute.ts';
import { addProbeFlag, addTrialFlag } from '../guard-options.ts';
import { addChangeFlags, addExamples, addHostFlags, addInputFlags, addOutputFlags } from '../options.ts';
import { openHost, proposeOnce, readInput, type ProposalFlags } from '../proposal.ts';

async function apply(flags: ProposalFlags & ExecuteFlags): Promise<void> {
  const manifests = await readInput(flags);
  const host = await openHost(manifests, flags, 'write');
  try {
    await settleEarlierChange(host);
    const proposal = await proposeOnce(host, manifests, flags);
    await execute(host, proposal, proposal.skipped, flags);
  } finally {
    host.close();
  }
}

export function define(command: Command): void {
  command.description(
    "Brings the kernel's VLANs, addresses, routes and rules in line with the files. What has left the files is removed.",
  );
  addInputFlags(command);
  addChangeFlags(command);
  addProbeFlag(command);
  addTrialFlag(command);
  command.option('-y, --yes', 'do not ask before deleting');
  addOutputFlags(command);
  addHostFlags(command);
  addExamples(command, [
    'sudo fairlead apply -f edge.yaml --node-label role=edge',
    'sudo fairlead apply -f edge.yaml --probe 192.0.2.1:22',
    'sudo fairlead apply -f edge.yaml --confirm-within 30s',
    'sudo fairlead apply -f ipruler.yaml --adopt --yes -o json',
  ]);
  command.action(apply);
}
