/** Short ways to write the router's objects. A name is `name` or `namespace/name`. */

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

/** A Service, and an EndpointSlice for each pod. */
export function service(id: string, ...pods: { address: string; port: number }[]) {
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: metadata(id) },
    ...pods.map(({ address, port }, i) => slice(`${id}-${i}`, metadata(id).name, [address], [{ name: 'http', port }])),
  ];
}

export const WILDCARD = { wildcardPolicy: 'Subdomain' };
