/** What `plan` and `apply` share: from the flags to a plan for this host. */
import { InvalidInput } from '../manifests/diagnostic.ts';
import { readManifests, type Manifests } from '../manifests/parse.ts';
import { describeWarnings } from '../node/describe.ts';
import { Host, type HostOptions } from '../node/host.ts';
import { propose, type Proposal } from '../node/target.ts';
import { targetOptions, type ChangeFlags, type InputFlags } from './options.ts';
import { printLines, printWarnings, startProgress } from './terminal.ts';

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

export function readInput({ filename }: InputFlags): Promise<Manifests> {
  const progress = startProgress();
  return readManifests(filename, (done, total) => progress.show('Reading files', done, total)).finally(progress.clear);
}

export async function proposeOnce(host: Host, manifests: Manifests, flags: ProposalFlags): Promise<Proposal> {
  const proposal = await propose(host, manifests, targetOptions(flags));
  printWarnings(proposal.warnings);
  printLines(
    process.stderr,
    describeWarnings(proposal.uplinks).map((warning) => `warning: ${warning}`),
  );
  return proposal;
}
