import { familyOfText } from '../../api/gateway.ts';
import { defaultPrefix, familyOf, maskIp, networkOf } from '../../api/ip.ts';
import type { IprulerConfig } from '../../api/ipruler.ts';
import { LOOKUP, PROTOCOLS, SCOPES, TABLES } from '../../netlink/entries.ts';
import { DEFAULT_METRIC } from '../describe.ts';
import type { DesiredRoute, DesiredRule, DesiredVlan } from '../model.ts';
import { singleHops, toPrefix, type Declaration } from './declaration.ts';

/** Behind the rules of CNIs and VPNs, and ahead of both the main table's and those that ipruler leaves just below it. */
export const IPRULER_PRIORITY = 32000;

export function declareIpruler(resource: IprulerConfig, mark: number): Declaration {
  const origin = resource.name;
  const single = singleHops();
  const routes = (resource.routes ?? []).map((spec): DesiredRoute => {
    const { address, length } = spec.to === 'default' ? defaultPrefix(familyOfText(spec.via ?? '')) : toPrefix(spec.to);
    const family = familyOf(address);
    return {
      table: spec.table || TABLES.main,
      address: maskIp(address, length),
      length,
      metric: DEFAULT_METRIC[family],
      type: 'unicast',
      scope: SCOPES[family === 4 ? (spec.scope ?? 'global') : 'global'],
      protocol: spec.protocol === undefined ? mark : PROTOCOLS[spec.protocol],
      source: undefined,
      mtu: undefined,
      nextHops: single(spec.via, spec.dev, spec['on-link']),
      rare: undefined,
      origin,
    };
  });
  // ipruler puts each rule ahead of the ones before it, so where two overlap, the later one wins.
  const rules = (resource.rules ?? []).toReversed().map(({ from, table }): DesiredRule => {
    const prefix = networkOf(toPrefix(from));
    return {
      family: familyOf(prefix.address),
      from: prefix.length === 0 ? undefined : prefix,
      priority: IPRULER_PRIORITY,
      anyPriority: true,
      action: LOOKUP,
      table,
      protocol: mark,
      origin,
    };
  });
  const vlans = (resource.vlans ?? []).map(({ name, link, id, protocol = '802.1q' }): DesiredVlan => ({
    name,
    parent: link,
    id,
    protocol,
    origin,
  }));
  return {
    resource,
    origin,
    selector: {},
    routes,
    vlans,
    rules,
    hardSync: resource.settings?.['table-hard-sync'] ?? [],
  };
}
