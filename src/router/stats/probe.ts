/** Asks the HTTP port as a client would. */
import { get } from 'node:http';
import { connect } from 'node:net';
import { HEALTH_PATH, type ProxyView } from '../observation.ts';

const TIMEOUT_MS = 2000;

export function httpPortAnswers(address: ProxyView['httpAddress'], proxyProtocol: boolean): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(address);
    // UNKNOWN tells HAProxy to go by the connection's own addresses.
    if (proxyProtocol) socket.write('PROXY UNKNOWN\r\n');
    const options = { path: HEALTH_PATH, createConnection: () => socket, signal: AbortSignal.timeout(TIMEOUT_MS) };
    get(options, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
  });
}
