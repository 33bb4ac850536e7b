/** The controller's HTTP pages: health and metrics for all, and the debug pages for those who may. */
import type { IncomingMessage, RequestListener } from 'node:http';
import { HEALTHY, metricsReply, NOT_FOUND, send, type Reply } from '../telemetry/http.ts';
import { debugReply, failure } from './debug/pages.ts';
import type { Meters } from './metrics.ts';
import type { Standby } from './standby.ts';
import type { Term } from './term.ts';

export interface Roles {
  /** Undefined on a standby. */
  readonly term: () => Term | undefined;
  readonly standby: Standby;
}

type Answer = (request: IncomingMessage, signal: AbortSignal) => Promise<Reply>;

function listenerOf(answer: Answer): RequestListener {
  return (request, response) => {
    const gone = new AbortController();
    response.once('close', () => gone.abort());
    if (request.method !== 'GET') send(response, failure(405, 'use GET'));
    else void answer(request, gone.signal).then((reply) => send(response, reply));
  };
}

function plain(body: string, status = 200): Reply {
  return { status, body, headers: { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' } };
}

/** In Deckhouse's words, which its installer waits for. */
function convergence({ engine, services }: Term): string {
  const tasks = services.queues.list().reduce((sum, queue) => sum + queue.tasks.length, 0);
  if (!engine.hasConverged)
    return engine.plan ? `STARTUP_CONVERGE_IN_PROGRESS: ${tasks} tasks\n` : 'STARTUP_CONVERGE_WAIT_TASKS\n';
  return `STARTUP_CONVERGE_DONE\n${engine.fleet.isSettled ? 'CONVERGE_WAIT_TASK' : `CONVERGE_IN_PROGRESS: ${tasks} tasks`}\n`;
}

export function openPages(roles: Roles, meters: Meters): RequestListener {
  return listenerOf(async ({ url = '', socket }) => {
    const term = roles.term();
    switch (url.replace(/\?.*/, '')) {
      case '/healthz':
        return HEALTHY;
      case '/readyz': {
        const isReady = term ? term.engine.isReady : await roles.standby.leaderIsReady(socket.localPort ?? 0);
        return isReady ? plain('ready\n') : plain(term ? 'the modules are starting\n' : 'no leader is ready\n', 503);
      }
      case '/status/converge':
        return plain(term ? convergence(term) : 'STANDBY\n');
      case '/metrics':
        term?.measure();
        return metricsReply(meters.registry);
      case '/metrics/hooks':
        return plain(term?.services.series.text() ?? '');
      default:
        return NOT_FOUND;
    }
  });
}

/** `gate` gives the refusal, if there is one. */
export function debugPages(
  roles: Roles,
  gate?: (headers: IncomingMessage['headers'], signal: AbortSignal) => Promise<Reply | undefined>,
): RequestListener {
  return listenerOf(async ({ url = '', headers }, signal) => {
    const [refusal, term] = [await gate?.(headers, signal), roles.term()];
    if (refusal) return refusal;
    return term
      ? debugReply(term, url, signal)
      : failure(503, `this is a standby, and ${roles.standby.leader ?? 'nobody'} leads`);
  });
}
