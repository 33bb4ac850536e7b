/** The annotations that Routes and Ingresses share. A malformed one is reported, and counts as absent. */
import { quote } from '../../api/fields.ts';
import type { Prefix } from '../../api/ip.ts';
import { didYouMean, nearest } from '../../api/near-miss.ts';
import type { RateLimits, StickyCookie, Termination, Traffic } from '../model.ts';
import { BALANCES, FORWARDED_POLICIES } from '../settings.ts';
import * as forms from './annotation-values.ts';
import type { Remark } from './reading.ts';

const H = 'haproxy.router.openshift.io/';
const R = 'router.openshift.io/';
const LIMIT = `${H}rate-limit-connections`;
const ALLOWLISTS = [`${H}ip_allowlist`, `${H}ip_whitelist`];
/** Our prefixes, slips in them, and ingress-nginx's, whose restrictions an Ingress would lose unnoticed. */
const MEANT_FOR_US = /router\.openshift|^haproxy\.rout|^fairlead\.io\/dest|ingress\.kubernetes\.io\//i;
const MAX_UNKNOWN_REPORTED = 10;

export const TERMINATION_ANNOTATION = 'route.openshift.io/termination';
/** Of a blueprint, which only the ConfigManager reads. */
export const POOL_SIZE_ANNOTATION = `${R}pool-size`;
export const SERVER_NAME_ANNOTATION = 'fairlead.io/destination-server-name';

type Direct = Omit<Traffic, 'cookie' | 'requestHeaders' | 'responseHeaders'>;

/** What an object's annotations ask for. */
export interface Wishes extends Partial<Direct> {
  readonly noCookie?: boolean;
  readonly cookieName?: string;
  readonly sameSite?: StickyCookie['sameSite'];
  readonly serverName?: string;
  /** Of an Ingress only. */
  readonly termination?: Termination;
}

type Annotations = Readonly<Record<string, string>>;

const NO_WISHES: Wishes = {};

function remark(key: string, message: string): Remark {
  return {
    path: ['metadata', 'annotations', key],
    reason: 'InvalidAnnotation',
    message: `has the annotation ${JSON.stringify(key.slice(0, 317))}, which ${message}`,
  };
}

function allowlistOf(annotations: Annotations, remarks: Remark[]): Prefix[] | undefined {
  for (const key of ALLOWLISTS) {
    const text = annotations[key];
    if (text === '') remarks.push(remark(key, 'is empty, and so shuts nobody out'));
    if (!text) continue;
    const { prefixes, problem } = forms.readAllowlist(text);
    if (problem) remarks.push(remark(key, problem));
    return prefixes;
  }
  return undefined;
}

function suggestionFor(key: string, known: readonly string[]): string {
  const nameOf = (each: string): string => each.slice(each.indexOf('/') + 1);
  const name = nearest(nameOf(key), known.map(nameOf));
  const meant = known.find((each) => nameOf(each) === name);
  return meant ? `: did you mean ${meant}?` : didYouMean(key, known);
}

/** What there is to say about them is added to `remarks`. */
export function readAnnotations(
  kind: 'Route' | 'Ingress',
  annotations: Annotations | undefined,
  remarks: Remark[],
): Wishes {
  if (!annotations) return NO_WISHES;
  const known = [...ALLOWLISTS, POOL_SIZE_ANNOTATION];
  const read = <Value>(key: string, form: forms.Form<Value>): Value | undefined => {
    known.push(key);
    const text = annotations[key]?.trim();
    if (!text) return undefined;
    const value = form.read(text);
    if (value === undefined) remarks.push(remark(key, `is ignored: it must be ${form.expected}, not ${quote(text)}`));
    return value;
  };

  const limited = read(LIMIT, forms.SWITCH);
  const limits: RateLimits = {
    concurrent: read(`${LIMIT}.concurrent-tcp`, forms.count(1)),
    connections: read(`${LIMIT}.rate-tcp`, forms.count(1)),
    requests: read(`${LIMIT}.rate-http`, forms.count(1)),
  };
  const hasLimit = (limits.concurrent ?? limits.connections ?? limits.requests) !== undefined;
  const wishes: Wishes = {
    balance: read(`${H}balance`, forms.word(BALANCES)),
    serverTimeoutMs: read(`${H}timeout`, forms.TIME),
    tunnelTimeoutMs: read(`${H}timeout-tunnel`, forms.TIME),
    allowlist: allowlistOf(annotations, remarks),
    limits: limited && hasLimit ? limits : undefined,
    // 0 is HAProxy's word for no limit.
    podConnections: read(`${H}pod-concurrent-connections`, forms.count(0)) || undefined,
    checkIntervalMs: read(`${R}haproxy.health.check.interval`, forms.TIME),
    noCookie: read(`${H}disable_cookies`, forms.SWITCH),
    cookieName: read(`${R}cookie_name`, forms.COOKIE_NAME),
    sameSite: read(`${R}cookie-same-site`, forms.word(['Lax', 'Strict', 'None'])),
    hsts: read(`${H}hsts_header`, forms.HSTS),
    forwarded: read(`${H}set-forwarded-headers`, forms.word(FORWARDED_POLICIES)),
    adjustCase: read(`${H}h1-adjust-case`, forms.SWITCH),
    rewrite: read(`${H}rewrite-target`, forms.REWRITE_TARGET),
    serverName: read(SERVER_NAME_ANNOTATION, forms.SERVER_NAME),
    termination:
      kind === 'Ingress' ? read(TERMINATION_ANNOTATION, forms.word(['edge', 'reencrypt', 'passthrough'])) : undefined,
  };

  const keys = Object.keys(annotations);
  const idleLimit = hasLimit && !(LIMIT in annotations) && keys.find((key) => key.startsWith(`${LIMIT}.`));
  if (idleLimit) remarks.push(remark(idleLimit, `has no effect until ${LIMIT} is true`));
  const unknown = keys.filter((key) => MEANT_FOR_US.test(key) && !known.includes(key));
  for (const key of unknown.sort().slice(0, MAX_UNKNOWN_REPORTED)) {
    remarks.push(remark(key, `this router does not know${suggestionFor(key, known)}`));
  }
  return wishes;
}
