/** The kinds that the operator reads. Those that it repairs keep every field, so that an added one is seen. */
import * as z from 'zod';
import { INGRESS_CONTROLLER_API_VERSION, ingressControllerStatus } from '../../api/ingress-controller.ts';
import { clusterKind, metadata, namespacedKind, type Kind } from '../../kube/kind.ts';
import { NODES as NODE_NAMES } from '../../kube/kinds.ts';
import { condition } from '../../kube/status.ts';

const text = z.string().optional();
const count = z.int().optional();
/** Without their times, which a built-in kind may send as null. */
const conditions = z.array(z.object({ type: z.string(), status: z.string(), message: text })).optional();
const strings = z.record(z.string(), z.string()).optional();

const ingressController = z.object({
  metadata,
  /** It is judged later, so that a bad one gets a status. */
  spec: z.unknown().optional(),
  status: ingressControllerStatus
    .extend({ observedGeneration: count, conditions: z.array(condition).optional() })
    .optional()
    .catch(undefined),
});

const podSpec = z.looseObject({
  nodeName: text,
  hostNetwork: z.boolean().optional(),
  containers: z.array(z.looseObject({ env: z.array(z.looseObject({ name: z.string(), value: text })).optional() })),
  volumes: z
    .array(
      z.looseObject({
        secret: z.looseObject({ secretName: text }).optional(),
        configMap: z.looseObject({ name: text }).optional(),
      }),
    )
    .optional(),
});

const deployment = z.object({
  metadata,
  spec: z.looseObject({
    replicas: z.int(),
    template: z.object({ metadata: z.looseObject({ annotations: strings }), spec: podSpec }),
  }),
  status: z
    .object({
      observedGeneration: count,
      replicas: count,
      updatedReplicas: count,
      availableReplicas: count,
      conditions,
    })
    .optional(),
});

const pod = z.object({
  metadata: metadata.extend({ deletionGracePeriodSeconds: count }),
  spec: podSpec,
  status: z.object({ phase: text, podIP: text, conditions }).optional(),
});

const service = z.object({
  metadata,
  spec: z.looseObject({ ports: z.array(z.looseObject({ name: text, nodePort: count })).optional() }),
  status: z
    .object({ loadBalancer: z.object({ ingress: z.array(z.object({ ip: text, hostname: text })).optional() }) })
    .partial()
    .optional(),
});

const node = z.object({
  metadata,
  spec: z
    .object({
      unschedulable: z.boolean().optional(),
      taints: z.array(z.object({ key: z.string(), value: text, effect: z.string() })).optional(),
    })
    .optional(),
  status: z.object({ addresses: z.array(z.object({ type: z.string(), address: z.string() })).optional() }).optional(),
});

const withSpec = z.object({ metadata, spec: z.unknown().optional() });

export type IngressController = z.infer<typeof ingressController>;
export type Deployment = z.infer<typeof deployment>;
export type Pod = z.infer<typeof pod>;
export type PodSpec = z.infer<typeof podSpec>;
export type Service = z.infer<typeof service>;
export type Node = z.infer<typeof node>;
export type WithSpec = z.infer<typeof withSpec>;

function clusterWide(apiVersion: string, kind: string): Kind<WithSpec> {
  return clusterKind(apiVersion, kind, withSpec);
}

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const INGRESS_CONTROLLERS = namespacedKind(
  INGRESS_CONTROLLER_API_VERSION,
  'IngressController',
  ingressController,
);
export const DEPLOYMENTS = namespacedKind('apps/v1', 'Deployment', deployment);
export const PODS = namespacedKind('v1', 'Pod', pod);
export const SERVICES = namespacedKind('v1', 'Service', service);
export const SERVICE_ACCOUNTS = namespacedKind('v1', 'ServiceAccount', withSpec);
export const BUDGETS = namespacedKind('policy/v1', 'PodDisruptionBudget', withSpec);
export const MONITORS = namespacedKind('monitoring.coreos.com/v1', 'ServiceMonitor', withSpec);
export const INGRESS_CLASSES = clusterWide('networking.k8s.io/v1', 'IngressClass');
export const NAMESPACES = clusterWide('v1', 'Namespace');
export const CLUSTER_ROLES = clusterWide(`${RBAC_GROUP}/v1`, 'ClusterRole');
export const CLUSTER_ROLE_BINDINGS = clusterWide(`${RBAC_GROUP}/v1`, 'ClusterRoleBinding');
export const NODES: Kind<Node> = { ...NODE_NAMES, schema: node };

export function isReady({ metadata: { deletionTimestamp }, status }: Pod): boolean {
  return !deletionTimestamp && !!status?.conditions?.some((each) => each.type === 'Ready' && each.status === 'True');
}

/** How long ago it was told to stop. Its deletionTimestamp is the end of its grace period. */
export function stoppingForMs(
  { metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 } }: Pod,
  now: number,
): number {
  return deletionTimestamp ? now - Date.parse(deletionTimestamp) + deletionGracePeriodSeconds * 1000 : 0;
}

/** Of a router's pod. */
export function variableOf({ spec }: Pod, name: string): string | undefined {
  return spec.containers[0]?.env?.find((each) => each.name === name)?.value;
}
