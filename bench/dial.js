// Sockets that are connected inside a host's namespace and then held by this process, so that no relay adds to a time.
import path from 'node:path';
import { ROOT } from '../scripts/checkout.js';

export function dialerIn(host) {
  const script = path.join(ROOT, 'test/lab/socket-opener.js');
  const opener = host.start([process.execPath, script], {}, ['ignore', 'ignore', 'inherit', 'ipc']);
  const waiting = new Map();
  let nextId = 0;
  opener.on('message', ({ id, error }, socket) => {
    if (error) waiting.get(id)?.reject(new Error(error));
    else waiting.get(id)?.resolve(socket);
    waiting.delete(id);
  });
  return (options) =>
    new Promise((resolve, reject) => {
      waiting.set(nextId, { resolve, reject });
      opener.send({ id: nextId++, options });
    });
}
