/** Notices when another program keeps undoing a repair, and makes the repairs of that entry wait longer and longer. */
import type { Clock } from '../../reconcile/queue.ts';
import { entryKey } from '../describe.ts';
import type { Change, Entry, Obstacle, Plan } from '../model.ts';

const FREE_REPAIRS = 8;
const [FIRST_WAIT_MS, LONGEST_WAIT_MS, FORGET_AFTER_MS] = [500, 30_000, 60_000];
/** Past this many, only the limit on the rate of passes holds the repairs back. */
const MAX_TRACKED = 10_000;

interface Fight {
  repairs: number;
  /** Whether someone has touched the entry since its last repair. */
  touched: boolean;
  lastAt: number;
  waitUntil: number;
  opponent?: string;
}

export class Fights {
  readonly #fights = new Map<string, Fight>();
  readonly #clock: Clock;
  readonly #nameOf: (sender: number) => string | undefined;

  constructor(clock: Clock, nameOf: (sender: number) => string | undefined) {
    this.#clock = clock;
    this.#nameOf = nameOf;
  }

  /** What the kernel does by itself, as when a link goes down, is no fight. */
  touched(entry: Entry, sender: number): void {
    const fight = sender === 0 ? undefined : this.#track(entry);
    if (!fight) return;
    if (!fight.touched && fight.repairs >= FREE_REPAIRS - 1) fight.opponent ??= this.#nameOf(sender);
    fight.touched = true;
  }

  repaired(changes: readonly Change[]): void {
    for (const change of changes) {
      // The kernel does not say who changed a link, so every repair of a VLAN or an address counts.
      const ofLink = change.kind === 'vlan' || (change.kind === 'address' && change.action === 'add');
      const fight = ofLink
        ? this.#track(change)
        : this.#fights.size > 0
          ? this.#fights.get(entryKey(change))
          : undefined;
      if (!fight || !(fight.touched || ofLink)) continue;
      fight.touched = false;
      fight.lastAt = this.#clock.now();
      const excess = ++fight.repairs - FREE_REPAIRS;
      if (excess >= 0) fight.waitUntil = fight.lastAt + Math.min(FIRST_WAIT_MS * 2 ** excess, LONGEST_WAIT_MS);
    }
  }

  /** How long the entry's next repair has to wait. */
  wait(entry: Entry): number {
    return Math.max((this.#fights.get(entryKey(entry))?.waitUntil ?? 0) - this.#clock.now(), 0);
  }

  /** The plan without the changes that have to wait, those as obstacles, and the time until the first may be made. */
  holdBack(plan: Plan): { plan: Plan; held: Obstacle[]; waitMs: number } {
    const now = this.#clock.now();
    for (const [key, { lastAt }] of this.#fights) if (now - lastAt > FORGET_AFTER_MS) this.#fights.delete(key);
    const held: Obstacle[] = [];
    const waiting = new Set<Change | undefined>();
    let waitMs = Infinity;
    for (const change of [...this.#fights.values()].some(({ waitUntil }) => waitUntil > now) ? plan.changes : []) {
      const wait = this.wait(change);
      if (wait > 0 || waiting.has(change.needs)) waiting.add(change);
      if (wait === 0) continue;
      waitMs = Math.min(waitMs, wait);
      const opponent = this.#fights.get(entryKey(change))?.opponent ?? 'another program';
      held.push({
        ...change,
        reason: `conflict with ${opponent}, which keeps undoing this; backing off between repairs`,
      });
    }
    const changes = waiting.size === 0 ? plan.changes : plan.changes.filter((change) => !waiting.has(change));
    return { plan: { ...plan, changes }, held, waitMs };
  }

  #track(entry: Entry): Fight | undefined {
    const [key, now] = [entryKey(entry), this.#clock.now()];
    const known = this.#fights.get(key);
    if (known && now - known.lastAt <= FORGET_AFTER_MS) return known;
    if (!known && this.#fights.size >= MAX_TRACKED) return undefined;
    const fight = { repairs: 0, touched: false, lastAt: now, waitUntil: 0 };
    this.#fights.set(key, fight);
    return fight;
  }
}
