/** What an operator can set. This file imports nothing, so that any command can show the defaults. */

export const BALANCES = ['random', 'roundrobin', 'leastconn', 'source'] as const;
export type Balance = (typeof BALANCES)[number];

export const FORWARDED_POLICIES = ['append', 'replace', 'if-none', 'never'] as const;
export type ForwardedPolicy = (typeof FORWARDED_POLICIES)[number];

export const TLS_VERSIONS = ['TLSv1.0', 'TLSv1.1', 'TLSv1.2', 'TLSv1.3'] as const;
export type TlsVersion = (typeof TLS_VERSIONS)[number];

export interface HeaderAction {
  readonly name: string;
  /** Absent to delete the header. `%` stands only in the forms that a Route's header actions allow. */
  readonly value: string | undefined;
}

export interface AdmissionPolicy {
  readonly allowWildcardRoutes: boolean;
  /** Whether the namespace of a host's oldest route owns all of the host's paths. */
  readonly namespaceOwnershipCheck: boolean;
  /** When there are any, a host must be one of these or below one. */
  readonly allowedDomains: readonly string[];
  readonly deniedDomains: readonly string[];
  /** What follows a route's `subdomain`. Empty for none. */
  readonly routerDomain: string;
  /** The host of a route that names none, with `${name}` and `${namespace}`. Empty for none. */
  readonly hostnameTemplate: string;
  /** Forces the template on every Route. */
  readonly overrideHostname: boolean;
  /** Forces the template on the Routes whose hosts are in these domains. */
  readonly overrideDomains: readonly string[];
  /** Off, a certificate need only be one that HAProxy loads. */
  readonly extendedValidation: boolean;
  readonly allowExternalCertificates: boolean;
}

/** Which Routes and Ingresses are this router's. Selectors are in Kubernetes' syntax. Empty text selects all. */
export interface Shard {
  readonly namespace: string;
  readonly labels: string;
  readonly fields: string;
  readonly namespaceLabels: string;
}

/** What a route gets unless its annotations say otherwise. */
export interface RouteDefaults {
  readonly balance: Balance;
  readonly passthroughBalance: Balance;
  readonly forwarded: ForwardedPolicy;
  /** Empty for a hash of the route's name. */
  readonly cookieName: string;
  readonly checkIntervalMs: number;
}

/** Whole milliseconds. */
export interface Timeouts {
  readonly connect: number;
  readonly client: number;
  readonly clientFin: number;
  readonly server: number;
  readonly serverFin: number;
  readonly tunnel: number;
  readonly httpRequest: number;
  readonly httpKeepAlive: number;
  readonly inspectDelay: number;
}

export interface HttpSettings {
  readonly http2: boolean;
  /** The media types to compress. Empty for no compression. */
  readonly compressedTypes: readonly string[];
  readonly idleCloseOnResponse: boolean;
  readonly abortOnClose: boolean;
  readonly ignoreProbes: boolean;
  /** Header names, each in the letter case that HTTP/1 peers get it in. */
  readonly caseAdjustments: readonly string[];
  /** `format` is a HAProxy log format. */
  readonly uniqueId: { readonly header: string; readonly format: string } | undefined;
  readonly requestHeaders: readonly HeaderAction[];
  readonly responseHeaders: readonly HeaderAction[];
}

export interface TlsSettings {
  readonly minVersion: TlsVersion;
  readonly maxVersion: TlsVersion | undefined;
  /** `modern`, `intermediate`, `old`, or a list in OpenSSL's syntax. */
  readonly ciphers: string;
  /** For TLS 1.3. Here and in `curves`, empty leaves the choice to OpenSSL. */
  readonly ciphersuites: string;
  readonly curves: string;
  readonly strictSni: boolean;
  readonly clientCertificates: 'required' | 'optional' | undefined;
  /** A pattern that a client certificate's subject must match. Empty for any. */
  readonly clientSubject: string;
  /** Whether `X-SSL` and the like are removed from what clients send. */
  readonly filterClientHeaders: boolean;
}

