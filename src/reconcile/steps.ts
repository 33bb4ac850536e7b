/**
 * Pure work that may take seconds is written as a generator, which pauses now and then. A daemon answers requests in
 * the pauses; a test runs straight through.
 */
import { setImmediate as nextTurn } from 'node:timers/promises';

export type Steps<T> = Generator<undefined, T, undefined>;

const ITEMS_PER_STEP = 20_000;

export function* eachOf<T>(items: readonly T[], visit: (item: T, index: number) => void): Steps<void> {
  for (let start = 0; start < items.length; start += ITEMS_PER_STEP) {
    items.slice(start, start + ITEMS_PER_STEP).forEach((item, index) => visit(item, start + index));
    if (items.length >= ITEMS_PER_STEP) yield;
  }
}

export function atOnce<T>(steps: Steps<T>): T {
  let step = steps.next();
  while (!step.done) step = steps.next();
  return step.value;
}

export async function inTurns<T>(steps: Steps<T>): Promise<T> {
  let step = steps.next();
  for (; !step.done; step = steps.next()) await nextTurn();
  return step.value;
}
