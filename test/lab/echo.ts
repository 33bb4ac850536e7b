/** A backend that answers with its name and what it was asked. */
import { createHash } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import * as http2 from 'node:http2';
import * as https from 'node:https';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import type { Pair } from './pki.ts';
import type { Sockets } from './sockets.ts';

export interface Echo {
  name: string;
  method: string;
  url: string;
  /** `1.1` or `2.0`. */
  version: string;
  /** Each header's lines, by its lower-case name. */
  headers: Record<string, string[]>;
  /** The headers' names in the letter case that they came in. */
  rawNames: string[];
  body: string;
  /** Over TLS alone: the name that the client sent, or false. */
  sni?: string | false;
}

export interface EchoOptions {
  tls?: Pair;
  /** With `tls` it is offered beside HTTP/1.1, and without it is all that the backend speaks. */
  http2?: boolean;
}

/** A request's header that makes the echo answer with these headers. */
export const replyWith = (headers: Record<string, string | string[]>) => ({ 'x-reply-with': JSON.stringify(headers) });

function describe(name: string, request: IncomingMessage, body: string): Echo {
  const { method, url, httpVersion: version, rawHeaders, socket } = request;
  const rawNames = rawHeaders.filter((_, i) => i % 2 === 0);
  const headers: Echo['headers'] = Object.create(null);
  for (const [i, raw] of rawNames.entries()) (headers[raw.toLowerCase()] ??= []).push(rawHeaders[2 * i + 1]);
  const sni = (socket as TLSSocket | undefined)?.servername ?? undefined;
  return { name, method: method!, url: url!, version, headers, rawNames, body, sni };
}

/** Sends each message back as it comes, and the name in the trailers. */
function answerGrpc(name: string, request: IncomingMessage, response: ServerResponse) {
  response.writeHead(200, { 'content-type': 'application/grpc' });
  request.on('data', (data) => response.write(data));
  request.on('end', () => {
    response.addTrailers({ 'grpc-status': '0', 'grpc-message': name });
    response.end();
  });
}

function answerWebsocket(name: string, { headers }: IncomingMessage, socket: Duplex) {
  const accept = createHash('sha1')
    .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
    .digest('base64');
  socket.write(
    `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
  );
  socket.on('data', (data) => socket.write(`${name}:${data}`));
  socket.on('error', () => {}).on('end', () => socket.end());
}

function newServer({ tls, http2: speaksHttp2 }: EchoOptions) {
  const identity = tls && { cert: tls.chain, key: tls.key };
  if (speaksHttp2) return identity ? http2.createSecureServer({ ...identity, allowHTTP1: true }) : http2.createServer();
  const options = { keepAliveTimeout: 0, maxHeaderSize: 1 << 20 };
  return identity ? https.createServer({ ...options, ...identity }) : createServer(options);
}

/** A request for `/hold` is answered only when the test calls `release`. A websocket gets the name, then its own bytes. */
export async function startEcho(sockets: Sockets, name: string, address = '127.0.0.1', options: EchoOptions = {}) {
  const held: (() => void)[] = [];
  const server: NodeJS.EventEmitter = newServer(options);
  server.on('upgrade', (request, socket) => answerWebsocket(name, request, socket));
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    if (request.headers['content-type'] === 'application/grpc') return answerGrpc(name, request, response);
    const answer = (body: string) => {
      const asked = JSON.parse(String(request.headers['x-reply-with'] ?? '{}'));
      for (const header of Object.keys(asked)) response.setHeader(header, asked[header]);
      response.end(JSON.stringify(describe(name, request, body)));
    };
    text(request).then(
      (body) => (request.url === '/hold' ? held.push(() => answer(body)) : answer(body)),
      () => {},
    );
  });

  const listener = await sockets.listen({ host: address, port: 0 });
  const echo = {
    name,
    address,
    port: (listener.address() as AddressInfo).port,
    /** What its port in an EndpointSlice must say. */
    appProtocol: options.http2 && !options.tls ? 'kubernetes.io/h2c' : undefined,
    held,
    connections: 0,
    release: () => held.splice(0).forEach((respond) => respond()),
    stopListening: () => void listener.close(),
  };
  listener.on('connection', (socket) => {
    echo.connections++;
    server.emit('connection', socket);
  });
  return echo;
}
