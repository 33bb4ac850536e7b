import fc from 'fast-check';
import { expect, test } from 'vitest';
import { judgeClaims, screen } from './admission.ts';
import { Claims } from './claims.ts';
import type { Claim } from './model.ts';
import { DEFAULT_POLICY } from './settings.ts';

const POLICY = { ...DEFAULT_POLICY, allowWildcardRoutes: true };

/** `namespace host/path`, with `*` before the host for a wildcard, and optionally a termination. */
function claim(text: string, created = 0): Claim {
  const [, namespace, star, host, path, termination] = /^(\w+) (\*?)([^/ ]*)(\S*) ?(\w+)?$/.exec(text)!;
  const age = { created, uid: '' };
  return {
    key: String(created),
    namespace,
    host,
    path: path || '/',
    match: 'prefix',
    wildcard: star === '*',
    termination,
    age,
  };
}

/** The positions of the losers among claims that are listed oldest first. */
function losers(texts: string[], policy = POLICY) {
  return [...judgeClaims(texts.map(claim), policy).keys()].map(Number);
}

test.for([
  ['different paths in one namespace coexist', ['a app.test/one', 'a app.test/two', 'a app.test/one/'], []],
  ['an equal path goes to the oldest', ['a app.test/x', 'a app.test/x'], [1]],
  ["the oldest route's namespace owns every path", ['a app.test/x', 'b app.test/y', 'a app.test/y'], [1]],
  ['passthrough shares with no TLS route', ['a app.test passthrough', 'a app.test/x edge', 'a app.test/y'], [1]],
  ['passthrough loses to older TLS', ['a app.test/x reencrypt', 'a app.test passthrough'], [1]],
  ['a wildcard shuts other namespaces out of its level', ['a *w.test', 'b x.test', 'b y.x.test', 'b test'], [1]],
  ['a wildcard coexists with its own hosts', ['a x.test', 'a *w.test', 'a w.test'], []],
  ["a wildcard loses to another namespace's host", ['a x.test', 'b y.test', 'a *w.test', 'b z.test'], [2]],
  ['wildcards conflict by path or namespace', ['a *v.test', 'a *w.test', 'a *w.test/x', 'b *w.test/y'], [1, 3]],
  ['namespaces share "any host" by path', ['a /x', 'b /y', 'b /x'], [2]],
  ['a loser holds nothing', ['a x.test', 'b x.test/y', 'a *w.test'], [1]],
] as const)('%s', ([, texts, expected]) => {
  expect(losers([...texts])).toEqual(expected);
});

test('without the ownership check, only equal paths conflict', () => {
  const texts = ['a app.test/x', 'b app.test/y', 'b app.test/x', 'c *w.test', 'a *v.test'];
  expect(losers(texts, { ...POLICY, namespaceOwnershipCheck: false })).toEqual([2, 4]);
});

test('of two routes made in one second, the smaller UID wins', () => {
  const rivals = ['b', 'a'].map((uid, i) => ({ ...claim('a app.test', i), age: { created: 5, uid } }));
  expect([...judgeClaims(rivals, POLICY).keys()]).toEqual(['0']);
});

test.for([
  ['a app.test', {}, undefined],
  ['a /x', {}, undefined],
  ['a /x', { allowedDomains: ['test'] }, 'RouteNotAdmitted'],
  ['a /x', { deniedDomains: ['test'] }, 'RouteNotAdmitted'],
  ['a App.test', {}, 'InvalidHost'],
  ['a app.test.', {}, 'InvalidHost'],
  [`a ${'x'.repeat(64)}.test`, {}, 'InvalidHost'],
  ['a *test', {}, 'InvalidHost'],
  ['a *w.test', { allowWildcardRoutes: false }, 'RouteNotAdmitted'],
  ['a x.app.test', { allowedDomains: ['app.test'] }, undefined],
  ['a myapp.test', { allowedDomains: ['app.test'] }, 'RouteNotAdmitted'],
  ['a *app.test', { allowedDomains: ['app.test'] }, 'RouteNotAdmitted'],
  ['a app.test', { allowedDomains: ['app.test'], deniedDomains: ['Test'] }, 'RouteNotAdmitted'],
  [`a app.test/${'x'.repeat(4096)}`, {}, 'RouteNotAdmitted'],
] as const)('screening case %# gives the reason that is due', ([text, policy, reason]) => {
  expect(screen(claim(text), { ...POLICY, ...policy })?.reason).toBe(reason);
});

test('claims that come and go in any order end as if judged at once', () => {
  const anyClaim = fc.record({
    namespace: fc.constantFrom('a', 'b', 'c'),
    host: fc.constantFrom('x.test', 'y.test', 'z.test', 'p.x.test'),
    match: fc.constantFrom('prefix', 'prefix', 'exact'),
    wildcard: fc.constantFrom(false, false, true),
    path: fc.constantFrom('/', '/a'),
    termination: fc.constantFrom(undefined, 'edge', 'passthrough'),
    age: fc.record({ created: fc.nat(6), uid: fc.constantFrom('1', '2') }),
  });
  const change = fc.tuple(fc.nat(7).map(String), fc.option(anyClaim, { nil: undefined, freq: 4 }));
  const batches = fc.array(fc.array(change, { maxLength: 3 }), { minLength: 10, maxLength: 30 });
  fc.assert(
    fc.property(batches, fc.boolean(), (batches, namespaceOwnershipCheck) => {
      const policy = { ...POLICY, namespaceOwnershipCheck };
      const claims = new Claims(policy);
      const held = new Map<string, Claim>();
      const told = new Map();
      for (const batch of batches) {
        for (const [key, fields] of batch) {
          claims.set(key, fields && { key, ...fields });
          if (fields) held.set(key, { key, ...fields });
          else held.delete(key);
        }
        for (const key of [...claims.settle(), ...batch.map(([key]) => key)]) told.set(key, claims.refusalOf(key));
        const refusals = new Map([...told].filter(([, refusal]) => refusal));
        expect(refusals).toEqual(judgeClaims([...held.values()].reverse(), policy));
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});
