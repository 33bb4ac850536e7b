import type { Command } from 'commander';
import { describeCounts } from '../../node/describe.ts';
import { planJson, skippedJson, uplinksJson } from '../../node/json.ts';
import { describeSkipped } from '../../node/resolve/host.ts';
import type { Proposal } from '../../node/target.ts';
import { EXIT } from '../exit.ts';
import {
  addChangeFlags,
  addExamples,
  addHostFlags,
  addInputFlags,
  addOutputFlags,
  type OutputFlags,
} from '../options.ts';
import { changeLines, obstacleLines, plural } from '../plan-text.ts';
import { openHost, proposeOnce, readInput, type ProposalFlags } from '../proposal.ts';
import { paintFor, printJson, printLines } from '../terminal.ts';

interface Flags extends ProposalFlags, OutputFlags {
  readonly exitCode?: boolean;
}

function show({ plan: { changes, conflicts }, skipped, uplinks }: Proposal, flags: Flags): void {
  if (flags.exitCode && changes.length + conflicts.length > 0) process.exitCode = EXIT.changes;
  if (flags.output === 'json') {
    return printJson({
      ...planJson({ changes, conflicts }),
      skipped: skipped.map(skippedJson),
      uplinks: uplinksJson(uplinks),
    });
  }
  const paint = paintFor(process.stdout);
  const counts = [describeCounts(changes, false), conflicts.length > 0 && plural(conflicts.length, 'conflict')].filter(
    Boolean,
  );
  printLines(process.stdout, [
    ...skipped.map(describeSkipped),
    ...changeLines(changes, paint, flags.full),
    ...obstacleLines(conflicts, paint, flags.full),
    counts.length > 0 ? `Plan: ${counts.join(', ')}.` : 'No changes.',
  ]);
}

async function plan(flags: Flags): Promise<void> {
  const manifests = await readInput(flags);
  const host = await openHost(manifests, flags, 'look');
  show(await proposeOnce(host, manifests, flags).finally(() => host.close()), flags);
}

export function define(command: Command): void {
  command.description('Shows what apply would change in the kernel. It changes nothing and needs no privileges.');
  addInputFlags(command);
  command.option('--exit-code', 'exit with 3 if the kernel differs from the files');
  addChangeFlags(command);
  addOutputFlags(command);
  addHostFlags(command);
  addExamples(command, [
    'fairlead plan -f edge.yaml --node-label role=edge',
    'kubectl get uplinks,routingtables,iprulesets -o yaml | fairlead plan -f -',
    'fairlead plan -f /etc/fairlead --exit-code -o json',
  ]);
  command.action(plan);
}
