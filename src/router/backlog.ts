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
  /** The keys of the entries that have changed since they were last looked at. */
  readonly #fresh = new Set<string>();
  /** For each of the others, one route that it waits for. */
  readonly #awaited = new Map<string, string>();

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** Several transitions of one object become one. `changed` has the keys of the routes that the proxy was given. */
  add(transitions: readonly Transition[], changed: Pick<Set<string>, 'has'>, time: number | undefined): void {
    for (const transition of transitions) {
      const earlier = this.#entries.get(transition.key);
      this.#fresh.add(transition.key);
      this.#entries.set(transition.key, {
        transition: earlier ? { ...transition, before: earlier.transition.before } : transition,
        since: earlier?.since ?? (routeKeysOf(transition).some((key) => changed.has(key)) ? time : undefined),
      });
    }
  }

  /** Takes out those with no pending route. `applied` has the routes that the proxy has taken since the last call. */
  takeLive(applied: Iterable<string>, isPending: (routeKey: string) => boolean): Entry[] {
    for (const routeKey of applied) {
      const key = this.#awaited.get(routeKey);
      if (key !== undefined && this.#awaited.delete(routeKey)) this.#fresh.add(key);
    }
    const live: Entry[] = [];
    for (const key of this.#fresh) {
      const entry = this.#entries.get(key);
      const pending = entry && routeKeysOf(entry.transition).find(isPending);
      if (pending !== undefined) this.#awaited.set(pending, key);
      else if (entry && this.#entries.delete(key)) live.push(entry);
    }
    this.#fresh.clear();
    return live;
  }
}
