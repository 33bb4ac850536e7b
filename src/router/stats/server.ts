/** The stats port: health and readiness for anyone, and metrics and inspection for those who may. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createSecureContext, type SecureContext } from 'node:tls';
import { constants, createGzip } from 'node:zlib';
import { messageOf } from '../../telemetry/errors.ts';
import { listen, send, type Reply } from '../../telemetry/http.ts';
import { INSPECT_PATH, inspectionReply, type Inspectors } from '../../telemetry/inspection.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Registry } from '../../telemetry/metrics.ts';
import { readPair } from '../files/certificate.ts';
import { follow } from '../files/follow.ts';
import type { Certificate, Materials } from '../model.ts';
import type { ProxyView } from '../observation.ts';
import type { RouterSettings, StatsSettings } from '../settings.ts';
import { checkAccess, currentLogin, type ReviewToken } from './access.ts';
import { Exporter } from './exporter.ts';
import { httpPortFault } from './probe.ts';

export type { ReviewToken };

export interface StatsOptions {
  readonly settings: RouterSettings;
  readonly log: Logger;
  readonly registry: Registry;
  /** Undefined before the start. */
  readonly proxy: () => ProxyView | undefined;
  readonly materials: () => Materials;
  /** Undefined once it is synced and has its addresses, and until it terminates. */
  readonly whyUnready: () => string | undefined;
  readonly reviewToken?: ReviewToken | undefined;
  readonly podUid: string | undefined;
  readonly inspectors: Inspectors;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

const OK: Reply = { status: 200, body: 'ok' };

/** Whoever asks while the work is under way gets its result, so many requests cost HAProxy no more than one. */
function shared<T>(work: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  return () => (running ??= work().finally(() => (running = undefined)));
}

function sendText(response: ServerResponse, reply: Reply): void {
  send(response, { ...reply, headers: { 'content-type': 'text/plain; charset=utf-8', ...reply.headers } });
}

function probe(findFault: () => Promise<string | undefined>): Handler {
  const check = shared(findFault);
  return async (_, response) => {
    const fault = await check();
    sendText(response, fault === undefined ? OK : { status: 500, body: `${fault}\n` });
  };
}

function metrics(stats: StatsSettings, { log, registry, proxy, materials, reviewToken }: StatsOptions): Handler {
  const exporter = new Exporter(stats.serverThreshold, log);
  const scrape = shared(async () => [
    ...(await exporter.scrape(proxy(), materials().defaultCertificate)),
    Buffer.from(await registry.metrics()),
  ]);
  return async ({ headers }, response) => {
    const refusal = await checkAccess(headers.authorization ?? '', stats, reviewToken);
    if (refusal) return sendText(response, refusal);
    const text = Readable.from(await scrape());
    const gzip = /\bgzip\b(?!\s*;\s*q=0(?![.\d]*[1-9]))/.test(String(headers['accept-encoding']));
    response.writeHead(200, { 'content-type': registry.contentType, ...(gzip && { 'content-encoding': 'gzip' }) });
    const streams = gzip ? [text, createGzip({ level: constants.Z_BEST_SPEED }), response] : [text, response];
    // It fails only when the scraper has gone.
    await pipeline(streams).catch(() => undefined);
  };
}

function handlersOf(stats: StatsSettings, options: StatsOptions): ReadonlyMap<string, Handler> {
  const { proxy, whyUnready, settings } = options;
  // A router that still waits for the API server is alive: a restart would not help it.
  const health = probe(async () => ((await proxy()?.responds()) === false ? 'HAProxy does not answer' : undefined));
  const readiness = probe(
    async () => whyUnready() ?? (await httpPortFault(proxy()?.addresses ?? [], settings)) ?? proxy()?.fault,
  );
  return new Map(
    Object.entries({ '/healthz': health, '/healthz/ready': readiness, '/metrics': metrics(stats, options) }),
  );
}

async function followContext(
  { certificatePath, keyPath }: NonNullable<StatsSettings['tls']>,
  log: Logger,
  signal: AbortSignal,
): Promise<() => SecureContext> {
  let context: SecureContext;
  const onChange = ({ pem }: Certificate): void => void (context = createSecureContext({ cert: pem, key: pem }));
  const read = (): Promise<Certificate> => readPair(certificatePath, keyPath);
  const source = { what: "the stats port's certificate", place: certificatePath, files: [certificatePath, keyPath] };
  onChange(await follow({ ...source, read }, { log, signal, onChange }));
  return () => context;
}

/** Returns how to stop. With no stats port in the settings, it does nothing. */
export async function serveStats(options: StatsOptions): Promise<() => void> {
  const { log, settings } = options;
  const { stats } = settings;
  if (!stats) return () => undefined;
  if (stats.login) await currentLogin(stats.login);
  const handlers = handlersOf(stats, options);
  let lastFailure = '';
  const answer = (request: IncomingMessage, response: ServerResponse): void => {
    if (request.url?.startsWith(INSPECT_PATH)) {
      return void inspectionReply(request, options.podUid, options.inspectors).then((reply) => send(response, reply));
    }
    const handler = handlers.get(request.url?.replace(/\/?(\?.*)?$/s, '') ?? '');
    if (!handler) return sendText(response, { status: 404, body: `there are ${[...handlers.keys()].join(', ')}\n` });
    if (request.method !== 'GET' && request.method !== 'HEAD') {
      return sendText(response, { status: 405, body: 'use GET\n', headers: { allow: 'GET, HEAD' } });
    }
    handler(request, response).catch((error: unknown) => {
      // Anyone can cause this, as often as they like.
      if (messageOf(error) !== lastFailure) log.error(`cannot answer on the stats port: ${messageOf(error)}`);
      lastFailure = messageOf(error);
      sendText(response, { status: 503, body: "cannot answer now: see the router's log\n" });
    });
  };
  const stopped = new AbortController();
  try {
    const close = await listen(stats, answer, stats.tls && (await followContext(stats.tls, log, stopped.signal)));
    return () => {
      stopped.abort();
      close();
    };
  } catch (error) {
    stopped.abort();
    throw error;
  }
}
