import { expect, test } from 'vitest';
import { served } from '../../../test/router/served-routes.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { Ledger, readStats } from './ledger.ts';
import { STANDARD_SHAPES } from './shape.ts';
import { Slot } from './slot.ts';

const routes = new Map(['first', 'second'].map((name) => [name, served({ name })]));
const slotOf = (owner: string, index: number) => Object.assign(new Slot(STANDARD_SHAPES[0], index), { owner });

/** Each slot with the sessions that HAProxy has counted for it. */
function statsOf(...counts: [Slot, number][]) {
  const rows = counts.map(([{ backend }, sessions]) => `${backend},BACKEND,${sessions},UP,`);
  return inTurns(readStats([['# pxname,svname,stot,status,', ...rows].join('\n')]));
}

async function totals(ledger: Ledger, ...counts: [Slot, number][]) {
  const slots = counts.map(([slot]) => slot);
  const reading = await inTurns(ledger.snapshot(slots, routes)(await statsOf(...counts), false));
  return Object.fromEntries(reading.routes.map(({ route, figures }) => [route.name, figures.stot]));
}

test('a route keeps its total when it moves, and the next route in its slot starts at 0', async () => {
  const [ledger, left, taken] = [new Ledger(), slotOf('first', 0), slotOf('first', 1)];
  expect(await totals(ledger, [left, 10], [taken, 2])).toEqual({ first: 12 });
  ledger.close(left, await statsOf([left, 10]), routes);
  left.owner = 'second';
  expect(await totals(ledger, [left, 10], [taken, 3])).toEqual({ first: 13, second: 0 });
});

test('totals go on in the next process, and end with their route', async () => {
  const [ledger, old, next] = [new Ledger(), slotOf('first', 0), slotOf('first', 0)];
  ledger.closeAll([old], await statsOf([old, 10]), routes);
  expect(await totals(ledger, [next, 1])).toEqual({ first: 11 });
  ledger.forget('first');
  expect(await totals(ledger, [next, 1])).toEqual({ first: 1 });
});
