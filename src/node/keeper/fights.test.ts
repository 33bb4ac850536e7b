import { expect, test } from 'vitest';
import { Fights } from './fights.ts';

const change = { kind: 'route', action: 'add', entry: { table: 1, address: 0, length: 0, metric: 0 } };

function fightFor(rounds, sender) {
  const clock = { time: 0, now: () => clock.time };
  const fights = new Fights(clock, (pid) => `bird (process ${pid})`);
  const waits = Array.from({ length: rounds }, () => {
    clock.time += fights.wait(change);
    fights.touched(change, sender);
    fights.repaired([change]);
    return fights.wait(change);
  });
  return { clock, fights, waits };
}

test('the first repairs are at once, and then each waits twice as long, up to a limit', () => {
  expect(fightFor(15, 42).waits).toEqual([0, 0, 0, 0, 0, 0, 0, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
});

test('a held change names its opponent, and a quiet minute ends the fight', () => {
  const { clock, fights } = fightFor(8, 42);
  const plan = { changes: [change], conflicts: [] };
  expect(fights.holdBack(plan)).toMatchObject({
    plan: { changes: [] },
    held: [{ reason: expect.stringContaining('bird (process 42)') }],
    waitMs: 500,
  });
  clock.time += 61_000;
  fights.touched(change, 42);
  fights.repaired([change]);
  expect(fights.holdBack(plan)).toMatchObject({ plan, held: [] });
});

test("the kernel's own deletions are never backed off from", () => {
  expect(new Set(fightFor(20, 0).waits)).toEqual(new Set([0]));
});
