// A client that asks again and again until a change shows. It is kept small, since it shares the cores with the router.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';

const PATIENCE_MS = 120_000;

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

  async function fingerprintOf(servername) {
    const plain = (await dial({ host: '127.0.0.1', port: tlsPort })).setNoDelay();
    const secure = connectTls({ socket: plain, servername, rejectUnauthorized: false });
    await once(secure, 'secureConnect');
    const { fingerprint256 } = secure.getPeerX509Certificate();
    secure.destroy();
    return fingerprint256;
  }

  return {
    answers: (host, pod, pauseMs) => when(async () => (await ask(host)) === pod, `${pod} answers for ${host}`, pauseMs),
    presents: (host, { fingerprint }) =>
      when(async () => (await fingerprintOf(host)) === fingerprint, `${host} has its new certificate`),
    async expectAll(hosts, pod) {
      for (const host of hosts) if ((await ask(host)) !== pod) throw new Error(`${pod} does not answer for ${host}`);
    },
  };
}
