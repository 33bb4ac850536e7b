/** One candidate's claim on a Lease. Others' timestamps are never trusted: expiry is by this process's own clock. */
import { hasStatus } from './api-error.ts';
import type { Client } from './client.ts';
import type { Ref } from './kind.ts';
import { LEASES, type Lease } from './kinds.ts';

export const LEASE_SECONDS = 15;

/** A Lease's times must have six decimals. */
export function microTime(): string {
  return new Date().toISOString().replace('Z', '000Z');
}

export class LeaseClaim {
  readonly #client: Client;
  readonly #ref: Ref;
  readonly #identity: string;
  readonly #seconds: number;
  /** The lease as last read, and when that version was first seen. */
  #seen: { readonly lease: Lease; readonly at: number } | undefined;

  constructor(client: Client, ref: Ref, identity: string, seconds = LEASE_SECONDS) {
    this.#client = client;
    this.#ref = ref;
    this.#identity = identity;
    this.#seconds = seconds;
  }

  get holder(): string | undefined {
    return this.#seen?.lease.spec.holderIdentity || undefined;
  }

  /** Takes or renews the lease. False if another holds it. */
  async take(signal: AbortSignal): Promise<boolean> {
    const lease = await this.#read(signal);
    // This holds for a deleted lease too, whose holder may still be at work.
    if (this.#isHeldByAnother()) return false;
    const now = microTime();
    const renewal = { holderIdentity: this.#identity, leaseDurationSeconds: this.#seconds, renewTime: now };
    const leaseTransitions = lease ? (lease.spec.leaseTransitions ?? 0) + 1 : 0;
    const isOwn = lease?.spec.holderIdentity === this.#identity;
    const spec = isOwn ? renewal : { ...renewal, acquireTime: now, leaseTransitions };
    try {
      const { name, namespace } = this.#ref;
      const created = { metadata: { name, namespace }, spec };
      this.#note(await (lease ? this.#update(lease, spec, signal) : this.#client.create(LEASES, created, signal)));
      return true;
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      await this.#read(signal);
      // Any write conflicts, a label's too: only a new holder means that the lease is lost.
      if (this.holder === this.#identity) throw error;
      return false;
    }
  }

  /** Gives the lease up, if it is still this candidate's. */
  async release(signal: AbortSignal): Promise<void> {
    const lease = await this.#read(signal);
    if (lease?.spec.holderIdentity !== this.#identity) return;
    await this.#update(lease, { holderIdentity: null, leaseDurationSeconds: 1, renewTime: microTime() }, signal);
  }

  #isHeldByAnother(): boolean {
    if (!this.#seen || !this.holder || this.holder === this.#identity) return false;
    const { lease, at } = this.#seen;
    return performance.now() < at + (lease.spec.leaseDurationSeconds ?? this.#seconds) * 1000;
  }

  async #read(signal: AbortSignal): Promise<Lease | undefined> {
    const lease = await this.#client.get(LEASES, this.#ref, signal);
    if (lease) this.#note(lease);
    return lease;
  }

  #note(lease: Lease): void {
    if (lease.metadata.resourceVersion === this.#seen?.lease.metadata.resourceVersion) return;
    this.#seen = { lease, at: performance.now() };
  }

  #update({ metadata: { resourceVersion } }: Lease, spec: object, signal: AbortSignal): Promise<Lease> {
    return this.#client.patch(LEASES, this.#ref, { metadata: { resourceVersion }, spec }, {}, signal);
  }
}
