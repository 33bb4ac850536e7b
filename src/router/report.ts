/** Tells the operator what became of each route. */
import type { Logger } from '../telemetry/log.ts';
import { claimedHost } from './model.ts';
import type { RouteOutcome, Transition } from './verdict.ts';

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

interface News {
  readonly kind: Kind;
  readonly route: string;
  /** Most news of a large change is never shown, so it is put into words only when it is. */
  readonly message: () => string;
}

function placeOf(outcome: RouteOutcome): string {
  const count = outcome.served?.servers.length ?? 0;
  const place = claimedHost(outcome) + JSON.stringify(outcome.path).slice(1, -1);
  return `${place}, with ${count === 0 ? 'no' : count} endpoint${count === 1 ? '' : 's'}`;
}

function newsOfRoute(before: RouteOutcome | undefined, after: RouteOutcome): News | undefined {
  const { key: route, refusal } = after;
  if (refusal) {
    if (refusal.message === before?.refusal?.message) return undefined;
    return { kind: 'refused', route, message: () => `${route} is refused (${refusal.reason}): ${refusal.message}` };
  }
  if (!before || before.refusal) {
    return { kind: 'admitted', route, message: () => `${route} is admitted for ${placeOf(after)}` };
  }
  if (before.served === after.served) return undefined;
  return { kind: 'changed', route, message: () => `${route} has changed, and serves ${placeOf(after)}` };
}

function* newsOf({ key, before, after }: Transition): Generator<News> {
  if (before?.routes === after?.routes) return;
  const earlier = before && new Map(before.routes.map((outcome) => [outcome.key, outcome]));
  for (const outcome of after?.routes ?? []) {
    const news = newsOfRoute(earlier?.get(outcome.key), outcome);
    if (news) yield news;
    earlier?.delete(outcome.key);
  }
  for (const route of earlier?.keys() ?? []) yield { kind: 'removed', route, message: () => `${route} is removed` };
  if (!after?.warnings.length) return;
  const known = new Set(before?.warnings.map(({ message }) => message));
  for (const { message } of after.warnings) {
    if (!known.has(message)) yield { kind: 'warning', route: key, message: () => message };
  }
}

export function reportTransitions(transitions: readonly Transition[], log: Logger): void {
  const news = transitions.flatMap((transition) => [...newsOf(transition)]);
  for (const [kind, level, summary] of KINDS) {
    const lines = news.filter((line) => line.kind === kind);
    const shown = lines.length > LINES_OF_A_KIND ? LINES_OF_A_KIND / 2 : lines.length;
    for (const [index, { route, message }] of lines
      .slice(0, log.isLevelEnabled('debug') ? undefined : shown)
      .entries()) {
      log[index < shown ? level : 'debug']({ route }, message());
    }
    if (lines.length > shown) log[level](`${lines.length - shown} ${summary}; the debug level lists each`);
  }
}
