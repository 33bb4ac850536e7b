/** What an operator can set. This file imports nothing, so that any command can show the defaults. */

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
}

export interface RouterSettings {
  /** A folder for this router alone. It is made if it is missing. */
  readonly workDir: string;
  /** IPv4 and IPv6 addresses. Empty for all. */
  readonly bindAddresses: readonly string[];
  readonly httpPort: number;
  /** A path, or a name to look for in PATH and the sbin folders. */
  readonly haproxyBinary: string;
  readonly noRouteStatus: 503 | 404;
  /** How long a stop waits for requests in flight. */
  readonly drainTimeoutMs: number;
  readonly allowLoopbackEndpoints: boolean;
  readonly policy: AdmissionPolicy;
}

export const DEFAULT_POLICY: AdmissionPolicy = {
  allowWildcardRoutes: false,
  namespaceOwnershipCheck: true,
  allowedDomains: [],
  deniedDomains: [],
  routerDomain: '',
  hostnameTemplate: '',
};

export const DEFAULT_SETTINGS: Omit<RouterSettings, 'workDir'> = {
  bindAddresses: [],
  httpPort: 80,
  haproxyBinary: 'haproxy',
  noRouteStatus: 503,
  drainTimeoutMs: 30_000,
  allowLoopbackEndpoints: true,
  policy: DEFAULT_POLICY,
};
