/** A shard's Deployment. */
import type { Plan } from './admission.ts';
import { FOLDERS, PAGE_FILES, variablesOf } from './environment.ts';
import type { Deployment } from './kinds.ts';
import { hasLogSidecar, logSidecar } from './log-sidecar.ts';
import { namesOf, podLabels, ROUTER_ACCOUNT } from './names.ts';
import type { Desired } from './owned.ts';
import { ACCEPTED_ANNOTATION, type Shard } from './shard.ts';

export const PULL_POLICIES = ['IfNotPresent', 'Always', 'Never'] as const;

export interface Workload {
  readonly image: string;
  readonly pullPolicy?: (typeof PULL_POLICIES)[number];
  readonly resources: object;
}

export interface Surroundings extends Workload {
  readonly replicas: number;
  readonly ipv6: boolean;
  /** The nodes on which it has a ready pod. */
  readonly servesOn?: readonly string[];
}

interface Volume {
  readonly name: string;
  readonly mountPath: string;
  readonly source: object;
}

const AVOIDED_ANNOTATION = 'fairlead.io/avoided-nodes';
/** `trace` and `status` find the pods by it. It stays out of the selector, which cannot be changed. */
const INSPECT_LABEL = { 'fairlead.io/inspect': 'router' };
const USER = 65_532;
/** Kubernetes gives a process that is not root no ambient capability, so a program with a file capability does. */
const COMMAND = ['setpriv-ports', '--inh-caps=+net_bind_service', '--ambient-caps=+net_bind_service', 'fairlead'];

function fromField(name: string, fieldPath: string): object {
  return { name, valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath } } };
}

const POD_IP = fromField('POD_IP', 'status.podIP');

/** The kubelet replaces `$(NAME)` in a value, and `$$` with `$`. */
function literal(text: string): string {
  return text.replace(/\$(?=[$(])/g, () => '$$');
}

function environmentOf({ shard, contents }: Plan, ipv6: boolean): object[] {
  const pages = Object.entries(PAGE_FILES).filter(([, file]) => contents.errorPages?.has(file));
  // Health and metrics must not be open to the uplink's network. The brackets suit both families.
  const onUplink = [
    fromField('NODE_NAME', 'spec.nodeName'),
    { name: 'ROUTER_LISTEN_ADDR', value: `[$(POD_IP)]:${shard.ports.stats}` },
  ];
  return [
    POD_IP,
    fromField('POD_UID', 'metadata.uid'),
    ...variablesOf(shard).map(({ name, value }) => ({ name, value: literal(value) })),
    ...pages.map(([status, file]) => ({ name: `ROUTER_ERRORFILE_${status}`, value: `${FOLDERS.errorPages}/${file}` })),
    ...(shard.uplink ? onUplink : ipv6 ? [{ name: 'ROUTER_IP_V4_V6_MODE', value: 'v4v6' }] : []),
  ];
}

function volumesOf({ shard, contents }: Plan): Volume[] {
  const names = namesOf(shard.name);
  const secret = (secretName: string): object => ({ secret: { secretName } });
  const volume = (name: string, mountPath: string, source: object): Volume => ({ name, mountPath, source });
  return [
    volume(
      'default-certificate',
      FOLDERS.certificate,
      secret(shard.spec.defaultCertificate?.name || names.certificate),
    ),
    volume('metrics-certs', FOLDERS.metricsCertificate, secret(names.metricsCertificate)),
    volume('stats-auth', FOLDERS.stats, secret(names.stats)),
    contents.clientCa && volume('client-ca', FOLDERS.clientCa, { configMap: { name: names.clientCa } }),
    contents.errorPages && volume('error-pages', FOLDERS.errorPages, { configMap: { name: names.errorPages } }),
    volume('state', FOLDERS.state, { emptyDir: {} }),
    volume('tmp', '/tmp', { emptyDir: {} }),
    hasLogSidecar(shard) && volume('logs', FOLDERS.logs, { emptyDir: {} }),
  ].flatMap((each) => each || []);
}

/** On the host's network every declared port is a hostPort, which the scheduler holds for all addresses. */
function portsOf({ type, ports, uplink }: Shard): object[] {
  const declared = { ...(!uplink && { http: ports.http, https: ports.https }), metrics: ports.stats };
  return Object.entries(declared).map(([name, port]) => {
    return { name, containerPort: port, hostPort: type === 'HostNetwork' ? port : undefined, protocol: 'TCP' };
  });
}

function probe(path: string, port: number, periodSeconds: number, failureThreshold: number): object {
  return { httpGet: { path, port }, periodSeconds, failureThreshold, timeoutSeconds: 5 };
}

function containersOf(plan: Plan, volumes: readonly Volume[], around: Surroundings): object[] {
  const { shard } = plan;
  const { image, pullPolicy, resources, ipv6 } = around;
  const mounts = volumes.map(({ name, mountPath, source }) => {
    return { name, mountPath, readOnly: 'emptyDir' in source ? undefined : true };
  });
  const common = (add?: string[]): object => ({
    image,
    imagePullPolicy: pullPolicy ?? (/(^|\/)[^/:@]+(:latest)?$/.test(image) ? 'Always' : 'IfNotPresent'),
    terminationMessagePolicy: 'FallbackToLogsOnError',
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'], add },
    },
  });
  const router = {
    name: 'router',
    ...common(['NET_BIND_SERVICE']),
    command: COMMAND,
    args: ['router'],
    env: environmentOf(plan, ipv6),
    ports: portsOf(shard),
    resources,
    volumeMounts: mounts,
    // Reading a large cluster takes minutes.
    startupProbe: probe('/healthz', shard.ports.stats, 1, 600),
    livenessProbe: probe('/healthz', shard.ports.stats, 10, 6),
    readinessProbe: probe('/healthz/ready', shard.ports.stats, 2, 3),
  };
  const volumeMounts = mounts.filter(({ name }) => name === 'logs');
  return [router, ...(hasLogSidecar(shard) ? [{ ...logSidecar(shard, POD_IP), ...common(), volumeMounts }] : [])];
}

