/** A status on one screen: what is wrong, and then what there is. */
import { groupDigits, plural } from '../node/describe.ts';
import { groupBy } from '../node/plan/group-by.ts';
import type { Concern, NodeRow, RoutingRow, Severity, ShardRow, State, Status } from '../trace/status/model.ts';
import { someOf } from '../trace/words.ts';
import type { Paint } from './terminal.ts';

const [CONCERNS_OF_A_SORT, MAX_ROWS, MAX_COLUMN] = [3, 10, 48];

const MARKS: Readonly<Record<Severity | State, readonly [Parameters<Paint>[0], string]>> = {
  problem: ['red', '✗'],
  failed: ['red', '✗'],
  halted: ['red', '✗'],
  pending: ['yellow', '…'],
  warning: ['yellow', '!'],
  'in-force': ['green', '✓'],
  skipped: ['dim', '-'],
};

const NODE_STATES: Readonly<Record<NodeRow['state'], string>> = {
  'rolled-back': 'rolled back on',
  failed: 'failed on',
  away: 'no agent on',
  pending: 'yet to reach',
  leaving: 'yet to leave',
  'in-force': 'in force on',
};

interface Row {
  readonly state: State;
  readonly cells: readonly string[];
}

/** Every sort is shown, so that many of one cannot hide another. A remedy that several share is given once. */
function concernLines(concerns: readonly Concern[], paint: Paint, full: boolean): string[] {
  return [...groupBy(concerns, ({ severity, code }) => `${severity} ${code}`).values()].flatMap((sort) => {
    const shown = full || sort.length <= CONCERNS_OF_A_SORT + 1 ? sort : sort.slice(0, CONCERNS_OF_A_SORT);
    const lines = shown.flatMap(({ severity, subject, nodes, message, remedy }, index) => [
      `${paint(...MARKS[severity])} ${paint('bold', subject)}${nodes ? ` on ${someOf(nodes, full)}` : ''}: ${message}`,
      ...(remedy && remedy !== shown[index + 1]?.remedy ? [`    ${paint('dim', `→ ${remedy}`)}`] : []),
    ]);
    const rest = sort.length - shown.length;
    return rest > 0 ? [...lines, paint('dim', `  and ${groupDigits(rest)} more like it (--full lists them)`)] : lines;
  });
}

function spread(nodes: readonly NodeRow[], full: boolean): string {
  const byState = groupBy(nodes, ({ state }): string => state);
  const parts = Object.entries(NODE_STATES).flatMap(([state, words]) => {
    const names = byState.get(state)?.map(({ name }) => name);
    return names ? `${words} ${someOf(names, full)}` : [];
  });
  return parts.join('; ') || 'on no node';
}

function routingRow({ state, resource, table, holds, nodes }: RoutingRow, full: boolean): Row {
  const addresses = nodes?.length === 1 ? nodes[0]?.addresses : undefined;
  const where = nodes ? spread(nodes, full) + (addresses?.length ? ` as ${addresses.join(', ')}` : '') : '';
  return { state, cells: [resource, table === undefined ? '' : `table ${table}`, holds, where] };
}

function shardRow({ state, name, domain, replicas, listens = [], served, refused }: ShardRow): Row {
  const figures = [
    replicas !== undefined && `${plural(replicas, 'replica')} available`,
    served !== undefined && `${plural(served, 'route')} served`,
    refused && `${groupDigits(refused)} refused`,
  ];
  return { state, cells: [name, domain ?? someOf(listens), figures.filter(Boolean).join(', ')] };
}

/** Where there are too many, those that need a look come first. */
function tableLines(heading: string, rows: readonly Row[], paint: Paint, full: boolean): string[] {
  if (rows.length === 0) return [];
  const isWell = ({ state }: Row): number => Number(state === 'in-force' || state === 'skipped');
  const shown =
    full || rows.length <= MAX_ROWS + 1 ? rows : rows.toSorted((a, b) => isWell(a) - isWell(b)).slice(0, MAX_ROWS);
  const widths = (shown[0]?.cells ?? []).map((_, column) =>
    shown.reduce((widest, { cells }) => Math.min(Math.max(widest, cells[column]?.length ?? 0), MAX_COLUMN), 0),
  );
  const lines = shown.map(({ state, cells }) => {
    const padded = cells.flatMap((cell, column) => (widths[column] ? cell.padEnd(widths[column]) : []));
    return `  ${paint(...MARKS[state])} ${padded.join('  ').trimEnd()}`;
  });
  const rest = rows.length - shown.length;
  if (rest > 0) lines.push(paint('dim', `    and ${groupDigits(rest)} more (--full lists them)`));
  return ['', paint('bold', heading), ...lines];
}

function verdict({ inForce, concerns, routing, shards, unread }: Status, paint: Paint): string {
  const count = (wanted: Severity): number => concerns.filter(({ severity }) => severity === wanted).length;
  const [problems, pending, warnings] = [count('problem'), count('pending'), count('warning')];
  if (inForce) {
    const isEmpty = routing.length + shards.length + unread.length === 0;
    const all = isEmpty ? 'Nothing is declared' : `All ${unread.length > 0 ? 'that was checked ' : ''}is in force`;
    return paint('green', `${all}${warnings > 0 ? `, with ${plural(warnings, 'warning')}` : ''}.`);
  }
  const counts = [
    problems > 0 && plural(problems, 'problem'),
    pending > 0 && `${groupDigits(pending)} under way`,
    warnings > 0 && plural(warnings, 'warning'),
  ];
  return paint(problems > 0 ? 'red' : 'yellow', `${counts.filter(Boolean).join(', ')}.`);
}

export function statusLines(status: Status, paint: Paint, full = false): string[] {
  const { title, concerns, routing, shards, unread } = status;
  return [
    paint('bold', title),
    ...(concerns.length > 0 ? ['', ...concernLines(concerns, paint, full)] : []),
    ...tableLines(
      'Routing',
      routing.map((row) => routingRow(row, full)),
      paint,
      full,
    ),
    ...tableLines('Routers', shards.map(shardRow), paint, full),
    '',
    ...unread.map((line) => paint('dim', `? ${line}`)),
    verdict(status, paint),
  ];
}
