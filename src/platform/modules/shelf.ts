/** The catalogue, kept up to date. Standbys need it too, for admission. */
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { readCatalogue, type Catalogue, type Downloaded, type Places } from './catalogue.ts';

const POLL_MS = 5000;

export class Shelf {
  readonly #reading: WorkQueue<'folders'>;
  readonly #listeners = new Set<() => void>();
  #catalogue: Catalogue | undefined;

  constructor(
    places: Places,
    log: Logger,
    downloads: () => Promise<readonly Downloaded[]> = () => Promise.resolve([]),
  ) {
    this.#reading = new WorkQueue({
      reconcile: async (key, signal) => {
        const before = this.#catalogue;
        this.#catalogue = await readCatalogue(places, await downloads(), before, signal);
        this.#reading.addAfter(key, POLL_MS);
        if (this.#catalogue !== before) for (const listener of this.#listeners) listener();
      },
      onError: (_, error) => log.error(`cannot read the modules: ${messageOf(error)}`),
      firstRetryMs: POLL_MS,
    });
    this.#reading.add('folders');
  }

  get catalogue(): Catalogue | undefined {
    return this.#catalogue;
  }

  /** Looks at the folders now. */
  async refresh(): Promise<Catalogue | undefined> {
    this.#reading.add('folders');
    await this.#reading.idle();
    return this.#catalogue;
  }

  follow(listener: () => void, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener('abort', () => this.#listeners.delete(listener));
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#reading.run(signal);
  }
}
