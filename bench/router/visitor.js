// A client that asks again and again until a change shows. It is kept small, since it shares the cores with the router.
import { once } from 'node:events';
import { Duplex, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';

const PATIENCE_MS = 120_000;
/** The record that ends a server's first flight in TLS 1.2, in which the certificate is not encrypted. */
const SERVER_HELLO_DONE = Buffer.from('16030300040e000000', 'hex');
const ALERT = 0x15;

/** Asks once a millisecond, so a time is half of one too long on average. Gives when the answer was yes. */
export async function when(holds, what, pauseMs = 1) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`after ${PATIENCE_MS} ms it is still not so that ${what}`);
    await sleep(pauseMs);
  }
  return performance.now();
}

export function visitor(dial, port, tlsPort) {
  let socket;

  /** The body of a 200, on a kept-alive connection. */
  async function ask(host) {
    if (!socket?.writable) socket = await dial({ host: '127.0.0.1', port }).catch(() => undefined);
    if (!socket) return undefined;
    const asked = socket.setNoDelay().setEncoding('latin1');
    return new Promise((resolve) => {
      let text = '';
      const done = (body) => resolve(body, asked.removeAllListeners('data').off('close', onClose));
      const onClose = () => done(undefined);
      if (asked.listenerCount('error') === 0) asked.on('error', () => {}); // A close follows.
      asked.on('close', onClose).on('data', (chunk) => {
        const [head, body] = (text += chunk).split('\r\n\r\n');
        if (body === undefined || body.length < Number(/content-length: (\d+)/i.exec(head)?.[1] ?? 0)) return;
        if (/connection: close/i.test(head)) asked.destroy();
        done(head.startsWith('HTTP/1.1 200') ? body : undefined);
      });
      asked.write(`GET / HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
    });
  }

  /** Whether the first flight of a handshake holds a certificate. */
  function shows(connection, hello, der) {
    return new Promise((resolve, reject) => {
      let flight = Buffer.alloc(0);
      connection.setNoDelay().on('error', reject).write(hello);
      connection.on('data', (chunk) => {
        flight = Buffer.concat([flight, chunk]);
        if (flight[0] !== ALERT && !flight.includes(SERVER_HELLO_DONE)) return;
        connection.resetAndDestroy();
        resolve(flight.includes(der));
      });
    });
  }

  /** Gives what waits for a certificate. Its connections and its hello are made now, so that they take none of the time. */
  async function prepareFor(servername, { der, keyType }) {
    const wire = new PassThrough();
    const client = connectTls({
      socket: Duplex.from({ readable: new PassThrough(), writable: wire }),
      servername,
      maxVersion: 'TLSv1.2',
      ciphers: `ECDHE-${keyType}-AES128-GCM-SHA256`,
    });
    const [hello] = await once(wire, 'data');
    client.on('error', () => {}).destroy();
    const open = () => dial({ host: '127.0.0.1', port: tlsPort });
    const ready = await Promise.all(Array.from({ length: 20 }, open));
    // HAProxy picks the certificate as the hello arrives, so the handshake's own cryptography is not counted.
    return async () => {
      let sent;
      const probe = async () => {
        const connection = ready.pop() ?? (await open());
        sent = performance.now();
        return shows(connection, hello, der);
      };
      await when(probe, `${servername} has its new certificate`);
      for (const spare of ready) spare.resetAndDestroy();
      return sent;
    };
  }

  return {
    answers: (host, pod, pauseMs) => when(async () => (await ask(host)) === pod, `${pod} answers for ${host}`, pauseMs),
    prepareFor,
    async expectAll(hosts, pod) {
      for (const host of hosts) if ((await ask(host)) !== pod) throw new Error(`${pod} does not answer for ${host}`);
    },
  };
}
