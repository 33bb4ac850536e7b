import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Agents } from './agents.ts';
import { nextSteps } from './waves.ts';

const node = fc.record({
  matches: fc.boolean(),
  had: fc.boolean(),
  controlPlane: fc.boolean(),
  agent: fc.constantFrom('alive', 'alive', 'down'),
  says: fc.constantFrom('ready', 'ready', 'ready', 'ready', 'failed', 'rolled-back'),
});

/** Plays a rollout out. `forgets` loses the status between passes, as a leader that dies before writing it does. */
function play(nodes, forgets) {
  const old = { revision: 'old', terminating: false, turn: { id: 'old', wave: 1 }, answer: { is: 'ready' } };
  const members = nodes.map((each, i) => ({
    ...each,
    name: `n${i}`,
    exists: true,
    matchesLastGood: each.had,
    child: each.had ? old : undefined,
  }));
  const batches = [];
  let recorded;
  for (let pass = 0; pass < 200; pass++) {
    const progress = nextSteps({ id: 'new', revision: 'new', inWaves: true, recorded, overdue: false, members });
    recorded = forgets ? undefined : { id: 'new', ...progress };
    const stepped = progress.steps.map((step) => members.find(({ name }) => name === step.node));
    if (stepped.length > 0) batches.push({ members: stepped, waitedFor: progress.steps[0].wave > 0 });
    progress.steps.forEach(({ action, wave }, i) => {
      stepped[i].child = {
        revision: 'new',
        terminating: action === 'remove',
        turn: { id: 'new', wave },
        answer: { is: 'none' },
      };
    });
    const slow = members.find(({ child, agent }) => agent === 'alive' && child?.answer.is === 'none');
    if (slow && stepped.length === 0)
      slow.child =
        slow.child.terminating && slow.says !== 'rolled-back'
          ? undefined
          : { ...slow.child, answer: { is: slow.says } };
    if (!slow && stepped.length === 0) return { batches, state: progress.state, members };
  }
  throw new Error('the rollout never ended');
}

test('waves double, take workers first and nodes that are down last, and none follows a rollback', () => {
  const property = fc.property(fc.array(node, { maxLength: 40, size: 'max' }), fc.boolean(), (nodes, forgets) => {
    const { batches, state, members } = play(nodes, forgets);
    const waves = batches.filter(({ waitedFor }) => waitedFor).map((batch) => batch.members);
    waves.forEach((wave, i) => expect(wave.length).toBeLessThanOrEqual(2 ** i));
    if (!forgets) waves.slice(0, -1).forEach((wave, i) => expect(wave).toHaveLength(2 ** i));
    const roles = waves.flat().map(({ controlPlane }) => Number(controlPlane));
    expect(roles).toEqual(roles.toSorted());
    expect(waves.flat().every(({ agent }) => agent === 'alive')).toBe(true);
    const fatal = batches.findIndex(
      (batch) => batch.waitedFor && batch.members.some(({ says }) => says === 'rolled-back'),
    );
    expect(state).toBe(fatal < 0 ? 'Complete' : 'Halted');
    if (fatal >= 0) expect(batches).toHaveLength(fatal + 1);
    else
      expect(members.map(({ child }) => child?.revision === 'new' && !child.terminating)).toEqual(
        nodes.map(({ matches }) => matches),
      );
  });
  fc.assert(property, { seed: 8, numRuns: 500 });
});

test('a new leader that finds every Lease run out waits for the agents before it takes them for dead', () => {
  const clock = { time: 0, now: () => clock.time };
  const agents = new Agents(clock);
  agents.renewed('n', 120_000);
  const stepsNow = () =>
    nextSteps({
      id: 'a',
      revision: 'r',
      inWaves: true,
      members: [{ name: 'n', exists: true, matches: true, agent: agents.liveness('n') }],
    }).steps;
  expect(stepsNow()).toEqual([]);
  clock.time = 16_000;
  expect(stepsNow()).toEqual([{ node: 'n', action: 'put', wave: 0 }]);
  agents.renewed('n', 0);
  expect(stepsNow()).toEqual([{ node: 'n', action: 'put', wave: 1 }]);
});

const member = (name, child, more = {}) => ({ name, exists: true, matches: true, agent: 'alive', child, ...more });
const childOf = (turn, is, more = {}) => ({ revision: 'r', terminating: false, turn, answer: { is }, ...more });
const progressOf = (members, recorded) =>
  nextSteps({ id: 'a', revision: 'r', inWaves: true, lastGoodId: 'good', recorded, members });

test('a halt for silence lifts when the node answers, but not when it is deleted', () => {
  const recorded = { state: 'Halted', wave: 1, silentNode: 'n1' };
  const others = [member('n2'), member('n3')];
  expect(progressOf(others, recorded)).toMatchObject({ state: 'Halted', steps: [] });
  expect(progressOf([member('n1', childOf({ id: 'a', wave: 1 }, 'ready')), ...others], recorded)).toMatchObject({
    wave: 2,
  });
});

test('during a halt, only a node that was relabelled loses its object', () => {
  const unmatched = (name, id) => member(name, childOf({ id, wave: 1 }, 'ready'), { matches: false });
  const { steps } = progressOf([unmatched('relabelled', 'good'), unmatched('widened', 'between')], {
    state: 'Halted',
    wave: 1,
    rolledBackBy: 'n1',
  });
  expect(steps).toEqual([{ node: 'relabelled', action: 'remove', wave: 0 }]);
});

test('a removal that was marked but not made is finished in its own wave', () => {
  const leaving = (name, turn) => member(name, childOf(turn, 'none'), { matches: false });
  const { steps } = progressOf([
    leaving('n1', { id: 'a', wave: 1, removal: true }),
    leaving('n2', { id: 'good', wave: 0 }),
  ]);
  expect(steps).toEqual([{ node: 'n1', action: 'remove', wave: 1 }]);
});
