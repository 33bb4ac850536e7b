import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Replicas } from './replicas.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const replica = (day: number, name = 'public', maxPauseMs = 180_000) =>
  new Replicas(name, new Date(Date.UTC(2026, 0, day)), maxPauseMs);

test("a field manager tells a replica's age, and one of another name is a stranger", () => {
  const managers = [replica(9), replica(10), replica(11), replica(11, 'public-2')].map(({ manager }) => manager);
  const known = [...managers, 'kubectl', undefined].map((manager) => replica(10).who(manager));
  expect(known).toEqual(['older', 'self', 'newer', 'stranger', 'stranger', 'stranger']);
  // The API server's limit.
  expect(replica(1, 'x'.repeat(253)).manager.length).toBeLessThanOrEqual(128);
});

test('a replica writes at once, unless a newer one has written in the last minute', () => {
  const self = replica(2);
  const wait = () => self.turnFor(performance.now()) - performance.now();
  for (const other of [replica(1), self, replica(3, 'internal')]) self.heard(other.manager);
  expect(wait()).toBe(0);
  self.heard(replica(3).manager);
  vi.advanceTimersByTime(60_000);
  expect(wait()).toBe(1000);
  vi.advanceTimersByTime(1);
  expect(wait()).toBe(0);
});

test('a busy newer replica holds a write back, but for no more than 30 s', () => {
  const [self, since] = [replica(1), performance.now()];
  const waits = [5000, 40_000].map((ms) => {
    vi.advanceTimersByTime(ms);
    self.heard(replica(2).manager);
    return self.turnFor(since) - since;
  });
  expect(waits).toEqual([6000, 30_000]);
});

/** 100 statuses in dispute. While `rival.alive`, the newer replica undoes each write a second later. */
function quarrel(self: Replicas) {
  const [rival, writes, began] = [{ alive: true }, [], performance.now()];
  const dispute = (key: string) =>
    self.yieldTo(key, () => {
      writes.push((performance.now() - began) / 1000);
      if (rival.alive) setTimeout(() => dispute(key), 1000);
    });
  for (let n = 0; n < 100; n++) dispute(`Route ${n}`);
  return { rival, writes };
}

test('a quarrel costs one write a round, ever more rarely, and all are made once the newer replica has gone', () => {
  const { rival, writes } = quarrel(replica(1));
  vi.advanceTimersByTime(600_000);
  expect(writes).toEqual([30, 91, 212, 393, 574]);
  rival.alive = false;
  vi.advanceTimersByTime(600_000);
  expect(writes.slice(5)).toEqual([755, ...Array(99).fill(760)]);
  expect(vi.getTimerCount()).toBe(0);
});

test('a status that is settled is not written, and a replica that is closed writes none', () => {
  const [settling, closing] = [replica(1), replica(1)];
  const quarrels = [quarrel(settling), quarrel(closing)];
  for (let n = 0; n < 100; n++) settling.settle(`Route ${n}`);
  closing.close();
  vi.advanceTimersByTime(600_000);
  expect(quarrels.map(({ writes }) => writes)).toEqual([[], []]);
  expect(vi.getTimerCount()).toBe(0);
});
