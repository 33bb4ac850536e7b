/** From a shard to its router's variables. */
import { parseDuration } from '../../api/duration.ts';
import type { IngressControllerSpec as Spec } from '../../api/ingress-controller.ts';
import { INTERMEDIATE_CIPHERS, OLD_CIPHERS, TLS_13_SUITES } from '../../api/tls-profiles.ts';
import { canonicalHostname, type Mounted } from './names.ts';
import { selectorText } from '../../kube/selectors.ts';
import { HARD_STOP_ANNOTATION, UPLINK_ANNOTATION, usesProxyProtocol, type Shard } from './shard.ts';

export interface Variable {
  readonly name: string;
  readonly value: string;
  /** Where the user wrote it, for an error. */
  readonly source: string;
}

type Values = Readonly<Record<string, string | number | boolean | undefined>>;
type Actions = NonNullable<NonNullable<Spec['httpHeaders']>['actions']>['request'];
type Version = 'VersionTLS11' | 'VersionTLS12' | 'VersionTLS13';

export const FOLDERS: Readonly<Record<Mounted | 'state' | 'logs', string>> = {
  certificate: '/etc/fairlead/default-certificate',
  metricsCertificate: '/etc/fairlead/metrics-certificate',
  stats: '/etc/fairlead/stats',
  clientCa: '/etc/fairlead/client-ca',
  errorPages: '/etc/fairlead/error-pages',
  state: '/var/lib/fairlead',
  logs: '/var/lib/fairlead-logs',
};
export const LOG_SOCKET = `${FOLDERS.logs}/access.sock`;
export const CLIENT_CA_FILE = 'ca-bundle.pem';
export const PAGE_FILES = { 503: 'error-page-503.http', 404: 'error-page-404.http' } as const;

const DEFAULT_THREADS = 4;
const TIMEOUTS = [
  ['clientTimeout', 'ROUTER_DEFAULT_CLIENT_TIMEOUT'],
  ['clientFinTimeout', 'ROUTER_CLIENT_FIN_TIMEOUT'],
  ['serverTimeout', 'ROUTER_DEFAULT_SERVER_TIMEOUT'],
  ['serverFinTimeout', 'ROUTER_DEFAULT_SERVER_FIN_TIMEOUT'],
  ['tunnelTimeout', 'ROUTER_DEFAULT_TUNNEL_TIMEOUT'],
  ['connectTimeout', 'ROUTER_DEFAULT_CONNECT_TIMEOUT'],
  ['httpKeepAliveTimeout', 'ROUTER_SLOWLORIS_HTTP_KEEPALIVE'],
  ['tlsInspectDelay', 'ROUTER_INSPECT_DELAY'],
] as const;

/** Empty values, zeros and switches that are off are left to the router's defaults. */
function from(source: string, values: Values): Variable[] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [{ name, value: String(value), source }] : []));
}

function time(text: string | undefined, leastMs = 1, mostMs = 2 ** 31 - 1): string | undefined {
  const ms = parseDuration(text ?? '');
  return ms ? `${Math.min(Math.max(Math.round(ms), leastMs), mostMs)}ms` : undefined;
}

/** In quotes, so that the router takes every character as it is. */
function format(text: string | undefined): string | undefined {
  return text?.trim() && JSON.stringify(text.trim());
}

export function tlsProfileOf({ tlsSecurityProfile: profile }: Spec): { ciphers: string[]; minTLSVersion: Version } {
  const intermediate = [...TLS_13_SUITES, ...INTERMEDIATE_CIPHERS];
  switch (profile?.type) {
    case 'Modern':
      return { ciphers: TLS_13_SUITES, minTLSVersion: 'VersionTLS13' };
    case 'Old':
      return { ciphers: [...TLS_13_SUITES, ...OLD_CIPHERS], minTLSVersion: 'VersionTLS11' };
    case 'Custom': {
      const { ciphers = [], minTLSVersion: least = 'VersionTLS12' } = profile.custom ?? {};
      const minTLSVersion = least === 'VersionTLS10' ? 'VersionTLS11' : least;
      if (ciphers.length === 0) return { ciphers: intermediate, minTLSVersion };
      const suites = ciphers.filter(isSuite);
      // TLS 1.3 cannot be turned off, and the older versions are off without a cipher of theirs.
      if (suites.length === ciphers.length) return { ciphers, minTLSVersion: 'VersionTLS13' };
      return { ciphers: suites.length > 0 ? ciphers : [...TLS_13_SUITES, ...ciphers], minTLSVersion };
    }
    default:
      return { ciphers: intermediate, minTLSVersion: 'VersionTLS12' };
  }
}

