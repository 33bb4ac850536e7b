/** A client of HAProxy's runtime socket. Commands are pipelined on one connection, which opens when it is needed. */
import { connect, type Socket } from 'node:net';
import { formatCommand, succeeded, type Command } from './commands.ts';

/** In prompt mode the connection stays open, and this ends each reply. */
const PROMPT = '\n> ';
/** One for each line of a payload. */
const PAYLOAD_PROMPTS = /^(?:\+ )+/;

interface Batch {
  readonly size: number;
  readonly replies: string[];
  readonly resolve: (replies: string[]) => void;
  readonly reject: (error: Error) => void;
}

export class RuntimeSocket {
  readonly #path: string;
  readonly #patienceMs: number;
  #socket: Socket | undefined;
  #batches: Batch[] = [];

  /** `patienceMs` is how long HAProxy may stay silent while it owes a reply. */
  constructor(path: string, patienceMs = 10_000) {
    this.#path = path;
    this.#patienceMs = patienceMs;
  }

  /** The replies, in order. If it rejects, any number of the commands may have been carried out. */
  async send(commands: readonly Command[]): Promise<string[]> {
    if (commands.length === 0) return [];
    const text = commands.map((command) => `${formatCommand(command)}\n`).join('');
    const socket = (this.#socket ??= this.#open());
    return new Promise((resolve, reject) => {
      this.#batches.push({ size: commands.length, replies: [], resolve, reject });
      socket.setTimeout(this.#patienceMs);
      socket.write(text);
    });
  }

  /** Like `send`, but rejects if HAProxy refuses a command. The commands after it have still run. */
  async run(commands: readonly Command[]): Promise<string[]> {
    const replies = await this.send(commands);
    for (const [index, command] of commands.entries()) {
      const reply = replies[index] ?? '';
      if (!succeeded(command, reply)) throw new Error(`HAProxy answered "${command.words.join(' ')}" with: ${reply}`);
    }
    return replies;
  }

  /** Fails the commands in flight. A later command opens a new connection. */
  close(reason = new Error("the connection to HAProxy's socket closed before the reply")): void {
    this.#socket?.destroy();
    this.#socket = undefined;
    for (const { reject } of this.#batches.splice(0)) reject(reason);
  }

  #open(): Socket {
    const socket = connect(this.#path).setEncoding('utf8');
    const fail = (reason?: Error): void => {
      if (this.#socket === socket) this.close(reason);
    };
    let greeted = false;
    let pieces: string[] = [];
    let tail = '';
    socket.on('data', (chunk: string) => {
      const parts = (tail + chunk).split(PROMPT);
      const rest = parts.pop() ?? '';
      for (const part of parts) {
        if (greeted) this.#receive(socket, (pieces.join('') + part).replace(PAYLOAD_PROMPTS, '').trim());
        greeted = true;
        pieces = [];
      }
      // Only the end can be the start of a prompt, so a long reply is searched once.
      pieces.push(rest.slice(0, 1 - PROMPT.length));
      tail = rest.slice(1 - PROMPT.length);
    });
    socket.on('timeout', () => fail(new Error(`HAProxy did not answer on its socket within ${this.#patienceMs} ms`)));
    socket.on('error', fail);
    socket.on('end', fail);
    socket.write('prompt\n');
    return socket;
  }

  #receive(socket: Socket, reply: string): void {
    const [batch] = this.#batches;
    if (!batch || batch.replies.push(reply) < batch.size) return;
    this.#batches.shift();
    if (this.#batches.length === 0) socket.setTimeout(0);
    batch.resolve(batch.replies);
  }
}
