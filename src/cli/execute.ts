/** What `apply` and `cleanup` share: ask, then carry the plan out under the guard. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import path from 'node:path';
import { describeEntry } from '../node/describe.ts';
import { guardedChange, recover, type GuardOptions, type Verdict } from '../node/guard/guard.ts';
import { describeProbes, PATIENCE_MS, tryProbes } from '../node/guard/probe.ts';
import { changeToWayBack, sshReplies } from '../node/guard/way-back.ts';
import type { Host, HostOptions, Survey } from '../node/host.ts';
import { outcomeJson, skippedJson } from '../node/json.ts';
import { isRemoval } from '../node/model.ts';
import { describeSkipped, type Skipped } from '../node/resolve/host.ts';
import { EXIT } from './exit.ts';
import type { ProbeFlags, TrialFlags } from './guard-options.ts';
import { ownerArguments, type OutputFlags } from './options.ts';
import { printOutcome, printRollback } from './outcome.ts';
import { changeLines } from './plan-text.ts';
import { confirm, keyboard, paintFor, printJson, printLines, startProgress } from './terminal.ts';

export interface ExecuteFlags extends HostOptions, OutputFlags, ProbeFlags, TrialFlags {
  readonly yes?: boolean;
  readonly filename?: readonly string[];
}

export async function settleEarlierChange(host: Host): Promise<void> {
  const { rollback } = await recover(host);
  if (rollback) printRollback(rollback, 'an earlier, unconfirmed change');
}

/** On a terminal, shows the deletions and asks. The host may change meanwhile, so the plan is then made again. */
async function agree(host: Host, survey: Survey, flags: ExecuteFlags): Promise<Survey> {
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

async function protectSshSession(host: Host, survey: Survey): Promise<void> {
  const replies = sshReplies(process.env);
  const change = replies && (await changeToWayBack(host, survey, replies));
  if (change === undefined) return;
  throw new Error(
    `this would change the way back to your SSH session: ${change}.\n` +
      'Nothing was changed. Add --confirm-within 30s, or a --probe HOST:PORT that passes now.',
  );
}

/** Resolves once the watcher stands by. Its time starts when its input closes: at the returned call, or at our death. */
async function startTrialWatcher(host: Host, withinMs: number): Promise<() => void> {
  const logFile = path.join(host.folder, 'trial.log');
  const log = openSync(logFile, 'w');
  const args = ['watch-trial', `${withinMs}ms`, '--state-dir', host.stateDir, '--owner-id', String(host.record.id)];
  const watcher = spawn(process.execPath, [process.argv[1] ?? '', ...args], {
    detached: true,
    cwd: '/',
    stdio: ['pipe', 'pipe', log],
  });
  closeSync(log);
  const { stdin, stdout } = watcher;
  const standing =
    stdout && (await Promise.race([once(stdout, 'data').then(() => true), once(watcher, 'exit').then(() => false)]));
  if (!standing)
    throw new Error(`the process that would undo the change did not start, so nothing was changed: see ${logFile}`);
  stdout.destroy();
  watcher.unref();
  return () => stdin?.destroy();
}

/** A lost terminal stops nothing. Ctrl-C undoes what has been written so far, or lets the guard finish. */
async function uninterrupted(host: Host, survey: Survey, options: GuardOptions): Promise<Verdict> {
  const interruption = new AbortController();
  const interrupt = (): void => interruption.abort(new Error('interrupted: what had been changed was undone'));
  process
    .on('SIGHUP', () => undefined)
    .on('SIGINT', interrupt)
    .on('SIGTERM', interrupt);
  const progress = startProgress();
  const onProgress = (done: number, total: number): void => progress.show('Applying', done, total);
  return guardedChange(host, survey, { ...options, onProgress, signal: interruption.signal }).finally(progress.clear);
}

export async function execute(
  host: Host,
  proposed: Survey,
  skipped: readonly Skipped[],
  flags: ExecuteFlags,
): Promise<void> {
  if (flags.output === 'text') printLines(process.stdout, skipped.map(describeSkipped));
  const survey = await agree(host, proposed, flags);
  const changing = survey.plan.changes.length > 0;
  const trialMs = changing ? flags.confirmWithin : undefined;
  const { passed, failed } = await tryProbes(changing ? (flags.probe ?? []) : [], PATIENCE_MS.before);
  if (failed.length > 0)
    printLines(process.stderr, [
      `warning: probe ${describeProbes(failed)} fails already, so it cannot guard this change`,
    ]);
  if (changing && passed.length === 0 && trialMs === undefined) await protectSshSession(host, survey);

  const startClock = trialMs === undefined ? undefined : await startTrialWatcher(host, trialMs);
  const verdict = await uninterrupted(host, survey, { probes: passed, onTrial: trialMs !== undefined }).finally(
    startClock,
  );
  if ('rollback' in verdict) {
    const { reason, outcome } = verdict.rollback;
    process.exitCode = EXIT.failed;
    if (flags.output === 'json') printJson({ changes: [], rolledBack: { reason, ...outcomeJson(outcome) } });
    return printRollback(verdict.rollback, 'the change');
  }
  printOutcome(verdict.kept, flags, { skipped: skipped.map(skippedJson), confirmWithinMs: trialMs });
  if (trialMs !== undefined) {
    const command = ['fairlead confirm', ...ownerArguments(flags)].join(' ');
    printLines(process.stderr, [`On trial: this is undone in ${trialMs / 1000} s unless you run: ${command}`]);
  }
}
