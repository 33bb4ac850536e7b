/** Says how a change went. */
import { describeCounts, plural } from '../node/describe.ts';
import type { Rollback } from '../node/guard/guard.ts';
import type { Outcome } from '../node/host.ts';
import { outcomeJson } from '../node/json.ts';
import { EXIT } from './exit.ts';
import type { OutputFlags } from './options.ts';
import { changeLines, obstacleLines } from './plan-text.ts';
import { paintFor, printJson, printLines } from './terminal.ts';

/** `more` is added to the JSON. */
export function printOutcome(outcome: Outcome, flags: OutputFlags, more: object = {}): void {
  const { applied, conflicts, refused } = outcome;
  const obstacles = [...conflicts, ...refused];
  if (obstacles.length > 0) process.exitCode = EXIT.failed;
  if (flags.output === 'json') return printJson({ ...outcomeJson(outcome), ...more });
  const counts = [
    describeCounts(applied, true),
    conflicts.length > 0 && plural(conflicts.length, 'conflict'),
    refused.length > 0 && `${refused.length} refused by the kernel`,
  ];
  printLines(process.stdout, changeLines(applied, paintFor(process.stdout), flags.full));
  printLines(process.stderr, obstacleLines(obstacles, paintFor(process.stderr), flags.full));
  printLines(process.stdout, [`${counts.filter(Boolean).join(', ') || 'No changes'}.`]);
}

/** For a rollback that nobody asked for. */
export function printRollback({ reason, outcome }: Rollback, which: string): void {
  const paint = paintFor(process.stderr);
  printLines(process.stderr, [
    `fairlead: ${which} was rolled back: ${reason}`,
    ...changeLines(outcome.applied, paint),
    ...obstacleLines([...outcome.conflicts, ...outcome.refused], paint),
  ]);
}
