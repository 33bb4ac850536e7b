/** Every flag and variable of the router. docs/router-settings.md lists the same. */
import { BALANCES, FORWARDED_POLICIES } from '../../router/settings.ts';
import { parseFieldSelector, parseLabelSelector } from '../../router/shard.ts';
import { duration, ipAddress, listenAddress, listOf, notEmpty, truth, wholeNumber, wordOf } from '../arguments.ts';
import type { Setting } from './given.ts';
import { ciphers, ciphersuites, curves, pattern, tlsVersion } from './tls-values.ts';
import * as values from './values.ts';

const { line, timeout } = values;
const port = wholeNumber(1, 65_535);
const lowerCase = (text: string): string => text.trim().toLowerCase();
// An item such as `*.example.com` would match no host, and so deny nothing.
const domain = values.shaped(/^[-\w.]+$/, 'a domain such as example.com, which covers all hosts below it');
const domains = listOf((text) => domain(lowerCase(text)));
const objectName = (what: string): Setting<string>['parse'] =>
  values.shaped(/^[a-z0-9](?:[-a-z0-9.]{0,251}[a-z0-9])?$/, `the name of ${what}`);
const labels = values.checkedBy(parseLabelSelector);
const LEVELS = ['emerg', 'alert', 'crit', 'err', 'warning', 'notice', 'info', 'debug'];
const FACILITIES = 'kern user mail daemon auth syslog lpr news uucp cron auth2 ftp ntp audit alert cron2'
  .split(' ')
  .concat(Array.from({ length: 8 }, (_, index) => `local${index}`));

function variable<T>(name: string, parse: Setting<T>['parse']): Setting<T> {
  return { variable: name, parse };
}

/** `name` is the flag's variable, or empty. */
function flag<T>(usage: string, name: string, parse: Setting<T>['parse'], help?: string): Setting<T> {
  const list = usage.endsWith('<list>');
  return { flag: usage, parse, list, ...(name && { variable: name }), ...(help && { help }) };
}

// prettier-ignore
export const ADMISSION = {
  allowWildcards: flag('--allow-wildcard-routes [bool]', 'ROUTER_ALLOW_WILDCARD_ROUTES', truth, 'admit wildcard hosts'),
  shareHosts: flag('--disable-namespace-ownership-check [bool]', 'ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK', truth,
    'let several namespaces share a host'),
  allowedDomains: flag('--allowed-domains <list>', 'ROUTER_ALLOWED_DOMAINS', domains,
    'admit only hosts in these domains'),
  deniedDomains: flag('--denied-domains <list>', 'ROUTER_DENIED_DOMAINS', domains,
    'refuse hosts in these domains'),
  domain: flag('--router-domain <domain>', 'ROUTER_DOMAIN', lowerCase, "what follows a Route's subdomain"),
  hostnameTemplate: flag('--hostname-template <template>', 'ROUTER_SUBDOMAIN', (text) => text.trim(),
    'the host of a Route without one: ${name}-${namespace}.example.com'),
  overrideHostname: flag('--override-hostname [bool]', 'ROUTER_OVERRIDE_HOSTNAME', truth),
  overrideDomains: flag('--override-domains <list>', 'ROUTER_OVERRIDE_DOMAINS', domains),
  extendedValidation: flag('--extended-validation [bool]', 'EXTENDED_VALIDATION', truth),
  externalCertificates: flag('--allow-external-certificates [bool]', 'ROUTER_ENABLE_EXTERNAL_CERTIFICATE', truth),
  namespace: flag('-n, --namespace <name>', '', values.shaped(/^[a-z0-9-]{0,63}$/, 'the name of a namespace'),
    'serve only this namespace'),
  labels: flag('--labels <selector>', 'ROUTE_LABELS', labels, 'serve only routes with these labels'),
  fields: flag('--fields <selector>', 'ROUTE_FIELDS', values.checkedBy(parseFieldSelector)),
  namespaceLabels: flag('--namespace-labels <selector>', 'NAMESPACE_LABELS', labels,
    'serve only namespaces with these labels'),
  projectLabels: flag('--project-labels <selector>', 'PROJECT_LABELS', labels),
};

