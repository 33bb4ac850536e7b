/** The route model. Nothing here knows which kind of object a route came from, or which proxy serves it. */
import type { Prefix } from '../api/ip.ts';
import type { FieldPath } from '../api/problem.ts';
import type { Balance, ForwardedPolicy, HeaderAction } from './settings.ts';

/** Decides between rival claims: the earlier `created` wins, then the smaller `uid`. */
export interface Age {
  readonly created: number;
  readonly uid: string;
}

export interface Refusal {
  readonly reason:
    | 'RouteNotAdmitted'
    | 'NoHostValue'
    | 'InvalidHost'
    | 'HostAlreadyClaimed'
    | 'ExternalCertificateValidationFailed'
    | 'ExternalCertificateGetFailed'
    | 'ExternalCertificateSecretDeleted'
    | 'ExtendedValidationFailed';
  /** Reads on from "is refused: ". */
  readonly message: string;
  /** The part of the route that is at fault. */
  readonly about: 'host' | 'path' | 'wildcard' | 'tls' | 'spec';
  /** Where that part is in the route's object. A verdict has it. */
  readonly field?: FieldPath;
}

export type Termination = 'edge' | 'reencrypt' | 'passthrough';

/** On one path `exact` beats `prefix`. A `fallback` has the path `/`, and gets what nothing else on its host does. */
export type Match = 'exact' | 'prefix' | 'fallback';

/** What a route asks to own. */
export interface Claim {
  /** Unique, and fit to show: `Route shop/web`. */
  readonly key: string;
  readonly namespace: string;
  readonly age: Age;
  /** Empty for any host. */
  readonly host: string;
  /** Whether it stands for every host beside `host`, under the same parent. */
  readonly wildcard: boolean;
  /** A literal prefix that starts with `/`. */
  readonly path: string;
  readonly match: Match;
  readonly termination: Termination | undefined;
}

export interface BackendRef {
  /** A Service in the route's namespace. */
  readonly service: string;
  readonly weight: number;
}

/** A route with its Secrets resolved, but not yet its Services. */
export interface RouteModel extends Claim, Pick<ServedRoute, 'name' | 'http' | 'notFound' | 'traffic'> {
  /** The key of its object. */
  readonly source: string;
  /** Where in its object it is asked for. */
  readonly field: FieldPath;
  readonly backends: readonly BackendRef[];
  /** The name or number of an endpoint's port. */
  readonly targetPort: string | undefined;
  /** The name or number of a Service's own port. With neither of the two, every port gets traffic. */
  readonly servicePort: string | number | undefined;
  readonly certificate: Certificate | undefined;
  /** Present when it re-encrypts. */
  readonly trust: RouteTrust | undefined;
  /** What its object or its Secrets have wrong. Such a route holds no claim. */
  readonly refusal: Refusal | undefined;
}

export interface RouteTrust extends Trust {
  /** Whether each server must have its Service's name in the cluster, in place of `serverName`. */
  readonly namesService: boolean;
}

/** A checked chain with its key, written anew so that it holds nothing but PEM blocks. It is never logged. */
export interface Certificate {
  /** A hash of `pem`, in hex. */
  readonly id: string;
  /** The leaf, the rest of its chain, and the key, with no blank line. */
  readonly pem: string;
  /** Of the leaf alone. */
  readonly fingerprint: string;
  /** Milliseconds since 1970. */
  readonly notAfter: number;
}

/** Checked CA certificates, written anew in the same way. */
export interface Authority {
  /** A hash of `pem`, in hex. */
  readonly id: string;
  readonly pem: string;
}

/** How a pod's certificate is verified. */
export interface Trust {
  readonly authority: Authority;
  /** A DNS name, which is sent as SNI and which the certificate must have. Absent for neither. */
  readonly serverName: string | undefined;
}

