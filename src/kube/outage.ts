import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';
import { ApiError } from './api-error.ts';

/** Logs each way in which a task fails once, however often it is retried, and then that it works again. */
export class OutageLog {
  readonly #log: Logger;
  readonly #task: string;
  readonly #reported = new Set<number | string>();

  /** `task` follows "cannot": "watch nodes". */
  constructor(log: Logger, task: string) {
    this.#log = log;
    this.#task = task;
  }

  failed(error: unknown): void {
    const way = error instanceof ApiError ? error.status : messageOf(error);
    if (!this.#reported.has(way)) this.#log.warn(`cannot ${this.#task}, and will keep trying: ${messageOf(error)}`);
    this.#reported.add(way);
  }

  worked(): void {
    if (this.#reported.size === 0) return;
    this.#log.info(`can ${this.#task} again`);
    this.#reported.clear();
  }
}
