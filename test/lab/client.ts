/** An HTTP client on a host. */
import { once } from 'node:events';
import { Agent, request, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Echo } from './echo.ts';
import type { Sockets } from './sockets.ts';

export class Client {
  readonly #connect: () => Promise<Socket>;
  readonly #agent: Agent;

  /** Without `keepAlive`, each request has a connection of its own. */
  constructor(sockets: Sockets, { address = '127.0.0.1', port = 8080, keepAlive = false } = {}) {
    this.#connect = () => sockets.connect({ host: address, port });
    this.#agent = Object.assign(new Agent({ keepAlive }), {
      createConnection(_: unknown, done: (error: Error | null, socket?: Socket) => void) {
        sockets.connect({ host: address, port }).then((socket) => done(null, socket), done);
      },
    });
  }

  /** `target` is a host and a path, both sent as they are: `app.example.com/a?b`. */
  async get(target: string, headers: OutgoingHttpHeaders = {}) {
    const [response] = (await once(this.#send(target, headers), 'response')) as [IncomingMessage];
    const body = await text(response);
    const echo = response.statusCode === 200 ? (JSON.parse(body) as Echo) : undefined;
    return { status: response.statusCode!, headers: response.headers, body, echo };
  }

  /** The name of the echo backend that answers, or else the status. */
  async who(target: string, headers?: OutgoingHttpHeaders) {
    const { echo, status } = await this.get(target, headers);
    return echo?.name ?? status;
  }

  /** Sends bytes that no well-behaved client would, and gives all that comes back until the connection closes. */
  async raw(bytes: string) {
    const socket = await this.#connect();
    socket.write(bytes, 'latin1');
    return text(socket);
  }

  /** Opens a websocket, and gives a function that sends a message through it and waits for the answer. */
  async websocket(target: string) {
    const upgrade = this.#send(target, {
      connection: 'Upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': '13',
      'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    });
    const [, socket] = (await once(upgrade, 'upgrade')) as [IncomingMessage, Socket];
    const closed = new Promise<'closed'>((resolve) => socket.on('close', () => resolve('closed')));
    socket.resume();
    return (message: string) => {
      socket.write(message);
      return Promise.race([new Promise((resolve) => socket.once('data', (data) => resolve(String(data)))), closed]);
    };
  }

  #send(target: string, headers: OutgoingHttpHeaders) {
    const [, host, path] = /^([^/]*)(.*)$/s.exec(target)!;
    return request({ agent: this.#agent, path: path || '/', headers: { host, ...headers } }).end();
  }
}
