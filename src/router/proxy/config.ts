/** HAProxy's configuration. No text of a route is in it: only hashes, numbers and parsed addresses. */
import { formatIp, parseIp } from '../../api/ip.ts';
import type { Environment } from '../../haproxy/environment.ts';
import type { RouterSettings } from '../settings.ts';
import { MAP_FILE } from './prefixes.ts';
import type { Slot } from './slot.ts';

export const FRONTEND = 'public';
export const CONNECT_TIMEOUT_MS = 5000;
export const STATE_FILE = 'servers.state';
export const PAGE_FILE = 'unavailable.html';

export const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Not available</title>
<h1>Not available</h1>
<p>No route matches this host and path, or the application behind it has no ready endpoint.</p>
</html>
`;

const MAX_CONNECTIONS = 50_000;
const UNCACHEABLE_PAGE = `content-type "text/html; charset=utf-8" file ${PAGE_FILE} hdr Cache-Control "private, max-age=0, no-cache, no-store" hdr Pragma no-cache`;

export interface ConfigInput {
  readonly settings: RouterSettings;
  readonly environment: Environment;
  readonly socketFile: string;
  readonly slots: readonly Slot[];
}

function globalSection({ environment: { fileLimit, unprivilegedId }, socketFile }: ConfigInput): string {
  // A connection takes two files. The rest is for listeners, threads and health checks.
  const maxconn = Math.max(1, Math.min(MAX_CONNECTIONS, Math.floor((fileLimit - 100) * 0.45)));
  return `global
  stats socket unix@${socketFile} mode 600 level admin expose-fd listeners
  stats timeout 24d
  server-state-file ${STATE_FILE}
  maxconn ${maxconn}
  # HAProxy counts a file for each health check, though few are open at once.
  no strict-limits
  # Otherwise another HAProxy of the same user could share the port unnoticed.
  noreuseport
  # Once started, it must never wait for a reader of its output.
  quiet
  tune.bufsize 32768
  tune.maxrewrite 8192
  tune.pool-low-fd-ratio 70
  tune.pool-high-fd-ratio 80
${unprivilegedId === undefined ? '' : `  uid ${unprivilegedId}\n  gid ${unprivilegedId}\n`}`;
}

const DEFAULTS = `defaults
  mode http
  timeout connect ${CONNECT_TIMEOUT_MS}ms
  timeout client 30s
  timeout client-fin 1s
  timeout server 30s
  timeout server-fin 1s
  timeout tunnel 1h
  timeout http-request 10s
  timeout http-keep-alive 300s
  retries 3
  option redispatch 1
  http-reuse safe
  load-server-state-from-file global
`;

/** Canonical, and each once. */
export function listenAddresses({ bindAddresses }: RouterSettings, { hasIpv6 }: Environment): string[] {
  if (bindAddresses.length === 0) return hasIpv6 ? ['0.0.0.0', '::'] : ['0.0.0.0'];
  const canonical = bindAddresses.map((text) => {
    const address = parseIp(text);
    if (address === undefined) throw new Error(`the bind address ${JSON.stringify(text)} is not an IP address`);
    return formatIp(address);
  });
  return [...new Set(canonical)];
}

const MATCHING = String.raw`
  # The host is joined to the path for the lookup and goes into Forwarded, so it may hold nothing but a host.
  http-request set-var(txn.authority) req.fhdr(host),lower
  http-request deny deny_status 400 if { var(txn.authority) -m found } !{ var(txn.authority) -m reg '^([-a-z0-9._]*|\[[0-9a-f:.]+\])(:[0-9]*)?$' }
  http-request deny deny_status 400 if { req.fhdr(content-length) -m len 0 }
  http-request set-var(txn.host) var(txn.authority),field(1,:)
  http-request set-var(txn.host) 'var(txn.host),regsub("\.$","")' if { var(txn.host) -m end . }
  http-request set-var(txn.path) path
  http-request set-var(txn.path) str(/) unless { var(txn.path) -m found }
  http-request set-var(txn.route) var(txn.host),concat(,txn.path,?),map_beg(${MAP_FILE})
  http-request set-var(txn.route) 'var(txn.host),regsub("^[^.]+","*"),concat(,txn.path,?),map_beg(${MAP_FILE})' unless { var(txn.route) -m found }
`;

const HEADERS = String.raw`
  http-request set-header Host %[var(txn.authority)]
  http-request del-header Proxy
  http-request del-header X-SSL
  http-request del-header X-SSL-Issuer
  http-request del-header X-SSL-Client- -m beg
  http-request add-header X-Forwarded-For %[src]
  http-request add-header X-Forwarded-Host %[var(txn.authority)]
  http-request add-header X-Forwarded-Port %[dst_port]
  http-request add-header X-Forwarded-Proto http
  http-request add-header X-Forwarded-Proto-Version h2 if { fc_http_major 2 }
  acl from_ipv6 src -m sub :
  http-request add-header Forwarded 'for="[%[src]]";host=%[var(txn.authority)];proto=http' if from_ipv6
  http-request add-header Forwarded 'for=%[src];host=%[var(txn.authority)];proto=http' unless from_ipv6
`;

const STICKY_COOKIE = String.raw`
  # A server that is added live cannot have a cookie option, so its name is the cookie's value.
  http-request set-var(txn.cookie) var(txn.route),field(2,|)
  http-request set-var(txn.cookies) req.fhdr(cookie)
  # That is the last line only, and a proxy in front may pass HTTP/2's cookies on as a line each.
  http-request set-var(txn.cookies) 'req.hdrs,regsub("(?:cookie: *(.*)|.*)\n",";\1",gi),regsub("\r","",g)' if { req.fhdr_cnt(cookie) gt 1 }
  http-request set-var(txn.sticky) 'var(txn.cookie),concat(;,txn.cookies),regsub("^([^;]+);(?:.*; *)?\1=([0-9a-f]{32}).*$","\2")' if { var(txn.cookies) -m found }
  acl stuck srv_name,strcmp(txn.sticky) eq 0
  http-response add-header Set-Cookie "%[var(txn.cookie)]=%[srv_name]; path=/; HttpOnly" unless stuck
  http-response add-header Cache-Control private unless stuck
`;

function frontendSection({ settings, environment }: ConfigInput): string {
  const { httpPort, noRouteStatus } = settings;
  const binds = listenAddresses(settings, environment).map((address) =>
    address.includes(':') ? `  bind [${address}]:${httpPort} v6only\n` : `  bind ${address}:${httpPort}\n`,
  );
  return `frontend ${FRONTEND}
${binds.join('')}  http-error status 503 ${UNCACHEABLE_PAGE}
${MATCHING}  http-request return status ${noRouteStatus} ${UNCACHEABLE_PAGE} unless { var(txn.route) -m found }
${HEADERS}${STICKY_COOKIE}
  # A process that has been replaced accepts nothing more, and sends its kept-alive clients to its successor.
  http-after-response set-header Connection close if { var(proc.replaced) -m found } !{ status 101 }
  use_backend %[var(txn.route),field(1,|)]
`;
}

function backendSection(slot: Slot): string {
  const servers = slot.declarations().map((line) => `  ${line}\n`);
  return `backend ${slot.backend}
  balance ${slot.balance}
  use-server %[var(txn.sticky)] if { var(txn.sticky) -m found }
${servers.join('')}`;
}

export function renderConfig(input: ConfigInput): string {
  return [globalSection(input), DEFAULTS, frontendSection(input), ...input.slots.map(backendSection)].join('\n');
}
