/** HAProxy's configuration. The only text of a route in it is that of header actions, and that is quoted. */
import { quoted } from '../../../haproxy/quote.ts';
import type { RouterSettings } from '../../settings.ts';
import { FILES } from '../names.ts';
import type { Slot } from '../slot.ts';
import { frontendSections } from './frontends.ts';
import { logTarget } from './logging.ts';
import { httpRouteRules, LIMIT_TABLES, STICK, tcpRouteRules } from './route-rules.ts';
import { connectionLimit, section, type ConfigInput } from './section.ts';
import { globalTlsLines } from './tls.ts';

function globalSection(input: ConfigInput): string {
  const { threads, bufferSize, maxRewriteSize, hardStopAfterMs, accessLog, http, tls } = input.settings;
  const { unprivilegedId } = input.environment;
  const cases = new Map(http.caseAdjustments.map((name) => [name.toLowerCase(), name]));
  return section('global', [
    `stats socket unix@${input.socketFile} mode 600 level admin expose-fd listeners`,
    'stats timeout 24d',
    `server-state-file ${FILES.serverState}`,
    `maxconn ${connectionLimit(input)}`,
    '# HAProxy counts a file for each health check, though few are open at once.',
    'no strict-limits',
    '# Otherwise another HAProxy of the same user could share the port unnoticed.',
    'noreuseport',
    '# Once started, it must never wait for a reader of its output.',
    'quiet',
    "# Otherwise one route's long interval puts off the first check of every other.",
    'max-spread-checks 5s',
    `tune.bufsize ${bufferSize}`,
    `tune.maxrewrite ${maxRewriteSize}`,
    '# Its patterns are trees or short, so a cache of matches only costs time.',
    'tune.pattern.cache-size 0',
    'tune.pool-low-fd-ratio 70',
    'tune.pool-high-fd-ratio 80',
    ...(threads === undefined ? [] : [`nbthread ${threads}`]),
    ...(hardStopAfterMs === undefined ? [] : [`hard-stop-after ${hardStopAfterMs}ms`]),
    ...(unprivilegedId === undefined ? [] : [`uid ${unprivilegedId}`, `gid ${unprivilegedId}`]),
    ...(accessLog ? [logTarget(accessLog)] : []),
    ...(accessLog?.cookie ? [`tune.http.cookielen ${accessLog.cookie.maxLength}`] : []),
    ...Array.from(cases, ([from, to]) => `h1-case-adjust ${quoted(from)} ${quoted(to)}`),
    ...globalTlsLines(tls),
  ]);
}

function defaultsSections(settings: RouterSettings): string[] {
  const { timeouts, http } = settings;
  const common = [
    `timeout connect ${timeouts.connect}ms`,
    `timeout client ${timeouts.client}ms`,
    `timeout client-fin ${timeouts.clientFin}ms`,
    `timeout server ${timeouts.server}ms`,
    `timeout server-fin ${timeouts.serverFin}ms`,
    `timeout tunnel ${timeouts.tunnel}ms`,
    `timeout http-request ${timeouts.httpRequest}ms`,
    `timeout http-keep-alive ${timeouts.httpKeepAlive}ms`,
    'retries 3',
    'option redispatch 1',
  ];
  // The frontend needs it too, or it stops reading the connection before a backend is picked.
  const abort = http.abortOnClose ? ['option abortonclose'] : [];
  const overHttp = ['mode http', ...common, ...abort, `errorfile 503 ${FILES[503]}`];
  // The log of a pooled backend tells of failed health checks.
  const pooled = ['load-server-state-from-file global', ...(settings.accessLog ? ['log global'] : [])];
  return [
    section('defaults common', overHttp),
    section('defaults http', [...overHttp, ...pooled, 'http-reuse safe', ...httpRouteRules(settings)]),
    section('defaults tcp', ['mode tcp', ...common, ...pooled, ...tcpRouteRules()]),
  ];
}

function backendSection(slot: Slot): string {
  const { mode, balance, lines } = slot.shape;
  return section(`backend ${slot.backend} from ${mode}`, [
    `balance ${balance}`,
    // The other kind of hash cannot take a server live.
    ...(balance === 'source' ? ['hash-type consistent'] : []),
    ...lines,
    ...(mode === 'http' ? [STICK] : []),
    ...slot.declarations(),
  ]);
}

export function renderConfig(input: ConfigInput, slots: readonly Slot[]): string {
  return [
    globalSection(input),
    ...defaultsSections(input.settings),
    ...Object.entries(LIMIT_TABLES).map(([name, table]) => section(`backend ${name} from common`, [table])),
    ...frontendSections(input),
    ...slots.map(backendSection),
  ].join('\n');
}
