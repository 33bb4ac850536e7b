/** Small HTTP servers: listening, stopping, and the answers that every daemon gives. */
import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { TLSSocket, type SecureContext } from 'node:tls';
import { messageOf } from './errors.ts';
import { INSPECT_PATH, inspectionReply, type Inspectors } from './inspection.ts';
import type { Registry } from './metrics.ts';

export interface ListenAddress {
  /** Empty for every address. */
  readonly host: string;
  readonly port: number;
}

export interface Reply {
  readonly status: number;
  /** An object is sent as JSON. */
  readonly body: object | string;
  readonly headers?: Readonly<Record<string, string>>;
}

export const HEALTHY: Reply = { status: 200, body: { message: 'Fairlead is running' } };
export const NOT_FOUND: Reply = { status: 404, body: { error: 'not found' } };

const LINGER_MS = 1000;
const HEADERS_TIMEOUT_MS = 10_000;
const TLS_HANDSHAKE = 0x16;

export async function metricsReply(registry: Registry): Promise<Reply> {
  return { status: 200, body: await registry.metrics(), headers: { 'content-type': registry.contentType } };
}

export function send(response: ServerResponse, { status, body, headers }: Reply): void {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  const length = Buffer.byteLength(text);
  response
    .writeHead(status, { 'content-type': 'application/json; charset=utf-8', 'content-length': length, ...headers })
    .end(text);
}

/** Makes one port serve both HTTP and HTTPS: a connection's first byte tells which. */
function acceptTlsToo(server: Server, secureContext: () => SecureContext): void {
  const speakHttp = server.listeners('connection');
  server.removeAllListeners('connection').on('connection', (socket: Socket) => {
    const drop = (): void => void socket.destroy();
    // Until it speaks, the HTTP server neither times it out nor closes it at a stop.
    socket.unref().setTimeout(HEADERS_TIMEOUT_MS, drop).on('error', drop);
    socket.once('readable', () => {
      const first: unknown = socket.read();
      if (!Buffer.isBuffer(first)) return drop();
      socket.ref().setTimeout(0).unshift(first);
      const secure = first[0] === TLS_HANDSHAKE;
      const stream = secure ? new TLSSocket(socket, { isServer: true, secureContext: secureContext() }) : socket;
      for (const listener of speakHttp) Reflect.apply(listener, server, [stream]);
    });
  });
}

/** Returns how to stop, which gives the answers that are under way a moment to leave. */
export async function listen(
  { host, port }: ListenAddress,
  handler: RequestListener,
  secureContext?: () => SecureContext,
  requestTimeout = 60_000,
): Promise<() => void> {
  const server = createServer({ headersTimeout: HEADERS_TIMEOUT_MS, requestTimeout }, handler);
  if (secureContext) acceptTlsToo(server, secureContext);
  await once(server.listen(port, host || undefined), 'listening').catch((error: unknown) => {
    throw new Error(`cannot listen on ${host}:${port}: ${messageOf(error)}`, { cause: error });
  });
  return () => {
    server.close();
    setTimeout(() => server.closeAllConnections(), LINGER_MS).unref();
  };
}

/** `/metrics` and `/health` are open to all: they reveal no addresses and change nothing. `inspection` is not. */
export function serveTelemetry(
  address: ListenAddress,
  registry: Registry,
  inspection?: { readonly podUid: string | undefined; readonly inspectors: Inspectors },
): Promise<() => void> {
  return listen(address, (request, response) => {
    const path = request.method === 'GET' ? request.url?.split('?')[0] : undefined;
    if (path === '/metrics') void metricsReply(registry).then((reply) => send(response, reply));
    else if (inspection && request.url?.startsWith(INSPECT_PATH))
      void inspectionReply(request, inspection.podUid, inspection.inspectors).then((reply) => send(response, reply));
    else send(response, path === '/health' || path === '/healthz' ? HEALTHY : NOT_FOUND);
  });
}