export const ROUTE_DEFAULTS = {
  balance: variable('ROUTER_LOAD_BALANCE_ALGORITHM', wordOf(BALANCES)),
  passthroughBalance: variable('ROUTER_TCP_BALANCE_SCHEME', wordOf(BALANCES)),
  forwarded: variable('ROUTER_SET_FORWARDED_HEADERS', wordOf(FORWARDED_POLICIES)),
  cookieName: variable('ROUTER_COOKIE_NAME', values.shaped(/^[\w-]{1,256}$/, 'at most 256 letters, digits, _ and -')),
  checkInterval: variable('ROUTER_BACKEND_CHECK_INTERVAL', timeout),
};

// prettier-ignore
export const PROCESS = {
  bindAddresses: flag('--bind-address <list>', '', listOf(ipAddress), 'listen on these addresses alone'),
  uplink: flag('--uplink <name>', 'ROUTER_UPLINK', objectName('an Uplink'), "listen on this Uplink's addresses alone"),
  families: variable('ROUTER_IP_V4_V6_MODE', wordOf(['v4', 'v6', 'v4v6'])),
  httpPort: flag('--http-port <port>', 'ROUTER_SERVICE_HTTP_PORT', port, 'the port for HTTP (default: 80)'),
  httpsPort: flag('--https-port <port>', 'ROUTER_SERVICE_HTTPS_PORT', values.numberOr('off', 1, 65_535),
    'the port for TLS, or off (default: 443)'),
  proxyProtocol: variable('ROUTER_USE_PROXY_PROTOCOL', truth),
  noRouteStatus: flag('--no-route-status <code>', '', wordOf(['503', '404']),
    'the answer when no route matches: 503 or 404 (default: 503)'),
  maxConnections: flag('--max-connections <n>', 'ROUTER_MAX_CONNECTIONS', values.numberOr('auto', 1, 2_000_000),
    'a number, or auto (default: 50000)'),
  threads: variable('ROUTER_THREADS', wholeNumber(1, 64)),
  bufferSize: variable('ROUTER_BUF_SIZE', wholeNumber(16_384, 2 ** 24)),
  maxRewriteSize: variable('ROUTER_MAX_REWRITE_SIZE', wholeNumber(1024, 2 ** 24)),
  shutdownDelay: variable('ROUTER_GRACEFUL_SHUTDOWN_DELAY', values.time),
  drainTimeout: flag('--drain-timeout <time>', '', duration,
    'how long a stop waits for requests in flight (default: 30s)'),
  hardStopAfter: variable('ROUTER_HARD_STOP_AFTER', values.time),
  reloadInterval: variable('FAIRLEAD_RELOAD_INTERVAL', values.time),
  haproxy: flag('--haproxy <path>', 'FAIRLEAD_HAPROXY', notEmpty, 'the HAProxy to run (default: haproxy)'),
};

export const TIMEOUTS = {
  connect: variable('ROUTER_DEFAULT_CONNECT_TIMEOUT', timeout),
  client: variable('ROUTER_DEFAULT_CLIENT_TIMEOUT', timeout),
  clientFin: variable('ROUTER_CLIENT_FIN_TIMEOUT', timeout),
  server: variable('ROUTER_DEFAULT_SERVER_TIMEOUT', timeout),
  serverFin: variable('ROUTER_DEFAULT_SERVER_FIN_TIMEOUT', timeout),
  tunnel: variable('ROUTER_DEFAULT_TUNNEL_TIMEOUT', timeout),
  httpRequest: variable('ROUTER_SLOWLORIS_TIMEOUT', timeout),
  httpKeepAlive: variable('ROUTER_SLOWLORIS_HTTP_KEEPALIVE', timeout),
  inspectDelay: variable('ROUTER_INSPECT_DELAY', timeout),
};

