import { get } from 'node:http';
import { connect, type TcpNetConnectOpts } from 'node:net';

const TIMEOUT_MS = 2000;

/** Whether a GET is answered with 200. */
export function pageAnswers(address: TcpNetConnectOpts, path: string, proxyProtocol: boolean): Promise<boolean> {
  return new Promise((resolve) => {
    const socket = connect(address);
    // UNKNOWN tells HAProxy to go by the connection's own addresses.
    if (proxyProtocol) socket.write('PROXY UNKNOWN\r\n');
    const options = { path, createConnection: () => socket, signal: AbortSignal.timeout(TIMEOUT_MS) };
    get(options, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
  });
}
