/** Keeps admission up to date by judging again only the claims that a change can affect. */
import { judgeClaims, oldestFirst } from './admission.ts';
import { Grouped } from './grouped.ts';
import { claimedHost, parentDomain, type Claim, type Refusal } from './model.ts';
import type { AdmissionPolicy } from './settings.ts';

function sameClaim(a: Claim, b: Claim): boolean {
  return (
    a.host === b.host &&
    a.wildcard === b.wildcard &&
    a.path === b.path &&
    a.match === b.match &&
    a.termination === b.termination &&
    oldestFirst(a, b) === 0
  );
}

export class Claims<Held extends Claim = Claim> {
  readonly #policy: AdmissionPolicy;
  readonly #claims = new Map<string, Held>();
  readonly #byHost = new Grouped<Claim>();
  readonly #byDomain = new Grouped<Claim>();
  readonly #losers = new Map<string, Refusal>();
  /** Claims that came or went since the last `settle`. */
  #touched: Claim[] = [];

  constructor(policy: AdmissionPolicy) {
    this.#policy = policy;
  }

  /** Sets a route's claim, which must have passed `screen`, or withdraws it. */
  set(key: string, claim: Held | undefined): void {
    const old = this.#claims.get(key);
    if (old && !(claim && sameClaim(old, claim))) {
      this.#claims.delete(key);
      this.#losers.delete(key);
      this.#byHost.delete(claimedHost(old), key);
      this.#byDomain.delete(parentDomain(old.host), key);
      this.#touched.push(old);
    }
    if (!claim) return;
    if (!this.#claims.has(key)) this.#touched.push(claim);
    this.#claims.set(key, claim);
    this.#byHost.set(claimedHost(claim), key, claim);
    this.#byDomain.set(parentDomain(claim.host), key, claim);
  }

  get(key: string): Held | undefined {
    return this.#claims.get(key);
  }

  refusalOf(key: string): Refusal | undefined {
    return this.#losers.get(key);
  }

  /** Judges what changed, and gives the keys whose refusal came, went or changed. */
  settle(): string[] {
    const domains = new Set<string>();
    const hosts = new Set<string>();
    for (const claim of this.#touched) {
      const domain = parentDomain(claim.host);
      if (domains.has(domain) || this.#affectsDomain(claim)) domains.add(domain);
      else hosts.add(claimedHost(claim));
    }
    this.#touched = [];

    const changed: string[] = [];
    const judge = (claims: ReadonlyMap<string, Claim>, bystanders: readonly Claim[]): void => {
      const losers = judgeClaims([...claims.values(), ...bystanders], this.#policy);
      for (const key of claims.keys()) {
        const refusal = losers.get(key);
        if (refusal?.message !== this.#losers.get(key)?.message) changed.push(key);
        if (refusal) this.#losers.set(key, refusal);
        else this.#losers.delete(key);
      }
    };
    for (const domain of domains) judge(this.#byDomain.get(domain), []);
    for (const host of hosts) {
      const domain = parentDomain(host);
      if (domains.has(domain)) continue;
      const winning = this.#wildcardsOver(domain).filter(({ key }) => !this.#losers.has(key));
      judge(this.#byHost.get(host), winning);
    }
    return changed;
  }

  /** Only wildcards tie one host to another, and only by namespace ownership. */
  #wildcardsOver(domain: string): Claim[] {
    return this.#policy.namespaceOwnershipCheck ? [...this.#byHost.get(`*.${domain}`).values()] : [];
  }

  /** A claim that is younger than every wildcard, as a new route's is, cannot change their fate. */
  #affectsDomain(claim: Claim): boolean {
    if (claim.wildcard) return this.#policy.namespaceOwnershipCheck;
    return this.#wildcardsOver(parentDomain(claim.host)).some((wildcard) => oldestFirst(claim, wildcard) < 0);
  }
}
