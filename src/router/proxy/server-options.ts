/** The words that declare a server. The same ones add it live. */
import type { ServedRoute, Server } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { authorityFile } from './names.ts';

export interface Dialect {
  readonly settings: RouterSettings;
  /** HAProxy's, as `Binary` has it. */
  readonly branch: number;
}

/** Before this branch, a server that is added live opens an HTTP/2 connection for each request. */
const REUSES_LIVE_HTTP2 = 300;
/** From this branch on, HAProxy sends the request's host as SNI unless told not to, and then checks that name. */
const SENDS_SNI = 303;

function tlsOptions({ trust, http2 }: Server, { presents }: ServedRoute, { settings, branch }: Dialect): string {
  if (!trust) return http2 ? ' proto h2' : '';
  const { authority, serverName: name } = trust;
  const naming = name
    ? ` sni str(${name}) check-sni ${name} verifyhost ${name}`
    : branch < SENDS_SNI
      ? ''
      : ' no-sni-auto';
  // Only a route with a certificate of its own can have gRPC clients, so the others are spared the handshakes.
  const offered = settings.http.http2 && (http2 || presents !== undefined || branch >= REUSES_LIVE_HTTP2);
  return ` ssl verify required ca-file ${authorityFile(authority.id)}${naming}${offered ? ' alpn h2,http/1.1' : ''}`;
}

/** Those that cannot change while the server exists, apart from its address. None holds a space. */
export function fixedOptions(server: Server, route: ServedRoute, dialect: Dialect): string {
  // Without the pool options a live server never reuses a connection. A check cannot be added later, so every server
  // has one, which is then switched on and off.
  const always = `pool-max-conn -1 pool-purge-delay 5s check inter ${route.traffic.checkIntervalMs}ms`;
  return route.termination === 'passthrough' ? always : always + tlsOptions(server, route, dialect);
}
