/** Ages for objects that have none but the order in which they are read. */
import type { ObjectMeta } from '../api/fields.ts';
import type { Age } from './model.ts';

/** An object that was never stored is younger than any that was. */
export function ageOf({ creationTimestamp = '', uid = '' }: ObjectMeta): Age {
  const created = Date.parse(creationTimestamp);
  return { created: Number.isNaN(created) ? Number.MAX_SAFE_INTEGER : created, uid };
}

/**
 * Rising numbers, one for each of `earlier`. Where they can they stay as they were, and new ones go in between, so that
 * a route that is added at the top of a file does not change every route below it.
 */
export function risingRanks(earlier: readonly (number | undefined)[]): number[] {
  let last = 0;
  let next = 0;
  return earlier.map((_, index) => {
    while (next < earlier.length && (next < index || (earlier[next] ?? 0) <= last)) next++;
    const ceiling = earlier[next] ?? Infinity;
    const between = next === index ? ceiling : last + (ceiling - last) / (next - index + 1);
    last = between > last && between < Infinity ? between : last + 1;
    return last;
  });
}