function isSuite(cipher: string): boolean {
  return cipher.startsWith('TLS_');
}

function tlsVariables(spec: Spec): Variable[] {
  const { ciphers, minTLSVersion } = tlsProfileOf(spec);
  const { clientCertificatePolicy: policy, allowedSubjectPatterns: patterns = [] } = spec.clientTLS ?? {};
  return [
    ...from('spec.tlsSecurityProfile', {
      SSL_MIN_VERSION: `TLSv1.${minTLSVersion.slice(-1)}`,
      ROUTER_CIPHERS: ciphers.filter((cipher) => !isSuite(cipher)).join(':'),
      ROUTER_CIPHERSUITES: ciphers.filter(isSuite).join(':'),
    }),
    ...from('spec.clientTLS', {
      ROUTER_MUTUAL_TLS_AUTH: policy?.toLowerCase(),
      ROUTER_MUTUAL_TLS_AUTH_CA: policy && `${FOLDERS.clientCa}/${CLIENT_CA_FILE}`,
    }),
    ...from('spec.clientTLS.allowedSubjectPatterns', {
      ROUTER_MUTUAL_TLS_AUTH_FILTER: policy && patterns.map((pattern) => `(?:${pattern})`).join('|'),
    }),
  ];
}

function actionList(actions: Actions = []): string {
  return actions
    .map(({ name, action: { set } }) => encodeURIComponent(set ? `${name}:${set.value}:Set` : `${name}:Delete`))
    .join();
}

