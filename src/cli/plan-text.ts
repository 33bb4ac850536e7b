/** A plan as a diff. */
import { TABLES } from '../netlink/entries.ts';
import { describeEntry, describeObstacle, describeWhy, groupDigits, nameIn } from '../node/describe.ts';
import type { Change, Obstacle } from '../node/model.ts';
import type { Paint } from './terminal.ts';

const SIGNS = { add: ['+', 'green'], replace: ['~', 'yellow'], delete: ['-', 'red'] } as const;
const [MAX_LINES, LINES_PER_RUN, MAX_COLUMN] = [50, 3, 72];

interface Row {
  readonly action: Change['action'];
  readonly what: string;
  readonly why: string;
}

function rowOf(change: Change): Row {
  return { action: change.action, what: describeEntry(change), why: describeWhy(change) };
}

function tableOf({ kind, entry }: Change): number | undefined {
  return kind === 'route' ? entry.table : undefined;
}

function alike(a: Change, b: Change): boolean {
  return (
    a.action === b.action &&
    a.kind === b.kind &&
    a.origin === b.origin &&
    a.cause === b.cause &&
    tableOf(a) === tableOf(b)
  );
}

/** The first few changes of each sort, and a count of the rest. Every sort is shown, so no deletion can hide. */
function summarise(changes: readonly Change[]): Row[] {
  const sorts = new Map<string, { first: Change; shown: Change[]; count: number }>();
  let sort: ReturnType<typeof sorts.get>;
  for (const change of changes) {
    if (!sort || !alike(sort.first, change)) {
      const key = [change.action, change.kind, change.origin, change.cause, tableOf(change)].join();
      sorts.set(key, (sort = sorts.get(key) ?? { first: change, shown: [], count: 0 }));
    }
    if (sort.count++ < LINES_PER_RUN) sort.shown.push(change);
  }
  const few = sorts.size * (LINES_PER_RUN + 1) <= MAX_LINES;
  return [...sorts.values()].flatMap(({ first, shown, count }) => {
    const rows = (few || count === 1 ? shown : []).map(rowOf);
    if (count === rows.length) return rows;
    const table = tableOf(first);
    const rest = `${groupDigits(count - rows.length)}${few ? ' more' : ''} ${first.kind}${first.kind === 'address' ? 'es' : 's'}`;
    const what = `${few ? '… and ' : ''}${rest}${table === undefined ? '' : ` in table ${nameIn(TABLES, table)}`}`;
    return [
      ...rows,
      {
        action: first.action,
        what,
        why: describeWhy(first.kind === 'route' ? { ...first, previous: undefined } : first),
      },
    ];
  });
}

export function changeLines(changes: readonly Change[], paint: Paint, full = false): string[] {
  const whole = full || changes.length <= MAX_LINES;
  const rows = whole ? changes.map(rowOf) : summarise(changes);
  const width = rows.reduce(
    (widest, { what }) => (what.length > MAX_COLUMN ? widest : Math.max(widest, what.length)),
    0,
  );
  const lines = rows.map(({ action, what, why }) => {
    const [sign, colour] = SIGNS[action];
    return `${paint(colour, `${sign} ${what.padEnd(width)}`)}  ${paint('dim', `# ${why}`)}`;
  });
  return whole || rows.length === changes.length ? lines : [...lines, paint('dim', '  (--full lists every change)')];
}

export function obstacleLines(obstacles: readonly Obstacle[], paint: Paint, full = false): string[] {
  const shown = full ? obstacles : obstacles.slice(0, MAX_LINES);
  const lines = shown.map((obstacle) => paint('red', `! ${describeObstacle(obstacle)}`));
  const rest = obstacles.length - shown.length;
  return rest === 0 ? lines : [...lines, paint('red', `! … and ${groupDigits(rest)} more (--full lists them)`)];
}
