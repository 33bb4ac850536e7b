/** Why an admitted route may not do what its author expects. */
import { quote } from '../api/fields.ts';
import type { FieldPath } from '../api/problem.ts';
import { matchingEndpoints, portNameOf, type ServiceEndpoints } from './endpoints.ts';
import { isRequestPath, type RouteModel } from './model.ts';
import type { RouteSource } from './objects.ts';
import { fieldOf, serviceFieldOf } from './sources/fields.ts';
import type { Remark } from './sources/reading.ts';

function describePorts(ports: readonly { port?: number; name?: string }[]): string {
  const words = ports.map(({ port = '', name }) => (name ? `${port} (${quote(name)})` : String(port)));
  return [...new Set(words)].join(', ') || 'none';
}

/** Why the port that a route asks of the Service `name` leads nowhere. */
export function portProblem(route: RouteModel, name: string, service: ServiceEndpoints): string | undefined {
  const { servicePort, targetPort } = route;
  if (servicePort !== undefined && portNameOf(service, servicePort) === undefined) {
    const asked = servicePort ? `the port ${quote(servicePort)}` : 'no port';
    return (
      service.ports && `names ${asked} of the Service ${quote(name)}, whose ports are ${describePorts(service.ports)}`
    );
  }
  if (service.endpoints.length === 0 || matchingEndpoints(service, route).length > 0) return undefined;
  const ports = describePorts(service.endpoints.map(({ port, portName }) => ({ port, name: portName })));
  const listen = `the endpoints of the Service ${quote(name)} listen on ${ports}`;
  return servicePort === undefined
    ? `has the targetPort ${quote(targetPort)}, but ${listen}`
    : `names the port ${quote(servicePort)}, but ${listen}: a port must have one name in both`;
}

export function remarksOn(
  object: RouteSource,
  route: RouteModel,
  serviceNamed: (name: string) => ServiceEndpoints,
): Remark[] {
  const remarks: Remark[] = [];
  const warn = (path: FieldPath, message: string, reason?: string): void =>
    void remarks.push({ path, message, reason });
  if (!isRequestPath(route.path)) {
    const message = 'has a path that no request can match: percent-encode spaces, ?, # and all but ASCII';
    warn(fieldOf(object, route, 'path'), message, 'UnmatchablePath');
  }
  for (const [index, { service: name, weight }] of route.backends.entries()) {
    const service = serviceNamed(name);
    const warnOfService = (which: string): void =>
      warn(serviceFieldOf(object, route, index), `points to the Service ${quote(name)}, ${which}`);
    for (const [address, kind] of service.dropped ?? []) {
      warnOfService(`whose endpoint ${address} is left out: ${kind} addresses get no traffic`);
    }
    if (!service.ports) {
      const used = matchingEndpoints(service, route).length > 0;
      const anyway = used ? '; the endpoints under that name are used all the same' : '';
      warnOfService(`which is not defined in the namespace ${route.namespace}${anyway}`);
    } else if (service.endpoints.length === 0 && weight > 0) {
      warnOfService('which has no ready endpoint with a TCP port in an EndpointSlice or Endpoints');
    }
    const problem = portProblem(route, name, service);
    if (problem) warn(fieldOf(object, route, 'port'), problem);
  }
  if (route.backends.every(({ weight }) => weight === 0)) {
    warn(['spec', 'to', 'weight'], 'gives every Service the weight 0, so only clients with a sticky cookie are served');
  }
  return remarks;
}
