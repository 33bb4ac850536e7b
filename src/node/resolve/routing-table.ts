import { familyOf } from '../../api/ip.ts';
import type { RoutingTable } from '../../api/routing-table.ts';
import { SCOPES } from '../../netlink/entries.ts';
import { DEFAULT_METRIC } from '../describe.ts';
import type { DesiredRoute } from '../model.ts';
import { singleHops, toHop, toIp, toPrefix, type Declaration } from './declaration.ts';

export function declareRoutingTable(resource: RoutingTable, table: number, mark: number): Declaration {
  const origin = `RoutingTable/${resource.metadata.name}`;
  const single = singleHops();
  const routes = resource.spec.routes.map((spec): DesiredRoute => {
    const { address, length } = toPrefix(spec.destination);
    const { type = 'unicast' } = spec;
    // The kernel stores a list of one next hop as a plain route, with no weight.
    const only = spec.nextHops === undefined ? spec : spec.nextHops.length === 1 ? spec.nextHops[0] : undefined;
    const nextHops =
      only && type === 'unicast'
        ? single(only.gateway, only.dev, only.onLink)
        : (spec.nextHops ?? []).map((hop) => toHop(hop.gateway, hop.dev, hop.onLink, hop.weight));
    // Only a route of link scope can make a gateway reachable. IPv6 has no scopes.
    const onTheLink = typeof address === 'number' && type === 'unicast' && nextHops.every((hop) => !hop.gateway);
    return {
      table,
      address,
      length,
      metric: spec.metric || DEFAULT_METRIC[familyOf(address)],
      type,
      scope: onTheLink ? SCOPES.link : SCOPES.global,
      protocol: mark,
      source: (spec.source === undefined ? undefined : toIp(spec.source)) || undefined,
      mtu: spec.mtu,
      nextHops,
      rare: undefined,
      origin,
    };
  });
  return { resource, origin, selector: resource.spec.nodeSelector, routes, vlans: [], rules: [], hardSync: [] };
}