export const HTTP = {
  disableHttp2: variable('ROUTER_DISABLE_HTTP2', truth),
  compression: variable('ROUTER_ENABLE_COMPRESSION', truth),
  compressedTypes: variable('ROUTER_COMPRESSION_MIME', values.mediaTypes),
  errorPage503: variable('ROUTER_ERRORFILE_503', line),
  errorPage404: variable('ROUTER_ERRORFILE_404', line),
  idleCloseOnResponse: variable('ROUTER_IDLE_CLOSE_ON_RESPONSE', truth),
  abortOnClose: variable('ROUTER_ABORT_ON_CLOSE', truth),
  ignoreProbes: variable('ROUTER_HTTP_IGNORE_PROBES', truth),
  caseAdjustments: variable('ROUTER_H1_CASE_ADJUST', listOf(values.headerName)),
  uniqueIdHeader: variable('ROUTER_UNIQUE_ID_HEADER_NAME', values.headerName),
  uniqueIdFormat: variable('ROUTER_UNIQUE_ID_FORMAT', values.logFormat),
  requestHeaders: variable('ROUTER_HTTP_REQUEST_HEADERS', values.headerActions('req')),
  responseHeaders: variable('ROUTER_HTTP_RESPONSE_HEADERS', values.headerActions('res')),
};

// prettier-ignore
export const TLS = {
  certificate: flag('--default-certificate <pem>', 'DEFAULT_CERTIFICATE', (text) => text.trim()),
  certificatePath: flag('--default-certificate-path <file>', 'DEFAULT_CERTIFICATE_PATH', line,
    'the certificate and key for hosts with none of their own'),
  certificateDir: flag('--default-certificate-dir <folder>', 'DEFAULT_CERTIFICATE_DIR', line,
    'the same, as tls.crt and tls.key'),
  destinationCa: flag('--default-destination-ca-path <file>', 'DEFAULT_DESTINATION_CA_PATH', line,
    'the CA of the pods behind re-encrypting routes'),
  ciphers: flag('--ciphers <ciphers>', 'ROUTER_CIPHERS', ciphers,
    'modern, intermediate, old or a list (default: intermediate)'),
  strictSni: flag('--strict-sni [bool]', 'ROUTER_STRICT_SNI', truth, 'refuse a handshake for an unknown name'),
  minVersion: variable('SSL_MIN_VERSION', tlsVersion),
  maxVersion: variable('SSL_MAX_VERSION', tlsVersion),
  ciphersuites: variable('ROUTER_CIPHERSUITES', ciphersuites),
  curves: variable('ROUTER_CURVES', curves),
  clientCertificates: variable('ROUTER_MUTUAL_TLS_AUTH', wordOf(['required', 'optional', 'none'])),
  clientCa: variable('ROUTER_MUTUAL_TLS_AUTH_CA', line),
  clientCrl: variable('ROUTER_MUTUAL_TLS_AUTH_CRL', line),
  clientSubject: variable('ROUTER_MUTUAL_TLS_AUTH_FILTER', pattern),
  filterClientHeaders: variable('ROUTER_MUTUAL_TLS_HEADER_FILTER', truth),
};

export const LOGS = {
  address: variable('ROUTER_SYSLOG_ADDRESS', values.logAddress),
  format: variable('ROUTER_SYSLOG_FORMAT', values.logFormat),
  level: variable('ROUTER_LOG_LEVEL', (text) =>
    wordOf(LEVELS)(
      lowerCase(text)
        .replace(/^warn$/, 'warning')
        .replace(/^error$/, 'err'),
    ),
  ),
  facility: variable('ROUTER_LOG_FACILITY', wordOf(FACILITIES)),
  maxLength: variable('ROUTER_LOG_MAX_LENGTH', wholeNumber(80, 65_535)),
  raw: variable('FAIRLEAD_LOG_RAW', truth),
  skipEmptyRequests: variable('ROUTER_DONT_LOG_NULL', truth),
  requestHeaders: variable('ROUTER_CAPTURE_HTTP_REQUEST_HEADERS', values.headerCaptures),
  responseHeaders: variable('ROUTER_CAPTURE_HTTP_RESPONSE_HEADERS', values.headerCaptures),
  cookie: variable('ROUTER_CAPTURE_HTTP_COOKIE', values.capture),
};

