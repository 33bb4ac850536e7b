/** Which documents Fairlead uses, which it skips, and which look like a slip. */
import type * as z from 'zod';
import { quote } from '../api/fields.ts';
import { ipRuleSetSchema } from '../api/ip-rule-set.ts';
import { INGRESS_API_VERSION, ingressClassSchema, ingressSchema } from '../api/ingress.ts';
import { iprulerConfigSchema, type IprulerConfig } from '../api/ipruler.ts';
import { namespaceSchema } from '../api/namespace.ts';
import { nearest } from '../api/near-miss.ts';
import type { FieldPath } from '../api/problem.ts';
import { routeSchema } from '../api/route.ts';
import { DECKHOUSE_API_VERSION, routingTableSchema } from '../api/routing-table.ts';
import { secretSchema } from '../api/secret.ts';
import { endpointSliceSchema, endpointsSchema, serviceSchema } from '../api/service.ts';
import { FAIRLEAD_API_VERSION, uplinkSchema } from '../api/uplink.ts';

const KINDS = [
  { kind: 'Uplink', apiVersion: FAIRLEAD_API_VERSION, schema: uplinkSchema, namespaced: false },
  { kind: 'RoutingTable', apiVersion: DECKHOUSE_API_VERSION, schema: routingTableSchema, namespaced: false },
  { kind: 'IPRuleSet', apiVersion: DECKHOUSE_API_VERSION, schema: ipRuleSetSchema, namespaced: false },
  { kind: 'Route', apiVersion: 'route.openshift.io/v1', schema: routeSchema, namespaced: true },
  { kind: 'Service', apiVersion: 'v1', schema: serviceSchema, namespaced: true },
  { kind: 'EndpointSlice', apiVersion: 'discovery.k8s.io/v1', schema: endpointSliceSchema, namespaced: true },
  { kind: 'Endpoints', apiVersion: 'v1', schema: endpointsSchema, namespaced: true },
] as const;

/** Files that are written for a whole cluster are full of these, mostly for other programs. A slip in one only warns. */
const SHARED_KINDS = [
  { kind: 'Ingress', apiVersion: INGRESS_API_VERSION, schema: ingressSchema, namespaced: true },
  { kind: 'IngressClass', apiVersion: INGRESS_API_VERSION, schema: ingressClassSchema, namespaced: false },
  { kind: 'Secret', apiVersion: 'v1', schema: secretSchema, namespaced: true },
  { kind: 'Namespace', apiVersion: 'v1', schema: namespaceSchema, namespaced: false },
] as const;

export type KnownKind = (typeof KINDS | typeof SHARED_KINDS)[number];
export type KubernetesResource = z.infer<KnownKind['schema']>;
export type Resource = KubernetesResource | IprulerConfig;

export type Recognition =
  | { readonly is: 'object'; readonly known: KnownKind }
  | { readonly is: 'list' | 'ipruler' | 'unused' }
  | { readonly is: 'slip' | 'doubtful'; readonly path: FieldPath; readonly message: string };

const ALL_KINDS = [...KINDS, ...SHARED_KINDS];
/** Input needs at least one of these. The other kinds only serve them. */
export const KIND_NAMES: readonly string[] = [...KINDS.map(({ kind }) => kind), 'Ingress'];
const IPRULER_KEYS = Object.keys(iprulerConfigSchema.shape);

export function isSharedKind(kind: string): boolean {
  return SHARED_KINDS.some((known) => known.kind === kind);
}

export function isNamespaced(kind: KubernetesResource['kind']): boolean {
  return ALL_KINDS.some((known) => known.kind === kind && known.namespaced);
}

function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') || apiVersion.includes('.') ? (apiVersion.split('/')[0] ?? '') : '';
}

function isNearGroup(group: string, { apiVersion }: KnownKind): boolean {
  return group === groupOf(apiVersion) || (group !== '' && nearest(group, [groupOf(apiVersion)]) !== undefined);
}

/**
 * Other projects have a Route, a Service or an Uplink too, in groups of their own, and are skipped. Nobody else's RoutingTable
 * is taken on trust: skipping ours by mistake would delete its routes.
 */
