// The least that talks to an API server, so that a floor owes nothing to Fairlead's own client.
import { EventEmitter, once } from 'node:events';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { connect as connectTls } from 'node:tls';
import { API_SERVER } from '../test/lab/cluster-servers.js';

export async function inParallel(items, atOnce, work) {
  const queue = items[Symbol.iterator]();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: atOnce }, worker));
}

export function apiClient({ dial, ca, token }) {
  const agent = new Agent({ keepAlive: true });
  agent.createConnection = (_, done) => {
    dial(API_SERVER).then(
      (socket) => done(null, connectTls({ socket: socket.setNoDelay(), host: API_SERVER.host, ca })),
      done,
    );
  };
  const send = async (method, url, body) => {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': `application/${method === 'PATCH' ? 'merge-patch+json' : 'json'}`,
    };
    const sent = request({ ...API_SERVER, method, path: url, headers, agent }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    sent.on('error', () => {}); // Reading the response reports it.
    if (response.statusCode >= 300) throw new Error(`${method} ${url}: ${(await json(response)).message}`);
    return response;
  };
  const call = async (method, url, body) => json(await send(method, url, body));
  return {
    call,
    close: () => agent.destroy(),

    createAll: (url, objects, atOnce) => inParallel(objects, atOnce, (object) => call('POST', url, object)),

    /** A watch from now on. `next` gives the time at which an object that passes a test arrives. */
    async follow(url) {
      const { resourceVersion } = (await call('GET', `${url}?limit=1`)).metadata;
      const input = await send('GET', `${url}?watch=true&resourceVersion=${resourceVersion}&timeoutSeconds=3600`);
      const lines = createInterface({ input }).on('error', () => {}); // Its close is one.
      const next = (passes) =>
        new Promise((resolve) => {
          lines.on('line', function onLine(line) {
            if (passes(JSON.parse(line).object)) resolve(performance.now(), lines.off('line', onLine));
          });
        });
      return { next, close: () => input.destroy() };
    },

    /** Gives `until`, which resolves as soon as the watched objects pass a test. */
    async watch(url) {
      const [objects, changes] = [new Map(), new EventEmitter()];
      createInterface({ input: await send('GET', `${url}?watch=true&resourceVersion=0`) })
        .on('error', () => {}) // The server is killed at the end. Any earlier, `until` runs out of time.
        .on('line', (line) => {
          const { object } = JSON.parse(line);
          objects.set(object.metadata.name, object);
          changes.emit('change');
        });
      return async function until(passes, timeoutMs = 30_000) {
        const signal = AbortSignal.timeout(timeoutMs);
        while (!passes([...objects.values()])) {
          await once(changes, 'change', { signal }).catch(() => {
            const statuses = [...objects.values()].map(({ status }) => status);
            throw new Error(`${url} is not as awaited after ${timeoutMs} ms: ${JSON.stringify(statuses)}`);
          });
        }
      };
    },
  };
}
