import type { Command } from 'commander';
import { agree, execute, report, type ExecuteFlags } from '../execute.ts';
import { addChangeFlags, addExamples, addHostFlags, addInputFlags, addOutputFlags } from '../options.ts';
import { withProposal, type ProposalFlags } from '../proposal.ts';

export function define(command: Command): void {
  command.description(
    "Brings the kernel's VLANs, routes and rules in line with the files. What has left the files is removed.",
  );
  addInputFlags(command);
  addChangeFlags(command);
  command.option('-y, --yes', 'do not ask before deleting');
  addOutputFlags(command);
  addHostFlags(command);
  addExamples(command, [
    'sudo fairlead apply -f edge.yaml --node-label role=edge',
    'sudo fairlead apply -f ipruler.yaml --adopt',
    'sudo fairlead apply -f /etc/fairlead --yes -o json',
  ]);
  command.action((flags: ProposalFlags & ExecuteFlags) =>
    withProposal(flags, 'write', async (proposal, host) => {
      report(await execute(host, await agree(host, proposal, flags)), proposal.skipped, flags);
    }),
  );
}
