/** Keeps the statuses of one kind in line with what the router serves. */
import { isDeepStrictEqual } from 'node:util';
import { hasStatus, type Client } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import type { Kind, Ref } from '../../kube/kind.ts';
import { OutageLog } from '../../kube/outage.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { keyOf, type RouteSource } from '../objects.ts';
import type { Verdict } from '../verdict.ts';
import type { Held } from './held.ts';
import type { Replicas } from './replicas.ts';
import { statusSender, type SendStatus } from './status-sender.ts';

/** What the status said for this router when it was last right. */
export type Agreed = 'unknown' | 'nothing' | 'something';

export interface WriterOptions<Status> {
  readonly client: Client;
  readonly name: RouteSource['kind'];
  readonly kind: Kind<Held<RouteSource, Status>>;
  readonly informer: Informer<Held<RouteSource, Status>>;
  readonly replicas: Replicas;
  readonly log: Logger;
  readonly owns: (object: RouteSource) => boolean;
  /** All that the router has to say of a verdict, as text. Empty for nothing. */
  readonly stance: (verdict: Verdict) => string;
  /** The status to write, or undefined if it is right. */
  readonly plan: (held: Held<RouteSource, Status>, verdict: Verdict | undefined, agreed: Agreed) => object | undefined;
}

interface Progress {
  readonly ref: Ref;
  verdict?: Verdict;
  /** The stance that the status last agreed with, and that status. Only a change of the status alone is a dispute. */
  agreed?: { readonly stance: string; readonly status: unknown };
  /** The write that is due. A repair is made `at` a time, and anything else when it is this replica's turn. */
  due?: { readonly stance: string; readonly since: number; at?: number };
  repairs?: { readonly count: number; readonly last: number };
}

const CONCURRENCY = 16;
/** It also lets this replica's watches catch up with one that knows better. */
const FIRST_REPAIR_MS = 500;
const MAX_REPAIR_MS = 30_000;
const CALM_MS = 120_000;

export class StatusWriter<Status> {
  readonly #options: WriterOptions<Status>;
  readonly #send: SendStatus<Held<RouteSource, Status>>;
  readonly #queue: WorkQueue<string>;
  readonly #outage: OutageLog;
  readonly #progress = new Map<string, Progress>();

  constructor(options: WriterOptions<Status>) {
    const { client, kind, replicas, log } = options;
    this.#options = options;
    this.#send = statusSender(client, kind, replicas.manager);
    this.#outage = new OutageLog(log, `write the status of ${kind.plural}`);
    this.#queue = new WorkQueue({
      concurrency: CONCURRENCY,
      reconcile: (key, signal) => this.#reconcile(key, signal),
      // After a conflict the watch brings the newer version, and with it another try.
      onError: (_, error) => {
        if (!hasStatus(error, 404, 409)) this.#outage.failed(error);
      },
    });
  }

  /** From the informer. */
  changed(now: Held<RouteSource, Status> | undefined, before: Held<RouteSource, Status> | undefined): void {
    const { name, replicas } = this.#options;
    const metadata = (now ?? before)?.metadata;
    if (!metadata) return;
    const key = keyOf({ kind: name, metadata });
    if (now?.metadata.uid !== before?.metadata.uid) {
      replicas.settle(key);
      if (now) this.#progress.set(key, { ref: { name: metadata.name, namespace: metadata.namespace } });
      else this.#progress.delete(key);
    } else if (replicas.who(now?.writer) === 'newer' && !isDeepStrictEqual(now?.status, before?.status)) {
      replicas.heard(now?.writer);
    }
    if (now) this.#queue.add(key);
  }

  /** From the router, once it serves what the verdict says. */
  live(key: string, verdict: Verdict | undefined): void {
    const progress = this.#progress.get(key);
    if (!progress) return;
    progress.verdict = verdict;
    this.#queue.add(key);
  }

  /** For a change in what `plan` depends on. */
  recheckAll(): void {
    for (const key of this.#progress.keys()) this.#queue.add(key);
  }

  /** Call it once the router serves: before that, no verdict does not mean that an object is another router's. */
  run(signal: AbortSignal): Promise<void> {
    return this.#queue.run(signal);
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<void> {
    const { informer, replicas, owns, plan } = this.#options;
    const progress = this.#progress.get(key);
    const held = progress && informer.get(progress.ref.name, progress.ref.namespace);
    if (!held) return;
    const { verdict, agreed } = progress;
    // The router has yet to catch up with this version, and will say when it has.
    if (verdict ? verdict.object !== held.object : held.object && owns(held.object)) return;

    const stance = verdict ? this.#options.stance(verdict) : '';
    const status = plan(held, verdict, agreed === undefined ? 'unknown' : agreed.stance ? 'something' : 'nothing');
    let settled = held;
    if (status) {
      const wait = this.#timeFor(key, progress, stance, held) - performance.now();
      if (wait === Infinity) return;
      if (wait > 0) return this.#queue.addAfter(key, wait);
      settled = await this.#send(held, status, signal);
      informer.observe(settled);
      this.#outage.worked();
    }
    progress.agreed = { stance, status: settled.status };
    progress.due = undefined;
    replicas.settle(key);
  }

  #timeFor(key: string, progress: Progress, stance: string, held: Held<RouteSource, Status>): number {
    const { replicas, log } = this.#options;
    const { status, writer: manager } = held;
    if (progress.due?.stance === stance) return progress.due.at ?? replicas.turnFor(progress.due.since);
    const now = performance.now();
    const due: Progress['due'] = (progress.due = { stance, since: now });
    replicas.settle(key);
    const writer = replicas.who(manager);
    if (isDeepStrictEqual(progress.agreed?.status, status) || progress.agreed?.stance !== stance)
      return replicas.turnFor(now);

    log.debug(`the status of ${key} was changed by ${manager ?? 'someone else'}`);
    if (writer === 'newer') {
      replicas.yieldTo(key, () => {
        due.at = 0;
        this.#queue.add(key);
      });
      return (due.at = Infinity);
    }
    // An older replica gives way, so only a stranger can keep up a fight.
    const { count = 0, last = -Infinity } = progress.repairs ?? {};
    const earlier = writer === 'stranger' && now - last < CALM_MS ? count : 0;
    progress.repairs = { count: earlier + 1, last: now };
    if (earlier === 2) log.warn(`something else keeps changing the status of ${key}: has another router this name?`);
    return (due.at = now + Math.min(FIRST_REPAIR_MS * 4 ** earlier, MAX_REPAIR_MS));
  }
}