function affinityOf({ shard, placement: { matchExpressions }, avoid }: Plan): object {
  const ownPods = { labelSelector: { matchLabels: podLabels(shard.name) }, topologyKey: 'kubernetes.io/hostname' };
  // A requirement on a field takes only one value.
  const matchFields = avoid.map((node) => ({ key: 'metadata.name', operator: 'NotIn', values: [node] }));
  const terms = { nodeSelectorTerms: [{ matchExpressions, matchFields }] };
  return {
    nodeAffinity:
      matchExpressions.length + avoid.length > 0
        ? { requiredDuringSchedulingIgnoredDuringExecution: terms }
        : undefined,
    // On an uplink no hostPort keeps a new pod from the ports of one that is draining. Off the host's network a
    // demand would leave a surge pod with nowhere to go.
    podAntiAffinity:
      shard.type === 'HostNetwork'
        ? { requiredDuringSchedulingIgnoredDuringExecution: [ownPods] }
        : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: ownPods }] },
  };
}

export function avoidedBy(deployment: Deployment | undefined): string[] {
  return deployment?.metadata.annotations?.[AVOIDED_ANNOTATION]?.split(',') ?? [];
}

/** The share of the pods that may be away at once. */
export function unavailablePercent(onHost: boolean, replicas: number): number {
  return onHost || replicas >= 4 ? 25 : 50;
}

/**
 * Kubernetes counts a pod that has no node as unavailable, and would never stop one that serves. Nodes that the shard
 * is leaving count while it serves there, so that a move to fewer nodes does not stop all its pods at once.
 */
function maxUnavailableOf(
  { shard, placement, avoid }: Plan,
  { replicas, servesOn = [] }: Surroundings,
): number | string {
  const onHost = shard.type === 'HostNetwork';
  const usable = [...placement.reach].filter((node) => !avoid.includes(node));
  const nodes = new Set([...usable, ...servesOn]).size;
  if (!onHost || usable.length === 0 || nodes >= replicas) return `${unavailablePercent(onHost, replicas)}%`;
  return replicas - nodes + Math.max(1, Math.floor(nodes / 4));
}

export function desiredDeployment(plan: Plan, around: Surroundings, current?: Deployment): Desired {
  const { shard, placement } = plan;
  const { replicas } = around;
  const onHost = shard.type === 'HostNetwork';
  const volumes = volumesOf(plan);
  const restarts = Object.entries(current?.spec.template.metadata.annotations ?? {}).filter(([key]) =>
    key.endsWith('/restartedAt'),
  );
  const template = {
    metadata: { labels: { ...podLabels(shard.name), ...INSPECT_LABEL }, annotations: Object.fromEntries(restarts) },
    spec: {
      serviceAccountName: ROUTER_ACCOUNT,
      priorityClassName: 'system-cluster-critical',
      hostNetwork: onHost || undefined,
      dnsPolicy: onHost ? 'ClusterFirstWithHostNet' : 'ClusterFirst',
      // A Service named router would otherwise set ROUTER_SERVICE_PORT and its like.
      enableServiceLinks: false,
      terminationGracePeriodSeconds: 3600,
      securityContext: {
        runAsNonRoot: true,
        runAsUser: USER,
        runAsGroup: USER,
        seccompProfile: { type: 'RuntimeDefault' },
      },
      nodeSelector: placement.matchLabels,
      tolerations: placement.tolerations,
      affinity: affinityOf(plan),
      containers: containersOf(plan, volumes, around),
      volumes: volumes.map(({ name, source }) => ({ name, ...source })),
    },
  };
  const rollingUpdate = { maxSurge: onHost ? 0 : '25%', maxUnavailable: maxUnavailableOf(plan, around) };
  return {
    name: namesOf(shard.name).deployment,
    annotations: { [ACCEPTED_ANNOTATION]: JSON.stringify(shard), [AVOIDED_ANNOTATION]: plan.avoid.join() || undefined },
    body: {
      spec: {
        replicas,
        minReadySeconds: 30,
        selector: { matchLabels: podLabels(shard.name) },
        strategy: { type: 'RollingUpdate', rollingUpdate },
        template,
      },
    },
  };
}
