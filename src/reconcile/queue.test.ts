import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { WorkQueue } from './queue.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function start(work, options = {}) {
  const [calls, errors, stop, began] = [[], [], new AbortController(), performance.now()];
  const queue = new WorkQueue({
    reconcile: async (key) => {
      calls.push(`${key}@${performance.now() - began}`);
      await work(key);
    },
    onError: (_, __, retryInMs) => errors.push(retryInMs),
    ...options,
  });
  onTestFinished(() => stop.abort());
  return { queue, calls, errors, stop, done: queue.run(stop.signal) };
}

test('repeats of a key are merged, and one added while it runs is run again afterwards, never beside itself', async () => {
  const { queue, calls } = start(() => pause(10), { concurrency: 3 });
  for (const key of ['a', 'a', 'b']) queue.add(key);
  await vi.advanceTimersByTimeAsync(5);
  for (const key of ['a', 'a']) queue.add(key);
  await vi.advanceTimersByTimeAsync(100);
  expect(calls).toEqual(['a@0', 'b@0', 'a@10']);
});

test('a failing key waits twice as long each time up to the limit, and starts afresh after a success', async () => {
  const outcomes = [false, false, false, false, true, false, true];
  const { queue, errors } = start(() => (outcomes.shift() ? undefined : Promise.reject(new Error('no'))), {
    maxRetryMs: 500,
  });
  for (let round = 0; round < 2; round++) {
    queue.add('a');
    await vi.advanceTimersByTimeAsync(5000);
  }
  expect(errors).toEqual([100, 200, 400, 500, 100]);
});

test('the earliest of several deadlines holds', async () => {
  const { queue, calls } = start(() => {});
  for (const ms of [50, 20, 80]) queue.addAfter('a', ms);
  await vi.advanceTimersByTimeAsync(200);
  expect(calls).toEqual(['a@20']);
});

test('a stop waits for what is running, starts nothing more and leaves no timer', async () => {
  const { queue, calls, stop, done } = start(() => pause(10));
  for (const key of ['a', 'b']) queue.add(key);
  queue.addAfter('c', 1000);
  await vi.advanceTimersByTimeAsync(5);
  stop.abort();
  const ended = vi.fn();
  void done.then(ended);
  await vi.advanceTimersByTimeAsync(4);
  expect(ended).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect([ended.mock.calls.length, calls, vi.getTimerCount()]).toEqual([1, ['a@0'], 0]);
});
