/** An IngressController with its defaults filled in. */
import * as z from 'zod';
import { boolean, quote } from '../../api/fields.ts';
import { ingressControllerSpec } from '../../api/ingress-controller.ts';
import { labelSelector, publishingStrategy, type PublishingStrategy } from '../../api/ingress-publishing.ts';
import { parseIp, parsePrefix } from '../../api/ip.ts';
import { describeIssues } from '../../api/lenient.ts';
import type { KubeObject } from '../../kube/kind.ts';
import type { IngressController } from './kinds.ts';
import { isOwnedBy } from './names.ts';
import { invalid, type Problem } from './problem.ts';

export const UPLINK_ANNOTATION = 'fairlead.io/uplink';
export const HARD_STOP_ANNOTATION = 'ingress.operator.openshift.io/hard-stop-after';
const HTTP2_ANNOTATION = 'ingress.operator.openshift.io/default-enable-http2';
/** The last settings that were rolled out. They stay in force, and are repaired to, while an edit is held back. */
export const ACCEPTED_ANNOTATION = 'fairlead.io/accepted';
export const DEFAULT_PORTS = { http: 80, https: 443, stats: 1936 } as const;

const DOMAIN = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?(\.[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)*$/;

const storedShard = z.object({
  version: z.literal(1),
  name: z.string(),
  domain: z.string(),
  type: publishingStrategy.shape.type,
  ports: z.object({ http: z.int(), https: z.int(), stats: z.int() }),
  uplink: z.string().optional(),
  http2: z.boolean(),
  hardStopAfter: z.string().optional(),
  spec: ingressControllerSpec.omit({ replicas: true }),
  /** What was chosen for a spec with no node selector. If it is absent, it is yet to be chosen. */
  defaultSelector: labelSelector.optional(),
});

export type Shard = z.infer<typeof storedShard>;

export interface Reading {
  /** Absent only if the spec cannot be read at all. */
  readonly shard?: Shard;
  readonly problems: readonly Problem[];
  /** Edits of fixed fields. The rest of the spec applies. */
  readonly ignored: readonly Problem[];
}

export function normalDomain(text: string | undefined): string {
  return (text ?? '').trim().toLowerCase().replace(/\.$/, '');
}

export function isDomain(text: string): boolean {
  return text.length <= 253 && DOMAIN.test(text);
}

export function sameShard(a: Shard | undefined, b: Shard | undefined): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function acceptedIn(object: KubeObject | undefined, name: string): Shard | undefined {
  if (!object || !isOwnedBy(object.metadata, name)) return undefined;
  try {
    const shard = storedShard.parse(JSON.parse(object.metadata.annotations?.[ACCEPTED_ANNOTATION] ?? ''));
    return shard.name === name ? shard : undefined;
  } catch {
    return undefined;
  }
}

export function replicasOf({ spec }: IngressController, nodes: number): number {
  return ingressControllerSpec.pick({ replicas: true }).safeParse(spec).data?.replicas ?? (nodes === 1 ? 1 : 2);
}

function problemsOf({ domain, type, ports, uplink, spec }: Shard): string[] {
  const ranges = spec.endpointPublishingStrategy?.loadBalancer?.allowedSourceRanges ?? [];
  const badRange = ranges.find((range) => !range.includes('/') || !parsePrefix(range));
  const statsIsKnown = !uplink || !!spec.endpointPublishingStrategy?.hostNetwork?.statsPort;
  const destination = spec.logging?.access?.destination;
  // HAProxy does not start with a name that it cannot resolve, and takes a mistyped address for a name.
  const syslog = destination?.type === 'Syslog' ? (destination.syslog?.address ?? '') : undefined;
  return [
    syslog !== undefined &&
      parseIp(syslog) === undefined &&
      `spec.logging.access.destination.syslog.address must be an IP address such as 192.0.2.5, not ${quote(syslog)}`,
    !domain && 'spec.domain is empty, and the operator has no INGRESS_DOMAIN: set one of them',
    domain && !isDomain(domain) && `spec.domain must be a DNS name such as apps.example.com, not ${quote(domain)}`,
    uplink && type !== 'HostNetwork' && `the annotation ${UPLINK_ANNOTATION} needs HostNetwork, not ${type}`,
    (ports.http === ports.https || (statsIsKnown && [ports.http, ports.https].includes(ports.stats))) &&
      'spec.endpointPublishingStrategy.hostNetwork: httpPort, httpsPort and statsPort must differ',
    badRange !== undefined &&
      `spec.endpointPublishingStrategy.loadBalancer.allowedSourceRanges: ${quote(badRange)} is not a prefix such as 192.0.2.0/24`,
  ].flatMap((message) => message || []);
}

function ignoredEdit(field: string, wanted: string | undefined, fixed: string): Problem[] {
  if (!wanted || wanted === fixed) return [];
  const message = `spec.${field} is fixed at ${fixed}: for ${wanted}, delete the IngressController and create it again`;
  return [{ reason: 'FieldIsFixed', message }];
}

/** Settings that were written for another type say nothing of the fixed one, whose defaults may open it to everyone. */
function withFixedStrategy(spec: Shard['spec'], fixed: PublishingStrategy | undefined, inForce?: Shard): Shard['spec'] {
  if (!fixed || fixed.type === (spec.endpointPublishingStrategy?.type ?? 'HostNetwork')) return spec;
  const endpointPublishingStrategy = inForce?.type === fixed.type ? inForce.spec.endpointPublishingStrategy : fixed;
  // Parsing orders the keys, as `sameShard` needs.
  return storedShard.shape.spec.parse({ ...spec, endpointPublishingStrategy });
}

export function readShard(
  { metadata, spec: written, status }: IngressController,
  defaultDomain: string,
  inForce?: Shard,
): Reading {
  const parsed = z.object({ spec: storedShard.shape.spec }).safeParse({ spec: written ?? {} });
  if (!parsed.success) return { problems: [invalid(describeIssues(parsed.error))], ignored: [] };
  const spec = withFixedStrategy(parsed.data.spec, status?.endpointPublishingStrategy, inForce);
  const annotation = (key: string): string | undefined => metadata.annotations?.[key]?.trim() || undefined;
  const http2 = boolean().safeParse(annotation(HTTP2_ANNOTATION) ?? false);
  const type = status?.endpointPublishingStrategy?.type ?? spec.endpointPublishingStrategy?.type ?? 'HostNetwork';
  const onHost = type === 'HostNetwork' ? spec.endpointPublishingStrategy?.hostNetwork : undefined;
  const shard: Shard = {
    version: 1,
    name: metadata.name,
    domain: status?.domain || normalDomain(spec.domain) || defaultDomain,
    type,
    ports: {
      http: onHost?.httpPort || DEFAULT_PORTS.http,
      https: onHost?.httpsPort || DEFAULT_PORTS.https,
      stats: onHost?.statsPort || DEFAULT_PORTS.stats,
    },
    uplink: annotation(UPLINK_ANNOTATION),
    http2: http2.data ?? false,
    hardStopAfter: annotation(HARD_STOP_ANNOTATION),
    spec,
  };
  const badHttp2 = http2.success ? [] : [`the annotation ${HTTP2_ANNOTATION} must be true or false`];
  return {
    shard,
    problems: [...problemsOf(shard), ...badHttp2].map(invalid),
    ignored: [
      ...ignoredEdit('domain', normalDomain(spec.domain), shard.domain),
      ...ignoredEdit('endpointPublishingStrategy.type', parsed.data.spec.endpointPublishingStrategy?.type, type),
    ],
  };
}

/** As the status shows it. */
export function strategyOf({ type, ports, spec: { endpointPublishingStrategy: given } }: Shard): PublishingStrategy {
  switch (type) {
    case 'HostNetwork': {
      const protocol = given?.hostNetwork?.protocol || 'TCP';
      return { type, hostNetwork: { httpPort: ports.http, httpsPort: ports.https, statsPort: ports.stats, protocol } };
    }
    case 'NodePortService':
      return { type, nodePort: { protocol: given?.nodePort?.protocol || 'TCP' } };
    case 'Private':
      return { type, private: { protocol: given?.private?.protocol || 'TCP' } };
    case 'LoadBalancerService': {
      const { scope = 'External', allowedSourceRanges } = given?.loadBalancer ?? {};
      return { type, loadBalancer: { scope, allowedSourceRanges, dnsManagementPolicy: 'Unmanaged' } };
    }
  }
}

export function usesProxyProtocol(shard: Shard): boolean {
  const { hostNetwork, nodePort, private: unpublished } = strategyOf(shard);
  return (hostNetwork ?? nodePort ?? unpublished)?.protocol === 'PROXY';
}
