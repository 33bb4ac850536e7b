/** The next step of a rollout. All that it rests on is stored on the API server, so a new leader carries on from there. */
import type { RolloutStatus } from '../../api/rollout.ts';
import type { Answer, Turn } from '../../kube/routing.ts';

/** `unsure` is a Lease that has run out, but perhaps only because the API server was away. */
export type Liveness = 'alive' | 'down' | 'unsure';

export interface Child {
  /** A hash of its spec. Absent if it has to be written again whatever its spec. */
  readonly revision: string | undefined;
  readonly terminating: boolean;
  readonly turn: Turn;
  readonly answer: Answer;
}

export interface Member {
  readonly name: string;
  /** False when the Node is gone, and only its object is left. */
  readonly exists: boolean;
  readonly matches: boolean;
  readonly matchesLastGood: boolean;
  readonly controlPlane: boolean;
  readonly agent: Liveness;
  readonly child: Child | undefined;
}

export interface Rollout {
  readonly id: string;
  /** Of the spec that the nodes should have. Absent if they should have none. */
  readonly revision: string | undefined;
  readonly inWaves: boolean;
  readonly lastGoodId: string | undefined;
  /** The status, if it is of this same rollout. */
  readonly recorded: RolloutStatus | undefined;
  /** Whether the current wave has had its time. */
  readonly overdue: boolean;
  /** The nodes that match either selector, or have an object. */
  readonly members: readonly Member[];
}

export interface Step {
  readonly node: string;
  /** `remove` leaves the finalizer to the agent; `discard` is for a node that is gone. */
  readonly action: 'put' | 'put-last-good' | 'remove' | 'discard';
  readonly wave: number;
}

export interface Progress {
  readonly state: RolloutStatus['state'];
  readonly wave: number;
  readonly steps: readonly Step[];
  readonly rolledBackBy?: string | undefined;
  readonly silentNode?: string | undefined;
  /** The nodes of the current wave that have not answered. */
  readonly awaited: readonly string[];
}

export function isWanted({ exists, matches }: Member, revision: string | undefined): boolean {
  return exists && matches && revision !== undefined;
}

export function isAtTarget(member: Member, revision: string | undefined): boolean {
  const { child } = member;
  return isWanted(member, revision)
    ? child?.terminating === false && child.revision === revision
    : (child?.terminating ?? true);
}

/** A node that has just undone a change is the best judge of the next. Control-plane nodes go last. */
function byTurn(a: Member, b: Member): number {
  const rank = ({ child, controlPlane }: Member): number =>
    child?.answer.is === 'rolled-back' ? 0 : controlPlane ? 2 : 1;
  return rank(a) - rank(b) || (a.name < b.name ? -1 : 1);
}

export function nextSteps({ id, revision, inWaves, lastGoodId, recorded, overdue, members }: Rollout): Progress {
  const present = members.filter(({ exists }) => exists);
  const discards = members
    .filter(({ exists, child }) => !exists && child)
    .map(({ name }): Step => ({ node: name, action: 'discard', wave: 0 }));
  const step = (member: Member, wave: number): Step => ({
    node: member.name,
    action: isWanted(member, revision) ? 'put' : 'remove',
    wave,
  });
  const taking = present.filter(({ child }) => child?.turn.id === id);
  const wave = taking.reduce((latest, { child }) => Math.max(latest, child?.turn.wave ?? 0), recorded?.wave ?? 0);

  // What an earlier rollout left undone or unanswered gets another turn in this one.
  const isOwedATurn = ({ child, agent }: Member): boolean =>
    child !== undefined &&
    child.turn.id !== id &&
    (child.answer.is === 'rolled-back' || (child.answer.is === 'none' && child.turn.wave > 0 && agent === 'alive'));
  const pending = present.filter((member) => !isAtTarget(member, revision) || isOwedATurn(member));
  if (!inWaves || recorded?.state === 'Complete') {
    return { state: 'Complete', wave, steps: [...discards, ...pending.map((member) => step(member, 0))], awaited: [] };
  }

  const rolledBackBy = recorded?.rolledBackBy ?? taking.find(({ child }) => child?.answer.is === 'rolled-back')?.name;
  const awaited = taking
    .filter(
      (member) => member.child?.answer.is === 'none' && member.child.turn.wave > 0 && isAtTarget(member, revision),
    )
    .map(({ name }) => name);
  // Only its answer lifts the halt: a node that was cut off and then deleted has vouched for nothing.
  const suspect = present.find(({ name }) => name === recorded?.silentNode);
  const cleared = suspect !== undefined && suspect.child?.answer.is !== 'none';
  const silentNode = (cleared ? undefined : recorded?.silentNode) ?? (overdue ? awaited[0] : undefined);
  if (rolledBackBy !== undefined || silentNode !== undefined) {
    // Nodes still join and leave, by the last spec and selector that are known to work.
    const joins = present
      .filter((member) => !member.child && member.matchesLastGood && isWanted(member, revision))
      .map(({ name }): Step => ({ node: name, action: 'put-last-good', wave: 0 }));
    // An object that was put under one of these two selectors, and matches neither, is on a node that was relabelled.
    const leaves = pending.filter(
      ({ matches, matchesLastGood, child }) =>
        !matches && !matchesLastGood && child?.terminating === false && [id, lastGoodId].includes(child.turn.id),
    );
    return {
      state: 'Halted',
      wave,
      steps: [...discards, ...joins, ...leaves.map((member) => step(member, 0))],
      rolledBackBy,
      silentNode,
      awaited,
    };
  }
  // The last leader marked these for removal, and did not get to delete them.
  const marked = pending.filter(
    (member) => member.child?.turn.id === id && member.child.turn.removal && !isWanted(member, revision),
  );
  if (marked.length > 0)
    return { state: 'Progressing', wave, steps: marked.map((member) => step(member, wave)), awaited };
  if (awaited.length > 0) return { state: 'Progressing', wave, steps: discards, awaited };

  const next = pending
    .filter(({ agent }) => agent === 'alive')
    .sort(byTurn)
    .slice(0, 2 ** wave);
  if (next.length > 0) {
    const steps = [...next.map((member) => step(member, wave + 1)), ...discards];
    return { state: 'Progressing', wave: wave + 1, steps, awaited: next.map(({ name }) => name) };
  }
  if (pending.some(({ agent }) => agent === 'unsure')) return { state: 'Progressing', wave, steps: discards, awaited };
  // Nodes that are down come last, so that what they find on their return has been tried.
  return { state: 'Complete', wave, steps: [...discards, ...pending.map((member) => step(member, 0))], awaited };
}
