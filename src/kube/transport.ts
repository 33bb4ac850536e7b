/** HTTP to the API server: credentials, limits on concurrency, timeouts, and waiting when the server asks for it. */
import { setMaxListeners } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../telemetry/errors.ts';
import type { ClusterAccess } from './access.ts';
import { ApiError, errorOf } from './api-error.ts';
import { Connections, type Address, type Dial } from './connections.ts';
import { splitItems } from './list-items.ts';
import { Slots } from './slots.ts';

/** Requests wait only for others of their own lane, so neither a lease nor a watch is held up by bulk writes. */
export type Lane = 'objects' | 'leases' | 'informers';

export interface Call {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly lane: Lane;
  readonly query?: Readonly<Record<string, string | undefined>>;
  readonly body?: object;
  readonly contentType?: string;
  readonly accept?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly signal: AbortSignal | undefined;
}

/** How long the server may stay silent. A lease must have time for a second try before it runs out. */
const SILENCE_MS: Readonly<Record<Lane, number>> = { objects: 30_000, leases: 4000, informers: 30_000 };
const CONCURRENT_OBJECT_REQUESTS = 32;
const MAX_ATTEMPTS = 10;
const MAX_RETRY_AFTER_SECONDS = 30;

export class Transport {
  readonly #access: ClusterAccess;
  readonly #connections: Connections;
  readonly #slots: Partial<Record<Lane, Slots>> = { objects: new Slots(CONCURRENT_OBJECT_REQUESTS) };
  #closed = false;

  constructor(access: ClusterAccess, dial: Dial) {
    this.#access = access;
    this.#connections = new Connections(access, dial);
  }

  get address(): Address {
    return this.#connections.address;
  }

  json(call: Call): Promise<unknown> {
    return this.#call(call, json);
  }

  text(call: Call): Promise<string> {
    return this.#call(call, text);
  }

  /** Hands over each item of a list as it arrives, and gives the list without them. */
  items(call: Call, onItem: (item: unknown) => void): Promise<unknown> {
    return this.#call(call, async (response): Promise<unknown> =>
      JSON.parse(await splitItems(response.setEncoding('utf8'), (text) => onItem(JSON.parse(text)))),
    );
  }

  /** Hands over each line as it arrives, until the server ends the response. */
  lines(call: Call, onLine: (line: string) => void): Promise<void> {
    return this.#call(call, async (response) => {
      let partial = '';
      for await (const chunk of response.setEncoding('utf8')) {
        const lines = String(chunk).split('\n');
        lines[0] = partial + (lines[0] ?? '');
        partial = lines.pop() ?? '';
        for (const line of lines) if (line) onLine(line);
      }
    });
  }

  close(): void {
    this.#closed = true;
    this.#connections.destroy();
  }

  async #call<T>(call: Call, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { signal, lane } = call;
    // One signal commonly governs thousands of requests, which Node would report as a leak.
    if (signal) setMaxListeners(0, signal);
    await this.#slots[lane]?.take(signal);
    try {
      for (let attempt = 1; ; attempt++) {
        const response = await this.#send(call);
        const status = response.statusCode ?? 0;
        if (status >= 200 && status < 300) return await read(response);
        // A proxy in front of the server may not answer in JSON.
        const refusal = errorOf(await json(response).catch(() => undefined), status);
        if (status === 401) this.#access.credentials.forget?.();
        if (status !== 429 || attempt === MAX_ATTEMPTS) throw refusal;
        // The slot stays taken, so that an overloaded server gets fewer requests.
        const seconds = Math.min(Number(response.headers['retry-after']) || 1, MAX_RETRY_AFTER_SECONDS);
        await sleep(seconds * 1000, undefined, { signal });
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof ApiError) || error.status === 401) this.#connections.dropIdle();
      if (error instanceof ApiError) throw error;
      throw new ApiError(0, `no answer from the API server at ${this.#access.server.host}: ${messageOf(error)}`);
    } finally {
      this.#slots[lane]?.release();
    }
  }

  async #send(call: Call): Promise<IncomingMessage> {
    const { method, path, lane, query = {}, body, contentType, accept, signal } = call;
    const { server, credentials } = this.#access;
    const token = await credentials.token();
    signal?.throwIfAborted();
    if (this.#closed) throw new Error('the client is closed');

    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
    const payload = body && JSON.stringify(body);
    const headers = {
      ...call.headers,
      host: server.host,
      accept: accept ?? 'application/json',
      'user-agent': 'fairlead',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(payload && {
        'content-type': contentType ?? 'application/json',
        'content-length': Buffer.byteLength(payload),
      }),
    };
    const target = `${server.pathname.replace(/\/$/, '')}${path}${search.size > 0 ? '?' : ''}${search.toString()}`;

    return new Promise((resolve, reject) => {
      const sent = request({ ...this.address, method, path: target, headers, agent: this.#connections });
      let response: IncomingMessage | undefined;
      // A request that is still connecting would report its end only once it has connected.
      const giveUp = (why: string): void => {
        const error = new Error(why);
        (response ?? sent).destroy(error);
        reject(error);
      };
      const onAbort = (): void => giveUp('aborted');
      signal?.addEventListener('abort', onAbort);
      const silence = setTimeout(() => giveUp(`silent for ${SILENCE_MS[lane] / 1000} s`), SILENCE_MS[lane]);
      const heard = (): void => void silence.refresh();
      sent.on('response', (answer) => {
        const { socket } = answer;
        socket.on('data', heard);
        sent.on('close', () => socket.off('data', heard));
        resolve((response = answer));
      });
      sent.on('error', reject).on('close', () => {
        clearTimeout(silence);
        signal?.removeEventListener('abort', onAbort);
      });
      sent.end(payload);
    });
  }
}
