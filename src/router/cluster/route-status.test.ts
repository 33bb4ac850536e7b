import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planEntries, readEntries } from './route-status.ts';

const PUBLIC = { name: 'public', canonicalHostname: '' };
const [EARLIER, NOW] = ['2026-01-01T00:00:00Z', '2026-02-02T00:00:00Z'];
const CLAIMED = { reason: 'HostAlreadyClaimed', message: 'an older route has it' };

function verdict(refusal?, host = 'app.example.com', wildcard = false) {
  const tls = { termination: 'edge', externalCertificate: { name: 'shop' } };
  return { object: { kind: 'Route', spec: { tls } }, routes: [{ host, wildcard, refusal }] };
}
const plan = (entries, wanted, router = PUBLIC, time = NOW) => planEntries(entries, wanted, router, new Date(time));
const written = (wanted) => plan([], wanted, PUBLIC, EARLIER);

test('an entry names the router and the host, and a refusal gives its reason', () => {
  const edge = { name: 'edge', canonicalHostname: 'edge.example.com' };
  expect(plan([], verdict(CLAIMED, 'x.example.com', true), edge)).toEqual([
    {
      routerName: 'edge',
      routerCanonicalHostname: 'edge.example.com',
      host: 'x.example.com',
      wildcardPolicy: 'Subdomain',
      conditions: [{ type: 'Admitted', status: 'False', ...CLAIMED, lastTransitionTime: NOW }],
    },
  ]);
});

test('the time of the transition moves only when Admitted turns', () => {
  const timeAfter = (before, after) => plan(written(before), after)[0].conditions[0].lastTransitionTime;
  expect(timeAfter(verdict(), verdict(undefined, 'moved.example.com'))).toBe(EARLIER);
  expect(timeAfter(verdict(CLAIMED), verdict({ reason: 'InvalidHost', message: 'odd' }))).toBe(EARLIER);
  expect(timeAfter(verdict(CLAIMED), verdict())).toBe(NOW);
});

test('a deleted Secret and one that was never seen are the same news, unless the route names another', () => {
  const deleted = (name) => verdict({ reason: 'ExternalCertificateSecretDeleted', message: `Secret ${name} has gone` });
  const absent = verdict({ reason: 'ExternalCertificateGetFailed', message: 'there is no Secret shop' });
  expect(plan(written(deleted('shop')), absent)).toBeUndefined();
  expect(plan(written(absent), deleted('shop'))).toBeUndefined();
  expect(plan(written(deleted('shop-old')), absent)[0].conditions[0].reason).toBe('ExternalCertificateGetFailed');
});

test('a long message is cut, and is not written again for that', () => {
  const wordy = verdict({ ...CLAIMED, message: 'x'.repeat(10_000) });
  expect(written(wordy)[0].conditions[0].message).toHaveLength(4096);
  expect(plan(written(wordy), wordy)).toBeUndefined();
});

test('a status that is absent or unreadable has no entries, and unknown fields are kept', () => {
  for (const status of [undefined, null, {}, { ingress: null }, { ingress: 'x' }]) {
    expect(readEntries(status)).toEqual([]);
  }
  const ingress = [{ routerName: 'a', future: 1, conditions: [{ type: 'B', future: 2 }] }];
  expect(readEntries({ ingress })).toEqual(ingress);
});

test("from any status, one write leaves one right entry or none, spares others' words, and is the last", () => {
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const condition = some({
    type: fc.constantFrom('Admitted', 'UnservableInFutureVersions'),
    status: fc.constantFrom('True', 'False', null),
    reason: fc.constantFrom(CLAIMED.reason, ''),
    message: fc.constantFrom(CLAIMED.message, ''),
  });
  const entry = some({
    routerName: fc.constantFrom('public', 'internal'),
    host: fc.constantFrom('app.example.com', 'old.example.com'),
    wildcardPolicy: fc.constantFrom('None', 'Subdomain'),
    routerCanonicalHostname: fc.constantFrom('', 'old.example.com'),
    conditions: fc.option(fc.array(condition, { maxLength: 3 })),
  });
  const verdicts = fc.constantFrom(undefined, verdict(), verdict(CLAIMED));
  const ours = (entries) => entries.filter(({ routerName }) => routerName === 'public');
  const theirs = (entries) => entries.filter(({ routerName }) => routerName !== 'public');
  const otherConditions = (own) => (own?.conditions ?? []).filter(({ type }) => type !== 'Admitted');

  const property = fc.property(fc.array(entry, { maxLength: 4 }), verdicts, (before, wanted) => {
    const after = readEntries(JSON.parse(JSON.stringify({ ingress: plan(before, wanted) ?? before })));
    expect(theirs(after)).toEqual(theirs(before));
    expect(plan(after, wanted)).toBeUndefined();
    expect(ours(after)).toHaveLength(wanted ? 1 : 0);
    if (!wanted) return;
    const [own] = ours(after);
    const admitted = own.conditions.filter(({ type }) => type === 'Admitted');
    expect(admitted.map(({ status }) => status)).toEqual([wanted.routes[0].refusal ? 'False' : 'True']);
    expect([own.host, own.wildcardPolicy, own.routerCanonicalHostname ?? '']).toEqual(['app.example.com', 'None', '']);
    expect(otherConditions(own)).toEqual(otherConditions(ours(before)[0]));
  });
  fc.assert(property, { seed: 11, numRuns: 2000 });
});
