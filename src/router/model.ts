/** The route model. Nothing here knows which kind of object a route came from, or which proxy serves it. */

/** Decides between rival claims: the earlier `created` wins, then the smaller `uid`. */
export interface Age {
  readonly created: number;
  readonly uid: string;
}

export interface Refusal {
  readonly reason: 'RouteNotAdmitted' | 'NoHostValue' | 'InvalidHost' | 'HostAlreadyClaimed';
  /** Reads on from "is refused: ". */
  readonly message: string;
  /** The part of the route that is at fault. */
  readonly about: 'host' | 'path' | 'wildcard' | 'allowlist';
}

/** What a route asks to own. */
export interface Claim {
  /** Unique, and fit to show: `Route shop/web`. */
  readonly key: string;
  readonly namespace: string;
  readonly age: Age;
  readonly host: string;
  /** Whether it stands for every host beside `host`, under the same parent. */
  readonly wildcard: boolean;
  /** A literal prefix that starts with `/`. */
  readonly path: string;
  readonly termination: 'edge' | 'reencrypt' | 'passthrough' | undefined;
}

export interface BackendRef {
  /** A Service in the route's namespace. */
  readonly service: string;
  readonly weight: number;
}

export interface RouteModel extends Claim {
  readonly name: string;
  readonly backends: readonly BackendRef[];
  /** The name or number of an endpoint's port. Absent for all ports. */
  readonly targetPort: string | undefined;
  /**
   * What becomes of a plain HTTP request that matches. `block` answers it with an error, where `ignore` lets a
   * shorter path or a wildcard have it.
   */
  readonly http: 'forward' | 'block' | 'ignore';
  /** Why it cannot be served as asked. It keeps its claim, so that no other route exposes its path. */
  readonly unservable: Refusal | undefined;
}

export type Balance = 'random' | 'roundrobin';

export interface Server {
  /** Also the value of the sticky cookie. It stands for the address and port, which never change under one name. */
  readonly name: string;
  readonly address: string;
  readonly port: number;
  readonly weight: number;
  readonly http2: boolean;
  readonly checked: boolean;
}

/** A route with all its references resolved: what the proxy is told. */
export interface ServedRoute {
  /** A host, or `*.` and a parent. */
  readonly host: string;
  readonly path: string;
  readonly balance: Balance;
  readonly cookieName: string;
  readonly servers: readonly Server[];
}

/** By route key: how the route is now served, or undefined if it is not. */
export type RouteChanges = ReadonlyMap<string, ServedRoute | undefined>;

export function parentDomain(host: string): string {
  const dot = host.indexOf('.');
  return dot < 0 ? '' : host.slice(dot + 1);
}

export function claimedHost({ host, wildcard }: Claim): string {
  return wildcard ? `*.${parentDomain(host)}` : host;
}

/** Paths are matched undecoded, and a request's path has only visible ASCII, up to its query. */
export function isRequestPath(path: string): boolean {
  return !/[^!-~]|[?#]/.test(path);
}
