/** What `plan` and `apply` share: from the flags to a plan for this host. */
import { InvalidInput } from '../manifests/diagnostic.ts';
import { readManifests, type Manifests } from '../manifests/parse.ts';
import { Host, type HostOptions } from '../node/host.ts';
import { isHostResource } from '../node/resolve/declaration.ts';
import { propose, type Proposal } from '../node/target.ts';
import { targetOptions, type ChangeFlags, type InputFlags } from './options.ts';
import { printWarnings, startProgress } from './terminal.ts';

export type ProposalFlags = InputFlags & ChangeFlags & HostOptions;

/** Bad input is reported even to someone who could not have applied it. */
export async function openHost(
  manifests: Manifests,
  options: HostOptions,
  access: Parameters<typeof Host.open>[1],
): Promise<Host> {
  return Host.open(options, access).catch((error: unknown) => {
    throw manifests.errors.length > 0 ? new InvalidInput(manifests.errors) : error;
  });
}

export async function withProposal(
  flags: ProposalFlags,
  access: 'look' | 'write',
  use: (proposal: Proposal, host: Host) => Promise<void> | void,
): Promise<void> {
  const progress = startProgress();
  const manifests = await readManifests(flags.filename, (done, total) => progress.show('Reading files', done, total));
  progress.clear();
  const host = await openHost(manifests, flags, access);
  try {
    const proposal = await propose(host, manifests, targetOptions(flags));
    // Only `run` serves Routes, so here a file of nothing else is most likely the wrong file.
    if (proposal.plan.changes.length > 0 && !manifests.resources.some(isHostResource)) {
      const message =
        'has no RoutingTable, IPRuleSet or ipruler config: to remove everything, write routes: [] or run cleanup';
      throw new InvalidInput([{ file: flags.filename.join(', '), message }]);
    }
    printWarnings(proposal.warnings);
    await use(proposal, host);
  } finally {
    host.close();
  }
}
