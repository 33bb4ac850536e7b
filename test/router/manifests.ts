/** Short ways to write the router's objects. A name is `name` or `namespace/name`. */
import type { Pair } from '../lab/pki.ts';

function metadata(id: string, extra: object = {}) {
  const [name, namespace] = id.split('/').reverse();
  return { name, ...(namespace ? { namespace } : {}), ...extra };
}

/** `place` is a host and a path. */
export function route(id: string, place: string, service: string, spec: object = {}, annotations?: object) {
  const [, host, path] = /^([^/]*)(.*)$/s.exec(place)!;
  return {
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    metadata: metadata(id, annotations && { annotations }),
    spec: { host, ...(path ? { path } : {}), to: { name: service }, ...spec },
  };
}

export function slice(id: string, service: string, addresses: string[], ports: object[], endpoint: object = {}) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: metadata(id, { labels: { 'kubernetes.io/service-name': service } }),
    addressType: addresses[0]?.includes(':') ? 'IPv6' : 'IPv4',
    endpoints: addresses.map((address) => ({ addresses: [address], ...endpoint })),
    ports,
  };
}

/** A Service whose port `http` is 80, and an EndpointSlice for each pod. */
export function service(id: string, ...pods: { address: string; port: number; appProtocol?: string }[]) {
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: metadata(id), spec: { ports: [{ name: 'http', port: 80 }] } },
    ...pods.map(({ address, port, appProtocol }, i) =>
      slice(`${id}-${i}`, metadata(id).name, [address], [{ name: 'http', port, ...(appProtocol && { appProtocol }) }]),
    ),
  ];
}

export const WILDCARD = { wildcardPolicy: 'Subdomain' };

/** A Route's `spec` for a termination, with a certificate of its own if one is given. */
export function tls(termination: string, own?: Pair, fields: object = {}) {
  return { tls: { termination, ...(own && { certificate: own.chain, key: own.key }), ...fields } };
}

/** Annotations under `haproxy.router.openshift.io/`. */
export function haproxy(values: Record<string, string>) {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => [`haproxy.router.openshift.io/${key}`, value]),
  );
}

export function secret(id: string, { chain, key }: { chain: string; key: string }, type = 'kubernetes.io/tls') {
  const data = { 'tls.crt': btoa(chain), 'tls.key': btoa(key) };
  return { apiVersion: 'v1', kind: 'Secret', metadata: metadata(id), type, data };
}

export function namespace(name: string, labels: object = {}) {
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}

export function labelled<T extends { metadata: object }>(object: T, labels: object) {
  return { ...object, metadata: { ...object.metadata, labels } };
}

export function backend(name: string, port: string | number = 80) {
  return { service: { name, port: typeof port === 'string' ? { name: port } : { number: port } } };
}

/** An Ingress's rule. `place` is a host, which may be empty, and a path. */
export function rule(place: string, service: string, pathType = 'Prefix', port?: string | number) {
  const [, host, path] = /^([^/]*)(.*)$/s.exec(place)!;
  return { ...(host && { host }), http: { paths: [{ path: path || '/', pathType, backend: backend(service, port) }] } };
}

export function ingress(id: string, rules: object[], spec: object = {}, annotations?: object) {
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: metadata(id, annotations && { annotations }),
    spec: { ...(rules.length > 0 && { rules }), ...spec },
  };
}

export function ingressClass(name: string, controller = 'fairlead.io/router') {
  return { apiVersion: 'networking.k8s.io/v1', kind: 'IngressClass', metadata: { name }, spec: { controller } };
}

/** A Route's `spec` with header actions. A name with a value is set, and a name alone is deleted. */
export function actions(request: string[][], response: string[][] = []) {
  const action = ([name, value]: string[]) => ({
    name,
    action: value === undefined ? { type: 'Delete' } : { type: 'Set', set: { value } },
  });
  return { httpHeaders: { actions: { request: request.map(action), response: response.map(action) } } };
}
