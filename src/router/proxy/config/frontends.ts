/** The listeners. Port 443 reads the SNI, and hands the connection to a pod or to a TLS listener of this process. */
import { quoted } from '../../../haproxy/quote.ts';
import { HEALTH_PATH } from '../../observation.ts';
import type { RouterSettings } from '../../settings.ts';
import { field } from '../fields.ts';
import { DEFAULT_CERTIFICATE, FRONTENDS, TERMINATORS } from '../names.ts';
import { clientCertificateRules, headerActionRules, NAME_CLIENT, untrustedHeaderRules } from './headers.ts';
import { logLines } from './logging.ts';
import { httpLookup, httpsLookup, SNI_LOOKUP } from './lookup.ts';
import { connectionLimit, section, type ConfigInput } from './section.ts';
import { bindTlsOptions } from './tls.ts';

const USE_BACKEND = `use_backend %[${field('target')}]`;

function publicBinds({ settings, addresses }: ConfigInput, port: number): string[] {
  // With `transparent`, an address may be missing or still tentative. It needs no capability, and a clash is still one.
  const options = `${settings.uplink === undefined ? '' : ' transparent'}${settings.proxyProtocol ? ' accept-proxy' : ''}`;
  return addresses.map((address) =>
    address.includes(':') ? `bind [${address}]:${port} v6only${options}` : `bind ${address}:${port}${options}`,
  );
}

/**
 * A file, not an abstract socket, which any process on the host could open to claim a client's address. The folder above
 * keeps others out: to give the file to HAProxy's user would take CAP_CHOWN.
 */
function tlsBind({ settings, materials }: ConfigInput, socket: string, certificates: string): string {
  return `bind unix@${socket} mode 666 accept-proxy ssl ${certificates} ${bindTlsOptions(settings.tls, materials)}`;
}

function httpLines(settings: RouterSettings, overTls: boolean): string[] {
  const { http, tls, accessLog } = settings;
  const options = {
    'disable-h2-upgrade': !http.http2,
    'idle-close-on-response': http.idleCloseOnResponse,
    'http-ignore-probes': http.ignoreProbes,
    'h1-case-adjust-bogus-client': http.caseAdjustments.length > 0,
  };
  return [
    ...Object.entries(options).flatMap(([option, on]) => (on ? [`option ${option}`] : [])),
    ...logLines(accessLog, 'http'),
    ...(http.compressedTypes.length > 0 ? ['compression algo gzip'] : []),
    ...http.compressedTypes.map((type) => `compression type ${quoted(type)}`),
    ...(http.uniqueId
      ? [`unique-id-format ${quoted(http.uniqueId.format)}`, `unique-id-header ${quoted(http.uniqueId.header)}`]
      : []),
    ...NAME_CLIENT,
    ...untrustedHeaderRules(tls),
    ...(overTls ? clientCertificateRules(tls) : []),
    ...headerActionRules('http-request', http.requestHeaders),
    ...(overTls ? httpsLookup(settings) : httpLookup(settings)),
    ...headerActionRules('http-response', http.responseHeaders),
    '# A process that has been replaced, or is about to stop, sends its kept-alive clients elsewhere.',
    'http-after-response set-header Connection close if { var(proc.replaced) -m found } !{ status 101 }',
    USE_BACKEND,
  ];
}

export function frontendSections(input: ConfigInput): string[] {
  const { settings, https } = input;
  const { exact, wildcard, default: fallback } = TERMINATORS;
  const { strictSni } = settings.tls;
  return [
    section(`frontend ${FRONTENDS.http} from common`, [
      ...publicBinds(input, settings.httpPort),
      `monitor-uri ${HEALTH_PATH}`,
      ...httpLines(settings, false),
    ]),
    section(`frontend ${FRONTENDS.https} from common`, [
      'mode tcp',
      ...(https ? publicBinds(input, settings.httpsPort) : []),
      '# Each terminated connection needs room for a second one.',
      `maxconn ${Math.ceil(connectionLimit(input) / 2)}`,
      ...logLines(settings.accessLog, 'tcp'),
      `tcp-request inspect-delay ${settings.timeouts.inspectDelay}ms`,
      ...SNI_LOOKUP,
      `${USE_BACKEND} if { var(txn.route) -m found }`,
      `default_backend ${(strictSni ? exact : fallback).backend}`,
    ]),
    ...Object.values(TERMINATORS).map(({ backend, socket }) =>
      section(`backend ${backend} from common`, [
        'mode tcp',
        "# The TLS listener keeps the log and the route's timeouts.",
        'tcp-request content set-log-level silent',
        'timeout tunnel 24d',
        `server terminator unix@${socket} send-proxy-v2`,
      ]),
    ),
    section(`frontend ${FRONTENDS.sni} from common`, [
      ...[exact, wildcard].map(({ socket, list }) =>
        tlsBind(input, socket, `crt-list ${list}${strictSni ? ' strict-sni' : ''}`),
      ),
      ...httpLines(settings, true),
    ]),
    section(`frontend ${FRONTENDS.noSni} from common`, [
      tlsBind(input, fallback.socket, `crt ${DEFAULT_CERTIFICATE}`),
      ...httpLines(settings, true),
    ]),
  ];
}
