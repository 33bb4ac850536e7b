/** A route's Services and endpoints, and why they may take no request. */
import { quote } from '../../api/fields.ts';
import type { RequestFinding } from '../../api/findings/router.ts';
import type { ServerStatus } from '../../haproxy/lookups.ts';
import { matchingEndpoints, type ServiceEndpoints } from '../endpoints.ts';
import type { RouteModel, Server } from '../model.ts';
import type { RouteTable } from '../table.ts';
import { portProblem } from '../warnings.ts';

type Service = RequestFinding['services'][number];
type Endpoint = RequestFinding['endpoints'][number];

function whyNoneIsReady({ dropped }: ServiceEndpoints, unready: number): string {
  const reasons = [
    ...(unready > 0 ? [`${unready} ${unready === 1 ? 'is' : 'are'} not ready`] : []),
    ...Array.from(dropped ?? [], ([address, kind]) => `${address} is left out, as all ${kind} addresses are`),
  ];
  return reasons.slice(0, 3).join(', and ') || 'it lists none with a TCP port';
}

function faultOf(route: RouteModel, name: string, table: RouteTable): Service['fault'] {
  const service = table.lookup()(route.namespace, name);
  if (matchingEndpoints(service, route).length > 0) return undefined;
  const problem = portProblem(route, name, service);
  if (problem) return { code: 'wrong-target-port', message: `the route ${problem}` };
  if (!service.ports) {
    return { code: 'no-service', message: `the namespace ${route.namespace} has no Service ${quote(name)}` };
  }
  const why = whyNoneIsReady(service, table.unreadyIn(route.namespace, name));
  return { code: 'no-ready-endpoint', message: `the Service ${quote(name)} has no ready endpoint: ${why}` };
}

export function servicesOf(routeKey: string, table: RouteTable): Service[] {
  const route = table.modelOf(routeKey);
  return (
    route?.backends.map(({ service: name, weight }) => ({ name, weight, fault: faultOf(route, name, table) })) ?? []
  );
}

function healthOf({ state, weight }: ServerStatus): Endpoint['health'] {
  if (state === 'down' || state === 'maint') return 'down';
  return state === 'drain' || weight === 0 ? 'draining' : state;
}

function checkOf({ state, failure }: ServerStatus): Endpoint['check'] {
  if (state === 'maint') return { refused: false, message: 'it is in maintenance' };
  return failure === undefined ? undefined : { refused: /connection refused/i.test(failure), message: failure };
}

/** `servers` are the route's. Those that have left it, and wait to be deleted, are no endpoints. */
export function endpointsOf(statuses: readonly ServerStatus[], servers: readonly Server[]): Endpoint[] {
  const byName = new Map(servers.map((server) => [server.name, server]));
  const weightOf = (status: ServerStatus): number => (['up', 'unchecked'].includes(status.state) ? status.weight : 0);
  const total = statuses.reduce((sum, status) => sum + weightOf(status), 0);
  return statuses.flatMap((status) => {
    const server = byName.get(status.name);
    if (!server && status.state === 'maint') return [];
    return {
      address: status.address,
      port: status.port,
      service: server?.service ?? '',
      pod: server?.pod || undefined,
      share: total && weightOf(status) / total,
      health: healthOf(status),
      check: checkOf(status),
    };
  });
}