export interface Server {
  /** Also the value of the sticky cookie. It stands for the address and port, which never change under one name. */
  readonly name: string;
  readonly service: string;
  /** Empty if the endpoint names no pod. */
  readonly pod: string;
  readonly address: string;
  readonly port: number;
  readonly weight: number;
  /** HTTP/2 with no TLS. Over TLS the handshake picks the protocol. */
  readonly http2: boolean;
  readonly checked: boolean;
  /** Present when the route re-encrypts. */
  readonly trust: Trust | undefined;
}

export interface StickyCookie {
  /** Letters, digits, `_` and `-`, at most 256. */
  readonly name: string;
  /** Present when the cookie is `Secure`. */
  readonly sameSite: 'Lax' | 'Strict' | 'None' | undefined;
}

/** For each client address. A request that makes a count reach its limit is disconnected. */
export interface RateLimits {
  readonly concurrent: number | undefined;
  /** In 3 s. */
  readonly connections: number | undefined;
  /** In 10 s. */
  readonly requests: number | undefined;
}

/** How a route's traffic is treated, with the router's defaults filled in. Passthrough has nothing that needs HTTP. */
export interface Traffic {
  readonly balance: Balance;
  /** Whole milliseconds. Absent for the router's own. */
  readonly serverTimeoutMs: number | undefined;
  readonly tunnelTimeoutMs: number | undefined;
  /** Absent admits everyone, and empty nobody. */
  readonly allowlist: readonly Prefix[] | undefined;
  readonly limits: RateLimits | undefined;
  readonly podConnections: number | undefined;
  readonly checkIntervalMs: number;
  readonly cookie: StickyCookie | undefined;
  /** The header's value, in canonical form. */
  readonly hsts: string | undefined;
  readonly forwarded: ForwardedPolicy;
  readonly adjustCase: boolean;
  /** What replaces the route's path: visible ASCII from `/` on, at most 1,024 characters. */
  readonly rewrite: string | undefined;
  readonly requestHeaders: readonly HeaderAction[];
  readonly responseHeaders: readonly HeaderAction[];
}

/** A route with all its references resolved: what the proxy is told. */
export interface ServedRoute {
  readonly namespace: string;
  /** Of its object, which may have other routes too. */
  readonly name: string;
  /** A host, `*.` and a parent, or empty for any host that no other namespace owns. */
  readonly host: string;
  readonly path: string;
  readonly match: Match;
  readonly termination: Termination | undefined;
  /** What becomes of a plain HTTP request that matches. `ignore` lets a shorter path or a wildcard have it. */
  readonly http: 'forward' | 'redirect' | 'ignore';
  /** Whether it asks for 404 on the paths of its host that have no route. All routes on the host must agree. */
  readonly notFound: boolean;
  /** Absent for the default certificate. Of several on one host, the oldest route's is shown. */
  readonly presents: { readonly certificate: Certificate; readonly age: Age } | undefined;
  readonly traffic: Traffic;
  readonly servers: readonly Server[];
}

/** By route key: how the route is now served, or undefined if it is not. */
export type RouteChanges = ReadonlyMap<string, ServedRoute | undefined>;

/** What the router's own files hold. */
export interface Materials {
  readonly defaultCertificate: Certificate;
  readonly destinationCa: Authority | undefined;
  readonly clientCa: Authority | undefined;
  /** PEM. */
  readonly clientCrl: string | undefined;
  /** Whole HTTP responses, as HAProxy's `errorfile` takes them. */
  readonly errorPages: { readonly 503?: Buffer | undefined; readonly 404?: Buffer | undefined };
}

export function compareAges(a: Age, b: Age): number {
  return a.created - b.created || (a.uid < b.uid ? -1 : Number(a.uid > b.uid));
}

export function parentDomain(host: string): string {
  const dot = host.indexOf('.');
  return dot < 0 ? '' : host.slice(dot + 1);
}

export function claimedHost({ host, wildcard }: Pick<Claim, 'host' | 'wildcard'>): string {
  return wildcard ? `*.${parentDomain(host)}` : host;
}

/** Paths are matched undecoded, and a request's path has only visible ASCII, up to its query. */
export function isRequestPath(path: string): boolean {
  return !/[^!-~]|[?#]/.test(path);
}