// prettier-ignore
export const STATS = {
  port: flag('--stats-port <port>', 'STATS_PORT', (text) => (/^(0|-1|off)$/.test(lowerCase(text)) ? 0 : port(text)),
    'the port for /healthz, /healthz/ready and /metrics; 0 for none'),
  address: flag('--listen-addr <host:port>', 'ROUTER_LISTEN_ADDR', (text) => (text ? listenAddress(text) : undefined),
    'the same, on one address'),
  type: flag('--metrics-type <type>', 'ROUTER_METRICS_TYPE', (text) => text && wordOf(['haproxy'])(text)),
  user: flag('--stats-user <name>', 'STATS_USERNAME', line, 'who may read /metrics'),
  userFile: flag('--stats-user-file <file>', 'STATS_USERNAME_FILE', line),
  password: flag('--stats-password <password>', 'STATS_PASSWORD', line),
  passwordFile: flag('--stats-password-file <file>', 'STATS_PASSWORD_FILE', line, "a file with that user's password"),
  certificate: variable('ROUTER_METRICS_TLS_CERT_FILE', line),
  key: variable('ROUTER_METRICS_TLS_KEY_FILE', line),
  serverThreshold: variable('ROUTER_METRICS_HAPROXY_SERVER_THRESHOLD', wholeNumber(0, 10_000_000)),
};

// prettier-ignore
export const CLUSTER = {
  nodeName: flag('--node-name <name>', 'NODE_NAME', line, 'the node that it runs on, for --uplink'),
  name: flag('--name <name>', 'ROUTER_SERVICE_NAME', (text) => notEmpty(line(text)),
    "this router's name in a Route's status (default: public)"),
  canonicalHostname: flag('--router-canonical-hostname <host>', 'ROUTER_CANONICAL_HOSTNAME',
    (text) => values.shaped(/^(?:[a-z0-9][a-z0-9.-]{0,252})?$/, 'a host name')(lowerCase(text)),
    'the name that DNS records for its routes should point at'),
  updateStatus: flag('--update-status [bool]', 'ROUTER_UPDATE_STATUS', truth, 'write statuses (default: true)'),
  watchEndpoints: flag('--watch-endpoints [bool]', 'ROUTER_WATCH_ENDPOINTS', truth,
    'read Endpoints, not EndpointSlices'),
  resyncInterval: flag('--resync-interval <time>', '', duration,
    'a tenth of it is the longest pause of a replica whose status another overwrites (default: 30m)'),
};

// prettier-ignore
export const TEMPLATE = {
  file: flag('--template <file>', 'TEMPLATE_FILE', line, "a Go template that takes the built-in HAProxy's place"),
  script: flag('--reload <file>', 'RELOAD_SCRIPT', line, 'the program that starts, reloads and stops its proxy'),
  masterSocket: variable('ROUTER_HAPROXY_ADMIN_UNIX_SOCKET', line),
  dialect: flag('--template-dialect <name>', 'FAIRLEAD_TEMPLATE_DIALECT', wordOf(['current', 'old']),
    'current or old (default: old if it names files by absolute paths)'),
  workingDir: flag('--working-dir <folder>', '', line, "where the proxy's files go"),
  interval: flag('--interval <time>', 'RELOAD_INTERVAL', duration, 'the least time between reloads (default: 5s)'),
  timeout: flag('--reload-timeout <time>', 'FAIRLEAD_RELOAD_TIMEOUT', duration,
    'how long the program may run (default: 1m)'),
  includeUdp: flag('--include-udp-endpoints [bool]', '', truth, 'give the template UDP ports too'),
  peerNamespace: variable('ROUTER_SERVICE_NAMESPACE', line),
  manager: flag('--haproxy-config-manager [bool]', 'ROUTER_HAPROXY_CONFIG_MANAGER', truth,
    "make changes on the template's HAProxy socket where that can be done"),
  commitInterval: flag('--commit-interval <time>', 'COMMIT_INTERVAL', duration,
    'the longest time until such a change is in the files (default: 1h)'),
  blueprintNamespace: flag('--blueprint-route-namespace <name>', 'ROUTER_BLUEPRINT_ROUTE_NAMESPACE', line,
    'the namespace of the Routes that spare backends are modelled on'),
  blueprintLabels: flag('--blueprint-route-labels <selector>', 'ROUTER_BLUEPRINT_ROUTE_LABELS', labels,
    'which of its Routes those are'),
  poolSize: flag('--blueprint-route-pool-size <n>', 'ROUTER_BLUEPRINT_ROUTE_POOL_SIZE', wholeNumber(0, 10_000),
    'spare backends for each (default: 10)'),
  maxDynamicServers: flag('--max-dynamic-servers <n>', 'ROUTER_MAX_DYNAMIC_SERVERS', wholeNumber(0, 10_000),
    'spare servers in each backend, for templates that declare them (default: 5)'),
};
