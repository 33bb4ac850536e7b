import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renewedAuthority } from '../../kube/tls-secrets.ts';
import { Identity } from '../identity.ts';
import { identityOf, leaderPodOf } from '../leadership.ts';
import { answerConversion } from './reviews.ts';

const { signal } = new AbortController();
const VERSIONS = ['v1', 'v2', 'v3', 'v4'];

const step = (from: string, to: string) => ({
  from,
  to,
  convert: async ({ request }) => ({
    convertedObjects: request.objects.map(({ id, steps }) => ({
      id,
      apiVersion: request.desiredAPIVersion,
      steps: steps + 1,
    })),
  }),
});
const LADDER = VERSIONS.slice(1).flatMap((to, n) => [step(VERSIONS[n], to), step(to, VERSIONS[n])]);

async function convert(steps, versions: string[], to: string) {
  const objects = versions.map((version, id) => ({ id, apiVersion: `g/${version}`, steps: 0 }));
  const review = {
    apiVersion: 'v1',
    kind: 'ConversionReview',
    request: { uid: 'u', desiredAPIVersion: `g/${to}`, objects },
  };
  return (await answerConversion(steps, review, signal)).response;
}

test('objects of mixed versions keep their order, and each takes the fewest steps', async () => {
  const version = fc.constantFrom(...VERSIONS);
  await fc.assert(
    fc.asyncProperty(fc.array(version), version, async (versions, to) => {
      const distance = (from: string) => Math.abs(VERSIONS.indexOf(from) - VERSIONS.indexOf(to));
      expect((await convert(LADDER, versions, to)).convertedObjects).toEqual(
        versions.map((from, id) => ({ id, apiVersion: `g/${to}`, steps: distance(from) })),
      );
    }),
    { seed: 10 },
  );
});

test('a gap in the steps, or a step that loses an object, fails the conversion', async () => {
  expect((await convert([step('v1', 'v2')], ['v2'], 'v1')).result).toEqual({
    status: 'Failure',
    message: 'no conversions lead from v2 to v1',
  });
  const losing = { ...step('v1', 'v2'), convert: async () => ({ convertedObjects: [] }) };
  expect((await convert([losing], ['v1'], 'v2')).result.message).toBe('v1 to v2 gave 0 objects for 1');
});

test("a server's certificate is replaced with a third of its life left, and when its CA is", async () => {
  const [now, DAY] = [Date.now(), 86_400_000];
  const [identity, authority] = [new Identity(['a.example']), await renewedAuthority('a', undefined, now)];
  const contexts = [];
  for (const [ca, days] of [
    [authority, 0],
    [authority, 200],
    [authority, 250],
    [await renewedAuthority('b', undefined, now), 250],
  ]) {
    await identity.renew(ca, now + days * DAY);
    contexts.push(identity.context);
  }
  expect(contexts.map((each) => contexts.indexOf(each))).toEqual([0, 0, 2, 3]);
});

test.for(['192.0.2.7', '2001:db8::7'])("the Lease's holder tells the pod at %s", (ip) => {
  const holderIdentity = identityOf({ POD_NAME: 'deckhouse-abc', POD_IP: ip });
  for (const suffix of ['', '.cluster.local'])
    expect(leaderPodOf({ spec: { holderIdentity: holderIdentity + suffix } })).toEqual({
      name: 'deckhouse-abc',
      ip,
      namespace: 'd8-system',
    });
});
