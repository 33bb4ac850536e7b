import fc from 'fast-check';
import semver from 'semver';
import { expect, test } from 'vitest';
import { canaryDelayMs } from './channel.ts';
import { decideReleases, steppingStones } from './decide.ts';
import { nextInWindow } from './windows.ts';

const at = (time: string) => Date.parse(`2030-01-${time}Z`);
/** A Monday. */
const NOW = at('07T10:30');
const [OPEN, CLOSED] = [[{ from: '10:00', to: '11:00' }], [{ from: '9:00', to: '10:30' }]];

function decide(releases: object[], policy = {}, situation = {}) {
  const named = releases.map((each) => ({ name: each.version, ...each }));
  const { outcomes, action, surplus } = decideReleases(
    named,
    { mode: 'Auto', prefix: 'p/', ...policy },
    { current: 'v1.5.0', now: NOW, ...situation },
  );
  const phases = Object.fromEntries([...outcomes].map(([name, { phase }]) => [name, phase]));
  return { action, phases, surplus, message: action && outcomes.get(action.name).message };
}

const CIRCUMSTANCES = {
  'in the window': [{}, OPEN],
  'outside it': [{}, CLOSED],
  'approved, outside it': [{ approved: true }, CLOSED],
  'approved, before its canary wave': [{ approved: true, applyAfter: at('07T10:45') }, OPEN],
  'applied now': [{ applyNow: true, applyAfter: at('09T00:00') }, CLOSED],
};

// prettier-ignore
test.for([
  ['Auto',      'patch', ['deploy',   'window',   'window', 'canary', 'deploy']],
  ['Auto',      'minor', ['deploy',   'window',   'window', 'canary', 'deploy']],
  ['AutoPatch', 'patch', ['deploy',   'window',   'window', 'canary', 'deploy']],
  ['AutoPatch', 'minor', ['approval', 'approval', 'deploy', 'canary', 'deploy']],
  ['Manual',    'patch', ['approval', 'approval', 'deploy', 'deploy', 'deploy']],
  ['Manual',    'minor', ['approval', 'approval', 'deploy', 'deploy', 'deploy']],
])('in the mode %s, a %s waits for what the table says', ([mode, step, wanted]) => {
  const outcomes = Object.values(CIRCUMSTANCES).map(([release, windows]) => {
    const { action, message } = decide([{ version: step === 'patch' ? 'v1.5.1' : 'v1.6.0', ...release }], { mode, windows });
    if (action.type === 'deploy') return 'deploy';
    if (message === 'Waits for the update window, until 2030-01-08 09:00 UTC' && action.until === at('08T09:00')) return 'window';
    if (message.startsWith('Is postponed until 2030-01-07 10:45 UTC') && action.until === at('07T10:45')) return 'canary';
    return /^Waits for approval.*p\/approved=true$/.test(message) && !message.includes('window') ? 'approval' : message;
  });
  expect(outcomes).toEqual(wanted);
});

test('a window may cross midnight, and belongs to the day on which it opens', () => {
  const night = [{ from: '22:00', to: '2:00', days: ['Sun'] }];
  expect(['06T23:00', '07T01:59', '07T02:00', '06T01:00'].map((time) => nextInWindow(night, at(time)))).toEqual(
    ['06T23:00', '07T01:59', '13T22:00', '06T22:00'].map(at),
  );
  expect([nextInWindow([], NOW), nextInWindow([{ from: '12:00', to: '12:00' }], NOW)]).toEqual([NOW, NOW]);
});

test('a lower patch is skipped, a later minor waits its turn, and a suspended release takes no place', () => {
  const versions = ['v1.4.9', 'v1.5.1', 'v1.5.2', 'v1.6.0'].map((version) => ({ version }));
  expect(decide([...versions, { version: 'v1.5.3', suspension: 'held' }])).toMatchObject({
    action: { type: 'deploy', name: 'v1.5.2' },
    phases: { 'v1.4.9': 'Skipped', 'v1.5.1': 'Skipped', 'v1.5.3': 'Suspended', 'v1.6.0': 'Pending' },
  });
});

test('the gap is measured from what runs, and only force, a rule or LTS crosses it', () => {
  const deploys = (release: object, policy?: object, current = 'v1.5.0') =>
    decide([{ version: 'v1.6.0', suspension: 'held' }, release], policy, { current }).action?.type === 'deploy';
  const far = { version: 'v1.7.0' };
  expect([
    deploys(far),
    deploys({ ...far, applyNow: true }),
    deploys({ version: 'v2.0.0' }),
    deploys({ version: 'v1.4.0', force: true }),
  ]).not.toContain(true);
  expect([
    deploys({ ...far, force: true }),
    deploys({ ...far, jumps: [{ from: '1.5', to: '1.7' }] }),
    deploys(far, { stride: 10 }),
    deploys({ version: 'v1.0.0' }, {}, 'v0.9.0'),
  ]).not.toContain(false);
  expect(deploys({ ...far, jumps: [{ from: '1.6', to: '1.7' }] })).toBe(false);
});

