/** HAProxy's counters and gauges. */
import type { Command } from './commands.ts';

const TYPES = { frontend: 1, backend: 2, server: 4 };

export type Row = Readonly<Record<string, number | undefined>>;

export interface StatsRow {
  readonly proxy: string;
  /** `FRONTEND`, `BACKEND` or a server's name. */
  readonly name: string;
  /** The columns that were asked for and are not empty, and `up`. */
  readonly figures: Row;
}

/** Of all proxies, unless one is named. */
export function showStats(types: readonly (keyof typeof TYPES)[], proxy = '-1'): Command {
  const mask = types.reduce((sum, type) => sum + TYPES[type], 0);
  return { words: ['show', 'stat', proxy, String(mask), '-1'], success: /^# pxname,/ };
}

/** The rows of a reply to `showStats`. One that is cut short comes as undefined. */
export function* parseStats(reply: string, columns: readonly string[]): Generator<StatsRow | undefined> {
  const [header = '', ...lines] = reply.split('\n');
  const names = header.split(',');
  const wanted = columns.map((column) => [column, names.indexOf(column)] as const).filter(([, index]) => index >= 0);
  const status = names.indexOf('status');
  const needed = Math.max(status, ...wanted.map(([, index]) => index)) + 1;
  for (const line of lines) {
    // A check's description may hold a comma, between quotes.
    const cells = (line.includes('"') ? line.replace(/"[^"]*"/g, '') : line).split(',', needed);
    const [proxy = '', name = ''] = cells;
    const figures: Record<string, number> = { up: Number(!/^(?:DOWN|MAINT|STOP)/.test(cells[status] ?? '')) };
    for (const [column, index] of wanted) if (cells[index]) figures[column] = Number(cells[index]);
    yield cells.length < needed ? undefined : { proxy, name, figures };
  }
}

export function parseInfo(reply: string): Record<string, string> {
  return Object.fromEntries(
    Array.from(reply.matchAll(/^([^:\n]+): (.*)$/gm), ([, name = '', text = '']) => [name, text]),
  );
}
