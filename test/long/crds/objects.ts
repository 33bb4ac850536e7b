/** Routing objects, and what an API server with Fairlead's CRDs makes of them. */
import { expect } from 'vitest';
import { startCluster, type Cluster } from '../../lab/cluster.ts';

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  spec: object;
}

export function manifest(kind: string, spec: object, metadata = {}): Manifest {
  const apiVersion = `${kind.startsWith('SDN') ? 'internal.' : ''}network.deckhouse.io/v1alpha1`;
  return { apiVersion, kind, metadata: { name: 'dmz', ...metadata }, spec };
}

export const table = (routes: object[], more = {}) => manifest('RoutingTable', { nodeSelector: {}, routes, ...more });
export const ruleSet = (rules: object[]) => manifest('IPRuleSet', { nodeSelector: {}, rules });
export const rule = (selectors: object, lookup: object = { ipRoutingTableID: 100 }) => ({
  priority: 0,
  selectors,
  actions: { lookup },
});
export const v4 = (fields: object) => ({ destination: '10.0.0.0/8', ...fields });
export const route = (fields: object) => table([fields]);
export const prefixes = (length: number) => Array.from({ length }, (_, i) => `10.${i >> 8}.${i & 255}.0/24`);
export const ROUTE = v4({ gateway: '192.0.2.1' });

export const collection = ({ apiVersion, kind }: Manifest) => `/apis/${apiVersion}/${kind.toLowerCase()}s`;

export async function install(cluster: Cluster, command = 'crds') {
  const { stdout } = await cluster.hub.fairlead(command);
  const applied = await cluster.kubectl('apply -f -', stdout);
  expect(applied).toMatchObject({ status: 0, stderr: '' });
  expect(await cluster.kubectl('wait --for=condition=Established crd --all')).toMatchObject({ status: 0 });
  return applied.stdout;
}

export async function clusterWithCrds() {
  const cluster = await startCluster();
  await install(cluster);
  return cluster;
}

/** Why the server refuses an object, or `accepted`. */
export async function verdict(cluster: Cluster, object: Manifest, query = '?dryRun=All&fieldValidation=Strict') {
  const { status, body } = await cluster.request('POST', collection(object) + query, object);
  expect([201, 400, 422], body.message).toContain(status);
  return status === 201 ? 'accepted' : body.message;
}

export function patch(cluster: Cluster, object: Manifest, change: object, subresource = '') {
  const url = `${collection(object)}/${object.metadata.name}${subresource}`;
  return cluster.request('PATCH', url, change, 'application/merge-patch+json');
}
