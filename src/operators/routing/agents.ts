/** Which nodes have an agent that is alive. */
import { AGENT_LEASE } from '../../kube/routing.ts';
import type { Clock } from '../../reconcile/queue.ts';
import type { Liveness } from './waves.ts';

const DURATION_MS = AGENT_LEASE.durationSeconds * 1000;

/** A renewal counts from when it is seen, so a node's clock matters only for the Leases that were there at the start. */
export class Agents {
  readonly #clock: Clock;
  readonly #startedAt: number;
  readonly #renewedAt = new Map<string, number>();

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#startedAt = clock.now();
  }

  renewed(node: string, agoMs: number): void {
    this.#renewedAt.set(node, this.#clock.now() - agoMs);
  }

  stopped(node: string): void {
    this.#renewedAt.delete(node);
  }

  /** After an outage of the API server every Lease has run out, and taking that for death would skip all the waves. */
  liveness(node: string): Liveness {
    const [renewedAt, now] = [this.#renewedAt.get(node), this.#clock.now()];
    if (renewedAt === undefined) return 'down';
    if (now - renewedAt < DURATION_MS) return 'alive';
    return now - this.#startedAt < AGENT_LEASE.renewMs * 1.5 ? 'unsure' : 'down';
  }
}
