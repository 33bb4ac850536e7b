/**
 * What made a lookup fail. The kernel gives only an error number, and cannot be asked about one table. So it is asked
 * for a table's routes of the one type that gives this error, which it picks out itself.
 */
import { contains, familyOf, type Ip } from '../../api/ip.ts';
import { LOOKUP, type Route, type Rule } from '../../netlink/entries.ts';
import { ERRNO } from '../../netlink/libc.ts';
import type { Links } from '../../netlink/links.ts';
import type { Flow } from '../../netlink/route-lookup.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import type { NetlinkSocket } from '../../netlink/socket.ts';
import { isFrom, REFUSALS, suppresses } from './rules.ts';

type Code = 'blackhole' | 'unreachable' | 'prohibit';

const ROUTE_ERRORS = new Map<number, Code>([
  [ERRNO.EINVAL, 'blackhole'],
  [ERRNO.EHOSTUNREACH, 'unreachable'],
  [ERRNO.EACCES, 'prohibit'],
]);
const RULE_ERRORS = { blackhole: ERRNO.EINVAL, unreachable: ERRNO.ENETUNREACH, prohibit: ERRNO.EACCES } as const;

export interface Refusal {
  readonly code: Code;
  readonly rule: Rule;
  /** Absent if the rule itself refuses. */
  readonly route?: Route;
}

/** The route that a table prefers for the packet, among those of these types, or else among all. */
export type BestRoute = (flow: Flow, table: number, types?: readonly Route['type'][]) => Promise<Route | undefined>;

/** Each list is read once for all of `destinations`. */
export function bestRoutes(socket: NetlinkSocket, links: Links, destinations: readonly Ip[]): BestRoute {
  const lists = new Map<string, Route[]>();
  return async (flow, table, types) => {
    const family = familyOf(flow.to);
    const wanted = [...new Set(destinations)].filter((each) => familyOf(each) === family);
    const glance = (_protocol: number, _table: number, address: Ip, length: number): boolean =>
      wanted.some((each) => contains({ address, length }, each));
    const routes = [];
    for (const type of types ?? [undefined]) {
      const key = [family, table, type].join();
      const list =
        lists.get(key) ?? (await dumpRoutes(socket, links, { family, table, type, glance, keep: () => true }));
      lists.set(key, list);
      routes.push(...list);
    }
    const fromLength = ({ rare }: Route): number => rare?.from?.length ?? 0;
    return routes
      .filter((route) => contains(route, flow.to) && !route.rare?.tos && isFrom(route.rare?.from, flow))
      .sort((a, b) => b.length - a.length || fromLength(b) - fromLength(a) || a.metric - b.metric)[0];
  };
}

/** `met` are the rules that the packet meets. Nothing if none refuses it with this error, as when no table has a route. */
export async function findRefusal(
  met: readonly Rule[],
  flow: Flow,
  errno: number,
  best: BestRoute,
): Promise<Refusal | undefined> {
  const code = ROUTE_ERRORS.get(errno);
  for (const [index, rule] of met.entries()) {
    if (rule.action !== LOOKUP) {
      const action = REFUSALS[rule.action] ?? 'blackhole';
      return RULE_ERRORS[action] === errno ? { code: action, rule } : undefined;
    }
    if (!code || !(await best(flow, rule.table, [code]))) continue;
    // Had a better route been usable, the lookup would not have failed: it can only be a throw, or suppressed.
    const route = await best(flow, rule.table, [code, 'throw']);
    if (route?.type !== code) continue;
    if (!suppresses(rule, route)) return { code, rule, route };
    // A route that refuses is never suppressed, but one that hides it may be. Only the whole table shows that, so it
    // is read only if a later rule would explain the error too, and would not accept the hiding route.
    const later = await findRefusal(met.slice(index + 1), flow, errno, best);
    const isPlain = !later || (later.rule.table === rule.table && later.rule.suppressPrefixLength === undefined);
    return isPlain || (await best(flow, rule.table))?.type === code ? { code, rule, route } : later;
  }
  return undefined;
}
