/** From a route that holds its claim, and its Services' endpoints, to what the proxy is told. */
import { createHash } from 'node:crypto';
import { matchingEndpoints, type Endpoint, type ServiceEndpoints } from './endpoints.ts';
import { claimedHost, isRequestPath, type RouteModel, type ServedRoute, type Server } from './model.ts';

const MAX_WEIGHT = 256;

interface Share {
  readonly weight: number;
  readonly endpoints: readonly Endpoint[];
}

/** OpenShift's choice of hash, which clients' cookies already hold. It guards nothing. */
function md5(text: string): string {
  return createHash('md5').update(text).digest('hex');
}

/** A Service's weight is spread over its endpoints, so that the number of replicas does not skew the split. */
function serversOf(shares: readonly Share[]): Server[] {
  const active = shares.filter(({ weight, endpoints }) => weight > 0 && endpoints.length > 0);
  const [top] = active.toSorted((a, b) => b.weight * a.endpoints.length - a.weight * b.endpoints.length);
  const checked = active.reduce((sum, { endpoints }) => sum + endpoints.length, 0) > 1;

  const serverWeight = ({ weight, endpoints }: Share): number => {
    if (weight === 0 || !top) return 0;
    if (active.length === 1) return 1;
    // One division of whole numbers, so that rounding never takes an exact result down by one.
    return Math.max(1, Math.trunc((MAX_WEIGHT * weight * top.endpoints.length) / (top.weight * endpoints.length)));
  };
  return shares.flatMap((share) =>
    share.endpoints.map(({ id, address, port, http2, idled }) => ({
      name: md5(id),
      address,
      port,
      weight: serverWeight(share),
      http2,
      checked: checked && !idled,
    })),
  );
}

/** Undefined for a route that takes no part in matching. */
export function serveRoute(
  route: RouteModel,
  serviceNamed: (name: string) => ServiceEndpoints,
): ServedRoute | undefined {
  if (route.http === 'ignore' || !isRequestPath(route.path)) return undefined;
  const weights = new Map<string, number>();
  if (route.http === 'forward' && !route.unservable) {
    for (const { service, weight } of route.backends) weights.set(service, weight + (weights.get(service) ?? 0));
  }
  const shares = [...weights].map(([service, weight]) => ({
    weight,
    endpoints: matchingEndpoints(serviceNamed(service), route.targetPort),
  }));
  return {
    host: claimedHost(route),
    path: route.path,
    balance: shares.filter(({ weight }) => weight > 0).length > 1 ? 'roundrobin' : 'random',
    cookieName: md5(` ${route.namespace}:${route.name}`),
    servers: serversOf(shares),
  };
}
