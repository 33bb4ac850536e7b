import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { untilAborted } from '../reconcile/queue.ts';
import { createLogger } from '../telemetry/log.ts';
import { bucketOf } from './hooks/pace.ts';
import { contextsOf, HookTask } from './hooks/triggers.ts';
import { Queues, retryDelayMs } from './queues.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function started() {
  const [stop, ran] = [new AbortController(), []];
  const queues = new Queues({ log: createLogger({ level: 'error', format: 'json', write: () => {} }) });
  void queues.run(stop.signal);
  onTestFinished(() => stop.abort());
  const task = (title: string, failures = 0, more = {}) => ({
    title,
    run: async () => {
      ran.push(title);
      if (failures-- > 0) throw new Error('no');
    },
    ...more,
  });
  return { queues, ran, task };
}

test('retries come after 5, 6, 7, 9, 13, 21 and then 32 s', () => {
  expect([1, 2, 3, 4, 5, 6, 7, 8, 5000].map((count) => Math.floor(retryDelayMs(count) / 1000))).toEqual([
    5, 6, 7, 9, 13, 21, 32, 32, 32,
  ]);
});

test('a failed task stays first and holds up only its own queue, unless it may fail', async () => {
  const { queues, ran, task } = started();
  queues.add('a', 'main', task('optional', 1, { allowFailure: true }));
  queues.add('a', 'main', task('flaky', 1));
  queues.add('a', 'main', task('behind'));
  await vi.advanceTimersByTimeAsync(100);
  queues.add('a', 'other', task('beside'));
  queues.add('b', 'main', task('foreign'));
  await vi.advanceTimersByTimeAsync(4000);
  expect(ran.splice(0)).toEqual(['optional', 'flaky', 'beside', 'foreign']);
  expect(queues.list('a')[0]).toMatchObject({ tasks: ['flaky', 'behind'], failures: 1, error: 'no' });
  await vi.advanceTimersByTimeAsync(2000);
  expect(ran).toEqual(['flaky', 'behind']);
});

test('dropping an owner stops its running task, and forgets the others', async () => {
  const { queues, ran, task } = started();
  queues.add('a', 'main', { title: 'endless', run: untilAborted });
  queues.add('a', 'main', task('never'));
  await vi.advanceTimersByTimeAsync(10);
  await queues.drop('a');
  await vi.advanceTimersByTimeAsync(60_000);
  expect([ran, queues.list()]).toEqual([[], []]);
});

test("one hook's waiting tasks become one run, in which ticks and a group's events count once", async () => {
  const { queues } = started();
  const [tick, grouped, single] = [{ name: 'tick' }, { name: 'a', group: 'g' }, { name: 'b' }];
  const hook = { name: 'h', config: { schedule: [tick] } };
  const runs = [];
  const run = async (triggers) => void runs.push(contextsOf(triggers, [grouped], () => ({})).map(({ type }) => type));
  for (const binding of [tick, grouped, grouped, tick, single, single])
    queues.add('a', 'main', new HookTask(hook, { binding, type: binding === tick ? 'Schedule' : 'Event' }, run));
  await vi.advanceTimersByTimeAsync(10);
  expect(runs).toEqual([['Schedule', 'Group', 'Event', 'Event']]);
});

test('a hook may run its burst at once, and then once in each interval', () => {
  const wait = bucketOf({ executionMinInterval: '3s', executionBurst: 2 });
  expect([0, 0, 0, 3000, 60_000].map(wait)).toEqual([0, 0, 3000, 3000, 0]);
});
