/** Which entries can be taken over with no change in where a packet goes, and why each of the others cannot. */
import { familyOf } from '../../api/ip.ts';
import type { Route, Rule } from '../../netlink/entries.ts';
import { describeRoute } from '../describe.ts';
import { groupBy } from '../plan/group-by.ts';
import { compete, deleteAlsoFits } from '../plan/rule-matching.ts';
import { routeKey } from '../route-index.ts';
import type { Makers } from './makers.ts';
import { routeExcess, ruleExcess } from './specs.ts';

export interface Reason {
  /** Someone else will see to it. Any other entry is a person's, who has to keep it by other means. */
  readonly theirs: boolean;
  readonly text: string;
}

export interface Choice<T> {
  /** In the kernel's order. */
  readonly taken: readonly T[];
  readonly left: ReadonlyMap<T, Reason>;
}

const REASONS = {
  sharedKey: { theirs: false, text: 'another route has the same destination and metric' },
  deadHop: { theirs: false, text: 'a next hop is down' },
  order: { theirs: false, text: 'adoption would upset the order beside a rule of the same priority that stays' },
} as const;

export function madeBy(maker: string): Reason {
  return { theirs: true, text: `made by ${maker}` };
}

function reasonFor<T>(
  entry: T,
  makerOf: (entry: T) => string | undefined,
  excessOf: (entry: T) => string | undefined,
): Reason | undefined {
  const maker = makerOf(entry);
  if (maker !== undefined) return madeBy(maker);
  const excess = excessOf(entry);
  return excess === undefined ? undefined : { theirs: false, text: `manifests cannot express ${excess}` };
}

/** The routes are in the kernel's order, and include anyone's that share a key with a static one. */
export function chooseRoutes(routes: readonly Route[], makers: Makers): Choice<Route> {
  const taken: Route[] = [];
  const left = new Map<Route, Reason>();
  const keyOf = (route: Route): string => `${routeKey(route)} ${route.rare?.tos || route.rare?.from ? 'apart' : ''}`;
  const sameText = (a: Route, b: Route): boolean => a.protocol === b.protocol && describeRoute(a) === describeRoute(b);
  for (const listed of groupBy(routes, keyOf).values()) {
    // A dump may list a route twice.
    const holders = listed.filter((a, i) => !listed.slice(0, i).some((b) => !a.rare && !b.rare && sameText(a, b)));
    holders.forEach((route, index) => {
      // A replace takes the first route with the key; in IPv6, not even surely that one.
      const crowded = index > 0 || (holders.length > 1 && familyOf(route.address) === 6);
      const reason =
        reasonFor(route, makers.ofRoute, routeExcess) ??
        (crowded ? REASONS.sharedKey : route.nextHops.some(({ dead }) => dead) ? REASONS.deadHop : undefined);
      if (reason) left.set(route, reason);
      else taken.push(route);
    });
  }
  return { taken, left };
}

/**
 * An adopted rule moves behind the others of its priority, and its original is deleted by a request that may fit an
 * earlier rule. So a rule that stays can pin its neighbours, and they theirs.
 */
function pinned(tier: readonly Rule[], stays: (rule: Rule) => boolean, ownerId: number): Set<Rule> {
  const found = new Set<Rule>();
  const anchors = [...tier.entries()].filter(([, rule]) => stays(rule));
  for (const [at, anchor] of anchors) {
    tier.forEach((rule, index) => {
      if (stays(rule) || found.has(rule) || rule.protocol === ownerId) return;
      if (!(index < at ? compete(rule, anchor) : deleteAlsoFits(rule, anchor))) return;
      found.add(rule);
      anchors.push([index, rule]);
    });
  }
  return found;
}

/** Rules that are not `asked` for stay where they are, and are in neither list. */
export function chooseRules(
  rules: readonly Rule[],
  makers: Makers,
  asked: (rule: Rule) => boolean,
  ownerId: number,
): Choice<Rule> {
  const left = new Map<Rule, Reason>();
  for (const rule of rules.filter(asked)) {
    const reason = reasonFor(rule, makers.ofRule, ruleExcess);
    if (reason) left.set(rule, reason);
  }
  const stays = (rule: Rule): boolean => left.has(rule) || !asked(rule);
  for (const tier of groupBy(rules, ({ family, priority }) => `${family} ${priority}`).values())
    for (const rule of pinned(tier, stays, ownerId)) left.set(rule, REASONS.order);
  return { taken: rules.filter((rule) => !stays(rule)), left };
}
