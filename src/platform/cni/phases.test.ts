import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ABORT, holds, isPastReturn, PAUSE } from './kinds.ts';
import { nextStep } from './phases.ts';

const NOW = new Date('2030-01-01T00:00:00Z');
const TYPES = ['PodsAnnotated', 'CleanupDone', 'PodsRestarted'];
const READY = { status: { desiredNumberScheduled: 2, currentNumberScheduled: 2, numberReady: 2 } };
const part = (count: number) => ({
  status: { conditions: TYPES.slice(0, count).map((type) => ({ type, status: 'True' })) },
});

function world(more = {}) {
  const modules = new Map([
    ['flannel', true],
    ['cilium', false],
  ]);
  const nodes = new Map([
    ['a', part(3)],
    ['b', part(3)],
  ]);
  return {
    nodes,
    modules,
    configured: [],
    daemonSets: new Map([['cilium', READY]]),
    unpulled: [],
    strictWebhooks: [],
    absentWebhooks: [],
    ...more,
  };
}

function settle(seen, annotations = {}, targetCNI = 'cilium') {
  const migration = { metadata: { annotations }, spec: { targetCNI } };
  for (let n = 0; n < 30; n++) migration.status = nextStep(migration, seen, NOW).status;
  return [migration.status.phase, migration.status.conditions.at(-1).message];
}

test('a migration says what stops it', () => {
  expect(settle(world())).toEqual(['Completed', undefined]);
  expect(settle(world(), {}, 'simple-bridge')).toEqual([
    'Preparing',
    expect.stringContaining('cni-simple-bridge is absent'),
  ]);
  expect(settle(world(), {}, 'flannel')).toEqual(['Preparing', expect.stringContaining('already')]);
  expect(settle(world({ configured: ['cilium'] }))).toEqual(['Preparing', expect.stringContaining('several plugins')]);
  expect(settle(world({ strictWebhooks: ['policy'] }))).toEqual([
    'Preparing',
    expect.stringContaining('webhooks policy'),
  ]);
  expect(
    settle(
      world({
        nodes: new Map([
          ['a', part(3)],
          ['new', undefined],
        ]),
      }),
    ),
  ).toEqual(['WaitingForAgents', 'Waits for PodsAnnotated on new']);
  expect(settle(world({ unpulled: ['agent-a'] }))).toEqual([
    'EnablingTargetCNI',
    expect.stringContaining('images of the pods agent-a'),
  ]);
  expect(settle(world(), { [PAUSE]: 'CleaningNodes' })).toEqual([
    'DisablingCurrentCNI',
    expect.stringContaining(PAUSE),
  ]);
});

test('whatever it sees, nodes are cleaned only after the switch, and an abort never follows the cleaning', () => {
  const moment = fc.record({
    a: fc.nat(3),
    b: fc.constantFrom(0, 3, 3, 3),
    hasOld: fc.boolean(),
    hasNew: fc.constantFrom(true, true, false),
    aborts: fc.integer({ min: 0, max: 40 }),
  });
  fc.assert(
    fc.property(fc.array(moment, { minLength: 40, maxLength: 60 }), (moments) => {
      const migration = { metadata: { annotations: {} }, spec: { targetCNI: 'cilium' } };
      const switched = new Map();
      for (const { a, b, hasOld, hasNew, aborts } of moments) {
        if (aborts === 0) migration.metadata.annotations[ABORT] = 'true';
        const daemonSets = new Map([
          ['flannel', hasOld ? READY : undefined],
          ['cilium', hasNew ? READY : undefined],
        ]);
        const wasPast = isPastReturn(migration);
        const { status, switches } = nextStep(
          migration,
          world({
            nodes: new Map([
              ['a', part(a)],
              ['b', part(b)],
            ]),
            daemonSets,
          }),
          NOW,
        );
        migration.status = status;
        for (const entry of switches) switched.set(...entry);
        if (wasPast) expect([isPastReturn(migration), switches.size]).toEqual([true, 0]);
        if (!wasPast && isPastReturn(migration)) expect(migration.metadata.annotations).toEqual({});
        if (isPastReturn(migration)) expect(Object.fromEntries(switched)).toEqual({ cilium: true, flannel: false });
        if (holds(migration, 'Succeeded') || status.phase === 'Aborted') break;
      }
    }),
    { seed: 11, numRuns: 500 },
  );
});
