/** IngressControllers and their pods. */
import { expect } from 'vitest';
import { conditionOf, DOMAIN, get, list, sh } from './site.ts';

export const SITE = `hello.${DOMAIN}`;
export const POD_LABEL = 'ingresscontroller.operator.openshift.io/deployment-ingresscontroller';

export const controller = (name: string) => `ingresscontroller/${name} -n openshift-ingress-operator`;

export const routerPods = (name: string) => list(`pods -n openshift-ingress -l ${POD_LABEL}=${name}`);

/** Waits until a shard has that many pods, all ready, and gives them. */
export async function readyRouters(name: string, count: number) {
  const states = async () => (await routerPods(name)).map((pod) => conditionOf(pod, 'Ready')?.status);
  await expect.poll(states).toEqual(Array(count).fill('True'));
  return routerPods(name);
}

/** What signs the generated certificates. */
export async function routerCa() {
  return Buffer.from((await get('secret/router-ca -n openshift-ingress-operator')).data['tls.crt'], 'base64');
}

/** It serves the routes that have the label `shard=NAME`. */
export function shard(name: string, spec: object, annotations = {}) {
  return {
    apiVersion: 'operator.openshift.io/v1',
    kind: 'IngressController',
    metadata: { name, namespace: 'openshift-ingress-operator', annotations },
    spec: { domain: `${name}.example.net`, routeSelector: { matchLabels: { shard: name } }, ...spec },
  };
}

/** The example's application, at shop.NAME.example.net. */
export function routeOf(name: string) {
  return {
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    metadata: { name, namespace: 'default', labels: { shard: name } },
    spec: {
      host: `shop.${name}.example.net`,
      to: { kind: 'Service', name: 'hello' },
      tls: { termination: 'edge', insecureEdgeTerminationPolicy: 'Allow' },
    },
  };
}

/** Deletes a shard. A second SIGTERM spares the test the routers' delay before they stop. */
export async function removeShard(name: string) {
  await sh(`kubectl delete ${controller(name)} --wait=false`);
  const hurry = ({ metadata }) =>
    metadata.deletionTimestamp &&
    sh(`kubectl -n openshift-ingress exec ${metadata.name} -c router -- sh -c 'kill 1' || true`);
  await expect.poll(async () => Promise.all((await routerPods(name)).map(hurry))).toEqual([]);
  await sh(`kubectl wait --for=delete ${controller(name)} --timeout 2m`);
}
