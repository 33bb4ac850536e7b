/** A route's settings as the fields of a map value, which shared rules read. Free text is in base64. */
import type { ServedRoute } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { BACKEND_PREFIXES, digest } from './names.ts';

/** Most routes end here, and skip the rules for the rest. */
const COMMON = ['target', 'cookie', 'cookieAttributes', 'namespace', 'logName'] as const;
const RARE = [
  'allowlist',
  'limitKey',
  'concurrent',
  'connections',
  'requests',
  'serverTimeout',
  'tunnelTimeout',
  'hsts',
  'forwarded',
  'rewriteFrom',
  'rewriteTo',
  'ownRules',
] as const;

export type Field = (typeof COMMON)[number] | (typeof RARE)[number];

export const FIELDS: readonly Field[] = [...COMMON, ...RARE];

/** A sample of one field of the matched route. */
export function field(name: Field): string {
  return `var(txn.route),field(${FIELDS.indexOf(name) + 1},|)`;
}

/** One field of a map value. Empty if it has none. */
export function fieldIn(value: string, name: Field): string {
  return value.split('|')[FIELDS.indexOf(name)] ?? '';
}

/** A condition: the matched route has this field. */
export function has(name: Field): string {
  return `{ ${field(name)} -m len 1: }`;
}

/** A condition: the matched route has a rare field. */
export const HAS_RARE = `{ var(txn.route),field(${COMMON.length + 1},|,0) -m len 1: }`;

function base64(text: string | undefined): string | undefined {
  return text && Buffer.from(text).toString('base64');
}

export interface Placement {
  readonly key: string;
  /** A backend, or `redirect` or `ignore`. */
  readonly target: string;
  readonly allowlist: string | undefined;
}

export function mapValue(route: ServedRoute, { key, target, allowlist }: Placement, settings: RouterSettings): string {
  const { cookie, limits, rewrite, forwarded, serverTimeoutMs, tunnelTimeoutMs, hsts, requestHeaders } = route.traffic;
  const values: Record<Field, string | number | undefined> = {
    target,
    cookie: cookie?.name,
    cookieAttributes: base64(cookie?.sameSite && `; Secure; SameSite=${cookie.sameSite}`),
    namespace: route.host === '' ? route.namespace : undefined,
    logName: settings.accessLog && `${BACKEND_PREFIXES[route.termination ?? '']}:${route.namespace}:${route.name}`,
    allowlist,
    limitKey: limits && digest(key),
    concurrent: limits?.concurrent,
    connections: limits?.connections,
    requests: limits?.requests,
    serverTimeout: serverTimeoutMs,
    tunnelTimeout: tunnelTimeoutMs,
    hsts: base64(hsts),
    forwarded: forwarded === settings.defaults.forwarded ? undefined : forwarded,
    // Without its last slash, so that what is left of a request's path is empty or begins with one.
    rewriteFrom: rewrite && base64(`${route.path.replace(/\/$/, '')}?`),
    rewriteTo: base64(rewrite),
    ownRules: requestHeaders.length > 0 ? 1 : undefined,
  };
  const list = FIELDS.map((name) => values[name]);
  return list.slice(0, list.findLastIndex((value) => value !== undefined) + 1).join('|');
}
