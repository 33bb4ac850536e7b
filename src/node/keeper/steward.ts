/** A daemon's hold on the kernel: new input goes through the guard, and the keeper keeps what was confirmed. */
import type { Manifests } from '../../manifests/parse.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { describeCounts, entryKey } from '../describe.ts';
import { guardedChange, recover, rollBackLast, type Rollback } from '../guard/guard.ts';
import { dropJournal, readJournal, type Journal } from '../guard/journal.ts';
import { lateFingerprint, repair } from '../guard/late.ts';
import { PATIENCE_MS, tryProbes, type Probe } from '../guard/probe.ts';
import { asDesired } from '../guard/snapshot.ts';
import type { Host, Outcome, Survey, Target } from '../host.ts';
import { outcomeJson } from '../json.ts';
import type { DesiredState } from '../model.ts';
import { encodeDesired, loadDesired, saveDesired } from '../state/desired.ts';
import { propose, type Proposal, type TargetOptions } from '../target.ts';
import { serveControl, type Answerer, type RollbackAnswer } from './control.ts';
import { Keeper, type KeeperObserver, type KeeperOptions } from './keeper.ts';

export interface Observer extends KeeperObserver {
  /** The input has passed every check. */
  proposed(proposal: Proposal): void;
  /** These fail already, so they cannot judge the coming change. */
  unguarded(probes: readonly Probe[]): void;
  rolledBack(rollback: Rollback): void;
  /** The state that is kept from now on. */
  keeping(desired: DesiredState): void;
}

export interface StewardOptions extends TargetOptions, KeeperOptions {
  readonly probes: readonly Probe[];
  readonly observer: Observer;
  /** Absent for a daemon that never runs a router. */
  readonly answer?: Answerer;
}

export interface Submission {
  /** Try a state again although it was rolled back. */
  readonly retry?: boolean;
  /** This is the stored state at a start, not new input, so a rollback stays on record. */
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
  /** This start undid it, so whoever asked for the change has not heard. */
  readonly recovered?: boolean;
}

/** Every method but `run` must be called inside `exclusively`, which keeps calls in the order of their arrival. */
export class Steward {
  readonly host: Host;
  readonly #options: StewardOptions;
  readonly #keeper: Keeper;
  #setback: Setback | undefined;
  /** The state that `rollback` would return to, whose file must stay. */
  #earlier: string | undefined;
  /** The state that the last process was killed in the middle of, and that its probes did not object to. */
  #interrupted: string | undefined;

