/** Modules' `enabled` scripts. One runs again only when its inputs change, and a slow one holds up no decision. */
import { setTimeout as sleep } from 'node:timers/promises';
import { within } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Home, Sandbox } from '../hooks/sandbox.ts';
import { checksum, type JsonObject } from '../json.ts';
import type { ScriptAnswer } from '../modules/enabling.ts';
import { checkEnded } from '../program.ts';
import { retryDelayMs } from '../queues.ts';

export interface ScriptInputs extends JsonObject {
  readonly VALUES_PATH: JsonObject;
  readonly CONFIG_VALUES_PATH: JsonObject;
}

interface Asked {
  readonly inputs: string;
  readonly stop: AbortController;
  answer?: ScriptAnswer;
}

const FILE = 'enabled';
const PATIENCE_MS = 2000;

async function runScript(
  sandbox: Sandbox,
  home: Home,
  inputs: ScriptInputs,
  signal: AbortSignal,
): Promise<ScriptAnswer> {
  const outputs = ['MODULE_ENABLED_RESULT', 'MODULE_ENABLED_REASON'];
  const ended = await sandbox.run({ home, file: FILE, inputs, outputs }, signal);
  checkEnded('its enabled script', ended);
  const [result, reason] = outputs.map((name) => ended.outputs[name]?.trim().slice(0, 500) ?? '');
  if (!/^(true|false)$/i.test(result ?? ''))
    throw new Error('its enabled script must write true or false to $MODULE_ENABLED_RESULT');
  return {
    enabled: result?.toLowerCase() === 'true',
    message: `its enabled script says no${reason ? `: ${reason}` : ''}`,
  };
}

export class EnabledScripts {
  readonly #sandbox: Sandbox;
  readonly #onAnswer: () => void;
  readonly #asked = new Map<string, Asked>();

  constructor(sandbox: Sandbox, onAnswer: () => void) {
    this.#sandbox = sandbox;
    this.#onAnswer = onAnswer;
  }

  async ask(
    home: Home & { readonly fingerprint: string },
    inputs: ScriptInputs,
    signal: AbortSignal,
  ): Promise<ScriptAnswer> {
    const mark = checksum([home.fingerprint, inputs]);
    let asked = this.#asked.get(home.name);
    if (asked?.inputs !== mark) {
      const wasSlow = asked && !asked.answer;
      asked?.stop.abort();
      asked = { inputs: mark, stop: within(signal) };
      this.#asked.set(home.name, asked);
      const first = this.#keepTrying(home, inputs, asked, 0);
      if (!wasSlow) await Promise.race([first, sleep(PATIENCE_MS, undefined, { ref: false })]);
    }
    return asked.answer ?? { message: 'its enabled script has not ended yet' };
  }

  /** Resolves after one try. */
  async #keepTrying(home: Home, inputs: ScriptInputs, asked: Asked, failures: number): Promise<void> {
    const { signal } = asked.stop;
    try {
      asked.answer = await runScript(this.#sandbox, home, inputs, signal);
    } catch (error) {
      if (signal.aborted) return;
      asked.answer = { message: messageOf(error), failed: true };
      sleep(retryDelayMs(failures + 1), undefined, { signal }).then(
        () => this.#keepTrying(home, inputs, asked, failures + 1),
        () => undefined,
      );
    }
    this.#onAnswer();
  }
}
