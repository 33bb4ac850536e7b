/** The manager, the agents and their rights. Pure. */
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { JsonObject } from '../json.ts';
import type { Migration } from './kinds.ts';

export interface Setting {
  readonly image: string;
  readonly pullSecrets: unknown;
  /** The API server's own. Its Service may stop working with the old plugin. */
  readonly apiServer?: { readonly host: string; readonly port: number };
  readonly hasControlPlaneNodes: boolean;
}

export interface Workload extends JsonObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: JsonObject & { readonly name: string; readonly namespace?: string };
}

export const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
const RBAC = 'rbac.authorization.k8s.io';
const [MANAGER, AGENT] = ['cni-migration-manager', 'cni-migration-agent'];
const HOST_FOLDERS = ['/etc/cni/net.d', '/var/lib/cni', '/run/flannel'];

function rule(group: string, resources: string, verbs: string, resourceNames?: string[]): JsonObject {
  return { apiGroups: [group], resources: resources.split(' '), verbs: verbs.split(' '), resourceNames };
}

const RULES = {
  [MANAGER]: [
    rule('network.deckhouse.io', 'cnimigrations cninodemigrations', 'list watch'),
    rule('network.deckhouse.io', 'cnimigrations/status', 'patch'),
    rule('deckhouse.io', 'modules moduleconfigs', 'get'),
    rule('deckhouse.io', 'moduleconfigs', 'create patch', ['cni-cilium', 'cni-flannel', 'cni-simple-bridge']),
    rule('', 'nodes', 'list watch'),
    rule('apps', 'daemonsets', 'get'),
    rule('', 'pods', 'list'),
    rule('discovery.k8s.io', 'endpointslices', 'list'),
    rule('admissionregistration.k8s.io', 'validatingwebhookconfigurations mutatingwebhookconfigurations', 'list'),
  ],
  [AGENT]: [
    rule('network.deckhouse.io', 'cnimigrations', 'list watch'),
    rule('network.deckhouse.io', 'cninodemigrations', 'get create delete'),
    rule('network.deckhouse.io', 'cninodemigrations/status', 'patch'),
    rule('', 'pods', 'get list patch delete'),
    rule('', 'pods/eviction', 'create'),
  ],
};

function podOf(name: string, { image, apiServer }: Setting, container: JsonObject, spec: JsonObject): JsonObject {
  const role = name === AGENT ? 'agent' : 'manager';
  const direct = apiServer && {
    KUBERNETES_SERVICE_HOST: apiServer.host,
    KUBERNETES_SERVICE_PORT: String(apiServer.port),
  };
  const env = [
    { name: 'NODE_NAME', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } },
    ...Object.entries(direct ?? {}).map(([variable, value]) => ({ name: variable, value })),
  ];
  const resources = { requests: { cpu: '10m', memory: '80Mi' } };
  const containers = [
    {
      name: role,
      image,
      args: ['cni-migration', role],
      env,
      resources,
      terminationMessagePolicy: 'FallbackToLogsOnError',
      ...container,
    },
  ];
  const common = {
    serviceAccountName: name,
    hostNetwork: true,
    enableServiceLinks: false,
    priorityClassName: 'system-node-critical',
    tolerations: [{ operator: 'Exists' }],
  };
  return {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { ...common, containers, ...spec } },
  };
}

function agentSpec(migration: Migration, setting: Setting, confined: JsonObject): JsonObject {
  const isCilium = migration.status?.currentCNI === 'cilium';
  const mounts = [
    ...[...HOST_FOLDERS, ...(isCilium ? ['/opt/cni/bin'] : [])].map((folder) => [
      folder,
      `/host${folder}`,
      'DirectoryOrCreate',
    ]),
    ['/run/xtables.lock', '/run/xtables.lock', 'FileOrCreate'],
    ...(isCilium ? ['/sys/fs/bpf', '/run/cilium'].map((folder) => [folder, folder, 'DirectoryOrCreate']) : []),
  ];
  // Cilium's tool takes programs out of the kernel.
  const securityContext = isCilium
    ? { privileged: true, runAsUser: 0 }
    : { ...confined, runAsUser: 0, capabilities: { drop: ['ALL'], add: ['NET_ADMIN', 'NET_RAW'] } };
  const container = {
    args: ['cni-migration', 'agent', '--host-root=/host'],
    securityContext,
    volumeMounts: mounts.map(([, mountPath], n) => ({ name: `host-${n}`, mountPath })),
  };
  const volumes = mounts.map(([path, , type], n) => ({ name: `host-${n}`, hostPath: { path, type } }));
  return {
    ...podOf(AGENT, setting, container, { volumes, nodeSelector: { 'kubernetes.io/os': 'linux' } }),
    updateStrategy: { rollingUpdate: { maxUnavailable: '100%' } },
  };
}

export function workloadsOf(migration: Migration, setting: Setting): Workload[] {
  const confined = {
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    seccompProfile: { type: 'RuntimeDefault' },
  };
  const object = (apiVersion: string, kind: string, name: string, rest: JsonObject): Workload => ({
    ...{ apiVersion, kind, ...rest },
    metadata: {
      name,
      namespace: kind.startsWith('Cluster') ? undefined : PLATFORM_NAMESPACE,
      labels: { 'app.kubernetes.io/part-of': 'fairlead' },
    },
  });
  const rights = Object.entries(RULES).flatMap(([name, rules]) => [
    object('v1', 'ServiceAccount', name, { imagePullSecrets: setting.pullSecrets }),
    object(`${RBAC}/v1`, 'ClusterRole', `fairlead-${name}`, { rules }),
    object(`${RBAC}/v1`, 'ClusterRoleBinding', `fairlead-${name}`, {
      roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: `fairlead-${name}` },
      subjects: [{ kind: 'ServiceAccount', name, namespace: PLATFORM_NAMESPACE }],
    }),
  ]);
  const securityContext = { ...confined, runAsNonRoot: true, runAsUser: 65532, capabilities: { drop: ['ALL'] } };
  const manager = podOf(
    MANAGER,
    setting,
    { securityContext },
    { nodeSelector: setting.hasControlPlaneNodes ? { [CONTROL_PLANE]: '' } : undefined },
  );
  return [
    ...rights,
    object('apps/v1', 'Deployment', MANAGER, { spec: { ...manager, replicas: 1, strategy: { type: 'Recreate' } } }),
    object('apps/v1', 'DaemonSet', AGENT, { spec: agentSpec(migration, setting, confined) }),
  ];
}