function httpVariables({ httpHeaders = {}, httpCompression, ...spec }: Spec): Variable[] {
  const { forwardedHeaderPolicy, uniqueId, headerNameCaseAdjustments, actions } = httpHeaders;
  const types = httpCompression?.mimeTypes?.map((type) => (/[\s,"\\]/.test(type) ? JSON.stringify(type) : type));
  return [
    ...from('spec.httpHeaders', {
      ROUTER_SET_FORWARDED_HEADERS: forwardedHeaderPolicy?.replace('IfNone', 'if-none').toLowerCase(),
      ROUTER_H1_CASE_ADJUST: headerNameCaseAdjustments?.filter(Boolean).join(),
    }),
    ...from('spec.httpHeaders.uniqueId', {
      ROUTER_UNIQUE_ID_HEADER_NAME: uniqueId?.name,
      // OpenShift's manual writes this format as in a configuration file.
      ROUTER_UNIQUE_ID_FORMAT: uniqueId?.name && format(uniqueId.format?.replaceAll('\\ ', ' ')),
    }),
    ...from('spec.httpHeaders.actions.request', { ROUTER_HTTP_REQUEST_HEADERS: actionList(actions?.request) }),
    ...from('spec.httpHeaders.actions.response', { ROUTER_HTTP_RESPONSE_HEADERS: actionList(actions?.response) }),
    ...from('spec.httpCompression.mimeTypes', {
      ROUTER_ENABLE_COMPRESSION: !!types?.length,
      ROUTER_COMPRESSION_MIME: types?.join(' '),
    }),
    ...from('spec', {
      ROUTER_HTTP_IGNORE_PROBES: spec.httpEmptyRequestsPolicy === 'Ignore',
      ROUTER_IDLE_CLOSE_ON_RESPONSE: spec.idleConnectionTerminationPolicy === 'Deferred',
      ROUTER_ABORT_ON_CLOSE: spec.closedClientConnectionPolicy === 'Abort',
    }),
  ];
}

function logVariables({ logging }: Spec): Variable[] {
  if (!logging?.access) return [];
  const {
    destination,
    httpLogFormat,
    httpCaptureHeaders: headers,
    httpCaptureCookies,
    logEmptyRequests,
  } = logging.access;
  const syslog = destination.type === 'Syslog' ? destination.syslog : undefined;
  const host = syslog?.address.includes(':') ? `[${syslog.address}]` : syslog?.address;
  const captures = (list: readonly { name: string; maxLength: number }[] = []): string =>
    list.map(({ name, maxLength }) => `${name}:${maxLength}`).join();
  const cookies = httpCaptureCookies?.map(({ matchType, name = '', namePrefix = '', maxLength }) => ({
    name: matchType === 'Exact' ? `${name}=` : namePrefix,
    maxLength,
  }));
  return [
    ...from('spec.logging.access.destination', {
      ROUTER_SYSLOG_ADDRESS: syslog ? `${host}:${syslog.port}` : LOG_SOCKET,
      // The sidecar would take a line's first word for part of a syslog header.
      FAIRLEAD_LOG_RAW: !syslog,
      ROUTER_LOG_LEVEL: 'info',
      ROUTER_LOG_FACILITY: syslog?.facility,
      ROUTER_LOG_MAX_LENGTH: (syslog ?? destination.container)?.maxLength,
      ROUTER_DONT_LOG_NULL: logEmptyRequests === 'Ignore',
    }),
    ...from('spec.logging.access.httpLogFormat', { ROUTER_SYSLOG_FORMAT: format(httpLogFormat) }),
    ...from('spec.logging.access.httpCaptureHeaders', {
      ROUTER_CAPTURE_HTTP_REQUEST_HEADERS: captures(headers?.request),
      ROUTER_CAPTURE_HTTP_RESPONSE_HEADERS: captures(headers?.response),
    }),
    ...from('spec.logging.access.httpCaptureCookies', { ROUTER_CAPTURE_HTTP_COOKIE: captures(cookies) }),
  ];
}

function tuningVariables({ tuningOptions: tuning = {} }: Spec): Variable[] {
  return [
    ...from('spec.tuningOptions', {
      ROUTER_THREADS: tuning.threadCount || DEFAULT_THREADS,
      ROUTER_MAX_CONNECTIONS: tuning.maxConnections === -1 ? 'auto' : tuning.maxConnections,
      ROUTER_BACKEND_CHECK_INTERVAL: time(tuning.healthCheckInterval, 1000),
      FAIRLEAD_RELOAD_INTERVAL: time(tuning.reloadInterval, 1000, 120_000),
      ...Object.fromEntries(TIMEOUTS.map(([field, name]) => [name, time(tuning[field])])),
    }),
    ...from('spec.tuningOptions.headerBufferBytes', { ROUTER_BUF_SIZE: tuning.headerBufferBytes }),
    ...from('spec.tuningOptions.headerBufferMaxRewriteBytes', {
      ROUTER_MAX_REWRITE_SIZE: tuning.headerBufferMaxRewriteBytes,
    }),
  ];
}

/** Those that the IngressController alone decides. */
export function variablesOf(shard: Shard): Variable[] {
  const { name, domain, ports, spec } = shard;
  return [
    ...from('metadata.name', { ROUTER_SERVICE_NAME: name }),
    ...from('spec.domain', {
      ROUTER_CANONICAL_HOSTNAME: canonicalHostname(name, domain),
      ROUTER_DOMAIN: domain,
      // On OpenShift the API server gives a Route this host.
      ROUTER_SUBDOMAIN: `\${name}-\${namespace}.${domain}`,
    }),
    ...from('spec.endpointPublishingStrategy', {
      ROUTER_SERVICE_HTTP_PORT: ports.http,
      ROUTER_SERVICE_HTTPS_PORT: ports.https,
      STATS_PORT: ports.stats,
      ROUTER_USE_PROXY_PROTOCOL: usesProxyProtocol(shard),
    }),
    ...from(`the annotation ${UPLINK_ANNOTATION}`, { ROUTER_UPLINK: shard.uplink }),
    ...from(`the annotation ${HARD_STOP_ANNOTATION}`, { ROUTER_HARD_STOP_AFTER: shard.hardStopAfter }),
    ...from('spec.routeSelector', { ROUTE_LABELS: selectorText(spec.routeSelector) }),
    ...from('spec.namespaceSelector', { NAMESPACE_LABELS: selectorText(spec.namespaceSelector) }),
    ...from('spec', {
      ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK: spec.routeAdmission?.namespaceOwnership === 'InterNamespaceAllowed',
      ROUTER_ALLOW_WILDCARD_ROUTES: spec.routeAdmission?.wildcardPolicy === 'WildcardsAllowed',
      ROUTER_DISABLE_HTTP2: !shard.http2,
      DEFAULT_CERTIFICATE_DIR: FOLDERS.certificate,
      ROUTER_METRICS_TLS_CERT_FILE: `${FOLDERS.metricsCertificate}/tls.crt`,
      ROUTER_METRICS_TLS_KEY_FILE: `${FOLDERS.metricsCertificate}/tls.key`,
      STATS_USERNAME_FILE: `${FOLDERS.stats}/statsUsername`,
      STATS_PASSWORD_FILE: `${FOLDERS.stats}/statsPassword`,
    }),
    ...tlsVariables(spec),
    ...httpVariables(spec),
    ...logVariables(spec),
    ...tuningVariables(spec),
  ];
}
