/** A rollout's progress as a public object's counters and Ready condition. */
import { listProblems } from '../../api/entries.ts';
import { REASONS } from '../../kube/routing.ts';
import { isAtTarget, isWanted, type Member, type Progress, type Rollout } from './waves.ts';

export interface Summary {
  readonly affected: number;
  readonly ready: number;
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
  const affected = members.filter((member) => isWanted(member, revision)).length;
  const ready = settled.filter((member) => isWanted(member, revision) && member.child?.answer.is === 'ready').length;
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
    condition: { type: 'Ready', status, reason, message },
  });

  if (wrong.length > 0) return outcome('False', REASONS.failed, listProblems(wrong));
  if (ready === affected && leaving === 0 && progress.state === 'Complete') return outcome('True', REASONS.ready, '');
  return outcome(
    'False',
    REASONS.pending,
    `${ready} of ${affected} nodes are ready${leaving > 0 ? `, and ${leaving} still have to remove it` : ''}`,
  );
}
