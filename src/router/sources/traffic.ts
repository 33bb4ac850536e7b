/** From what a route's annotations ask for, and the router's defaults, to how its traffic is treated. */
import { createHash } from 'node:crypto';
import type { RouteModel, StickyCookie, Traffic } from '../model.ts';
import type { RouteDefaults } from '../settings.ts';
import type { Wishes } from './annotations.ts';
import { NONE } from './reading.ts';

export interface TrafficBasis
  extends Pick<RouteModel, 'termination' | 'http' | 'backends'>, Pick<Traffic, 'requestHeaders' | 'responseHeaders'> {
  /** What the cookie's default name is made from. */
  readonly identity: string;
}

/** OpenShift's choice of hash, which clients' cookies already hold. It guards nothing. */
export function cookieHash(text: string): string {
  return createHash('md5').update(text).digest('hex');
}

function cookieOf(
  { termination, http, identity }: TrafficBasis,
  wishes: Wishes,
  defaults: RouteDefaults,
): StickyCookie {
  return {
    name: wishes.cookieName ?? (defaults.cookieName || cookieHash(` ${identity}`)),
    sameSite: termination && http !== 'forward' ? (wishes.sameSite ?? 'None') : undefined,
  };
}

export function trafficOf(basis: TrafficBasis, wishes: Wishes, defaults: RouteDefaults): Traffic {
  const { termination, backends } = basis;
  const raw = termination === 'passthrough';
  const split =
    backends.length > 1 && new Set(backends.filter(({ weight }) => weight > 0).map(({ service }) => service)).size > 1;
  const { limits } = wishes;
  const tcpLimits = raw && (limits?.concurrent ?? limits?.connections) !== undefined;
  return {
    balance: wishes.balance ?? (split ? 'roundrobin' : raw ? defaults.passthroughBalance : defaults.balance),
    serverTimeoutMs: raw ? undefined : wishes.serverTimeoutMs,
    tunnelTimeoutMs: wishes.tunnelTimeoutMs ?? (raw ? wishes.serverTimeoutMs : undefined),
    allowlist: wishes.allowlist,
    limits: raw ? (tcpLimits && limits ? { ...limits, requests: undefined } : undefined) : limits,
    podConnections: wishes.podConnections,
    checkIntervalMs: wishes.checkIntervalMs ?? defaults.checkIntervalMs,
    cookie: raw || wishes.noCookie ? undefined : cookieOf(basis, wishes, defaults),
    hsts: termination && !raw ? wishes.hsts : undefined,
    forwarded: raw ? 'never' : (wishes.forwarded ?? defaults.forwarded),
    adjustCase: !raw && wishes.adjustCase === true,
    rewrite: raw ? undefined : wishes.rewrite,
    requestHeaders: raw ? NONE : basis.requestHeaders,
    responseHeaders: raw ? NONE : basis.responseHeaders,
  };
}
