/** Why an admitted Route may not do what its author expects. */
import { quote } from '../api/fields.ts';
import type { FieldPath, Problem } from '../api/problem.ts';
import type { Route } from '../api/route.ts';
import { matchingEndpoints, type ServiceEndpoints } from './endpoints.ts';
import { unservedParts } from './from-route.ts';
import type { RouteModel } from './model.ts';

function portsOf({ endpoints }: ServiceEndpoints): string {
  const ports = endpoints.map(({ port, portName }) => (portName ? `${port} (${quote(portName)})` : String(port)));
  return [...new Set(ports)].join(', ');
}

export function warningsOf(
  route: Route,
  { key, namespace, backends, targetPort }: RouteModel,
  serviceNamed: (name: string) => ServiceEndpoints,
): Problem[] {
  const warnings = unservedParts(route);
  const warn = (path: FieldPath, message: string): void => {
    warnings.push({ object: route, path, message: `${key} ${message}` });
  };
  for (const [index, { service: name, weight }] of backends.entries()) {
    const field = index === 0 ? ['spec', 'to', 'name'] : ['spec', 'alternateBackends', index - 1, 'name'];
    const service = serviceNamed(name);
    const points = `points to the Service ${quote(name)}`;
    for (const [address, kind] of service.dropped) {
      warn(field, `${points}, whose endpoint ${address} is left out: ${kind} addresses get no traffic`);
    }
    if (!service.defined) {
      const anyway = service.endpoints.length > 0 ? '; the endpoints under that name are used all the same' : '';
      warn(field, `${points}, which is not defined in the namespace ${namespace}${anyway}`);
    } else if (service.endpoints.length === 0 && weight > 0) {
      warn(field, `${points}, which has no ready endpoint with a TCP port in an EndpointSlice or Endpoints`);
    }
    if (service.endpoints.length > 0 && matchingEndpoints(service, targetPort).length === 0) {
      warn(
        ['spec', 'port', 'targetPort'],
        `has the targetPort ${quote(targetPort)}, but the endpoints of the Service ${quote(name)} listen on ${portsOf(service)}`,
      );
    }
  }
  if (backends.every(({ weight }) => weight === 0)) {
    warn(['spec', 'to', 'weight'], 'gives every Service the weight 0, so only clients with a sticky cookie are served');
  }
  return warnings;
}
