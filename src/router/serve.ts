/** From a route that holds its claim, and its Services' endpoints, to what the proxy is told. */
import { matchingEndpoints, type Endpoint, type ServiceEndpoints } from './endpoints.ts';
import { claimedHost, isRequestPath, type RouteModel, type ServedRoute, type Server, type Trust } from './model.ts';
import { NONE } from './sources/reading.ts';
import { cookieHash } from './sources/traffic.ts';

const MAX_WEIGHT = 256;

interface Share {
  readonly service: string;
  readonly weight: number;
  readonly endpoints: readonly Endpoint[];
  /** Whether its terminating endpoints are spared new clients. They are not when there are no others. */
  readonly drains: boolean;
  /** How many endpoints take new clients. */
  readonly size: number;
}

function sharesOf(route: RouteModel, serviceNamed: (name: string) => ServiceEndpoints): Share[] {
  const weights = new Map<string, number>();
  for (const { service, weight } of route.backends) weights.set(service, weight + (weights.get(service) ?? 0));
  return [...weights].map(([service, weight]) => {
    const endpoints = matchingEndpoints(serviceNamed(service), route);
    const ready = endpoints.reduce((sum, { terminating }) => sum + Number(!terminating), 0);
    return { service, weight, endpoints, drains: ready > 0, size: ready || endpoints.length };
  });
}

function trustIn(service: string, { trust, namespace }: RouteModel): Trust | undefined {
  if (!trust) return undefined;
  return {
    authority: trust.authority,
    serverName: trust.namesService ? `${service}.${namespace}.svc` : trust.serverName,
  };
}

type Weighed = Pick<Share, 'weight' | 'size'>;

function isActive({ weight, size }: Weighed): boolean {
  return weight > 0 && size > 0;
}

/** A Service's weight is spread over its endpoints, so that the number of replicas does not skew the split. */
export function serverWeights(shares: readonly Weighed[]): (share: Weighed) => number {
  const active = shares.filter(isActive);
  const [top] = active.toSorted((a, b) => b.weight * a.size - a.weight * b.size);
  return ({ weight, size }) => {
    if (weight === 0 || !top) return 0;
    if (active.length === 1) return 1;
    // One division of whole numbers, so that rounding never takes an exact result down by one.
    return Math.max(1, Math.trunc((MAX_WEIGHT * weight * top.size) / (top.weight * size)));
  };
}

function serversOf(route: RouteModel, shares: readonly Share[]): readonly Server[] {
  const checked = shares.reduce((sum, share) => sum + (isActive(share) ? share.size : 0), 0) > 1;
  const raw = route.termination === 'passthrough';
  const serverWeight = serverWeights(shares);
  const servers: Server[] = [];
  for (const share of shares) {
    const { service, drains } = share;
    const trust = trustIn(service, route);
    for (const { id, pod, address, port, http2, terminating, idled } of share.endpoints) {
      const weight = terminating && drains ? 0 : serverWeight(share);
      // Only a cookie leads to a server of weight 0.
      if (raw && weight === 0) continue;
      const name = cookieHash(id);
      servers.push({
        name,
        service,
        pod,
        address,
        port,
        weight,
        http2: http2 && !raw && !trust,
        checked: checked && !idled,
        trust,
      });
    }
  }
  // A copy has no room to grow, which for one server is most of the list's memory.
  return servers.length > 0 ? servers.slice() : NONE;
}

/** Undefined for a route that no request can match. */
export function serveRoute(
  route: RouteModel,
  serviceNamed: (name: string) => ServiceEndpoints,
): ServedRoute | undefined {
  const { namespace, name, path, match, termination, http, notFound, certificate, age, traffic } = route;
  if (!isRequestPath(path)) return undefined;
  const presents = certificate && { certificate, age };
  const servers = serversOf(route, sharesOf(route, serviceNamed));
  return {
    namespace,
    name,
    host: claimedHost(route),
    path,
    match,
    termination,
    http,
    notFound,
    presents,
    traffic,
    servers,
  };
}
