/** An Ingress has many routes and one name, and no series may appear twice. */
import type { Figures } from '../observation.ts';
import { isCounter, type Family, type Merge } from './families.ts';

/** The figures that share one set of labels, by what tells their routes apart. */
export type Members = Map<string, Figures>;

/** What keeps a sum of counters from falling, which would read as a reset, when one of its routes goes. */
export interface History {
  readonly members: Members;
  /** By column: the totals of routes that have gone or begun anew. */
  readonly carried: Readonly<Record<string, number>>;
}

function combine(merge: Merge, column: string, members: readonly Figures[]): number | undefined {
  let [result, weights]: [number | undefined, number] = [undefined, 0];
  for (const { [column]: value, stot = 0 } of members) {
    if (value === undefined) continue;
    if (merge === 'max' || merge === 'min') result = Math[merge](result ?? value, value);
    else result = (result ?? 0) + value * (merge === 'mean' ? stot : 1);
    weights += stot;
  }
  return merge === 'mean' && result ? Math.round(result / weights) : result;
}

export function mergeFigures(
  families: readonly Family[],
  members: Members,
  before: History | undefined,
): { figures: Figures; history: History } {
  const figures: Record<string, number | undefined> = {};
  const carried = { ...before?.carried };
  const all = [...members.values()];
  for (const { name, columns, merge } of families) {
    for (const [column] of columns) {
      for (const [id, { [column]: was = 0 }] of before && merge === 'sum' && isCounter(name) ? before.members : []) {
        if ((members.get(id)?.[column] ?? 0) < was) carried[column] = (carried[column] ?? 0) + was;
      }
      const value = combine(merge, column, all);
      figures[column] = value === undefined ? carried[column] : value + (carried[column] ?? 0);
    }
  }
  return { figures, history: { members, carried } };
}
