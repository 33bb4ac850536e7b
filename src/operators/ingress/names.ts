/** What a shard's objects are called, and how they are known as ours. The names and labels are OpenShift's. */
import type { Metadata } from '../../kube/kind.ts';
import { nodeLabelValue, shortHash } from '../../kube/routing.ts';

export const OPERATOR_NAMESPACE = 'openshift-ingress-operator';
export const ROUTER_NAMESPACE = 'openshift-ingress';
export const CONFIG_NAMESPACE = 'openshift-config';
export const ROUTER_ACCOUNT = 'router';
export const ROUTER_ROLE = 'openshift-ingress-router';
export const CA_SECRET = 'router-ca';
export const MANAGER = 'fairlead-ingress-operator';

const PREFIX = 'ingresscontroller.operator.openshift.io';
export const FINALIZER = `${PREFIX}/finalizer-ingresscontroller`;
export const OWNER_LABEL = `${PREFIX}/owning-ingresscontroller`;
export const POD_LABEL = `${PREFIX}/deployment-ingresscontroller`;
export const MANAGER_LABEL = 'app.kubernetes.io/managed-by';
/** It has the whole name, which a label may be too short for. */
export const OWNER_ANNOTATION = 'fairlead.io/ingress-controller';

type Named = 'deployment' | 'internalService' | 'nodePortService' | 'loadBalancer' | 'ingressClass';
export type Mounted = 'certificate' | 'metricsCertificate' | 'stats' | 'clientCa' | 'errorPages';

/** Leaves room for what a ReplicaSet adds to its Deployment's name. */
const MAX_NAME = 240;

function fitted(name: string, limit: number, plain = name): string {
  if (plain === name && name.length <= limit) return name;
  return `${plain.slice(0, limit - 11).replace(/[.-]+$/, '')}-${shortHash(name)}`;
}

function dnsLabel(name: string): string {
  return fitted(name, 63, name.replaceAll('.', '-'));
}

export function namesOf(shard: string): Readonly<Record<Named | Mounted, string>> {
  const named = (prefix: string): string => fitted(`${prefix}-${shard}`, MAX_NAME);
  return {
    deployment: named('router'),
    internalService: dnsLabel(`router-internal-${shard}`),
    nodePortService: dnsLabel(`router-nodeport-${shard}`),
    loadBalancer: dnsLabel(`router-${shard}`),
    ingressClass: named('openshift'),
    certificate: named('router-certs'),
    metricsCertificate: named('router-metrics-certs'),
    stats: named('router-stats'),
    clientCa: named('router-client-ca'),
    errorPages: named('router-error-pages'),
  };
}

export function canonicalHostname(shard: string, domain: string): string {
  return `${dnsLabel(`router-${shard}`)}.${domain}`;
}

export function labelValue(shard: string): string {
  return nodeLabelValue(shard);
}

export function podLabels(shard: string): Record<string, string> {
  return { [POD_LABEL]: labelValue(shard) };
}

export function ownerLabels(shard: string): Record<string, string> {
  return { [OWNER_LABEL]: labelValue(shard), [MANAGER_LABEL]: MANAGER };
}

/** Either mark is enough, so that one which was removed can be put back. OWNER_LABEL alone is also OpenShift's. */
export function ownerOf({ labels, annotations }: Metadata): string | undefined {
  return annotations?.[OWNER_ANNOTATION] ?? (labels?.[MANAGER_LABEL] === MANAGER ? labels[OWNER_LABEL] : undefined);
}

export function isOwnedBy(metadata: Metadata, shard: string): boolean {
  return [shard, labelValue(shard)].includes(ownerOf(metadata) ?? '');
}
