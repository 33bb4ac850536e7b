/** Leader election: of all the processes that name one Lease, one at a time does the work. */
import { systemClock, within, WorkQueue } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';
import type { Client } from './client.ts';
import { LEASE_SECONDS, LeaseClaim } from './lease.ts';
import { OutageLog } from './outage.ts';

export interface Election {
  readonly name: string;
  readonly namespace: string;
  /** No two running processes may share one. */
  readonly identity: string;
  readonly log: Logger;
  readonly leaseSeconds?: number;
}

type Work = (signal: AbortSignal) => Promise<void>;

const CAMPAIGN_EVERY_MS = 1000;
const RENEW_EVERY_MS = 2000;
/** What the work has to stop in, before another can begin. */
const STOPPING_MS = 5000;
const RELEASE_TIMEOUT_MS = 3000;

class Candidate {
  readonly #claim: LeaseClaim;
  readonly #log: Logger;
  readonly #lease: string;
  readonly #outage: OutageLog;
  /** Counted from before the last renewal was sent. */
  readonly #stepDownAfterMs: number;

  constructor(client: Client, { name, namespace, identity, log, leaseSeconds = LEASE_SECONDS }: Election) {
    this.#claim = new LeaseClaim(client, { name, namespace }, identity, leaseSeconds);
    this.#stepDownAfterMs = leaseSeconds * 1000 - STOPPING_MS;
    this.#log = log;
    this.#lease = `the lease ${namespace}/${name}`;
    this.#outage = new OutageLog(log, `claim ${this.#lease}`);
  }

  /** Waits for the lease, and gives the time until which it is safely held; undefined if the signal aborts first. */
  async campaign(signal: AbortSignal): Promise<number | undefined> {
    const over = within(signal);
    let heldUntil: number | undefined;
    let holder: string | undefined;
    await this.#keepClaiming(0, CAMPAIGN_EVERY_MS, over.signal, (until) => {
      heldUntil = until;
      if (until !== undefined) return over.abort();
      if (holder === this.#claim.holder) return;
      holder = this.#claim.holder;
      if (holder) this.#log.info(`standing by: ${holder} holds ${this.#lease}`);
    });
    return heldUntil;
  }

  /** Does the work while the lease is held. True if it ended because the lease was lost. */
  async serve(work: Work, heldUntil: number, signal: AbortSignal): Promise<boolean> {
    const term = within(signal);
    // Renewals outlast a stop, since the work may take a while to end.
    const renewals = new AbortController();
    const lose = (why: string): void => {
      this.#log.warn(`lost ${this.#lease}: ${why}`);
      renewals.abort();
      term.abort();
    };
    const stepDownAt = (time: number): (() => void) =>
      systemClock.after(time - systemClock.now(), () => lose(`not renewed for ${this.#stepDownAfterMs / 1000} s`));

    let cancelStepDown = stepDownAt(heldUntil);
    const renewing = this.#keepClaiming(RENEW_EVERY_MS, RENEW_EVERY_MS, renewals.signal, (until) => {
      cancelStepDown();
      if (until === undefined) lose(`${this.#claim.holder ?? 'another'} has taken it`);
      else cancelStepDown = stepDownAt(until);
    });
    this.#log.info(`leading: this process holds ${this.#lease}`);
    let lost: boolean;
    try {
      await work(term.signal);
    } catch (error) {
      // Work may well end by throwing what its aborted requests threw.
      if (!term.signal.aborted) throw error;
      this.#log.debug(`the work under ${this.#lease} ended with: ${messageOf(error)}`);
    } finally {
      cancelStepDown();
      lost = renewals.signal.aborted;
      renewals.abort();
      term.abort();
      await renewing;
      if (!lost) await this.#release();
    }
    return lost;
  }

  /** Claims at intervals, and reports each answer: until when the lease is safely held, or undefined if it is not. */
  async #keepClaiming(
    firstMs: number,
    everyMs: number,
    signal: AbortSignal,
    onAnswer: (heldUntil: number | undefined) => void,
  ): Promise<void> {
    const queue: WorkQueue<string> = new WorkQueue({
      reconcile: async (key) => {
        const heldUntil = systemClock.now() + this.#stepDownAfterMs;
        const taken = await this.#claim.take(signal);
        if (signal.aborted) return;
        if (taken && systemClock.now() >= heldUntil) throw new Error('the answer came too late to rely on');
        this.#outage.worked();
        onAnswer(taken ? heldUntil : undefined);
        queue.addAfter(key, everyMs);
      },
      onError: (_, error) => this.#outage.failed(error),
      maxRetryMs: CAMPAIGN_EVERY_MS,
    });
    queue.addAfter(this.#lease, firstMs);
    await queue.run(signal);
  }

  async #release(): Promise<void> {
    const signal = AbortSignal.timeout(RELEASE_TIMEOUT_MS);
    try {
      // A renewal that was cut short may still land, and conflict with the first try.
      await this.#claim.release(signal).catch(() => this.#claim.release(signal));
    } catch (error) {
      this.#log.warn(`cannot release ${this.#lease}, so the next leader waits until it expires: ${messageOf(error)}`);
    }
  }
}

/**
 * Runs `work` whenever this process holds the lease; its signal aborts before another can. After a loss the work must
 * end, and is then called afresh at the next win. A stop, or work that ends or fails by itself, releases the lease.
 */
export async function lead(client: Client, election: Election, work: Work, signal: AbortSignal): Promise<void> {
  const candidate = new Candidate(client, election);
  while (!signal.aborted) {
    const heldUntil = await candidate.campaign(signal);
    if (heldUntil === undefined || !(await candidate.serve(work, heldUntil, signal))) return;
  }
}
