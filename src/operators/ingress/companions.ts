/** What goes with a shard's Deployment: Services, a disruption budget, an IngressClass and a ServiceMonitor. */
import { unavailablePercent } from './deployment.ts';
import { INGRESS_CONTROLLERS, type Service } from './kinds.ts';
import { labelValue, namesOf, OPERATOR_NAMESPACE, OWNER_LABEL, podLabels, ROUTER_NAMESPACE } from './names.ts';
import type { Desired } from './owned.ts';
import { ACCEPTED_ANNOTATION, DEFAULT_PORTS, strategyOf, type Shard } from './shard.ts';

const PUBLIC_PORTS = { http: DEFAULT_PORTS.http, https: DEFAULT_PORTS.https };
const ALL_PORTS = { ...PUBLIC_PORTS, metrics: DEFAULT_PORTS.stats };
/** MetalLB's and Cilium's address pools select Services by label. */
const SCOPE_LABEL = 'fairlead.io/scope';
const INTERNAL_ANNOTATIONS = {
  'service.beta.kubernetes.io/aws-load-balancer-internal': 'true',
  'service.beta.kubernetes.io/azure-load-balancer-internal': 'true',
  'service.beta.kubernetes.io/openstack-internal-load-balancer': 'true',
  'networking.gke.io/load-balancer-type': 'Internal',
};
const ALLOCATED = ['clusterIP', 'clusterIPs', 'ipFamilies', 'ipFamilyPolicy'];
/** People set it, on a Service of any type. */
const EXTERNAL_IPS = 'externalIPs';
/** An IngressController has no field for these, so they are set on the Service, by people or by the server. */
const PINNED = ['healthCheckNodePort', 'loadBalancerIP', 'loadBalancerClass', 'allocateLoadBalancerNodePorts'];

function serviceSpec(
  shard: string,
  type: string,
  ports: Record<string, number>,
  ipv6: boolean,
  current?: Service,
): object {
  const published = type !== 'ClusterIP';
  // The server refuses what was allocated for another type.
  const same = current?.spec.type === type ? current.spec : undefined;
  const kept = Object.entries(current?.spec ?? {}).filter(
    ([field]) => ALLOCATED.includes(field) || field === EXTERNAL_IPS || (published && same && PINNED.includes(field)),
  );
  return {
    type,
    selector: podLabels(shard),
    ports: Object.entries(ports).map(([name, port]) => {
      const nodePort = published ? current?.spec.ports?.find((each) => each.name === name)?.nodePort : undefined;
      return { name, port, targetPort: name, protocol: 'TCP', nodePort };
    }),
    externalTrafficPolicy: published ? 'Local' : undefined,
    ipFamilyPolicy: ipv6 ? 'PreferDualStack' : undefined,
    ...Object.fromEntries(kept),
  };
}

export function desiredServices(
  shard: Shard,
  ipv6: boolean,
  current: (name: string) => Service | undefined,
): Desired[] {
  const names = namesOf(shard.name);
  const service = (name: string, type: string, ports: Record<string, number>, more?: object): Desired => ({
    name,
    body: { spec: { ...serviceSpec(shard.name, type, ports, ipv6, current(name)), ...more } },
  });
  const internal = {
    ...service(names.internalService, 'ClusterIP', ALL_PORTS),
    // A second copy, from which a deleted Deployment is made again.
    annotations: { [ACCEPTED_ANNOTATION]: JSON.stringify(shard) },
    labels: { [SCOPE_LABEL]: 'Cluster' },
  };
  if (shard.type === 'NodePortService') return [internal, service(names.nodePortService, 'NodePort', ALL_PORTS)];
  const { loadBalancer } = strategyOf(shard);
  if (!loadBalancer) return [internal];
  const { scope, allowedSourceRanges: loadBalancerSourceRanges } = loadBalancer;
  const marks = Object.entries(INTERNAL_ANNOTATIONS).map(
    ([key, value]) => [key, scope === 'Internal' ? value : undefined] as const,
  );
  const published = service(names.loadBalancer, 'LoadBalancer', PUBLIC_PORTS, { loadBalancerSourceRanges });
  return [internal, { ...published, labels: { [SCOPE_LABEL]: scope }, annotations: Object.fromEntries(marks) }];
}

/** For a single pod a budget would either allow everything or block every drain. */
export function desiredBudgets({ name }: Shard, replicas: number): Desired[] {
  const spec = {
    maxUnavailable: `${unavailablePercent(false, replicas)}%`,
    selector: { matchLabels: podLabels(name) },
  };
  return replicas < 2 ? [] : [{ name: namesOf(name).deployment, body: { spec } }];
}

export function desiredClass({ name }: Shard): Desired {
  const { apiVersion, kind } = INGRESS_CONTROLLERS;
  const parameters = {
    apiGroup: apiVersion.split('/')[0],
    kind,
    name,
    scope: 'Namespace',
    namespace: OPERATOR_NAMESPACE,
  };
  return { name: namesOf(name).ingressClass, body: { spec: { controller: 'fairlead.io/router', parameters } } };
}

export function desiredMonitor({ name }: Shard): Desired {
  const names = namesOf(name);
  const endpoint = {
    port: 'metrics',
    path: '/metrics',
    scheme: 'https',
    interval: '30s',
    // The router's `namespace`, `pod` and `service` are the route's, not its own.
    honorLabels: true,
    basicAuth: {
      username: { name: names.stats, key: 'statsUsername' },
      password: { name: names.stats, key: 'statsPassword' },
    },
    tlsConfig: {
      ca: { secret: { name: names.metricsCertificate, key: 'ca.crt' } },
      serverName: `${names.internalService}.${ROUTER_NAMESPACE}.svc`,
    },
  };
  // A NodePort Service has the metrics port too, and each pod would be scraped twice.
  const selector = { matchLabels: { [OWNER_LABEL]: labelValue(name), [SCOPE_LABEL]: 'Cluster' } };
  return { name: names.deployment, body: { spec: { selector, endpoints: [endpoint] } } };
}
