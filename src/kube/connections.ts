/** The pool of connections to the API server. */
import { once } from 'node:events';
import { Agent } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls, createSecureContext, type SecureContext, type SecureContextOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { ClusterAccess } from './access.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Opens a TCP connection. */
export type Dial = (address: Address) => Promise<Socket>;

/** The kernel's own retries grow ever further apart, so a fresh attempt finds a healed path sooner. */
const CONNECT_TIMEOUT_MS = 5000;
/** After this long in silence the kernel probes, ten times a second apart: a dead path shows within 15 s. */
const PROBE_AFTER_MS = 5000;
/** The API server closes an idle connection after 90 s, which could cross a request on its way. */
const IDLE_MS = 60_000;

export async function dialTcp(address: Address): Promise<Socket> {
  const socket = connect(address);
  const timer = setTimeout(() => socket.destroy(new Error('connecting timed out')), CONNECT_TIMEOUT_MS);
  await once(socket, 'connect').finally(() => clearTimeout(timer));
  return socket;
}

export class Connections extends Agent {
  readonly address: Address;
  readonly #access: ClusterAccess;
  readonly #dial: Dial;
  /** It takes several milliseconds to make, so it is kept until the files change. */
  #secure: { readonly options: SecureContextOptions; readonly context: SecureContext } | undefined;

  constructor(access: ClusterAccess, dial: Dial) {
    super({ keepAlive: true, keepAliveMsecs: PROBE_AFTER_MS, timeout: IDLE_MS });
    const { hostname, port, protocol } = access.server;
    this.address = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
    this.#access = access;
    this.#dial = dial;
  }

  /** Agent calls this for each connection that it lacks. */
  override createConnection(_: unknown, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.#open().then(
      (socket) => done(null, socket),
      (error: unknown) => void Reflect.apply(done, undefined, [error]),
    );
  }

  /** What has broken one connection has likely broken those that are idle, and each would cost a timeout. */
  dropIdle(): void {
    for (const socket of Object.values(this.freeSockets).flat()) socket?.destroy();
  }

  async #open(): Promise<Socket> {
    const { server, trust, credentials } = this.#access;
    const { host } = this.address;
    const tls = server.protocol === 'https:' && { ...trust(), ...(await credentials.certificate()) };
    const socket = (await this.#dial(this.address)).setNoDelay().setKeepAlive(true, PROBE_AFTER_MS);
    if (!tls) return socket;
    try {
      const kept = isDeepStrictEqual(this.#secure?.options, tls) ? this.#secure : undefined;
      this.#secure = kept ?? { options: tls, context: createSecureContext(tls) };
      const servername = tls.servername ?? (isIP(host) ? undefined : host);
      return connectTls({ ...tls, secureContext: this.#secure.context, socket, host, servername });
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }
}
