/** The transitions that are settled, and that nobody is told of until the proxy serves them. */
import type { Transition } from './verdict.ts';

interface Entry {
  readonly transition: Transition;
  /** When the first event came that changes how it is served. */
  readonly since: number | undefined;
}

function routeKeysOf({ before, after }: Transition): string[] {
  return [...(before?.routes ?? []), ...(after?.routes ?? [])].map(({ key }) => key);
}

export class Backlog {
  readonly #entries = new Map<string, Entry>();

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** Several transitions of one object become one. `changed` has the keys of the routes that the proxy was given. */
  add(transitions: readonly Transition[], changed: Pick<Set<string>, 'has'>, time: number | undefined): void {
    for (const transition of transitions) {
      const earlier = this.#entries.get(transition.key);
      this.#entries.set(transition.key, {
        transition: earlier ? { ...transition, before: earlier.transition.before } : transition,
        since: earlier?.since ?? (routeKeysOf(transition).some((key) => changed.has(key)) ? time : undefined),
      });
    }
  }

  /** Takes out those with no pending route. */
  takeLive(isPending: (routeKey: string) => boolean): Entry[] {
    const live = [...this.#entries.values()].filter(({ transition }) => !routeKeysOf(transition).some(isPending));
    for (const { transition } of live) this.#entries.delete(transition.key);
    return live;
  }
}
