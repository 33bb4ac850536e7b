/** An HTTP client on a host. */
import { once } from 'node:events';
import { Agent, request, type IncomingHttpHeaders, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { connect as connectHttp2, type ClientHttp2Session } from 'node:http2';
import type { Socket } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import { dial, peerOf, type Dialling } from './dial.ts';
import type { Echo } from './echo.ts';
import type { Sockets } from './sockets.ts';

export interface ClientOptions extends Dialling {
  /** Without it, each request has a connection of its own. With it, the first request's host is the SNI. */
  keepAlive?: boolean;
  /** By ALPN over TLS, and else with prior knowledge. */
  http2?: boolean;
}

export interface Request {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: string | Buffer;
}

function split(target: string) {
  const [, host, path] = /^([^/]*)(.*)$/s.exec(target)!;
  return { host, path: path || '/' };
}

function reply(status: number, headers: IncomingHttpHeaders, rawHeaders: string[], bytes: Buffer) {
  const body = bytes.toString();
  const echo = status === 200 && body.startsWith('{"name"') ? (JSON.parse(body) as Echo) : undefined;
  return { status, headers, rawHeaders, bytes, body, echo };
}

export class Client {
  readonly #sockets: Sockets;
  readonly #options: ClientOptions;
  readonly #agent: Agent;
  #session: Promise<ClientHttp2Session> | undefined;

  constructor(sockets: Sockets, options: ClientOptions = {}) {
    this.#sockets = sockets;
    this.#options = options;
    this.#agent = Object.assign(new Agent({ keepAlive: options.keepAlive ?? false }), {
      createConnection: ({ headers }, done: (error: Error | null, socket?: Socket) => void) => {
        this.connect(headers.host).then((socket) => done(null, socket), done);
      },
    });
  }

  /** A client like this one, with connections of its own. `tls` is merged. */
  with(options: ClientOptions) {
    const tls = (this.#options.tls ?? options.tls) && { ...this.#options.tls, ...options.tls };
    return new Client(this.#sockets, { ...this.#options, ...options, tls });
  }

  /** A new connection, past its PROXY line and its handshake. */
  connect(host = '') {
    const { http2, tls } = this.#options;
    return dial(this.#sockets, host, { ...this.#options, tls: tls && http2 ? { ALPNProtocols: ['h2'], ...tls } : tls });
  }

  /** What the peer shows and agrees to when asked for `host`, and offered both versions of HTTP. */
  async handshake(host = '') {
    const tls = { ALPNProtocols: ['h2', 'http/1.1'], ...this.#options.tls };
    const socket = (await dial(this.#sockets, host, { ...this.#options, tls })) as TLSSocket;
    const peer = peerOf(socket);
    socket.destroy();
    return peer;
  }

  /** `target` is a host and a path, both sent as they are: `app.example.com/a?b`. */
  async send(target: string, options: Request = {}) {
    if (this.#options.http2) return this.#sendHttp2(target, options);
    const [response] = (await once(this.#request(target, options), 'response')) as [IncomingMessage];
    const bytes = await buffer(response);
    return {
      ...reply(response.statusCode!, response.headers, response.rawHeaders, bytes),
      trailers: response.trailers,
    };
  }

  get(target: string, headers: OutgoingHttpHeaders = {}) {
    return this.send(target, { headers });
  }

  /** The name of the echo backend that answers, or else the status. */
  async who(target: string, headers?: OutgoingHttpHeaders) {
    const { echo, status } = await this.get(target, headers);
    return echo?.name ?? status;
  }

  /** As `who`, but `closed` if the connection ends with no answer. */
  outcome(target: string, headers?: OutgoingHttpHeaders) {
    return this.who(target, headers).catch((error: NodeJS.ErrnoException) => {
      if (/^(?:ECONNRESET|EPIPE|ERR_SSL_|ERR_HTTP2_)/.test(error.code ?? '')) return 'closed';
      throw error;
    });
  }

  /** Sends bytes that no well-behaved client would, and gives all that comes back until the connection closes. */
  async raw(bytes: string, sni?: string) {
    const socket = await this.connect(sni);
    socket.write(bytes, 'latin1');
    return text(socket);
  }

  /** Opens a websocket, and gives a function that sends a message through it and waits for the answer. */
  async websocket(target: string) {
    const headers = {
      connection: 'Upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': '13',
      'sec-websocket-key': Buffer.alloc(16).toString('base64'),
    };
    const upgrade = this.#request(target, { headers });
    upgrade.on('response', ({ statusCode }) => upgrade.destroy(new Error(`the upgrade got ${statusCode}`)));
    const [, socket] = (await once(upgrade, 'upgrade')) as [IncomingMessage, Socket];
    const closed = new Promise<'closed'>((resolve) => socket.on('close', () => resolve('closed')));
    socket.resume();
    const say = (message: string) => {
      socket.write(message);
      return Promise.race([new Promise((resolve) => socket.once('data', (data) => resolve(String(data)))), closed]);
    };
    return Object.assign(say, { closed, close: () => void socket.destroy() });
  }

  /** Opens an HTTP/2 stream, and leaves both of its directions to the caller. */
  async stream(target: string, { method = 'GET', headers }: Request = {}) {
    const { host, path } = split(target);
    const { keepAlive, tls } = this.#options;
    const session = await (keepAlive ? (this.#session ??= this.#newSession(host)) : this.#newSession(host));
    const head = { ':method': method, ':scheme': tls ? 'https' : 'http', ':authority': host, ':path': path };
    const stream = session.request({ ...head, ...headers });
    return keepAlive ? stream : stream.on('close', () => session.close());
  }

  async #newSession(host: string) {
    const socket = await this.connect(host);
    if (this.#options.tls && (socket as TLSSocket).alpnProtocol !== 'h2') throw new Error(`${host} does not offer h2`);
    return connectHttp2('http://localhost', { createConnection: () => socket }).on('error', () => {});
  }

  async #sendHttp2(target: string, options: Request) {
    const stream = await this.stream(target, options);
    let headers: IncomingHttpHeaders = {};
    let trailers: IncomingHttpHeaders = {};
    stream.on('response', (given) => (headers = given)).on('trailers', (given) => (trailers = given));
    if (!stream.writableEnded) stream.end(options.body);
    const bytes = await buffer(stream);
    if (!headers[':status']) throw Object.assign(new Error('the stream ended with no answer'), { code: 'ECONNRESET' });
    return { ...reply(Number(headers[':status']), headers, [], bytes), trailers };
  }

  #request(target: string, { method = 'GET', headers, body }: Request) {
    const { host, path } = split(target);
    return request({ agent: this.#agent, method, path, headers: { host, ...headers } }).end(body);
  }
}
