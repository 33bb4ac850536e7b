// What stands behind every router: one HAProxy that answers at once, so that it takes little of the cores.
import { startHaproxy } from './haproxy.js';

export const POD_ADDRESS = '192.0.2.10';
/** Each answers with its name. `grpc` speaks HTTP/2. */
export const POD_PORTS = { blue: 9000, green: 9001, grpc: 9002 };

/** On one host, each application can have an address of its own, as real pods do. */
export const addressOf = (n) => `127.1.${n >> 8}.${n % 256}`;

export function startPods(host) {
  const frontends = Object.entries(POD_PORTS).map(
    ([name, port]) => `frontend ${name}
  bind :${port}${name === 'grpc' ? ' proto h2' : ''}
  http-request return status 200 content-type ${name === 'grpc' ? 'application/grpc' : 'text/plain'} string ${name}`,
  );
  return startHaproxy(host, ['nbthread 1'], frontends, POD_PORTS.blue);
}
