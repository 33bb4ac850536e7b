/** Sockets on a host that the test's own process holds, so that clients and backends are plain code in the test. */
import type { ListenOptions, Server, Socket, TcpNetConnectOpts } from 'node:net';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import type { Host } from './host.ts';
import { Process } from './process.ts';

export class Sockets {
  readonly #opener: Process;
  readonly #waiting = new Map<number, { resolve: (handle: unknown) => void; reject: (error: Error) => void }>();
  readonly #open = new Set<Socket>();
  #nextId = 0;

  constructor(host: Host) {
    const script = path.join(import.meta.dirname, 'socket-opener.js');
    this.#opener = new Process([...host.enter, process.execPath, script], { stdio: ['ignore', 'pipe', 'pipe', 'ipc'] });
    this.#opener.child.on('message', ({ id, error }: { id: number; error?: string }, handle) => {
      if (error) this.#waiting.get(id)?.reject(new Error(error));
      else this.#waiting.get(id)?.resolve(handle);
      this.#waiting.delete(id);
    });
    onTestFinished(async () => {
      for (const socket of this.#open) socket.destroy();
      await this.#opener.stop('SIGKILL');
    });
  }

  async connect(options: TcpNetConnectOpts) {
    return this.#track((await this.#ask(false, options)) as Socket);
  }

  async listen(options: ListenOptions) {
    const server = (await this.#ask(true, options)) as Server;
    onTestFinished(() => void server.close());
    return server.on('connection', (socket) => this.#track(socket));
  }

  #ask(listen: boolean, options: object) {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      // With no callback, a send to an opener that has ended would be an error of the process.
      this.#opener.child.send({ id, listen, options }, (error) => error && reject(error));
    });
  }

  #track(socket: Socket) {
    this.#open.add(socket);
    return socket.on('error', () => {}).on('close', () => this.#open.delete(socket));
  }
}
