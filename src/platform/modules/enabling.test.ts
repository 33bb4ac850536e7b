import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide, enabledOf } from './enabling.ts';
import { platformSatisfies, satisfies } from './versions.ts';

const global = { deckhouseVersion: '0.1.0', deckhouseEdition: 'CE', discovery: { kubernetesVersion: '1.34.0' } };
const CIRCUMSTANCES = { bundle: 'Default', shared: {}, switches: {}, global, allowsExperimental: false };

function candidate(name: string, definition = {}, more = {}, defaults = {}) {
  const folder = { key: name, definition: { name, ...definition }, weight: definition.weight ?? 900, defaults };
  return { name, folder, installed: false, enabled: true, allowsDisabling: false, inMaintenance: false, ...more };
}

const verdicts = (candidates, more = {}) =>
  decide(candidates, { ...CIRCUMSTANCES, ...more }, () => Promise.reject(new Error()));
const enabled = async (candidates, more = {}) => enabledOf(await verdicts(candidates, more));

test.for([
  [{}, []],
  [{ bundle: true }, ['a']],
  [{ bundle: true, own: false }, []],
  [{ own: 'True' }, ['a']],
  [{ own: true, hook: false }, []],
  [{ hook: false, config: true }, ['a']],
  [{ bundle: true, own: true, hook: true, config: false }, []],
])('the later word wins: %j', async ([{ bundle, own, hook, config }, wanted]) => {
  const circumstances = { shared: { aEnabled: bundle }, switches: { aEnabled: hook } };
  expect(await enabled([candidate('a', {}, { enabled: config }, { aEnabled: own })], circumstances)).toEqual(wanted);
});

test('an edition names its bundles, and an experimental module needs leave', async () => {
  const accessibility = { editions: { _default: { available: false }, ce: { enabledInBundles: ['Managed'] } } };
  const modules = [
    candidate('a', { accessibility }, { enabled: undefined }),
    candidate('b', { stage: 'Experimental' }),
  ];
  expect(await enabled(modules)).toEqual([]);
  expect(await enabled(modules, { bundle: 'Managed', allowsExperimental: true })).toEqual(['a', 'b']);
});

test('an optional requirement counts only while its module is on', async () => {
  const needy = candidate('a', { requirements: { modules: { b: '>= 99 !optional' } } });
  expect([await enabled([needy]), await enabled([needy, candidate('b')])]).toEqual([['a'], ['b']]);
});

test('what is installed is held, and never removed, for want of a folder, good settings or permission', async () => {
  const installed = { installed: true };
  const all = await verdicts([
    candidate('a', {}, { ...installed, folder: 'missing', enabled: false }),
    candidate('b', {}, { ...installed, badSettings: 'bad' }),
    candidate('c', { disable: { confirmation: true }, requirements: { kubernetes: '< 1' } }, installed),
  ]);
  expect([...all.values()].map(({ state }) => state)).toEqual(['held', 'held', 'held']);
});

test('whatever the order, a module that is on follows all that it needs, and a group has one member on', async () => {
  const names = ['a', 'b', 'c', 'd', 'e', 'f'];
  const trait = fc.record({
    needs: fc.subarray(names, { maxLength: 2 }),
    exclusiveGroup: fc.constantFrom(undefined, undefined, 'g'),
    weight: fc.nat(3),
    critical: fc.boolean(),
    enabled: fc.constantFrom(true, true, true, false),
    installed: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(trait, { minLength: 6, maxLength: 6 }), async (traits) => {
      const modules = traits.map(({ needs, enabled, installed, ...rest }, n) =>
        candidate(
          names[n],
          { ...rest, requirements: { modules: Object.fromEntries(needs.map((name) => [name, ''])) } },
          { enabled, installed },
        ),
      );
      const decided = [...(await verdicts(modules))];
      expect([...(await verdicts(modules.toReversed()))]).toEqual(decided);
      const on = decided.filter(([, { state }]) => state === 'on').map(([name]) => name);
      const traitOf = (name: string) => traits[names.indexOf(name)];
      for (const [index, name] of on.entries())
        expect(on.slice(0, index)).toEqual(expect.arrayContaining(traitOf(name).needs));
      expect(on.filter((name) => traitOf(name).exclusiveGroup).length).toBeLessThanOrEqual(1);
    }),
    { seed: 10, numRuns: 500 },
  );
});

test("ranges are Helm's, and a Fairlead below 1.0 meets what modules ask of Deckhouse", () => {
  const ranges = ['>= 1.30', '>=1.30, <1.34', '!= 1.34.1', '~1.34 || 2.x', '=> 1.35'];
  expect(ranges.map((range) => satisfies('v1.34.1+k3s1', range))).toEqual([true, false, false, true, false]);
  expect([platformSatisfies('0.1.0', '>= 1.68'), platformSatisfies('1.2.0', '>= 1.68')]).toEqual([true, false]);
});