/** Paths, but for `defaultCertificate`. Empty for none. */
export interface MaterialSources {
  /** PEM text. It comes before the path, which comes before the folder. */
  readonly defaultCertificate: string;
  readonly defaultCertificatePath: string;
  readonly defaultCertificateDir: string;
  readonly destinationCaPath: string;
  readonly clientCaPath: string;
  readonly clientCrlPath: string;
  readonly errorPage503Path: string;
  readonly errorPage404Path: string;
}

export interface Capture {
  readonly name: string;
  readonly maxLength: number;
}

export interface AccessLog {
  /** `stdout`, a socket's absolute path, or a host with an optional UDP port. */
  readonly address: string;
  /** A HAProxy log format. Empty for the usual one. */
  readonly format: string;
  /** Lines have no syslog header. Those on `stdout` never do. */
  readonly raw: boolean;
  /** Syslog's names. Requests are logged at `info`. */
  readonly level: string;
  readonly facility: string;
  readonly maxLength: number;
  readonly logEmptyRequests: boolean;
  readonly requestHeaders: readonly Capture[];
  readonly responseHeaders: readonly Capture[];
  /** `name` is a prefix. It ends in `=` to match one name only. */
  readonly cookie: Capture | undefined;
}

/** The text itself, or a file that holds it. */
export type Credential = { readonly text: string } | { readonly path: string };

/** The port for health, readiness and metrics. */
export interface StatsSettings {
  /** Empty for every address. */
  readonly host: string;
  readonly port: number;
  /** For basic authentication. */
  readonly login: { readonly user: Credential; readonly password: Credential } | undefined;
  /** With these files the port speaks HTTPS too. */
  readonly tls: { readonly certificatePath: string; readonly keyPath: string } | undefined;
  /** With more servers than this, none has series of its own. */
  readonly serverThreshold: number;
}

/** For a router whose proxy is configured by the user's Go template. */
export interface TemplateSettings {
  readonly file: string;
  readonly dialect: 'current' | 'old' | undefined;
  /** With a master socket, the script is run only to stop the proxy. */
  readonly script: string | undefined;
  readonly masterSocket: string | undefined;
  /** Absent for a folder in `workDir`, or else `atOpenShiftHome`. */
  readonly workingDir: string | undefined;
  readonly atOpenShiftHome: boolean;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly intervalMs: number;
  readonly reloadTimeoutMs: number;
  readonly includeUdp: boolean;
  /** `namespace/name` of the router's own Service. */
  readonly peerService: string | undefined;
  readonly captures: Pick<AccessLog, 'requestHeaders' | 'responseHeaders' | 'cookie'>;
  /** Absent when every change takes a reload. */
  readonly manager:
    Readonly<Record<'commitInterval' | 'blueprintRoutePoolSize' | 'maxDynamicServers', number | undefined>> | undefined;
  /** Which Routes are blueprints. With no namespace, none is. */
  readonly blueprints: { readonly namespace: string; readonly labels: string };
}

export const TEMPLATE_DEFAULTS = { intervalMs: 5000, reloadTimeoutMs: 60_000 };

