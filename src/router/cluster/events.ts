/** Warning events on Routes and Ingresses. An event is named after what it says, so replicas and restarts add none. */
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasStatus, type Client } from '../../kube/client.ts';
import { recordEvent } from '../../kube/events.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { OutageLog } from '../../kube/outage.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Verdict } from '../verdict.ts';
import { lacksSecret } from './route-status.ts';

export interface Complaint {
  readonly reason: string;
  readonly message: string;
  /** A refusal is told again for each edit of the spec that does not mend it. */
  readonly refusal: boolean;
}

interface Told {
  readonly kind: Kind<unknown>;
  readonly object: KubeObject;
  /** By event ID. Undefined once it is sent. */
  readonly complaints: Map<string, Complaint | undefined>;
}

const MAX_FOR_AN_OBJECT = 20;
const BURST = 100;
const GAP_MS = 100;

export function complaintsOf({ object, routes, warnings }: Verdict): Complaint[] {
  const refusals = routes.flatMap(({ refusal, host, path }) => {
    if (!refusal) return [];
    const what = object.kind === 'Route' ? 'the route' : `the rule for ${host || '*'}${path}`;
    return { reason: refusal.reason, message: `${what} is refused: ${refusal.message}`, refusal: true };
  });
  return [
    ...refusals,
    ...warnings.flatMap(({ reason, message }) => (reason ? { reason, message, refusal: false } : [])),
  ];
}

export class Events {
  readonly #client: Client;
  readonly #router: string;
  readonly #queue: WorkQueue<string>;
  readonly #outage: OutageLog;
  readonly #told = new Map<string, Told>();
  #nextAt = -Infinity;

  constructor(client: Client, routerName: string, log: Logger) {
    this.#client = client;
    this.#router = routerName;
    this.#outage = new OutageLog(log, 'create events');
    this.#queue = new WorkQueue({
      reconcile: (key, signal) => this.#sendOne(key, signal),
      onError: (_, error) => this.#outage.failed(error),
    });
  }

  /** Replaces what is wrong with an object. Only what is new gets an event. */
  tell(key: string, kind: Kind<unknown>, object: KubeObject, all: readonly Complaint[]): void {
    if (all.length === 0) return this.forget(key);
    const earlier = this.#told.get(key)?.complaints;
    const complaints: Told['complaints'] = new Map();
    for (const complaint of all.slice(0, MAX_FOR_AN_OBJECT)) {
      const id = this.#idOf(object, complaint);
      complaints.set(id, earlier?.has(id) ? earlier.get(id) : complaint);
    }
    this.#told.set(key, { kind, object: { metadata: object.metadata }, complaints });
    this.#queue.add(key);
  }

  forget(key: string): void {
    this.#told.delete(key);
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#queue.run(signal);
  }

  #idOf({ metadata: { uid, generation } }: KubeObject, complaint: Complaint): string {
    const gist = lacksSecret(complaint) ? 'no Secret' : [complaint.reason, complaint.message];
    const identity = JSON.stringify([this.#router, uid, complaint.refusal && generation, gist]);
    return createHash('sha256').update(identity).digest('hex').slice(0, 16);
  }

  /** One at a time, so that objects take turns. */
  async #sendOne(key: string, signal: AbortSignal): Promise<void> {
    const told = this.#told.get(key);
    const [id, complaint] = [...(told?.complaints ?? [])].find(([, unsent]) => unsent) ?? [];
    if (!told || !id || !complaint) return;
    const now = performance.now();
    this.#nextAt = Math.max(this.#nextAt, now - BURST * GAP_MS) + GAP_MS;
    if (this.#nextAt > now) await sleep(this.#nextAt - now, undefined, { signal });

    const message = `Router ${this.#router}: ${complaint.message}`;
    const details = { type: 'Warning', reason: complaint.reason, message, component: 'fairlead-router', id } as const;
    try {
      await recordEvent(this.#client, told.kind, told.object, details, signal);
      this.#outage.worked();
    } catch (error) {
      // None of these gets better by trying again, and 409 means that it has been told.
      if (!hasStatus(error, 403, 404, 409, 422)) throw error;
      if (hasStatus(error, 403, 422)) this.#outage.failed(error);
    }
    const current = this.#told.get(key)?.complaints;
    if (current?.has(id)) current.set(id, undefined);
    this.#queue.add(key);
  }
}
