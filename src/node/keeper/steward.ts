/** A daemon's hold on the kernel: new input goes through the guard, and the keeper keeps what was confirmed. */
import type { Manifests } from '../../manifests/parse.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { describeCounts } from '../describe.ts';
import { guardedChange, recover, rollBackLast, type Rollback } from '../guard/guard.ts';
import { dropJournal, readJournal, type Journal } from '../guard/journal.ts';
import { PATIENCE_MS, tryProbes, type Probe } from '../guard/probe.ts';
import { asDesired } from '../guard/snapshot.ts';
import { fingerprintOf } from '../guard/stored-entries.ts';
import type { Host, Outcome, Survey, Target } from '../host.ts';
import { outcomeJson } from '../json.ts';
import type { DesiredState } from '../model.ts';
import { propose, type Proposal, type TargetOptions } from '../target.ts';
import { serveControl, type RollbackAnswer } from './control.ts';
import { Keeper, type KeeperObserver } from './keeper.ts';

export interface Observer extends KeeperObserver {
  /** The input has passed every check. */
  proposed(proposal: Proposal): void;
  /** These fail already, so they cannot judge the coming change. */
  unguarded(probes: readonly Probe[]): void;
  rolledBack(rollback: Rollback): void;
  /** The state that is kept from now on. */
  keeping(desired: DesiredState): void;
}

export interface StewardOptions extends TargetOptions {
  readonly probes: readonly Probe[];
  readonly resyncMs: number;
  readonly observer: Observer;
}

export interface Submission {
  /** Try a state again although it was rolled back. */
  readonly retry?: boolean;
  /** This is the stored input at a start, not a new one, so a rollback stays on record. */
  readonly resumed?: boolean;
  readonly onValid?: () => void;
}

export type Result =
  { readonly is: 'kept'; readonly outcome: Outcome } | { readonly is: 'rolled-back' | 'held'; readonly reason: string };

/** The last rollback, until another desired state comes. */
export interface Setback {
  readonly fingerprint: string | undefined;
  readonly reason: string;
  readonly changeAt: string;
}

/** Every method but `run` must be called inside `exclusively`, which keeps calls in the order of their arrival. */
export class Steward {
  readonly host: Host;
  readonly #options: StewardOptions;
  readonly #keeper: Keeper;
  #setback: Setback | undefined;
  /** What was kept before the last change. */
  #previous: Target | undefined;

  constructor(host: Host, options: StewardOptions) {
    this.host = host;
    this.#options = options;
    this.#keeper = new Keeper(host, options);
  }

  get target(): Target | undefined {
    return this.#keeper.target;
  }

  get setback(): Setback | undefined {
    return this.#setback;
  }

  exclusively<T>(job: () => Promise<T>): Promise<T> {
    return this.#keeper.exclusively(job);
  }

  async run(signal: AbortSignal): Promise<void> {
    const control = serveControl(this.host.folder, () => this.exclusively(() => this.#rollBackOnRequest())).catch(
      (error: unknown) =>
        this.#options.observer.failed(new Error(`fairlead rollback cannot reach this daemon: ${messageOf(error)}`)),
    );
    await this.#keeper.run(signal);
    (await control)?.();
  }

  /** Comes first: settles what the last process left unconfirmed. */
  async recover(): Promise<void> {
    const rollback = await recover(this.host);
    if (rollback) this.#options.observer.rolledBack(rollback);
    const journal = rollback?.journal ?? (await readJournal(this.host, 'rolled-back'));
    if (journal) this.#noteSetback(journal, rollback?.reason ?? 'that was before this start');
  }

  /** Changes nothing. Throws `InvalidInput`. */
  propose(manifests: Manifests): Promise<Proposal> {
    return propose(this.host, manifests, { ...this.#options, follows: true });
  }

  /** For a start with no input that may be used: keeps what the last rollback restored, if there was one. */
  async keepRestored(): Promise<void> {
    const journal = this.target ? undefined : await readJournal(this.host, 'rolled-back');
    if (journal) this.#keep(targetBefore(journal));
  }

  async submit(manifests: Manifests, submission: Submission = {}): Promise<Result> {
    const proposal = await this.propose(manifests);
    this.#options.observer.proposed(proposal);
    submission.onValid?.();
    return this.change(proposal, submission);
  }

  async change(survey: Survey, { retry, resumed }: Submission = {}): Promise<Result> {
    const { host } = this;
    const { observer, probes } = this.#options;
    const fingerprint = await inTurns(fingerprintOf(survey.target.desired));
    if (this.#setback?.fingerprint === fingerprint && !retry) {
      await this.keepRestored();
      return { is: 'held', reason: this.#setback.reason };
    }
    // A confirmed state needs neither journal nor probe, so it returns after a reboot even when the disk is full.
    if (fingerprint === host.record.confirmed) {
      const started = performance.now();
      const outcome = await host.execute(survey);
      if (!resumed) await dropJournal(host, 'rolled-back');
      if (!resumed) this.#setback = undefined;
      return this.#kept(survey.target, outcome, performance.now() - started);
    }
    const { passed, failed } = await tryProbes(survey.plan.changes.length > 0 ? probes : [], PATIENCE_MS.before);
    if (failed.length > 0) observer.unguarded(failed);
    const verdict = await guardedChange(host, survey, { probes: passed, fingerprint });
    if ('rollback' in verdict) return { is: 'rolled-back', reason: this.#undone(verdict.rollback, this.target).reason };
    if (survey.plan.changes.length > 0) this.#previous = this.target;
    this.#setback = undefined;
    return this.#kept(survey.target, verdict.kept, verdict.ms);
  }

  async #rollBackOnRequest(): Promise<RollbackAnswer> {
    const { outcome } = this.#undone(await rollBackLast(this.host), this.#previous);
    const inForce = outcome.conflicts.length + outcome.refused.length === 0;
    return { summary: describeCounts(outcome.applied, true), inForce, result: outcomeJson(outcome) };
  }

  #kept(target: Target, outcome: Outcome, ms: number): Result {
    const { observer } = this.#options;
    this.#keep(target);
    observer.changed(outcome.applied, 'input', ms);
    observer.obstructed([...outcome.conflicts, ...outcome.refused]);
    return { is: 'kept', outcome };
  }

  #undone(rollback: Rollback, earlier: Target | undefined): Rollback {
    this.#noteSetback(rollback.journal, rollback.reason);
    this.#options.observer.rolledBack(rollback);
    this.#keep(earlier ?? targetBefore(rollback.journal));
    return rollback;
  }

  #noteSetback({ fingerprint, startedAt }: Journal, reason: string): void {
    this.#setback = { fingerprint, reason, changeAt: startedAt };
  }

  #keep(target: Target): void {
    this.#keeper.keep(target);
    this.#options.observer.keeping(target.desired);
  }
}

/** For when the input that led to the earlier state is no longer at hand: what was in force stands in for it. */
function targetBefore({ before, record: { node, tables, origins } }: Journal): Target {
  return { desired: asDesired(before.own), memory: { node, tables, origins }, adopt: false, prune: true };
}
