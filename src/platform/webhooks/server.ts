/** Answers the API server's calls, each by the handler that its path names. */
import type { IncomingMessage, RequestListener } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../../telemetry/errors.ts';
import { send, type Reply } from '../../telemetry/http.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Handlers } from './handlers.ts';
import { admissionPath, conversionPath } from './registration.ts';
import { answerAdmission, answerConversion } from './reviews.ts';

type Route = (body: unknown, signal: AbortSignal) => Promise<object>;

export interface Call {
  readonly path: string;
  readonly body: unknown;
}

export interface ServerOptions {
  readonly log: Logger;
  /** Takes a call that no handler here is known for. With undefined, the call waits for one. */
  readonly forward?: (call: Call, signal: AbortSignal) => Promise<Reply> | undefined;
  readonly onAnswered?: (path: string, answer: object | undefined, seconds: number) => void;
}

const MAX_BODY_BYTES = 16 * 1024 * 1024;
/** Another replica may have registered a handler that this one is still loading. */
const UNKNOWN = { everyMs: 25, withinMs: 3000 };

/** The API server shows the body of an error only if it is text. */
function refusal(status: number, body: string): Reply {
  return { status, body, headers: { 'content-type': 'text/plain; charset=utf-8' } };
}

function routesOf(owner: string, { admissions, conversions }: Handlers): [string, Route][] {
  const stepsOf = (crdName: string): Handlers['conversions'] => conversions.filter((each) => each.crdName === crdName);
  return [
    ...admissions.map((each): [string, Route] => [
      admissionPath(owner, each),
      (body, signal) => answerAdmission(each, body, signal),
    ]),
    ...conversions.map(({ crdName }): [string, Route] => [
      conversionPath(crdName),
      (body, signal) => answerConversion(stepsOf(crdName), body, signal),
    ]),
  ];
}

export class WebhookServer {
  readonly #options: ServerOptions;
  readonly #handlers = new Map<string, Handlers>();
  #routes = new Map<string, Route>();

  constructor(options: ServerOptions) {
    this.#options = options;
  }

  get owners(): string[] {
    return [...this.#handlers.keys()];
  }

  handlersOf(owner: string): Handlers | undefined {
    return this.#handlers.get(owner);
  }

  set(owner: string, handlers: Handlers | undefined): void {
    if (handlers) this.#handlers.set(owner, handlers);
    else this.#handlers.delete(owner);
    // Of two owners that convert one CRD, the first keeps it.
    this.#routes = new Map([...this.#handlers].reverse().flatMap(([name, each]) => routesOf(name, each)));
  }

  readonly listener: RequestListener = (request, response) => {
    const gone = new AbortController();
    response.once('close', () => response.writableEnded || gone.abort());
    void this.#reply(request, gone.signal).then((reply) => send(response, reply));
  };

  async #reply(request: IncomingMessage, signal: AbortSignal): Promise<Reply> {
    const { method, url = '', headers, socket } = request;
    const path = url.replace(/\?.*/, '');
    if (method !== 'POST' || !(socket instanceof TLSSocket)) return refusal(400, 'send a review by POST, over HTTPS');
    if (!(Number(headers['content-length']) <= MAX_BODY_BYTES))
      return refusal(413, `a review needs a Content-Length, within the limit of ${MAX_BODY_BYTES >> 20} MiB`);
    try {
      return await this.#answer({ path, body: await json(request) }, signal);
    } catch (error) {
      // The parser's message quotes the review, which may hold a Secret.
      if (error instanceof SyntaxError) return refusal(400, 'a review must be JSON');
      if (!signal.aborted) this.#options.log.warn(`the webhook ${path} has failed: ${messageOf(error)}`);
      return refusal(500, messageOf(error));
    }
  }

  async #answer(call: Call, signal: AbortSignal): Promise<Reply> {
    const { forward, onAnswered } = this.#options;
    const began = performance.now();
    let route: Route | undefined;
    while (!(route = this.#routes.get(call.path))) {
      const forwarded = forward?.(call, signal);
      if (forwarded) return forwarded;
      if (performance.now() - began > UNKNOWN.withinMs) return refusal(503, 'its handler is not running');
      await sleep(UNKNOWN.everyMs, undefined, { signal });
    }
    let answer: object | undefined;
    try {
      answer = await route(call.body, signal);
      return { status: 200, body: answer };
    } finally {
      onAnswered?.(call.path, answer, (performance.now() - began) / 1000);
    }
  }
}
