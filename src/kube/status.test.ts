import { expect, test } from 'vitest';
import { withCondition } from './status.ts';

test('the transition time moves with the status, and the heartbeat with any change', () => {
  const day = (n: number) => `2030-01-0${n}T00:00:00Z`;
  const ready = { type: 'Ready', status: 'True', reason: 'Applied', message: '' } as const;
  const first = withCondition(undefined, ready, new Date(day(1)));
  const after = (change) => withCondition(first, { ...ready, ...change }, new Date(day(2)));
  expect(after({})).toEqual(first);
  expect(after({ message: 'more' })).toMatchObject([{ lastTransitionTime: day(1), lastHeartbeatTime: day(2) }]);
  expect(after({ status: 'False' })).toMatchObject([{ lastTransitionTime: day(2), lastHeartbeatTime: day(2) }]);
  expect(after({ type: 'Other' })).toMatchObject([first[0], { type: 'Other' }]);
});
