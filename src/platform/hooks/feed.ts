/** Turns one kubernetes binding's changes into triggers, none of them before its Synchronization has succeeded. */
import { WATCH_EVENTS, type KubernetesBinding, type WatchEvent } from '../../api/hook-config.ts';
import type { Trigger } from './triggers.ts';
import { Watch, type Cluster, type Entry } from './watch.ts';

/** With more events than this waiting, further ones are replaced by one Synchronization. */
const MAX_WAITING = 10_000;

export class Feed {
  readonly binding: KubernetesBinding;
  readonly #enqueue: (trigger: Trigger) => void;
  #watch: Watch | undefined;
  #opening: Promise<Watch> | undefined;
  /** While a Synchronization is due, it will tell all. While one runs, events are held. */
  #state: 'due' | 'live' | Trigger[] = 'due';
  #waiting = 0;

  constructor(binding: KubernetesBinding, enqueue: (trigger: Trigger) => void) {
    this.binding = binding;
    this.#enqueue = enqueue;
  }

  get watch(): Watch | undefined {
    return this.#watch;
  }

  async open(cluster: Cluster, signal: AbortSignal): Promise<void> {
    const start = (): Promise<Watch> =>
      Watch.start(cluster, this.binding, signal, (event, entry) => this.#onEvent(event, entry));
    this.#watch ??= await (this.#opening ??= start().finally(() => (this.#opening = undefined)));
  }

  /** Events flow once this has ended. */
  synchronization(): Trigger {
    return {
      binding: this.binding,
      type: 'Synchronization',
      begin: () => {
        this.#state = [];
        return { objects: this.#watch?.snapshot ?? [] };
      },
      end: () => {
        const held = Array.isArray(this.#state) ? this.#state : [];
        this.#state = 'live';
        for (const trigger of held) this.#pass(trigger);
      },
    };
  }

  #onEvent(watchEvent: WatchEvent, entry: Entry): void {
    const { binding } = this;
    const wanted: readonly WatchEvent[] = binding.executeHookOnEvent ?? binding.watchEvent ?? WATCH_EVENTS;
    if (wanted.includes(watchEvent)) this.#pass({ binding, type: 'Event', begin: () => ({ watchEvent, ...entry }) });
  }

  #pass(trigger: Trigger): void {
    if (this.#state === 'due') return;
    if (Array.isArray(this.#state)) return void this.#state.push(trigger);
    if (this.binding.group) return this.#enqueue(trigger);
    if (this.#waiting === MAX_WAITING) {
      this.#state = 'due';
      return this.#enqueue(this.synchronization());
    }
    this.#waiting++;
    this.#enqueue({ ...trigger, end: () => this.#waiting-- });
  }
}
