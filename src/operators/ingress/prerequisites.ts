/** The namespace, account and role that routers need. A chart brings them; otherwise they are made, and never changed. */
import { hasStatus, type Client, type NewObject } from '../../kube/client.ts';
import { keyOf, type Kind, type Ref } from '../../kube/kind.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, NAMESPACES, RBAC_GROUP, SERVICE_ACCOUNTS } from './kinds.ts';
import { MANAGER, MANAGER_LABEL, OPERATOR_NAMESPACE, ROUTER_ACCOUNT, ROUTER_NAMESPACE, ROUTER_ROLE } from './names.ts';
import type { Problem } from './problem.ts';

type Prerequisite = readonly [Kind<unknown>, NewObject & { readonly metadata: Ref }];

const READ = ['list', 'watch'];
const labels = { [MANAGER_LABEL]: MANAGER };
/** Nothing below this level admits a pod on the host's network. */
const PRIVILEGED = Object.fromEntries(
  ['enforce', 'audit', 'warn'].map((mode) => [`pod-security.kubernetes.io/${mode}`, 'privileged']),
);

export const ROUTER_RULES = [
  { apiGroups: ['route.openshift.io'], resources: ['routes'], verbs: READ },
  { apiGroups: ['networking.k8s.io'], resources: ['ingresses', 'ingressclasses'], verbs: READ },
  { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: READ },
  { apiGroups: [''], resources: ['services', 'namespaces', 'secrets'], verbs: READ },
  { apiGroups: ['fairlead.io'], resources: ['nodeuplinks'], verbs: READ },
  { apiGroups: ['route.openshift.io'], resources: ['routes/status'], verbs: ['patch'] },
  { apiGroups: ['networking.k8s.io'], resources: ['ingresses/status'], verbs: ['patch'] },
  { apiGroups: [''], resources: ['events'], verbs: ['create'] },
  { apiGroups: ['authentication.k8s.io'], resources: ['tokenreviews'], verbs: ['create'] },
  { apiGroups: ['authorization.k8s.io'], resources: ['subjectaccessreviews'], verbs: ['create'] },
];

export const FOR_CONTROLLERS: readonly Prerequisite[] = [
  [NAMESPACES, { metadata: { name: OPERATOR_NAMESPACE, labels } }],
];

export const FOR_ROUTERS: readonly Prerequisite[] = [
  [NAMESPACES, { metadata: { name: ROUTER_NAMESPACE, labels: { ...labels, ...PRIVILEGED } } }],
  [SERVICE_ACCOUNTS, { metadata: { name: ROUTER_ACCOUNT, namespace: ROUTER_NAMESPACE, labels } }],
  [CLUSTER_ROLES, { metadata: { name: ROUTER_ROLE, labels }, rules: ROUTER_RULES }],
  [
    CLUSTER_ROLE_BINDINGS,
    {
      metadata: { name: ROUTER_ROLE, labels },
      roleRef: { apiGroup: RBAC_GROUP, kind: CLUSTER_ROLES.kind, name: ROUTER_ROLE },
      subjects: [{ kind: SERVICE_ACCOUNTS.kind, name: ROUTER_ACCOUNT, namespace: ROUTER_NAMESPACE }],
    },
  ],
];

/** Gives what is missing and could not be made. What the operator may not even read is taken to be there. */
export async function provide(
  client: Client,
  log: Logger,
  wanted: readonly Prerequisite[],
  signal: AbortSignal,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  for (const [kind, object] of wanted) {
    const what = `the ${kind.kind} ${keyOf(object.metadata)}`;
    const found = await client.get(kind, object.metadata, signal).catch((error: unknown) => {
      if (hasStatus(error, 403)) return true;
      throw error;
    });
    if (found) continue;
    try {
      await client.create(kind, object, signal);
      log.info(`created ${what}`);
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      log.debug(`cannot create ${what}: ${messageOf(error)}`);
      problems.push({
        reason: 'PrerequisiteMissing',
        message: `${what} is missing, and the operator may not create it`,
      });
    }
  }
  return problems;
}
