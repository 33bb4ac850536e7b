/** A client's connection, up to where HTTP begins. */
import { once } from 'node:events';
import { isIPv6, type Socket } from 'node:net';
import { connect, type ConnectionOptions, type DetailedPeerCertificate, type TLSSocket } from 'node:tls';
import type { Sockets } from './sockets.ts';

export interface Dialling {
  address?: string;
  port?: number;
  /** The source address, which the host must have. It has all of 127.0.0.0/8. */
  from?: string;
  /** The client's address, to announce in the PROXY protocol. */
  proxy?: string;
  /** The SNI is the request's host unless `servername` is given (empty for none). Only `ca` makes it verify. */
  tls?: ConnectionOptions;
}

export async function dial(sockets: Sockets, host: string, options: Dialling): Promise<Socket> {
  const { address = '127.0.0.1', port = 8080, from, proxy, tls } = options;
  const socket = await sockets.connect({ host: address, port, localAddress: from });
  if (proxy) {
    const ends = isIPv6(proxy) ? `TCP6 ${proxy} 2001:db8::ffff` : `TCP4 ${proxy} 192.0.2.255`;
    await new Promise((resolve) => socket.write(`PROXY ${ends} 40000 ${port}\r\n`, resolve));
  }
  if (!tls) return socket;
  const servername = /^[\d.:]*$|^\[/.test(host) ? '' : host.replace(/\.?(?::\d*)?$/, '');
  const secure = connect({ socket, servername, rejectUnauthorized: Boolean(tls.ca), ...tls });
  await once(secure, 'secureConnect');
  return secure.on('error', () => {});
}

export function peerOf(socket: TLSSocket) {
  const leaf = socket.getPeerCertificate(true);
  const chain: DetailedPeerCertificate[] = [];
  for (let link = leaf; link && !chain.includes(link); link = link.issuerCertificate) chain.push(link);
  return {
    /** The leaf's common name. */
    name: leaf.subject?.CN,
    fingerprint: leaf.fingerprint256,
    /** The common names, from the leaf up. */
    chain: chain.map(({ subject }) => subject?.CN),
    alpn: socket.alpnProtocol || undefined,
    version: socket.getProtocol(),
    cipher: socket.getCipher().name,
  };
}
