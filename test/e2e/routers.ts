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

/** Deletes shards, and spares the test their pods' delay before they stop. */
export async function removeShards(...names: string[]) {
  await sh(`kubectl -n openshift-ingress-operator delete ingresscontrollers ${names.join(' ')} --wait=false`);
  const selector = `-n openshift-ingress -l '${POD_LABEL} in (${names})'`;
  const left = async () => {
    await sh(`kubectl delete pods ${selector} --now --wait=false`);
    return list(`pods ${selector}`);
  };
  await expect.poll(left).toEqual([]);
  await sh(
    `kubectl -n openshift-ingress-operator wait --for=delete ingresscontrollers ${names.join(' ')} --timeout 2m`,
  );
}
