/** The names of the template router's library. Times are in milliseconds. */

export const PROTOCOL_HTTP = 'http';
export const PROTOCOL_HTTPS = 'https';
export const PROTOCOL_TLS = 'tls';

export const ROUTER_EVENT_RELOAD_START = 'reload-start';
export const ROUTER_EVENT_RELOAD_END = 'reload-end';
export const ROUTER_EVENT_RELOAD_ERROR = 'reload-error';
export type RouterEventType =
  typeof ROUTER_EVENT_RELOAD_START | typeof ROUTER_EVENT_RELOAD_END | typeof ROUTER_EVENT_RELOAD_ERROR;

export const SERVICE_ALIAS_CONFIG_STATUS_SAVED = 'saved';
/** Empty until the route's certificates are on disk. */
export type ServiceAliasConfigStatus = '' | typeof SERVICE_ALIAS_CONFIG_STATUS_SAVED;

/** The routes in this namespace have no host. They are spare backends, which a ConfigManager hands to new routes. */
export const BLUEPRINT_POOL_NAMESPACE = '_hapcm_blueprint_pool';

/** `old` is that of 2018 and 2019, whose templates name their files by absolute paths. */
export type Dialect = 'current' | 'old';

export type EventType = 'ADDED' | 'MODIFIED' | 'DELETED';

export interface ObjectMeta {
  readonly name: string;
  readonly namespace?: string | undefined;
  readonly uid?: string | undefined;
  readonly creationTimestamp?: string | Date | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  readonly annotations?: Readonly<Record<string, string>> | undefined;
}

/** As an API server or a manifest has it. Other fields are ignored. */
export interface KubernetesObject {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
  readonly metadata: ObjectMeta;
}

export interface RouteTarget {
  readonly kind?: string | undefined;
  readonly name: string;
  readonly weight?: number | undefined;
}

export interface RouteHeaderAction {
  readonly name: string;
  readonly action: { readonly type: string; readonly set?: { readonly value: string } | undefined };
}

export interface RouteTls {
  readonly termination: string;
  readonly insecureEdgeTerminationPolicy?: string | undefined;
  readonly certificate?: string | undefined;
  readonly key?: string | undefined;
  readonly caCertificate?: string | undefined;
  readonly destinationCACertificate?: string | undefined;
}

export interface Route extends KubernetesObject {
  readonly spec: {
    readonly host?: string | undefined;
    readonly path?: string | undefined;
    readonly to: RouteTarget;
    readonly alternateBackends?: readonly RouteTarget[] | undefined;
    readonly port?: { readonly targetPort: string | number } | undefined;
    readonly wildcardPolicy?: string | undefined;
    readonly tls?: RouteTls | undefined;
    readonly httpHeaders?:
      | {
          readonly actions?:
            | {
                readonly request?: readonly RouteHeaderAction[] | undefined;
                readonly response?: readonly RouteHeaderAction[] | undefined;
              }
            | undefined;
        }
      | undefined;
  };
}

export interface Port {
  readonly name?: string | undefined;
  readonly port: number;
  readonly protocol?: string | undefined;
  readonly appProtocol?: string | undefined;
}

export interface Endpoints extends KubernetesObject {
  readonly subsets?:
    | readonly {
        readonly addresses?:
          | readonly { readonly ip: string; readonly targetRef?: { kind?: string; name?: string } | undefined }[]
          | undefined;
        readonly ports?: readonly Port[] | undefined;
      }[]
    | undefined;
}

export interface Service extends KubernetesObject {
  readonly spec?: { readonly clusterIP?: string | undefined; readonly ports?: readonly Port[] | undefined } | undefined;
}

/** A chain with its key, or a CA, which has no key. `id` names its file. */
export interface Certificate {
  readonly id: string;
  readonly contents: string;
  readonly privateKey: string;
}

export interface Endpoint {
  /** The server's name. */
  readonly id: string;
  /** An IPv6 address is in brackets. */
  readonly ip: string;
  readonly port: string;
  /** The pod's name, or else the address. */
  readonly targetName: string;
  readonly portName: string;
  /** The value of the sticky cookie. */
  readonly idHash: string;
  readonly noHealthCheck: boolean;
  readonly appProtocol?: string | undefined;
}

