/** A whole rollout at once: the controller's own steps, with every node answering that it is ready. */
import { nextSteps, type Member, type Step } from '../../operators/routing/waves.ts';

const ID = 'planned';

export interface Course {
  readonly waves: readonly (readonly string[])[];
  /** Those that no wave waits for: nodes whose agents are away, or all where waves are off. */
  readonly unawaited: readonly string[];
  readonly steps: readonly Step[];
}

export function foreseeRollout(first: readonly Member[], revision: string | undefined, inWaves: boolean): Course {
  const members = new Map(first.map((member) => [member.name, member]));
  const waves: string[][] = [];
  const steps: Step[] = [];
  for (;;) {
    const progress = nextSteps({
      id: ID,
      revision,
      inWaves,
      lastGoodId: undefined,
      recorded: { id: ID, state: 'Progressing', wave: waves.length },
      overdue: false,
      members: [...members.values()],
    });
    const taken = progress.steps.filter(({ action }) => action !== 'discard');
    const names = taken.map(({ node }) => node);
    steps.push(...taken);
    if (progress.state !== 'Progressing' || taken.length === 0) return { waves, unawaited: names, steps };
    waves.push(names);
    for (const { node, action, wave } of taken) {
      const member = members.get(node);
      const turn = { id: ID, wave, removal: false };
      const child = { revision, terminating: false, turn, answer: { is: 'ready', message: '' } } as const;
      if (member) members.set(node, { ...member, child: action === 'put' ? child : undefined });
    }
  }
}
