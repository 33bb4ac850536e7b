/** The way from wherever a change has got to, back to a snapshot. Like any plan, it can start from any state. */
import { isDeepStrictEqual } from 'node:util';
import { formatPrefix } from '../../api/ip.ts';
import type { Route, Rule } from '../../netlink/entries.ts';
import type { Steps } from '../../reconcile/steps.ts';
import { asDesired, parentsFirst, type Snapshot } from '../guard/snapshot.ts';
import type { Change, KernelState, Plan } from '../model.ts';
import { ownsLink, ownsRoute, type Owner } from '../ownership.ts';
import { routeKey } from '../route-index.ts';
import { planAddresses } from './addresses.ts';
import { groupBy } from './group-by.ts';
import { gatewaysLast, inForce, planRoutes, type RouteChange } from './routes.ts';
import { ruleKey } from './rule-matching.ts';
import { planRules } from './rules.ts';
import { planVlans } from './vlans.ts';

function fullKey(route: Route): string {
  return `${routeKey(route)} ${route.rare?.tos ?? 0} ${route.rare?.from ? formatPrefix(route.rare.from) : ''}`;
}

/** Where one of ours took its place, the original replaces it, with no gap. */
function restoreRoutes(
  theirs: readonly Route[],
  present: readonly Route[],
  going: ReadonlySet<Route>,
  kernel: KernelState,
  owner: Owner,
): RouteChange[] {
  if (theirs.length === 0) return [];
  const holdersByKey = groupBy(present, fullKey);
  return [...groupBy(theirs, fullKey)].flatMap(([key, originals]) => {
    const holders = holdersByKey.get(key) ?? [];
    const strangers = holders.filter((route) => !ownsRoute(owner, route, kernel.links));
    const isBack = (original: Route, route: Route): boolean =>
      inForce(original, route, kernel.links) &&
      isDeepStrictEqual(
        original.nextHops.map(({ extra }) => extra),
        route.nextHops.map(({ extra }) => extra),
      );
    // Its owner has put another route there since, and knows best.
    if (strangers.some((route) => !originals.some((original) => isBack(original, route)))) return [];
    const ours = holders.length === 1 ? holders.find((route) => going.has(route)) : undefined;
    return originals
      .filter((original) => !strangers.some((route) => isBack(original, route)))
      .map((entry, index): RouteChange => {
        const previous = index === 0 ? ours : undefined;
        return { kind: 'route', action: previous ? 'replace' : 'add', entry, previous, cause: 'restore' };
      });
  });
}

function restoreRules(theirs: readonly Rule[], present: readonly Rule[]): Change[] {
  const identify = (rule: Rule): string => `${rule.priority} ${rule.protocol} ${ruleKey(rule)} ${rule.extra ?? ''}`;
  const copies = groupBy(present, identify);
  const missing = theirs.filter((rule) => copies.get(identify(rule))?.pop() === undefined);
  return missing.map((entry) => ({ kind: 'rule', action: 'add', entry, cause: 'restore' }));
}

export function* planUndo(kernel: KernelState, { own, others, guests }: Snapshot, owner: Owner): Steps<Plan> {
  const adopted = others.vlans.filter(({ name }) => {
    const link = kernel.links.get(name);
    return link !== undefined && ownsLink(owner, link);
  });
  const desired = asDesired({ ...own, vlans: parentsFirst([...own.vlans, ...adopted]) });
  const policy = { owner, peers: [], adopt: false, prune: true };
  const vlans = planVlans(kernel, desired, policy, guests);
  const addresses = planAddresses(kernel, desired, policy, vlans);
  const routes = yield* planRoutes(kernel, desired, policy, vlans);
  const rules = planRules(kernel, desired, policy, () => true);

  const surviving = kernel.routes.filter(
    ({ nextHops }) => !nextHops.some(({ dev = '' }) => vlans.droppedFirst.has(dev)),
  );
  const restored = restoreRoutes(
    others.routes,
    surviving,
    new Set(routes.deletions.map(({ entry }) => entry)),
    kernel,
    owner,
  );
  const replaced = new Set(restored.map(({ previous }) => previous));
  // What the change added goes even if what it displaced cannot return: it may be what cut the host off.
  const deletions = routes.deletions
    .filter(({ entry }) => !replaced.has(entry))
    .map((change) => ({ ...change, needs: undefined }));
  const releases = adopted.map((entry): Change => ({ kind: 'vlan', action: 'replace', entry, cause: 'release' }));
  return {
    changes: routes.clearing.concat(
      vlans.writes,
      addresses.writes,
      gatewaysLast(routes.writes.concat(restored)),
      restoreRules(others.rules, kernel.rules),
      rules.additions,
      rules.deletions,
      deletions,
      addresses.deletions.map((change) => ({ ...change, needs: undefined })),
      vlans.deletions,
      releases,
    ),
    conflicts: vlans.conflicts.concat(addresses.conflicts, routes.conflicts),
  };
}