  constructor(host: Host, options: StewardOptions) {
    this.host = host;
    this.#options = options;
    this.#keeper = new Keeper(host, options, (survey) => this.#repair(survey));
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
    const rollBack = (): Promise<RollbackAnswer> => this.exclusively(() => this.#rollBackOnRequest());
    const control = serveControl(this.host.folder, rollBack, this.#options.answer).catch((error: unknown) =>
      this.#options.observer.failed(new Error(`fairlead rollback cannot reach this daemon: ${messageOf(error)}`)),
    );
    await this.#keeper.run(signal);
    (await control)?.();
  }

  /** Comes first: settles what the last process left unconfirmed. */
  async recover(): Promise<void> {
    const { rollback, passed } = await recover(this.host);
    if (rollback) this.#options.observer.rolledBack(rollback);
    const journal = rollback?.journal ?? (await readJournal(this.host, 'rolled-back'));
    if (journal) this.#noteSetback(journal, rollback?.reason ?? 'that was before this start');
    if (rollback && this.#setback) this.#setback = { ...this.#setback, recovered: true };
    this.#interrupted = passed?.fingerprint;
    this.#earlier = (passed ?? (await readJournal(this.host, 'confirmed')))?.record.confirmed;
  }

  /** Comes next: restores the last confirmed state, so that any new input is judged as a change from that. */
  async resume(): Promise<void> {
    const desired =
      (await loadDesired(this.host.folder, this.#interrupted)) ??
      (await loadDesired(this.host.folder, this.host.record.confirmed));
    if (desired) await this.change(await this.host.survey(this.#targetFor(desired)), { resumed: true });
    else await this.#keepEarlier(await readJournal(this.host, 'rolled-back'));
  }

  /** Changes nothing. Throws `InvalidInput`. */
  propose(manifests: Manifests): Promise<Proposal> {
    return propose(this.host, manifests, { ...this.#options, follows: true });
  }

  async submit(manifests: Manifests, submission: Submission = {}): Promise<Result> {
    const proposal = await this.propose(manifests);
    this.#options.observer.proposed(proposal);
    submission.onValid?.();
    return this.change(proposal, submission);
  }

  async change(survey: Survey, { retry = false, resumed = false }: Submission = {}): Promise<Result> {
    const { host } = this;
    const { observer, probes } = this.#options;
    const encoded = await inTurns(encodeDesired(survey.target.desired));
    const { fingerprint } = encoded;
    const { confirmed } = host.record;
    if (this.#setback?.fingerprint === fingerprint && !retry) return { is: 'held', reason: this.#setback.reason };
    // A confirmed state needs neither journal nor probe, so it returns after a reboot even when the disk is full.
    if (fingerprint === confirmed) {
      const started = performance.now();
      if (retry || (!resumed && this.#setback?.fingerprint !== lateFingerprint(host))) {
        await dropJournal(host, 'rolled-back');
        this.#setback = undefined;
      }
      return this.#kept(survey.target, await this.#repair(survey), performance.now() - started);
    }
    const changing = survey.plan.changes.length > 0;
    const [{ passed, failed }] = await Promise.all([
      tryProbes(changing ? probes : [], PATIENCE_MS.before),
      saveDesired(host.folder, encoded, [confirmed, this.#earlier]),
    ]);
    if (failed.length > 0) observer.unguarded(failed);
    const unproven = ({ conflicts, refused }: Outcome): string[] =>
      probes.length > 0 ? [...conflicts, ...refused].map(entryKey) : [];
    const verdict = await guardedChange(host, survey, { probes: passed, fingerprint, unproven });
    if ('rollback' in verdict) {
      this.#noteRollback(verdict.rollback);
      if (!this.target) await this.#keepEarlier(verdict.rollback.journal);
      return { is: 'rolled-back', reason: verdict.rollback.reason };
    }
    if (changing) this.#earlier = confirmed;
    this.#setback = undefined;
    return this.#kept(survey.target, verdict.kept, verdict.ms);
  }

  async #repair(survey: Survey): Promise<Outcome> {
    const held = this.#setback?.fingerprint === lateFingerprint(this.host) ? this.#setback.reason : undefined;
    const { outcome, rollback } = await repair(this.host, survey, this.#options.probes, held);
    if (rollback) this.#noteRollback(rollback);
    return outcome;
  }

  async #rollBackOnRequest(): Promise<RollbackAnswer> {
    const undone = this.host.record.confirmed;
    const rollback = await rollBackLast(this.host);
    // Later input that changed nothing in the kernel is undone with it.
    this.#noteRollback({ ...rollback, journal: { ...rollback.journal, fingerprint: undone } });
    await this.#keepEarlier(rollback.journal);
    const { outcome } = rollback;
    const inForce = outcome.conflicts.length + outcome.refused.length === 0;
    return { summary: describeCounts(outcome.applied, true), inForce, result: outcomeJson(outcome) };
  }

  #kept(target: Target, outcome: Outcome, ms: number): Result {
    const { observer } = this.#options;
    this.#keep(target);
    observer.changed(outcome.applied, 'input', ms);
    observer.obstructed([...outcome.conflicts, ...outcome.refused], outcome.uplinks);
    return { is: 'kept', outcome };
  }

  /** Where no daemon made the earlier state, what was in force stands in for it. */
  async #keepEarlier(journal: Journal | undefined): Promise<void> {
    if (!journal) return;
    const stored = await loadDesired(this.host.folder, journal.record.confirmed);
    this.#keep(this.#targetFor(stored ?? asDesired(journal.before.own)));
  }

  #targetFor(desired: DesiredState): Target {
    const { node, tables, origins } = this.host.record;
    return { desired, memory: { node, tables, origins }, adopt: this.#options.adopt, prune: this.#options.prune };
  }

  #noteRollback(rollback: Rollback): void {
    this.#noteSetback(rollback.journal, rollback.reason);
    this.#options.observer.rolledBack(rollback);
  }

  #noteSetback({ fingerprint, startedAt }: Journal, reason: string): void {
    this.#setback = { fingerprint, reason, changeAt: startedAt };
  }

  #keep(target: Target): void {
    this.#keeper.keep(target);
    this.#options.observer.keeping(target.desired);
  }
}
