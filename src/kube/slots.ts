/** Bounds how many requests run at once. The others wait in order, and cost no socket and no timer meanwhile. */
export class Slots {
  readonly #waiting = new Set<() => void>();
  #free: number;

  constructor(count: number) {
    this.#free = count;
  }

  /** Waits for a slot, which `release` must give back. */
  async take(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    const granted = await new Promise<boolean>((resolve) => {
      const settle = (outcome: boolean): void => {
        this.#waiting.delete(grant);
        signal?.removeEventListener('abort', leave);
        resolve(outcome);
      };
      const grant = (): void => settle(true);
      const leave = (): void => settle(false);
      this.#waiting.add(grant);
      signal?.addEventListener('abort', leave);
    });
    if (!granted) signal?.throwIfAborted();
  }

  release(): void {
    const [next] = this.#waiting;
    if (next) next();
    else this.#free++;
  }
}
