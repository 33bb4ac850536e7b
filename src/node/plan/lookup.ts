/** The kernel's route lookup, worked out from lists, so that it can be asked of a state that does not exist yet. */
import { contains, familyOf, networkOf, type Ip } from '../../api/ip.ts';
import { LOOKUP, PROTOCOLS, SCOPES, TABLES, type Address, type Route, type Rule } from '../../netlink/entries.ts';
import { rulesMet, suppresses } from '../inspect/rules.ts';
import type { Change } from '../model.ts';
import { describeRule } from '../describe.ts';
import { routeKey } from '../route-index.ts';

/** A packet that this host sends, unmarked, from a socket that is bound to no interface. */
export interface Packet {
  readonly source: Ip;
  readonly destination: Ip;
  readonly ipProto: number;
  readonly sport: number;
  readonly dport: number;
  readonly uid: number;
  readonly tos: number;
}

export interface Routing {
  readonly rules: readonly Rule[];
  /** At least those that contain the packet's destination. */
  readonly routes: readonly Route[];
}

function bestIn(table: number, routes: readonly Route[], packet: Packet): Route | undefined {
  const fits = ({ rare }: Route): boolean =>
    (rare?.tos || packet.tos) === packet.tos && (!rare?.from || contains(rare.from, packet.source));
  return routes
    .filter((route) => route.table === table && contains(route, packet.destination) && fits(route))
    .sort((a, b) => b.length - a.length || a.metric - b.metric)[0];
}

/** The route that decides the packet's fate, or nothing if a rule rejects it or no table has a route. */
export function lookUp({ rules, routes }: Routing, packet: Packet): Route | undefined {
  for (const rule of rulesMet(rules, { ...packet, from: packet.source, to: packet.destination })) {
    const route = rule.action === LOOKUP ? bestIn(rule.table, routes, packet) : undefined;
    // A route that refuses ends the lookup with its error before the rule can suppress it.
    const isSuppressed = (route?.type === 'unicast' || route?.type === 'local') && suppresses(rule, route);
    if (route && route.type !== 'throw' && !isSuppressed) return route;
  }
  return undefined;
}

/** The route that the kernel makes for an address. */
function subnetRoute(entry: Address): Route {
  const isIpv4 = familyOf(entry.address) === 4;
  return {
    ...networkOf(entry),
    table: TABLES.main,
    metric: isIpv4 ? 0 : 256,
    type: 'unicast',
    scope: SCOPES.link,
    protocol: PROTOCOLS.kernel,
    nextHops: [{ dev: entry.dev, weight: 1, onLink: false }],
  };
}

/** The routing towards one address once the changes are made. A link that is deleted takes its routes with it. */
export function routingAfter(before: Routing, changes: readonly Change[], destination: Ip): Routing {
  const rules = [...before.rules];
  let routes = [...before.routes];
  const dropFirst = <T>(list: T[], test: (item: T) => boolean): void => {
    const index = list.findIndex(test);
    if (index >= 0) list.splice(index, 1);
  };
  for (const { kind, action, entry } of changes) {
    if (kind === 'vlan' && action === 'delete')
      routes = routes.filter(({ nextHops }) => nextHops.every(({ dev }) => dev !== entry.name));
    else if (kind === 'address' && action === 'add') routes.push(subnetRoute(entry));
    else if (kind === 'address') routes = routes.filter(({ source }) => source !== entry.address);
    else if (kind === 'rule' && action === 'add') rules.push(entry);
    else if (kind === 'rule') {
      dropFirst(
        rules,
        (rule) =>
          rule.priority === entry.priority &&
          rule.protocol === entry.protocol &&
          describeRule(rule) === describeRule(entry),
      );
    } else if (kind === 'route' && contains(entry, destination)) {
      const sameKey = (route: Route): boolean => routeKey(route) === routeKey(entry);
      if (action !== 'add')
        dropFirst(routes, (route) => sameKey(route) && (action === 'replace' || route.protocol === entry.protocol));
      if (action !== 'delete') routes.unshift(entry);
    }
  }
  return { rules: rules.sort((a, b) => a.priority - b.priority), routes };
}
