/** Tells a ConfigManager how one route has changed. */
import { isDeepStrictEqual } from 'node:util';
import type { Placed } from './state.ts';
import type { ConfigManager } from './types.ts';

/** New servers come before old ones go, so that the route always has some. */
export async function changeLive(
  manager: ConfigManager,
  id: string,
  before: Placed | undefined,
  after: Placed | undefined,
): Promise<void> {
  if (!after) return before && manager.removeRoute(id, before.route);
  if (before?.route !== after.route) {
    manager.register(id, after.route);
    await manager.addRoute(id, after.alias.routingKeyName, after.route);
  }
  const had = new Map(Object.entries(before?.alias.endpointTable ?? {}));
  for (const [service, endpoints] of Object.entries(after.alias.endpointTable)) {
    const [old = [], weight = 0] = [had.get(service), after.alias.serviceUnitNames[service]];
    had.delete(service);
    if (weight === before?.alias.serviceUnitNames[service] && isDeepStrictEqual(old, endpoints)) continue;
    await manager.replaceRouteEndpoints(id, old, endpoints, weight);
  }
  for (const endpoints of had.values()) await manager.removeRouteEndpoints(id, endpoints);
}