test('requirements and disruptions hold a release that is applied now', () => {
  const release = { version: 'v1.5.1', applyNow: true };
  expect(decide([{ ...release, unmet: 'more' }]).message).toBe('Waits for its requirements: more');
  expect(decide([{ ...release, disruptions: ['dns'] }], { asksForDisruptions: true }).message).toMatch(
    /\(dns\).*p\/disruption-approved/,
  );
});

test('notice is given once, of patches only if asked, and moves the time', () => {
  const policy = { windows: CLOSED, notification: { ofPatches: false, leadMs: 3_600_000 } };
  expect(decide([{ version: 'v1.6.0' }], policy).action).toMatchObject({
    type: 'notify',
    applyAfter: at('07T11:30'),
    applyTime: at('08T09:00'),
  });
  for (const release of [{ version: 'v1.6.0', notified: true }, { version: 'v1.5.1' }])
    expect(decide([release], policy).action.type).toBe('wait');
});

test('a first install takes the highest release at once, and ten finished ones are kept', () => {
  const versions = Array.from({ length: 13 }, (_, n) => ({ version: `v1.${n}.0` }));
  expect(decide(versions, { mode: 'Manual' }, { current: undefined }).action).toEqual({
    type: 'deploy',
    name: 'v1.12.0',
  });
  expect(decide(versions, {}, { current: 'v1.12.0' }).surplus).toEqual(['v1.0.0', 'v1.1.0']);
});

test('no order of events deploys two releases at once, downgrades or jumps a minor', () => {
  const version = fc.tuple(fc.integer({ min: 1, max: 2 }), fc.nat(4), fc.nat(2)).map((parts) => `v${parts.join('.')}`);
  const flags = fc.record({
    approved: fc.boolean(),
    applyNow: fc.boolean(),
    suspension: fc.constantFrom(undefined, undefined, 'held'),
    unmet: fc.constantFrom(undefined, undefined, 'more'),
  });
  const event = fc.oneof(
    {
      weight: 6,
      arbitrary: fc.record({
        put: version,
        twin: fc.boolean(),
        flags,
        phase: fc.constantFrom(undefined, undefined, 'Deployed', 'Skipped'),
      }),
    },
    { weight: 1, arbitrary: fc.record({ drop: version }) },
    {
      weight: 1,
      arbitrary: fc.record({
        mode: fc.constantFrom('Auto', 'AutoPatch', 'Manual'),
        windows: fc.constantFrom([], OPEN, CLOSED),
      }),
    },
    { weight: 2, arbitrary: fc.record({ hours: fc.nat(30) }) },
  );
  let deployments = 0;
  fc.assert(
    fc.property(fc.array(event, { maxLength: 60, size: 'max' }), (events) => {
      const releases = new Map();
      let [current, now, policy] = ['v1.1.1', NOW, { mode: 'Auto', prefix: '' }];
      for (const { put, twin, flags, phase, drop, hours = 0, ...change } of events) {
        const name = twin ? `${put}-twin` : put;
        if (put) releases.set(name, { phase, ...releases.get(name), name, version: put, ...flags });
        releases.delete(drop);
        [now, policy] = [now + hours * 3_600_000, { ...policy, ...change }];
        const { outcomes, action } = decideReleases([...releases.values()], policy, { current, now });
        expect(decideReleases([...releases.values()].reverse(), policy, { current, now }).action).toEqual(action);
        for (const [each, outcome] of outcomes) releases.get(each).phase = outcome.phase;
        const deployed = [...releases.values()].filter((each) => each.phase === 'Deployed');
        expect(deployed.map((each) => each.version)).toEqual(deployed.length > 0 ? [current] : []);
        if (action?.type !== 'deploy') continue;
        const next = releases.get(action.name);
        expect([semver.gt(next.version, current), semver.major(next.version), next.suspension, next.unmet]).toEqual([
          true,
          1,
          undefined,
          undefined,
        ]);
        expect(semver.minor(next.version) - semver.minor(current)).toBeLessThanOrEqual(1);
        current = next.version;
        deployments++;
      }
    }),
    { seed: 11, numRuns: 500 },
  );
  expect(deployments).toBeGreaterThan(300);
});

test('the way to a channel is the highest patch of each minor between, and none may be missing', () => {
  const stones = (tags: string, to: string) => steppingStones(tags.split(' '), semver.parse('1.5.0'), semver.parse(to));
  expect(stones('stable v1.5.9 v1.6.2 v1.6.10 v1.6.11-rc.1 v1.7.0 v1.8.0 v1.9.0', '1.8.1')).toEqual([
    'v1.6.10',
    'v1.7.0',
  ]);
  expect(() => stones('v1.7.0', '1.8.0')).toThrow('no release of v1.6');
});

test("a canary wave is the first half of MurmurHash3's 128 bits, modulo the waves", () => {
  const delay = (waves: number) =>
    canaryDelayMs({ version: 'lo', canary: { stable: { enabled: true, waves, interval: '1s' } } }, 'stable', 'hel');
  // The hash of "hello".
  expect([delay(1000), delay(0)]).toEqual([Number(0xcbd8a7b341bd9b02n % 1000n) * 1000, 0]);
});
