/** What `apply` and `cleanup` share: ask, carry the plan out, and say how it went. */
import { describeCounts, describeEntry } from '../node/describe.ts';
import type { Host, Outcome, Survey } from '../node/host.ts';
import { changeJson, obstacleJson, skippedJson } from '../node/json.ts';
import { isRemoval } from '../node/model.ts';
import { describeSkipped, type Skipped } from '../node/resolve/host.ts';
import { EXIT } from './exit.ts';
import type { OutputFlags } from './options.ts';
import { changeLines, obstacleLines, plural } from './plan-text.ts';
import { confirm, keyboard, paintFor, printJson, printLines, startProgress } from './terminal.ts';

export interface ExecuteFlags extends OutputFlags {
  readonly yes?: boolean;
  readonly filename?: readonly string[];
}

/** On a terminal, shows the deletions and asks. The host may change meanwhile, so the plan is then made again. */
export async function agree(host: Host, survey: Survey, flags: ExecuteFlags): Promise<Survey> {
  const removals = survey.plan.changes.filter(isRemoval);
  const input = flags.yes || removals.length === 0 ? undefined : keyboard(flags.filename?.includes('-') ?? false);
  if (!input) return survey;
  printLines(process.stderr, changeLines(removals, paintFor(process.stderr), flags.full));
  if (!(await confirm(input, `Delete ${removals.length === 1 ? 'this' : 'these'}?`)))
    throw new Error('nothing was changed');
  const agreed = new Set(removals.map(describeEntry));
  const fresh = await host.survey(survey.target);
  if (fresh.plan.changes.some((change) => isRemoval(change) && !agreed.has(describeEntry(change)))) {
    throw new Error('the host changed in the meantime, so nothing was done: run the command again');
  }
  return fresh;
}

export async function execute(host: Host, survey: Survey): Promise<Outcome> {
  const progress = startProgress();
  return host
    .execute(survey, { onProgress: (done, total) => progress.show('Applying', done, total) })
    .finally(progress.clear);
}

export function report(
  { applied, conflicts, refused }: Outcome,
  skipped: readonly Skipped[],
  flags: OutputFlags,
): void {
  const obstacles = [...conflicts, ...refused];
  if (obstacles.length > 0) process.exitCode = EXIT.failed;
  if (flags.output === 'json') {
    return printJson({
      changes: applied.map(changeJson),
      conflicts: conflicts.map(obstacleJson),
      refused: refused.map(obstacleJson),
      skipped: skipped.map(skippedJson),
    });
  }
  const counts = [
    describeCounts(applied, true),
    conflicts.length > 0 && plural(conflicts.length, 'conflict'),
    refused.length > 0 && `${refused.length} refused by the kernel`,
  ];
  printLines(process.stdout, [
    ...skipped.map(describeSkipped),
    ...changeLines(applied, paintFor(process.stdout), flags.full),
  ]);
  printLines(process.stderr, obstacleLines(obstacles, paintFor(process.stderr), flags.full));
  printLines(process.stdout, [`${counts.filter(Boolean).join(', ') || 'No changes'}.`]);
}