function isMeant(known: KnownKind, group: string, kind: string): boolean {
  const builtIn = !group.includes('.') || group.endsWith('k8s.io');
  const ours = KINDS.some((other) => other.apiVersion !== 'v1' && isNearGroup(group, other));
  if (nearest(kind, [known.kind]) === undefined) return false;
  if (isNearGroup(group, known)) return true;
  if (known.kind === 'Uplink') return builtIn || ours || group.includes('fairlead');
  if (known.namespaced) return kind === known.kind && (builtIn || ours);
  return kind.toLowerCase() === known.kind.toLowerCase() || builtIn || group.includes('deckhouse');
}

/** OpenShift's group has no other kind, and Deckhouse's has no other that speaks of rules or routes. */
function onlyKindLike(apiVersion: unknown, kind: string): string | undefined {
  if (apiVersion === 'route.openshift.io/v1') return 'Route';
  if (apiVersion !== DECKHOUSE_API_VERSION) return undefined;
  return /rule/i.test(kind) ? 'IPRuleSet' : /rout/i.test(kind) ? 'RoutingTable' : undefined;
}

/** An old API version of a shared kind, or a near miss of one outside other projects' groups. */
function recogniseDoubtful(apiVersion: unknown, kind: string): Recognition {
  const group = typeof apiVersion === 'string' ? groupOf(apiVersion) : '';
  const candidates = SHARED_KINDS.filter((known) => !group.includes('.') || isNearGroup(group, known));
  const meant = nearest(
    kind,
    candidates.map((known) => known.kind),
  );
  const known = candidates.find((candidate) => candidate.kind === meant);
  if (!known) return { is: 'unused' };
  if (known.kind !== kind) {
    return {
      is: 'doubtful',
      path: ['kind'],
      message: `the kind ${quote(kind)} is skipped: did you mean ${known.kind}?`,
    };
  }
  const found = apiVersion === undefined ? 'is missing' : `is ${quote(apiVersion)}`;
  const message = `this ${kind} is skipped: apiVersion ${found}, and only ${known.apiVersion} is read`;
  return { is: 'doubtful', path: ['apiVersion'], message };
}

function recogniseObject(apiVersion: unknown, kind: string): Recognition {
  const exact = ALL_KINDS.find((known) => known.kind === kind && known.apiVersion === apiVersion);
  if (exact) return { is: 'object', known: exact };
  if (kind === 'List' || KINDS.some((known) => kind === `${known.kind}List`)) return { is: 'list' };

  const group = typeof apiVersion === 'string' ? groupOf(apiVersion) : undefined;
  const candidates = KINDS.filter((known) => isMeant(known, group ?? groupOf(known.apiVersion), kind));
  const meant = nearest(kind, [...candidates.map((known) => known.kind), ...(group ? [] : ['List'])]);
  const suggestion = meant ?? onlyKindLike(apiVersion, kind);
  if (suggestion === undefined) return recogniseDoubtful(apiVersion, kind);
  const known = KINDS.find((candidate) => candidate.kind === kind);
  if (!known)
    return { is: 'slip', path: ['kind'], message: `unknown kind ${quote(kind)}: did you mean ${suggestion}?` };
  const found = apiVersion === undefined ? 'is missing' : `is ${quote(apiVersion)}`;
  return { is: 'slip', path: ['apiVersion'], message: `apiVersion ${found}, but a ${kind} has ${known.apiVersion}` };
}

export function recognise(document: Readonly<Record<string, unknown>>): Recognition {
  const { apiVersion, kind } = document;
  const lists = (known: KnownKind): boolean => kind === `${known.kind}List` && apiVersion === known.apiVersion;
  if (Array.isArray(document.items) && SHARED_KINDS.some(lists)) return { is: 'list' };
  if (typeof kind === 'string' && kind !== '') return recogniseObject(apiVersion, kind);
  const keys = Object.keys(document);
  const misspelt = keys.find((key) => key !== 'kind' && nearest(key, ['kind']) !== undefined);
  if (keys.some((key) => ['apiVersion', 'kind', 'metadata', 'spec'].includes(key))) {
    if (misspelt === undefined) return { is: 'slip', path: ['kind'], message: 'kind is missing' };
    return { is: 'slip', path: [misspelt], message: `unknown field ${quote(misspelt)}: did you mean kind?` };
  }
  if (keys.some((key) => nearest(key, IPRULER_KEYS) !== undefined)) return { is: 'ipruler' };
  const message = keys.includes('ipruler-config')
    ? "these are the ipruler chart's values: pass only what is under ipruler-config"
    : `this is neither a Kubernetes object (it has no kind) nor an ipruler config (it has none of ${IPRULER_KEYS.join(', ')})`;
  return { is: 'slip', path: [], message };
}
