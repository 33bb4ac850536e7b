/** A backend that answers with its name and what it was asked. */
import { createHash } from 'node:crypto';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Sockets } from './sockets.ts';

export interface Echo {
  name: string;
  url: string;
  /** Each header's lines, by its lower-case name. */
  headers: Record<string, string[]>;
}

/** A request for `/hold` is answered only when the test calls `release`. A websocket gets the name, then its own bytes. */
export async function startEcho(sockets: Sockets, name: string, address = '127.0.0.1') {
  const held: (() => void)[] = [];
  const answer = (response: ServerResponse, echo: object) => response.end(JSON.stringify(echo));
  const http = createServer(({ url, headersDistinct: headers }, response) => {
    if (url === '/hold') held.push(() => answer(response, { name, url, headers }));
    else answer(response, { name, url, headers });
  });
  http.keepAliveTimeout = 0;
  http.on('upgrade', ({ headers }, socket) => {
    const accept = createHash('sha1')
      .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      .digest('base64');
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    socket.on('data', (data) => socket.write(`${name}:${data}`));
  });

  const listener = await sockets.listen({ host: address, port: 0 });
  const echo = {
    name,
    address,
    port: (listener.address() as AddressInfo).port,
    held,
    connections: 0,
    release: () => held.splice(0).forEach((respond) => respond()),
    stopListening: () => void listener.close(),
  };
  listener.on('connection', (socket) => {
    echo.connections++;
    http.emit('connection', socket);
  });
  return echo;
}