/** A Service and its endpoints. */
export class ServiceUnit {
  /** `namespace/name`. */
  readonly name: string;
  /** `name.namespace.svc`. */
  readonly hostname: string;
  readonly endpointTable: readonly Endpoint[];
  /** The keys of the routes that lead to it. */
  readonly serviceAliasAssociations: Readonly<Record<string, boolean>>;

  constructor(name: string, endpointTable: readonly Endpoint[] = [], routeKeys: Iterable<string> = []) {
    this.name = name;
    this.hostname = `${name.split('/').reverse().join('.')}.svc`;
    this.endpointTable = endpointTable;
    this.serviceAliasAssociations = Object.fromEntries(Array.from(routeKeys, (key) => [key, true]));
  }

  templateSafeName(): string {
    return this.name.replaceAll('/', '-');
  }
}

/** The name and the value are quoted for HAProxy's configuration. */
export interface HttpHeader {
  readonly name: string;
  readonly value: string;
  readonly action: 'Set' | 'Delete';
}

/** A route as templates see it. Its key is `namespace:name`. */
export interface ServiceAliasConfig {
  readonly name: string;
  readonly namespace: string;
  readonly host: string;
  readonly path: string;
  /** Whether nothing below the path matches, as with an Ingress's `Exact`. */
  readonly isExactPath: boolean;
  readonly tlsTermination: '' | 'edge' | 'reencrypt' | 'passthrough';
  readonly insecureEdgeTerminationPolicy: '' | 'None' | 'Allow' | 'Redirect';
  /** By the host, the host with `_ca`, and the host with `_pod` for the destination CA. */
  readonly certificates: Readonly<Record<string, Certificate>>;
  /** Whether the pods are verified by the default destination CA, and by their Service's `hostname`. */
  readonly verifyServiceHostname: boolean;
  readonly status: ServiceAliasConfigStatus;
  /** The name or number of an endpoint's port. Empty for all. */
  readonly preferPort: string;
  /** The name of the sticky cookie. */
  readonly routingKeyName: string;
  readonly isWildcard: boolean;
  readonly annotations: Readonly<Record<string, string>>;
  /** By `namespace/name`, each Service's weight in the route. */
  readonly serviceUnits: Readonly<Record<string, number>>;
  /** The weight of each of a Service's servers, for the Services that have some. */
  readonly serviceUnitNames: Readonly<Record<string, number>>;
  /** By Service, the endpoints on the route's port. */
  readonly endpointTable: Readonly<Record<string, readonly Endpoint[]>>;
  readonly primaryServiceUnitKey: string;
  /** These two count what has a weight above 0. */
  readonly activeServiceUnits: number;
  readonly activeEndpoints: number;
  readonly httpRequestHeaders: readonly HttpHeader[];
  readonly httpResponseHeaders: readonly HttpHeader[];
}

/** What the plugin drives. A Service's `id` is `namespace/name`. */
export interface RouterInterface {
  /** Whether `commit` has been called. */
  syncedAtLeastOnce(): boolean;
  createServiceUnit(id: string): void;
  findServiceUnit(id: string): ServiceUnit | undefined;
  /** They take the place of those that the Service had. */
  addEndpoints(id: string, endpoints: readonly Endpoint[]): void;
  deleteEndpoints(id: string): void;
  /** A route that is malformed, or whose host an older one has claimed, is logged and left out. */
  addRoute(route: Route): void;
  removeRoute(route: Route): void;
  hasRoute(route: Route): boolean;
  /** Removes the routes and Services of all other namespaces. */
  filterNamespaces(namespaces: ReadonlySet<string>): void;
  /**
   * Brings the proxy up to date in the background. It resolves when the changes so far are live. It rejects if the
   * next attempt fails, which is then repeated. It need not be awaited.
   */
  commit(): Promise<void> | void;
  /** Like `commit`, but it writes the files and reloads even if a ConfigManager has made every change live. */
  reload?(): Promise<void> | void;
}

/**
 * Makes changes in a running proxy. A method that throws or rejects asks for a reload in place of its change. The router
 * waits for each call before the next, and makes none of the four changes before the first reload or during one.
 * A route's `id` is `namespace:name`.
 */
