/** The in-cluster address. It checks logins, and maps its paths to the upstream's, which Distribution cannot. */
import { timingSafeEqual } from 'node:crypto';
import { request, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../../telemetry/errors.ts';
import { send } from '../../telemetry/http.ts';
import { digest as hash } from '../../telemetry/inspection.ts';
import type { Logger } from '../../telemetry/log.ts';
import { basic } from './access.ts';
import { Cache, type Source } from './cache.ts';
import { GATEWAY, READER, WRITER, type GatewayConfig } from './gateway-config.ts';
import { DIGEST, Repository } from './repository.ts';
import { RegistryError } from './session.ts';

export interface GatewayOptions extends GatewayConfig {
  readonly log: Logger;
  readonly passwords: Readonly<Record<string, string>>;
  /** Where Distribution listens, with no TLS and no login. */
  readonly store: string;
  /** For the lists of tags, which Distribution keeps only for images that it has. */
  readonly tagsDir: string;
}

const ROUTE = new RegExp(`^/v2/${GATEWAY.path}(?:/(.+?))??/(tags|manifests|blobs)/([^/]+)$`);
const CODES: Readonly<Record<number, string>> = { 401: 'UNAUTHORIZED', 403: 'DENIED', 404: 'NAME_UNKNOWN' };

function refuse(response: ServerResponse, status: number, message: string): void {
  const headers = status === 401 ? { 'www-authenticate': 'Basic realm="registry"' } : undefined;
  if (response.headersSent) response.destroy();
  else send(response, { status, body: { errors: [{ code: CODES[status] ?? 'UNAVAILABLE', message }] }, headers });
}

async function relay(from: IncomingMessage, response: ServerResponse, store: string): Promise<void> {
  const headers = Object.fromEntries(Object.entries(from.headers).filter(([name]) => name !== 'authorization'));
  const onward = request(`http://${store}`, { method: from.method, path: from.url, headers });
  const answered = new Promise<IncomingMessage>((resolve, reject) =>
    onward.on('response', resolve).on('error', reject),
  );
  from.on('error', (error) => onward.destroy(error)).pipe(onward);
  const answer = await answered;
  await pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers));
}

async function serve(
  source: Source,
  [topic, reference]: readonly string[],
  method: string,
  response: ServerResponse,
): Promise<void> {
  if (topic === 'tags') return send(response, { status: 200, body: { tags: await source.tags() } });
  if (topic === 'manifests') {
    const { bytes, digest, mediaType } = await source.manifest(reference ?? '');
    return void response
      .writeHead(200, { 'content-type': mediaType, 'content-length': bytes.length, 'docker-content-digest': digest })
      .end(bytes);
  }
  if (!reference || !DIGEST.test(reference)) return refuse(response, 404, 'that is no digest');
  const blob = await source.openBlob(reference, method);
  const length = blob.headers['content-length'];
  await pipeline(
    blob,
    response.writeHead(200, { 'docker-content-digest': reference, ...(length && { 'content-length': length }) }),
  );
}

export function gateway(options: GatewayOptions, signal: AbortSignal): RequestListener {
  const { mode, log, passwords, store, tagsDir } = options;
  const upstream = options.upstream && Repository.open(options.upstream, signal);
  const cache = new Cache(Repository.open({ repo: `${store}/${GATEWAY.path}`, isPlain: true }, signal), tagsDir, log);
  const answer = async (asked: IncomingMessage, response: ServerResponse): Promise<void> => {
    const { method = '', headers, socket } = asked;
    const { pathname } = new URL(asked.url ?? '', 'https://registry');
    const isReading = method === 'GET' || method === 'HEAD';
    if (pathname === '/healthz') return send(response, { status: 200, body: {} });
    if (!(socket instanceof TLSSocket)) return refuse(response, 400, 'use HTTPS');
    const matches = (username: string): boolean =>
      !!passwords[username] &&
      timingSafeEqual(hash(headers.authorization ?? ''), hash(basic({ username, password: passwords[username] })));
    if (!matches(READER) && !matches(WRITER))
      return refuse(response, 401, `the logins are in the Secret ${GATEWAY.secret}`);
    if (!isReading && !(mode === 'Local' && matches(WRITER)))
      return refuse(response, 403, `only ${WRITER} may push, and only in the mode Local`);
    if (/^\/v2\/?$/.test(pathname)) return send(response, { status: 200, body: {} });
    if (!upstream) return relay(asked, response, store);
    const [, path = '', ...rest] = ROUTE.exec(decodeURIComponent(pathname)) ?? [];
    if (rest.length === 0) return refuse(response, 404, `the repositories are under ${GATEWAY.path}`);
    await serve(
      mode === 'Proxy' ? cache.before(upstream.child(path), path) : upstream.child(path),
      rest,
      method,
      response,
    );
  };
  return (asked, response) =>
    void answer(asked, response).catch((error: unknown) => {
      const isMissing = error instanceof RegistryError && error.status === 404;
      if (!isMissing)
        log.warn(`cannot answer ${asked.method ?? ''} ${asked.url?.replace(/\?.*/, '') ?? ''}: ${messageOf(error)}`);
      refuse(response, isMissing ? 404 : 502, messageOf(error));
    });
}
