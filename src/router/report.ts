/** Tells the operator what became of each route. */
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '../telemetry/log.ts';
import { claimedHost } from './model.ts';
import type { Outcome, Transition } from './table.ts';

/** With more lines of one kind, a summary stands for the rest, which go to the debug level. */
const LINES_OF_A_KIND = 20;

const KINDS = [
  ['admitted', 'info', 'more routes are admitted'],
  ['changed', 'info', 'more routes have changed'],
  ['removed', 'info', 'more routes are removed'],
  ['refused', 'warn', 'more routes are refused'],
  ['warning', 'warn', 'more warnings about routes are left out'],
] as const;

type Kind = (typeof KINDS)[number][0];

function placeOf({ model, served }: Outcome): string {
  const count = served?.servers.length ?? 0;
  const place = claimedHost(model) + JSON.stringify(model.path).slice(1, -1);
  return `${place}, with ${count === 0 ? 'no' : count} endpoint${count === 1 ? '' : 's'}`;
}

function* newsOf({ key, before, after }: Transition): Generator<[Kind, string]> {
  if (!after) {
    if (before) yield ['removed', `${key} is removed`];
    return;
  }
  if (after.refusal) {
    const { reason, message } = after.refusal;
    if (message !== before?.refusal?.message) yield ['refused', `${key} is refused (${reason}): ${message}`];
  } else if (!before || before.refusal) {
    yield ['admitted', `${key} is admitted for ${placeOf(after)}`];
  } else if (!isDeepStrictEqual(before.served, after.served)) {
    yield ['changed', `${key} has changed, and serves ${placeOf(after)}`];
  }
  const known = new Set(before?.warnings.map(({ message }) => message));
  for (const { message } of after.warnings) if (!known.has(message)) yield ['warning', message];
}

export function reportTransitions(transitions: readonly Transition[], log: Logger): void {
  const news = transitions.flatMap((transition) =>
    [...newsOf(transition)].map(([kind, message]) => ({ kind, message, route: transition.key })),
  );
  for (const [kind, level, summary] of KINDS) {
    const lines = news.filter((line) => line.kind === kind);
    const shown = lines.length > LINES_OF_A_KIND ? LINES_OF_A_KIND / 2 : lines.length;
    for (const [index, { route, message }] of lines.entries()) log[index < shown ? level : 'debug']({ route }, message);
    if (lines.length > shown) log[level](`${lines.length - shown} ${summary}; the debug level lists each`);
  }
}
