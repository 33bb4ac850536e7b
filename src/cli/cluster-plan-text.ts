/** A cluster's plan: each object's waves, and then a diff for each group of nodes. */
import { describeCounts, plural } from '../node/describe.ts';
import type { ClusterPlan, Group } from '../trace/plan/cluster.ts';
import { droppedBy } from '../trace/plan/json.ts';
import type { ObjectPlan } from '../trace/plan/objects.ts';
import { someOf } from '../trace/words.ts';
import { changeLines } from './plan-text.ts';
import type { Paint } from './terminal.ts';

const [MAX_GROUPS, MAX_CONFLICTS] = [8, 20];
const ACTIONS = {
  create: 'is new',
  change: 'changes',
  follow: "changes with a table's ID",
  none: 'is unchanged',
} as const;

function objectLines(plan: ObjectPlan, paint: Paint, full: boolean): string[] {
  const { resource, action, table, waves, unawaited, inWaves, notes } = plan;
  const dropped = droppedBy(plan);
  const steps: (readonly [string, string])[] = waves.map((nodes, index) => [`wave ${index + 1}`, someOf(nodes, full)]);
  if (unawaited.length > 0) {
    const [when, why] = inWaves ? ['last', 'the agent is away'] : ['at once', 'waves are off'];
    steps.push([when, `${someOf(unawaited, full)} (${why})`]);
  }
  if (dropped.length > 0) steps.push(['leaves', paint('red', someOf(dropped, full))]);
  return [
    `${paint('bold', resource)} ${ACTIONS[action]}${table === undefined ? '' : paint('dim', ` (table ${table})`)}`,
    ...steps.map(([label, nodes]) => `  ${paint('dim', label.padEnd(7))}  ${nodes}`),
    ...notes.map((note) => `  ${paint('yellow', note)}`),
  ];
}

function groupLines({ nodes, changes, notes }: Group, paint: Paint, full: boolean): string[] {
  const body = [...changeLines(changes, paint, full), ...notes.map((note) => paint('dim', `  ${note}`))];
  return ['', paint('bold', `On ${someOf(nodes, full)}:`), ...body.map((line) => `  ${line}`)];
}

/** The groups that are not shown are still counted, so that no deletion can hide. */
function restLines(rest: readonly Group[], paint: Paint): string[] {
  if (rest.length === 0) return [];
  const counts = describeCounts(
    rest.flatMap(({ changes }) => changes),
    false,
  );
  const nodes = someOf(rest.flatMap((group) => group.nodes));
  return ['', `${paint('bold', `On ${nodes}:`)} ${counts} ${paint('dim', '(--full lists every change)')}`];
}

function summary({ objects, groups, conflicts }: ClusterPlan): string {
  const edited = objects.filter(({ action }) => action !== 'none').length;
  if (edited + conflicts.length === 0) return 'No changes.';
  const nodes = groups.reduce((sum, group) => sum + group.nodes.length, 0);
  const clashes = conflicts.length > 0 ? `, ${plural(conflicts.length, 'conflict')}` : '';
  return `Plan: ${plural(edited, 'object')} and ${plural(nodes, 'node')} to change${clashes}.`;
}

export function clusterPlanLines(plan: ClusterPlan, paint: Paint, full = false): string[] {
  const { objects, groups, conflicts, notes } = plan;
  const shown = full ? groups : groups.slice(0, MAX_GROUPS);
  const listed = full ? conflicts : conflicts.slice(0, MAX_CONFLICTS);
  const clashes = listed.map(
    ({ resource, nodes, reason }) => `! ${resource}${nodes ? ` on ${someOf(nodes, full)}` : ''}: ${reason}`,
  );
  if (listed.length < conflicts.length)
    clashes.push(`! … and ${conflicts.length - listed.length} more (--full lists them)`);
  return [
    ...objects.flatMap((object) => objectLines(object, paint, full)),
    ...shown.flatMap((group) => groupLines(group, paint, full)),
    ...restLines(groups.slice(shown.length), paint),
    '',
    ...clashes.map((line) => paint('red', line)),
    ...notes.map((note) => paint('dim', `Note: ${note}.`)),
    summary(plan),
  ];
}