export interface ConfigManager {
  /** `certPath` is the default certificate's file. */
  initialize(router: RouterInterface, certPath: string): void;
  /** Adds a blueprint, or replaces the one with its name. */
  addBlueprint(route: Route): void;
  removeBlueprint(route: Route): void;
  /** Called before `addRoute`, and after `reload-start` for every route that the reload serves. */
  register(id: string, route: Route): void;
  /** Adds a route or changes one. Its endpoints follow. `routingKey` is the name of its sticky cookie. */
  addRoute(id: string, routingKey: string, route: Route): Promise<void> | void;
  removeRoute(id: string, route: Route): Promise<void> | void;
  /** For one of the route's Services, when its endpoints or their weight have changed. */
  replaceRouteEndpoints(
    id: string,
    oldEndpoints: readonly Endpoint[],
    newEndpoints: readonly Endpoint[],
    weight: number,
  ): Promise<void> | void;
  /** For a Service that the route has lost, or that has no endpoint left. */
  removeRouteEndpoints(id: string, endpoints: readonly Endpoint[]): Promise<void> | void;
  notify(event: RouterEventType): void;
  /** These three are for templates that declare spare servers. */
  serverTemplateName(id: string): string;
  serverTemplateSize(id: string): string;
  generateDynamicServerNames(id: string): string[];
  /** Called when the router stops. */
  close?(): void;
}

export interface ConfigManagerOptions {
  /** HAProxy's socket: its path, or `unix://` and its path. */
  readonly connectionInfo: string;
  /** The longest time from a live change to the reload that puts it in the files. By default an hour. */
  readonly commitInterval?: number | undefined;
  /** Besides the built-in ones for plain, edge and passthrough routes. */
  readonly blueprintRoutes?: readonly Route[] | undefined;
  /** Spare backends for each blueprint, unless its annotation `router.openshift.io/pool-size` says. By default 10. */
  readonly blueprintRoutePoolSize?: number | undefined;
  /** Spare servers in each backend, for templates that declare them. By default 5. */
  readonly maxDynamicServers?: number | undefined;
  readonly wildcardRoutesAllowed?: boolean | undefined;
  /** That of the template, whose maps it edits. By default `current`. */
  readonly dialect?: Dialect | undefined;
  /** Gets a warning for each blueprint that cannot be used. */
  readonly log?: Log | undefined;
}

/** Finds the Service that an Endpoints object belongs to. */
export interface ServiceLookup {
  lookupService(endpoints: Endpoints): Service | undefined;
}

/** `console` is one. */
export interface Log {
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export interface TemplatePluginConfig {
  /** Relative names in the template, and the certificates, go below it. */
  readonly workingDir: string;
  readonly templatePath: string;
  /** It runs in `workingDir`, with no arguments, after the files are written. */
  readonly reloadScriptPath: string;
  /** The least time from one reload to the next. By default 5 s. */
  readonly reloadInterval?: number | undefined;
  /** How long the script may run. By default a minute. */
  readonly reloadTimeout?: number | undefined;
  /** Each is called just before the script, while the old proxy still runs. */
  readonly reloadCallbacks?: readonly (() => unknown)[] | undefined;
  /** PEM with its key. It comes before the path, and that before the folder. With none, one is made. */
  readonly defaultCertificate?: string | undefined;
  readonly defaultCertificatePath?: string | undefined;
  /** It has `tls.crt` and `tls.key`. Files are followed as they change. */
  readonly defaultCertificateDir?: string | undefined;
  readonly defaultDestinationCAPath?: string | undefined;
  readonly statsPort?: number | undefined;
  readonly statsUsername?: string | undefined;
  readonly statsPassword?: string | undefined;
  readonly includeUDP?: boolean | undefined;
  readonly allowWildcardRoutes?: boolean | undefined;
  /** The Service whose endpoints templates get as `PeerEndpoints`. */
  readonly peerService?: { readonly namespace: string; readonly name: string } | undefined;
  /** The proxy then starts at once with `BindPorts` false, which the first commit makes true. */
  readonly bindPortsAfterSync?: boolean | undefined;
  /** These three reach the template and the script as `ROUTER_MAX_CONNECTIONS`, `ROUTER_CIPHERS` and `ROUTER_STRICT_SNI`. */
  readonly maxConnections?: string | number | undefined;
  readonly ciphers?: string | undefined;
  readonly strictSNI?: boolean | undefined;
  readonly dynamicConfigManager?: ConfigManager | undefined;
  /** By default `old` if the template names a file by an absolute path. */
  readonly dialect?: Dialect | undefined;
  /** The variables of the template's `env` and of the script. By default this process's. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** By default, warnings and errors go to standard error. */
  readonly log?: Log | undefined;
}
