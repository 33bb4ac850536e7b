import type { Command } from 'commander';
import { U32_MAX } from '../../api/fields.ts';
import { describeCounts, plural } from '../../node/describe.ts';
import { planJson, skippedJson, uplinksJson } from '../../node/json.ts';
import { describeSkipped } from '../../node/resolve/host.ts';
import { TABLE_ID_RANGE } from '../../node/resolve/tables.ts';
import type { Proposal } from '../../node/target.ts';
import { wholeNumber } from '../arguments.ts';
import { addClusterFlags, type ClusterFlags } from '../cluster-options.ts';
import { EXIT } from '../exit.ts';
import { CLUSTER_FLAGS, HOST_FLAGS, refuseFlags } from '../misplaced-flags.ts';
import {
  addChangeFlags,
  addExamples,
  addHostFlags,
  addInputFlags,
  addOutputFlags,
  type OutputFlags,
} from '../options.ts';
import { changeLines, obstacleLines } from '../plan-text.ts';
import { openHost, proposeOnce, readInput, type ProposalFlags } from '../proposal.ts';
import { paintFor, printJson, printLines } from '../terminal.ts';

interface Flags extends ProposalFlags, OutputFlags, ClusterFlags {
  readonly exitCode?: boolean;
  readonly cluster?: boolean;
  readonly tableIdMin: number;
  readonly tableIdMax: number;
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

async function plan(flags: Flags, command: Command): Promise<void> {
  if (flags.cluster) refuseFlags(command, HOST_FLAGS, 'is for one host, so it cannot go with --cluster');
  else refuseFlags(command, [...CLUSTER_FLAGS, '--table-id-min', '--table-id-max'], 'needs --cluster');
  const tableIds = { min: flags.tableIdMin, max: flags.tableIdMax };
  if (tableIds.min > tableIds.max) command.error('error: --table-id-min is above --table-id-max');
  const manifests = await readInput(flags);
  if (flags.cluster) return (await import('../cluster-plan.ts')).showClusterPlan(manifests, tableIds, flags);
  const host = await openHost(manifests, flags, 'look');
  show(await proposeOnce(host, manifests, flags).finally(() => host.close()), flags);
}

export function define(command: Command): void {
  command.description(
    'Shows what apply would change in the kernel or, with --cluster, what kubectl apply would change on the ' +
      "cluster's nodes. It changes nothing and needs no privileges.",
  );
  addInputFlags(command);
  command.option('--exit-code', 'exit with 3 if the kernel differs from the files');
  addChangeFlags(command);
  addOutputFlags(command);
  addHostFlags(command);
  const tableId = wholeNumber(256, U32_MAX);
  command
    .option('--cluster', "plan for KUBECONFIG's cluster: which nodes the files reach, and what each does")
    .option('--table-id-min <id>', "with --cluster: the controller's flag of that name", tableId, TABLE_ID_RANGE.min)
    .option('--table-id-max <id>', "with --cluster: the controller's flag of that name", tableId, TABLE_ID_RANGE.max);
  addClusterFlags(command);
  addExamples(command, [
    'fairlead plan -f edge.yaml --node-label role=edge',
    'kubectl get uplinks,routingtables,iprulesets -o yaml | fairlead plan -f -',
    'fairlead plan -f /etc/fairlead --exit-code -o json',
    'fairlead plan -f routing/ --cluster',
  ]);
  command.action(plan);
}
