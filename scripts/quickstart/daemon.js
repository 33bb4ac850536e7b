// The `fairlead run` of the quickstart, and its log.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { print, prompt } from './narration.js';

const LOG = 'fairlead.log';
const PATIENCE_MS = 30_000;

export class Daemon {
  #child;
  #exited;
  #shown = 0;

  constructor(args) {
    prompt(`fairlead ${args.join(' ')} &`);
    const log = openSync(LOG, 'a');
    this.#child = spawn('fairlead', [...args, '--log-format', 'text'], { stdio: ['ignore', log, log] });
    this.#exited = once(this.#child, 'exit');
  }

  /** Waits until the log has a new match, and shows the lines that are new. */
  async logged(pattern) {
    const deadline = performance.now() + PATIENCE_MS;
    const unseen = () => readFileSync(LOG, 'utf8').slice(this.#shown);
    const running = () => this.#child.exitCode === null && this.#child.signalCode === null;
    while (!pattern.test(unseen()) && running() && performance.now() < deadline) await sleep(1);
    const text = unseen();
    this.#shown += text.length;
    print(text, 'dim');
    if (!pattern.test(text)) throw new Error(`fairlead ${running() ? 'did not log' : 'ended before'} ${pattern}`);
  }

  /** Gives the exit status. */
  async stop() {
    this.#child.kill();
    return (await this.#exited)[0];
  }
}
