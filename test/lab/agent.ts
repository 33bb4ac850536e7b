/** The agent, and a client of its API. */
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Host } from './host.ts';
import { Sockets } from './sockets.ts';

export function apiOn(host: Host, address = '127.0.0.1', port = 9301) {
  const sockets = new Sockets(host);
  /** `route` is a method and a path. A body that is an object is sent as JSON. */
  async function call(route: string, body?: string | object, headers: Record<string, string> = {}) {
    const [method, path] = route.split(' ');
    const socket = await sockets.connect({ host: address, port });
    const sent = request({ method, path, headers, createConnection: () => socket });
    sent.end(typeof body === 'object' && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
    const [response] = await once(sent, 'response');
    sent.on('error', () => {}); // The agent may answer before it has read a large body.
    const answer = await text(response);
    return {
      status: response.statusCode,
      body: response.headers['content-type'].includes('json') ? JSON.parse(answer) : answer,
    };
  }
  /** The value of one series. */
  async function metric(series: string) {
    const lines = (await call('GET /metrics')).body.split('\n');
    return Number(
      lines
        .find((line) => line.startsWith(`${series} `))
        ?.split(' ')
        .at(-1),
    );
  }
  return { call, metric };
}

export async function startAgent(host: Host, env: Record<string, string> = {}) {
  const agent = host.startFairlead('agent', { env });
  await agent.printed('ready: ');
  return agent;
}

export const OK = { status: 200, body: { status: 'ok' } };
