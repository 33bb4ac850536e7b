/** A rollout's progress as a public object's counters and Ready condition. */
import { listProblems } from '../../api/entries.ts';
import { REASONS, RULE_SETS, TABLES, type KindPair, type PublicObject } from '../../kube/routing.ts';
import type { Known } from './children.ts';
import type { Resolved } from './node-spec.ts';
import { boundNodes } from './uplink-status.ts';
import { isAtTarget, isWanted, type Member, type Progress, type Rollout } from './waves.ts';

export interface Summary {
  readonly affected: number;
  readonly ready: number;
  /** The selected nodes, and what those that have the spec say of it. */
  readonly nodes: readonly { readonly name: string; readonly ready: boolean; readonly message: string }[];
  readonly condition: {
    readonly type: 'Ready';
    readonly status: 'True' | 'False';
    readonly reason: string;
    readonly message: string;
  };
}

export function describeHalt({ rolledBackBy, silentNode = '' }: Progress, members: readonly Member[]): string {
  const said = members.find(({ name }) => name === rolledBackBy)?.child?.answer.message;
  const cause =
    rolledBackBy === undefined
      ? `no answer from ${silentNode}`
      : `node ${rolledBackBy}: ${said || 'the change was rolled back'}`;
  return `the rollout is halted: ${cause}. Edit the spec, or give the annotation fairlead.io/retry a new value`;
}

/** Nodes whose agents have yet to take their entries out. */
export function countLeaving({ members, revision }: Rollout): number {
  return members.filter(
    (member) => member.child && member.agent === 'alive' && member.exists && !isWanted(member, revision),
  ).length;
}

export function summarise(rollout: Rollout, progress: Progress, problems: readonly string[]): Summary {
  const { members, revision } = rollout;
  const stepping = new Set(progress.steps.map(({ node }) => node));
  const settled = members.filter(
    (member) => member.exists && isAtTarget(member, revision) && !stepping.has(member.name),
  );
  const answers = new Map(settled.map(({ name, child }) => [name, child?.answer]));
  const nodes = members
    .filter((member) => isWanted(member, revision))
    .map(({ name }) => ({ name, ready: answers.get(name)?.is === 'ready', message: answers.get(name)?.message ?? '' }));
  const [affected, ready] = [nodes.length, nodes.filter((node) => node.ready).length];
  const failures = settled.flatMap(({ name, child }) =>
    name !== progress.rolledBackBy && (child?.answer.is === 'failed' || child?.answer.is === 'rolled-back')
      ? [`node ${name}: ${child.answer.message}`]
      : [],
  );
  const wrong = [...(progress.state === 'Halted' ? [describeHalt(progress, members)] : []), ...problems, ...failures];
  const leaving = countLeaving(rollout);
  const outcome = (status: 'True' | 'False', reason: string, message: string): Summary => ({
    affected,
    ready,
    nodes,
    condition: { type: 'Ready', status, reason, message },
  });

  if (wrong.length > 0) return outcome('False', REASONS.failed, listProblems(wrong));
  if (ready === affected && leaving === 0 && progress.state === 'Complete') {
    const warnings = nodes.flatMap(({ name, message }) => (message ? [`node ${name}: ${message}`] : []));
    return outcome('True', REASONS.ready, listProblems(warnings));
  }
  return outcome(
    'False',
    REASONS.pending,
    `${ready} of ${affected} nodes are ready${leaving > 0 ? `, and ${leaving} still have to remove it` : ''}`,
  );
}

/** The fields in which the kinds' statuses differ. */
export function kindFields(
  kinds: KindPair,
  { ready, affected, nodes }: Summary,
  ipRoutingTableID: number | undefined,
  children: ReadonlyMap<string, Known>,
): PublicObject['status'] {
  if (kinds === RULE_SETS) return { readyNodeIPRuleSets: ready, affectedNodeIPRuleSets: affected };
  if (kinds === TABLES) return { ipRoutingTableID, readyNodeRoutingTables: ready, affectedNodeRoutingTables: affected };
  return {
    ipRoutingTableID,
    readyNodeUplinks: ready,
    affectedNodeUplinks: affected,
    nodes: boundNodes(nodes.map((node) => ({ ...node, addresses: children.get(node.name)?.object.status?.addresses }))),
  };
}

export function heldCondition({ held, problems }: Resolved): Summary['condition'] {
  if (held === 'waiting')
    return { type: 'Ready', status: 'False', reason: REASONS.pending, message: listProblems(problems) };
  const message = `the nodes keep what they have, since this spec cannot be used: ${listProblems(problems)}`;
  return { type: 'Ready', status: 'False', reason: REASONS.failed, message };
}