export interface RouterSettings {
  /** What its entries in a Route's status are named. */
  readonly name: string;
  readonly canonicalHostname: string;
  /** A folder for this router alone. It is made if it is missing. */
  readonly workDir: string;
  /** IPv4 and IPv6 addresses. Empty for all, unless there is an uplink. */
  readonly bindAddresses: readonly string[];
  /** The name of the Uplink on whose addresses alone it listens. `Router.setAddresses` gives them. */
  readonly uplink?: string | undefined;
  readonly httpPort: number;
  readonly httpsPort: number;
  /**
   * When the HTTPS port is opened. With `always`, a port that cannot be had is an error. The next two then go on
   * without it, and `if-needed` does not try before a route has TLS.
   */
  readonly openHttps: 'always' | 'if-free' | 'if-needed' | 'never';
  readonly proxyProtocol: boolean;
  /** A path, or a name to look for in PATH and the sbin folders. */
  readonly haproxyBinary: string;
  /** Absent for one on each core. */
  readonly threads: number | undefined;
  /** Fewer if the file limit is too low for them. `auto` takes as many as it allows. */
  readonly maxConnections: number | 'auto';
  /** At least 16,384. */
  readonly bufferSize: number;
  readonly maxRewriteSize: number;
  readonly noRouteStatus: 503 | 404;
  /** How long a stop goes on serving, unready, before it drains. */
  readonly shutdownDelayMs: number;
  /** How long a stop waits for requests in flight. */
  readonly drainTimeoutMs: number;
  /** How long a process that a reload has replaced may live on. Absent for as long as it has connections. */
  readonly hardStopAfterMs: number | undefined;
  /** The least time from one of the built-in HAProxy's reloads to the next that routes or files ask for. */
  readonly reloadIntervalMs: number;
  readonly allowLoopbackEndpoints: boolean;
  readonly policy: AdmissionPolicy;
  readonly shard: Shard;
  readonly defaults: RouteDefaults;
  readonly timeouts: Timeouts;
  readonly http: HttpSettings;
  readonly tls: TlsSettings;
  readonly materials: MaterialSources;
  readonly accessLog: AccessLog | undefined;
  readonly stats: StatsSettings | undefined;
  readonly template?: TemplateSettings | undefined;
}

export const DEFAULT_POLICY: AdmissionPolicy = {
  allowWildcardRoutes: false,
  namespaceOwnershipCheck: true,
  allowedDomains: [],
  deniedDomains: [],
  routerDomain: '',
  hostnameTemplate: '',
  overrideHostname: false,
  overrideDomains: [],
  extendedValidation: true,
  allowExternalCertificates: true,
};

/** Those of `run`. */
export const DEFAULT_SETTINGS: Omit<RouterSettings, 'workDir'> = {
  name: 'public',
  canonicalHostname: '',
  bindAddresses: [],
  httpPort: 80,
  httpsPort: 443,
  openHttps: 'if-free',
  proxyProtocol: false,
  haproxyBinary: 'haproxy',
  threads: undefined,
  maxConnections: 50_000,
  bufferSize: 32_768,
  maxRewriteSize: 8192,
  noRouteStatus: 503,
  shutdownDelayMs: 0,
  drainTimeoutMs: 30_000,
  hardStopAfterMs: undefined,
  reloadIntervalMs: 0,
  allowLoopbackEndpoints: true,
  policy: DEFAULT_POLICY,
  shard: { namespace: '', labels: '', fields: '', namespaceLabels: '' },
  defaults: {
    balance: 'random',
    passthroughBalance: 'source',
    forwarded: 'append',
    cookieName: '',
    checkIntervalMs: 5000,
  },
  timeouts: {
    connect: 5000,
    client: 30_000,
    clientFin: 1000,
    server: 30_000,
    serverFin: 1000,
    tunnel: 3_600_000,
    httpRequest: 10_000,
    httpKeepAlive: 300_000,
    inspectDelay: 5000,
  },
  http: {
    http2: true,
    compressedTypes: [],
    idleCloseOnResponse: false,
    abortOnClose: false,
    ignoreProbes: false,
    caseAdjustments: [],
    uniqueId: undefined,
    requestHeaders: [],
    responseHeaders: [],
  },
  tls: {
    minVersion: 'TLSv1.2',
    maxVersion: undefined,
    ciphers: 'intermediate',
    ciphersuites: '',
    curves: '',
    strictSni: false,
    clientCertificates: undefined,
    clientSubject: '',
    filterClientHeaders: true,
  },
  materials: {
    defaultCertificate: '',
    defaultCertificatePath: '',
    defaultCertificateDir: '',
    destinationCaPath: '',
    clientCaPath: '',
    clientCrlPath: '',
    errorPage503Path: '',
    errorPage404Path: '',
  },
  accessLog: undefined,
  stats: undefined,
};
