/** A resource's Python, loaded in processes that stay for the next call. */
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import path from 'node:path';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { Slots } from '../../kube/slots.ts';
import type { JsonObject } from '../json.ts';

export interface PythonOptions {
  readonly runtimeDir: string;
  readonly onPrinted: (line: string) => void;
}

export type Code = { readonly validate: string } | { readonly convert: readonly { method: string; code: string }[] };

const reply = z.union([z.object({ error: z.string() }), z.object({ answer: z.unknown() })]);

/** `error` is what the user's code raised. */
export type PythonReply = z.infer<typeof reply>;

const MAX_PROCESSES = 4;
const SPARE_MS = 60_000;
const LOAD_SECONDS = 10;
const MAX_PRINTED_LINES = 100;
const MAX_REPLY_LENGTH = 32 * 1024 * 1024;

class Interpreter {
  readonly #child: ChildProcessWithoutNullStreams;
  #settle: ((outcome: string | Error) => void) | undefined;
  #ended: Error | undefined;
  #printed = 0;

  constructor({ runtimeDir, onPrinted }: PythonOptions) {
    const PYTHONPATH = path.join(runtimeDir, 'python');
    const env = { PATH: process.env.PATH, LANG: 'C.UTF-8', PYTHONPATH, PYTHONDONTWRITEBYTECODE: '1' };
    this.#child = spawn('python3', [path.join(runtimeDir, 'handler.py')], { env, cwd: '/', detached: true });
    const { stdin, stdout, stderr } = this.#child;
    this.#child.on('error', (error) => this.end(`cannot start python3: ${error.message}`));
    this.#child.on('exit', (status, name) => this.end(`the handler's process has ended, with ${name ?? status ?? ''}`));
    stdin.on('error', () => undefined);
    let text = '';
    stdout.setEncoding('utf8').on('data', (chunk: string) => {
      text += chunk;
      if (text.length > MAX_REPLY_LENGTH) this.end(`its answer is over the limit of ${MAX_REPLY_LENGTH >> 20} MiB`);
      else if (!chunk.endsWith('\n')) return;
      else this.#settle?.(text);
      text = '';
    });
    createInterface(stderr).on('line', (line) => this.#printed++ < MAX_PRINTED_LINES && onPrinted(line.slice(0, 2000)));
  }

  get isAlive(): boolean {
    return !this.#ended;
  }

  /** One at a time. If it rejects, the process has been ended. */
  async call(fields: object, seconds: number, signal?: AbortSignal): Promise<PythonReply> {
    if (this.#ended) throw this.#ended;
    const late = (): void => this.end(`the handler did not answer within ${seconds} s`);
    const timer = setTimeout(late, seconds * 1000);
    signal?.addEventListener('abort', late);
    this.#printed = 0;
    this.#child.stdin.write(`${JSON.stringify({ ...fields, seconds: Math.ceil(seconds) })}\n`);
    const outcome = await new Promise<string | Error>((resolve) => (this.#settle = resolve));
    clearTimeout(timer);
    signal?.removeEventListener('abort', late);
    if (outcome instanceof Error) throw outcome;
    return reply.parse(JSON.parse(outcome));
  }

  /** With whatever it has started. */
  end(why = 'the handler has been replaced'): void {
    if (this.#ended) return;
    this.#ended = new Error(why);
    this.#settle?.(this.#ended);
    try {
      if (this.#child.pid) process.kill(-this.#child.pid, 'SIGKILL');
    } catch {
      // The group has gone already.
    }
  }
}

export class PythonHandler {
  readonly #code: Code;
  readonly #options: PythonOptions;
  readonly #slots = new Slots(MAX_PROCESSES);
  readonly #idle: Interpreter[] = [];
  readonly #trimming = setTimeout(() => this.#trim(1), SPARE_MS).unref();
  #isClosed = false;

  private constructor(code: Code, options: PythonOptions) {
    this.#code = code;
    this.#options = options;
  }

  /** Rejects with what is wrong with the code. */
  static async load(code: Code, options: PythonOptions): Promise<PythonHandler> {
    const handler = new PythonHandler(code, options);
    handler.#idle.push(await handler.#start());
    return handler;
  }

  /** Rejects if the handler is late or has died. */
  async ask(context: JsonObject, seconds: number, signal: AbortSignal): Promise<PythonReply> {
    await this.#slots.take(signal);
    let interpreter = this.#idle.pop();
    try {
      if (!interpreter?.isAlive) interpreter = await this.#start();
      return await interpreter.call({ context }, seconds, signal);
    } finally {
      if (interpreter?.isAlive) this.#idle.push(interpreter);
      if (this.#isClosed) this.#trim(0);
      else if (this.#idle.length > 1) this.#trimming.refresh();
      this.#slots.release();
    }
  }

  /** Calls that are under way are answered first. */
  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#trimming);
    this.#trim(0);
  }

  #trim(kept: number): void {
    for (const interpreter of this.#idle.splice(kept)) interpreter.end();
  }

  async #start(): Promise<Interpreter> {
    const interpreter = new Interpreter(this.#options);
    const loaded = await interpreter.call(this.#code, LOAD_SECONDS);
    if (!('error' in loaded)) return interpreter;
    interpreter.end();
    throw new Error(loaded.error);
  }
}
