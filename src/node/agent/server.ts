/** ipruler's HTTP API, and Fairlead's additions to it. */
import type { IncomingMessage, RequestListener } from 'node:http';
import { MAX_REQUEST_BYTES } from '../../manifests/limits.ts';
import { decodeText } from '../../manifests/sources.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { HEALTHY, metricsReply, NOT_FOUND, send, type Reply } from '../../telemetry/http.ts';
import { checkAccess, type AccessSettings, type Refusal } from './access.ts';
import { openApiDocument } from './openapi.ts';
import { badRequest, cleanup, failure, status, update, type Agent, type Options } from './operations.ts';

/** The bodies that may wait for their turn, in all. */
const MAX_WAITING_BYTES = 16 * MAX_REQUEST_BYTES;
const LOGGED_REFUSALS_PER_SECOND = 10;

const TOO_LARGE = failure(413, `the body is larger than the limit of ${MAX_REQUEST_BYTES / 1024 / 1024} MiB`);
const SWITCH_VALUES = new Map([
  ...['', 'true', '1', 'all'].map((word) => [word, true] as const),
  ['false', false],
  ['0', false],
]);

class Rejection extends Error {
  readonly reply: Reply;

  constructor(reply: Reply) {
    super('the request was rejected');
    this.reply = reply;
  }
}

/** A misspelt `dryRun` must not make the change for real, so anything unknown is an error. */
function optionsOf(query: string): Options {
  const options = { dryRun: false, retry: false };
  for (const [name, text] of new URLSearchParams(query)) {
    const value = SWITCH_VALUES.get(text.toLowerCase());
    if (name !== 'dryRun' && name !== 'retry')
      throw new Rejection(badRequest(`unknown parameter ${name}: there are dryRun and retry`));
    if (value === undefined) throw new Rejection(badRequest(`${name} must be true or false`));
    options[name] ||= value;
  }
  return options;
}

async function readBody(request: IncomingMessage, onChunk: (bytes: number) => void): Promise<string> {
  if (Number(request.headers['content-length']) > MAX_REQUEST_BYTES) throw new Rejection(TOO_LARGE);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Destroying the request on the way out would take the connection with it, before the answer is sent.
    for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > MAX_REQUEST_BYTES) throw new Rejection(TOO_LARGE);
      onChunk(chunk.length);
      chunks.push(chunk);
    }
    return decodeText(Buffer.concat(chunks));
  } catch (error) {
    request.resume();
    throw error instanceof Rejection
      ? error
      : new Rejection(badRequest(`the body cannot be read as UTF-8 text: ${messageOf(error)}`));
  }
}

/** Every refusal is counted, but a flood of them must not fill the disk. */
function refusalReporter({
  metrics,
  log,
}: Agent): (request: IncomingMessage, route: string, refusal: Refusal) => Reply {
  let window = { second: 0, logged: 0 };
  return ({ socket: { remoteAddress: from = '' } }, route, { reason, status: code, message }) => {
    metrics.refusals.labels(reason).inc();
    const second = Math.floor(performance.now() / 1000);
    if (second !== window.second) window = { second, logged: 0 };
    if (window.logged++ < LOGGED_REFUSALS_PER_SECOND)
      log.warn({ from, reason }, `refused ${route} from ${from}: ${message}`);
    return { ...failure(code, message), headers: code === 401 ? { 'www-authenticate': 'Bearer' } : undefined };
  };
}

export function apiHandler(agent: Agent, access: AccessSettings): RequestListener {
  const refuse = refusalReporter(agent);
  let waitingBytes = 0;

  const receiveUpdate = async (request: IncomingMessage, query: string): Promise<Reply> => {
    const options = optionsOf(query);
    let bytes = 0;
    try {
      const text = await readBody(request, (size) => {
        bytes += size;
        if ((waitingBytes += size) > MAX_WAITING_BYTES)
          throw new Rejection(failure(503, 'too many updates are waiting: try again'));
      });
      return await update(agent, text, options);
    } finally {
      waitingBytes -= bytes;
    }
  };

  const routes = new Map<string, (request: IncomingMessage, query: string) => Reply | Promise<Reply>>([
    ['POST /update', receiveUpdate],
    ['POST /cleanup', (_, query) => cleanup(agent, optionsOf(query))],
    ['GET /status', () => status(agent)],
    ['GET /metrics', () => metricsReply(agent.metrics.registry)],
    ['GET /openapi.json', () => ({ status: 200, body: openApiDocument() })],
  ]);

  const answer = async (request: IncomingMessage): Promise<Reply> => {
    const [, path = '', query = ''] = /^([^?]*)\??(.*)$/.exec(request.url ?? '') ?? [];
    const route = `${request.method ?? ''} ${path}`;
    if (route === 'GET /health') return HEALTHY;
    const handle = routes.get(route);
    if (!handle) return NOT_FOUND;
    const refusal = await checkAccess(request, access);
    if (refusal) return refuse(request, route, refusal);
    return handle(request, query);
  };

  return (request, response) =>
    void answer(request)
      .catch((error: unknown) => {
        if (error instanceof Rejection) return error.reply;
        agent.reporter.failed(error);
        return failure(500, messageOf(error));
      })
      .then((reply) => send(response, reply));
}
