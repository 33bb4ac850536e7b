/** Slows down what keeps causing itself: a hook that changes values on every run, or an object that another deletes. */
import { systemClock, type Clock } from '../../reconcile/queue.ts';

const FREE = 3;
const CALM_MS = 30_000;
const MAX_DELAY_MS = 300_000;

export class Damper {
  readonly #clock: Clock;
  #count = 0;
  #last = -Infinity;
  #cancel: (() => void) | undefined;

  constructor(clock = systemClock) {
    this.#clock = clock;
  }

  /** Acts at once the first few times, and then after a delay that doubles. Calls meanwhile are merged. */
  call(act: () => void): void {
    if (this.#cancel) return;
    const now = this.#clock.now();
    this.#count = now - this.#last > CALM_MS ? 1 : this.#count + 1;
    const delay = this.#count <= FREE ? 0 : Math.min(500 * 2 ** (this.#count - FREE), MAX_DELAY_MS);
    this.#last = now + delay;
    if (delay === 0) return act();
    this.#cancel = this.#clock.after(delay, () => {
      this.#cancel = undefined;
      act();
    });
  }

  stop(): void {
    this.#cancel?.();
  }
}
