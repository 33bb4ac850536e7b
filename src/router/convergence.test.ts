import fc from 'fast-check';
import { expect, test } from 'vitest';
import { authority, certificate } from '../../test/lab/pki.ts';
import * as make from '../../test/router/manifests.ts';
import { tableWith } from '../../test/router/verdicts.ts';
import { risingRanks } from './ages.ts';
import { keyOf } from './objects.ts';

const [ca, one, two] = [authority('ca'), certificate('one'), certificate('two')];
const pick = fc.constantFrom;
const id = pick('a/x', 'a/y', 'a/z', 'b/x', 'b/y');
const name = pick('x', 'y');
const SECRETS = [one, two, { chain: one.chain, key: two.key }];

const routes = fc
  .tuple(
    id,
    pick('p.test', 'p.test/a', 'q.test', 'Bad'),
    name,
    pick(
      {},
      make.WILDCARD,
      make.tls('passthrough'),
      make.tls('edge', one),
      make.tls('edge', undefined, { externalCertificate: { name: 'x' } }),
      make.tls('reencrypt', undefined, { destinationCACertificate: ca.cert }),
    ),
  )
  .map((args) => make.route(...args));
const rules = fc
  .tuple(pick('p.test', 'p.test/a', 'p.test/a/', '*.test', '/a'), name, pick('Prefix', 'Exact'))
  .map((args) => make.rule(...args));
const ingresses = fc
  .tuple(
    id,
    fc.array(rules, { maxLength: 3 }),
    fc.record(
      {
        ingressClassName: pick('c', ''),
        defaultBackend: name.map((service) => make.backend(service)),
        tls: name.map((secretName) => [{ hosts: ['p.test'], secretName }]),
      },
      { requiredKeys: [] },
    ),
  )
  .map((args) => make.ingress(...args));
const sources = fc
  .tuple(fc.oneof(routes, ingresses), fc.nat(3), pick('1', '2'), pick('in', 'in', 'in', 'out'))
  .map(([object, second, uid, shard]) => ({
    ...object,
    metadata: { ...object.metadata, uid, creationTimestamp: `2026-01-01T00:00:0${second}Z`, labels: { shard } },
  }));
const anyObject = fc.oneof(
  { arbitrary: sources, weight: 5 },
  fc
    .tuple(id, name, fc.subarray(['10.0.0.1', '10.0.0.2']))
    .map((args) => make.slice(...args, [{ name: 'http', port: 80 }])),
  id.map((each) => make.service(each)[0]),
  fc.tuple(pick('a/x', 'a/y', 'b/x'), pick(...SECRETS)).map((args) => make.secret(...args)),
  fc.tuple(pick('a', 'b'), pick({}, { off: '' })).map((args) => make.namespace(...args)),
  pick('fairlead.io/router', 'other.test/router').map((controller) => make.ingressClass('c', controller)),
);

/** A table, and what those who follow its settlements believe. */
function followed(namespaceOwnershipCheck: boolean) {
  const table = tableWith({
    policy: { allowWildcardRoutes: true, namespaceOwnershipCheck },
    shard: { labels: 'shard=in', namespaceLabels: '!off' },
  });
  const told = { verdicts: {}, served: {} };
  const settle = () => {
    const { transitions, changes } = table.settle();
    for (const { key, before, after } of transitions) {
      expect(before).toBe(told.verdicts[key]);
      told.verdicts[key] = after;
    }
    for (const [key, served] of changes) {
      expect(served).not.toEqual(told.served[key]);
      told.served[key] = served;
    }
    const outcomes = Object.values(told.verdicts).flatMap((verdict) => verdict?.routes ?? []);
    expect(told.served).toEqual(Object.fromEntries(outcomes.map(({ key, served }) => [key, served])));
    return told;
  };
  return { table, settle };
}

test('objects that come and go in any order end as a fresh table has them', () => {
  const step = fc.record({ object: anyObject, removes: pick(false, false, false, true), settles: fc.boolean() });
  fc.assert(
    fc.property(fc.array(step, { minLength: 15, maxLength: 40 }), fc.boolean(), (steps, ownership) => {
      const [live, fresh] = [followed(ownership), followed(ownership)];
      const held = new Map();
      for (const { object, removes, settles } of steps) {
        held.set(keyOf(object), removes ? undefined : object);
        if (removes) live.table.remove(keyOf(object));
        else live.table.upsert(object);
        if (settles) live.settle();
      }
      for (const object of [...held.values()].reverse()) if (object) fresh.table.upsert(object);
      expect(live.settle()).toEqual(fresh.settle());
    }),
    { seed: 3, numRuns: 300 },
  );
});

test('any series of whole states admits and serves what the last one does from scratch', () => {
  const endOf = (states: object[][]) => {
    const { table, settle } = followed(true);
    const { verdicts } = states.map((state) => (table.replaceAll(state), settle())).at(-1)!;
    // Only the order of ages counts, which the refusals show.
    const brief = (key: string, value: unknown) => (['object', 'age', 'pem'].includes(key) ? undefined : value);
    return JSON.parse(JSON.stringify(verdicts, brief));
  };
  fc.assert(
    fc.property(
      fc.array(fc.array(anyObject, { maxLength: 20, size: 'max' }), { minLength: 2, maxLength: 4 }),
      (states) => {
        expect(endOf(states)).toEqual(endOf(states.slice(-1)));
      },
    ),
    { seed: 2, numRuns: 200 },
  );
});

test('ranks always rise, and new ones go between those that stay', () => {
  expect(risingRanks([undefined, 1, undefined, 2, undefined])).toEqual([0.5, 1, 1.5, 2, 3]);
  const rank = fc.option(pick(1, 1 + Number.EPSILON, 2, 3, 7, Number.MIN_VALUE), { nil: undefined, freq: 2 });
  fc.assert(
    fc.property(fc.array(rank), (earlier) => risingRanks(earlier).every((each, i, all) => each > (all[i - 1] ?? 0))),
    { seed: 4, numRuns: 500 },
  );
});
