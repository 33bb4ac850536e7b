/** A cluster whose ingress operator runs on its hub, under the roles in examples/cluster. */
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { NODE_NAME_LABEL, nodeObjectName } from '../../src/kube/routing.ts';
import { startCluster } from './cluster.ts';
import { ROOT } from './host.ts';

export const OPERATOR_USER = 'system:serviceaccount:openshift-ingress-operator:ingress-operator';
export const IMAGE = 'registry.example.com/fairlead:1';
export const POD_LABEL = 'ingresscontroller.operator.openshift.io/deployment-ingresscontroller';

const ROUTERS = 'namespaces/openshift-ingress';
const COLLECTIONS = {
  IngressController: '/apis/operator.openshift.io/v1/namespaces/openshift-ingress-operator/ingresscontrollers',
  Deployment: `/apis/apps/v1/${ROUTERS}/deployments`,
  Service: `/api/v1/${ROUTERS}/services`,
  Secret: `/api/v1/${ROUTERS}/secrets`,
  ConfigMap: `/api/v1/${ROUTERS}/configmaps`,
  Pod: `/api/v1/${ROUTERS}/pods`,
  PodDisruptionBudget: `/apis/policy/v1/${ROUTERS}/poddisruptionbudgets`,
  ServiceMonitor: `/apis/monitoring.coreos.com/v1/${ROUTERS}/servicemonitors`,
  IngressClass: '/apis/networking.k8s.io/v1/ingressclasses',
  Node: '/api/v1/nodes',
  Uplink: '/apis/fairlead.io/v1alpha1/uplinks',
  NodeUplink: '/apis/fairlead.io/v1alpha1/nodeuplinks',
  Route: '/apis/route.openshift.io/v1/namespaces/default/routes',
  Ingress: '/apis/networking.k8s.io/v1/namespaces/default/ingresses',
  OperatorSecret: '/api/v1/namespaces/openshift-ingress-operator/secrets',
};
type Kind = keyof typeof COLLECTIONS;

export const example = (name: string) => readFileSync(path.join(ROOT, 'examples/cluster', name), 'utf8');

export async function operatorCluster({ crds = 'crds', roles = 'ingress-operator.yaml' } = {}) {
  const cluster = await startCluster();
  const { hub, kubectl, request } = cluster;

  async function apply(manifests: string | object[]) {
    const text = typeof manifests === 'string' ? manifests : manifests.map((each) => JSON.stringify(each)).join('\n');
    expect(await kubectl('apply -f -', text)).toMatchObject({ status: 0 });
  }
  async function installCrds(command: string) {
    await apply((await hub.fairlead(command)).stdout);
    await kubectl('wait --for=condition=Established crd --all');
  }
  await Promise.all([installCrds(crds), apply(example(roles))]);

  async function send(method: string, url: string, body?: object, contentType?: string) {
    const answer = await request(method, url, body, contentType);
    expect(answer.status, answer.body.message).toBeLessThan(300);
    return answer.body;
  }
  async function get(kind: Kind, name: string) {
    const { status, body } = await request('GET', `${COLLECTIONS[kind]}/${name}`);
    return status === 200 ? body : undefined;
  }
  const create = (kind: Kind, object: object) => send('POST', COLLECTIONS[kind], object);
  /** A merge patch, or with an array a JSON patch. `name` may end in `/status`. */
  const patch = (kind: Kind, name: string, change: object) =>
    send(
      'PATCH',
      `${COLLECTIONS[kind]}/${name}`,
      change,
      Array.isArray(change) ? 'application/json-patch+json' : undefined,
    );
  /** By type, as `Status Reason: message`, once the status is of the current generation. */
  async function conditions(name: string): Promise<Record<string, string>> {
    const { metadata, status } = await get('IngressController', name);
    const current = status?.observedGeneration === metadata.generation ? status.conditions : [];
    return Object.fromEntries(current.map((each) => [each.type, `${each.status} ${each.reason}: ${each.message}`]));
  }

  return {
    ...cluster,
    apply,
    installCrds,
    get,
    create,
    patch,
    remove: (kind: Kind, name: string) => send('DELETE', `${COLLECTIONS[kind]}/${name}`),
    names: async (kind: Kind): Promise<string[]> => (await get(kind, '')).items.map(({ metadata }) => metadata.name),
    /** Waits until the object has these fields. */
    has: (kind: Kind, name: string, fields: object) =>
      expect.poll(() => get(kind, name), { message: name }).toMatchObject(fields),
    gone: (kind: Kind, name: string) => expect.poll(() => get(kind, name), { message: name }).toBeUndefined(),
    says: (name: string, type: string, pattern: string | RegExp) =>
      expect.poll(async () => (await conditions(name))[type] ?? '', { message: `${name} ${type}` }).toMatch(pattern),
    addShard(name: string, spec?: object, annotations?: object) {
      const kind = { apiVersion: 'operator.openshift.io/v1', kind: 'IngressController' };
      return create('IngressController', { ...kind, metadata: { name, annotations }, spec });
    },
    /** With no controller manager, nothing else lifts the taint that a new Node gets. */
    async addNode(name: string, labels: object = {}) {
      await create('Node', { metadata: { name, labels: { 'kubernetes.io/os': 'linux', ...labels } } });
      await patch('Node', name, { spec: { taints: null } });
    },
    /** With what the routing controller and the agents would report: an address for each node. */
    async addUplink(name: string, nodeSelector: object, addresses: Record<string, string>, ready: object = {}) {
      const apiVersion = 'fairlead.io/v1alpha1';
      const link = { interface: 'eth0', gateways: ['192.0.2.1'] };
      await create('Uplink', { apiVersion, kind: 'Uplink', metadata: { name }, spec: { nodeSelector, ...link } });
      const conditions = [{ type: 'Ready', status: 'True', reason: 'ReconciliationSucceed' }];
      const nodes = Object.entries(addresses).map(([node, address]) => ({
        name: node,
        ready: true,
        addresses: [address],
      }));
      for (const { name: nodeName, addresses } of nodes) {
        const metadata = { name: nodeObjectName(name, nodeName), labels: { [NODE_NAME_LABEL]: nodeName } };
        const spec = { nodeName, ipRoutingTableID: 10_000, ...link };
        await create('NodeUplink', { apiVersion, kind: 'NodeUplink', metadata, spec });
        await patch('NodeUplink', `${metadata.name}/status`, { status: { conditions, addresses } });
      }
      await patch('Uplink', `${name}/status`, { status: { conditions: [{ ...conditions[0], ...ready }], nodes } });
    },
    async startOperator(env: Record<string, string> = {}, flags = '--controllers ingress') {
      const KUBECONFIG =
        env.KUBECONFIG ?? (await cluster.kubeconfigFor('openshift-ingress-operator', 'ingress-operator'));
      const settings = { FAIRLEAD_IMAGE: IMAGE, INGRESS_DOMAIN: 'apps.example.com', KUBECONFIG, ...env };
      const operator = hub.startFairlead(`controller ${flags}`.trim(), { env: settings });
      await operator.printed('ready: ');
      return operator;
    },
    operatorWrites: () =>
      cluster.writes().filter(({ user, resource }) => user === OPERATOR_USER && resource !== 'leases'),
  };
}

export type OperatorCluster = Awaited<ReturnType<typeof operatorCluster>>;
