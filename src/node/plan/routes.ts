import { contains, familyOf, formatIp, type Ip } from '../../api/ip.ts';
import { PROTOCOLS, type NextHop, type Route } from '../../netlink/entries.ts';
import type { Links } from '../../netlink/links.ts';
import { eachOf, type Steps } from '../../reconcile/steps.ts';
import { describeTarget, nameIn } from '../describe.ts';
import type { Cause, Change, DesiredRoute, DesiredState, KernelState, Obstacle } from '../model.ts';
import {
  hardSyncTakesRoute,
  hasNoDaemon,
  ledgerLine,
  mayHideOthers,
  ownsRoute,
  peerOwning,
  type Policy,
} from '../ownership.ts';
import { RouteIndex } from '../route-index.ts';

export type RouteChange = Change & { readonly kind: 'route' };

/** What the VLAN changes do to the links that routes use. */
export interface LinkOutlook {
  /** Whether the link will be there when the routes are written, and stay. */
  readonly exists: (name: string) => boolean;
  /** Links that are deleted first, which takes their routes with them. */
  readonly droppedFirst: ReadonlySet<string>;
}

export interface RoutePlan {
  /** Before any link changes. */
  readonly clearing: Change[];
  readonly writes: RouteChange[];
  readonly deletions: RouteChange[];
  readonly conflicts: Obstacle[];
}

interface Context {
  readonly desired: DesiredState;
  readonly policy: Policy;
  readonly links: Links;
}

function sameHop(wanted: NextHop, found: NextHop | undefined, links: Links): boolean {
  if (!found || wanted.gateway !== found.gateway || wanted.weight !== found.weight) return false;
  // The link that the kernel picked will do, until it dies: the gateway may be on another by now.
  const sameDev =
    wanted.dev === undefined ? !found.dead : wanted.dev === found.dev || links.get(wanted.dev)?.name === found.dev;
  return sameDev && wanted.onLink === found.onLink;
}

/** Whether two routes with one key send packets the same way. */
function sameTarget(wanted: Route, found: Route, links: Links): boolean {
  return (
    wanted.type === found.type &&
    wanted.source === found.source &&
    wanted.mtu === found.mtu &&
    wanted.rare?.otherMetrics === found.rare?.otherMetrics &&
    wanted.nextHops.length === found.nextHops.length &&
    wanted.nextHops.every((hop, index) => sameHop(hop, found.nextHops[index], links))
  );
}

export function inForce(wanted: Route, found: Route, links: Links): boolean {
  return wanted.protocol === found.protocol && wanted.scope === found.scope && sameTarget(wanted, found, links);
}

export function hasGateway({ nextHops }: Route): boolean {
  return nextHops.some(({ gateway }) => gateway !== undefined);
}

/** A gateway has to be reachable before a route can use it. */
export function gatewaysLast<T extends { readonly entry: Route }>(changes: readonly T[]): T[] {
  const [direct, throughGateway]: [T[], T[]] = [[], []];
  for (const change of changes) (hasGateway(change.entry) ? throughGateway : direct).push(change);
  return direct.concat(throughGateway);
}

function isAdoptable(wanted: Route, found: Route, { policy, links }: Context): boolean {
  const plain = !found.rare && found.nextHops.every(({ extra }) => extra === undefined);
  const unowned = hasNoDaemon(found) || found.protocol === wanted.protocol;
  return plain && unowned && sameTarget(wanted, found, links) && !peerOwning(policy, found, links);
}

function conflictWith(wanted: DesiredRoute, holder: Route, context: Context): Obstacle {
  const peer = peerOwning(context.policy, holder, context.links);
  const whose = peer ? `Fairlead's owner ${peer.id}` : `protocol ${nameIn(PROTOCOLS, holder.protocol)}`;
  const reason = isAdoptable(wanted, holder, context)
    ? `the same route is already there, from ${whose}: --adopt takes it over`
    : `a route from ${whose} has its place (${describeTarget(holder)}): delete that one, or use another metric or table`;
  return { kind: 'route', entry: wanted, origin: wanted.origin, reason };
}

/** A gateway in our route that we neither want nor wrote. */
function hopOfOthers(wanted: Route, found: Route, { desired, policy, links }: Context): Ip | undefined {
  if (!mayHideOthers(found) || desired.hardSync.has(found.table) || policy.owner.ledger.has(ledgerLine(found, links)))
    return undefined;
  return found.nextHops.findLast(({ gateway }) => !wanted.nextHops.some((hop) => hop.gateway === gateway))?.gateway;
}

function deletion(entry: Route, cause?: Cause, origin?: string): RouteChange {
  return { kind: 'route', action: 'delete', entry, cause, origin };
}

/** The changes for one desired route, given the routes that have its key. */
function planKey(
  wanted: DesiredRoute,
  holders: readonly Route[],
  context: Context,
): { changes: RouteChange[]; conflict?: Obstacle } {
  const { desired, policy, links } = context;
  const { origin } = wanted;
  const owns = (route: Route): boolean => ownsRoute(policy.owner, route, links);
  const isOurs = (route: Route): boolean => owns(route) && inForce(wanted, route, links);
  const mayRemove = (route: Route): boolean =>
    owns(route) || (policy.prune && hardSyncTakesRoute(route, desired, policy, links));
  const remove = (route: Route): RouteChange =>
    owns(route)
      ? deletion(route, 'duplicate', origin)
      : deletion(route, 'hard-sync', desired.hardSync.get(route.table));

  const blocker = holders.find((route) => !mayRemove(route));
  const ours = holders.findIndex(isOurs);
  if (ours >= 0) {
    // A dump may list a route twice, so one that equals ours is never taken for a duplicate.
    const changes = holders.filter((route) => mayRemove(route) && !isOurs(route)).map(remove);
    const hidden = blocker && holders.indexOf(blocker) < ours;
    return { changes, conflict: hidden ? conflictWith(wanted, blocker, context) : undefined };
  }
  const [previous, ...others] = holders;
  if (!previous) return { changes: [{ kind: 'route', action: 'add', entry: wanted, origin }] };
  const adopts = !owns(previous) && (policy.adopt || mayRemove(previous)) && isAdoptable(wanted, previous, context);
  // A replace overwrites the first route with the key; in IPv6, the first that is like the new one.
  const mayReplace = (adopts || mayRemove(previous)) && (familyOf(wanted.address) === 4 || others.every(mayRemove));
  if (!mayReplace) return { changes: [], conflict: conflictWith(wanted, blocker ?? previous, context) };
  const strange = hopOfOthers(wanted, previous, context);
  if (strange !== undefined) {
    const reason = `someone else's route via ${formatIp(strange)} has been merged into it: delete that one, or use another metric or table`;
    return { changes: [], conflict: { kind: 'route', entry: wanted, origin, reason } };
  }
  const cause = adopts ? 'adopt' : owns(previous) ? undefined : 'hard-sync';
  const replacement: RouteChange = { kind: 'route', action: 'replace', entry: wanted, previous, origin, cause };
  return { changes: [...others.filter(mayRemove).map(remove), replacement] };
}

/** A route stays until the one that follows it, to the same place with another metric, is in. */
function holdBack(
  deletions: readonly RouteChange[],
  writes: readonly RouteChange[],
  conflicts: readonly Obstacle[],
): RouteChange[] {
  if (deletions.length === 0) return [];
  const successors = new RouteIndex<Route & { readonly write?: Change }>();
  for (const write of writes) successors.add({ ...write.entry, metric: 0, write });
  for (const conflict of conflicts) if (conflict.kind === 'route') successors.add({ ...conflict.entry, metric: 0 });
  if (successors.all.length === 0) return [...deletions];
  return deletions.flatMap((change) => {
    const successor = successors.get({ ...change.entry, metric: 0 });
    if (!successor) return [change];
    return successor.write ? [{ ...change, needs: successor.write }] : [];
  });
}

/** The kernel picks a gateway's link once, so when the route to the gateway moves, those through it are written again. */
function followMovedLinks(
  writes: readonly RouteChange[],
  settled: readonly (readonly [DesiredRoute, Route])[],
): RouteChange[] {
  const moved = writes.flatMap(({ entry, previous }) =>
    previous && !hasGateway(entry) && !hasGateway(previous) && entry.nextHops[0]?.dev !== previous.nextHops[0]?.dev
      ? [previous]
      : [],
  );
  if (moved.length === 0) return [];
  const usesMoved = ({ gateway, dev }: NextHop): boolean =>
    gateway !== undefined && moved.some((route) => route.nextHops[0]?.dev === dev && contains(route, gateway));
  return settled
    .filter(([wanted, found]) =>
      found.nextHops.some((hop, i) => wanted.nextHops[i]?.dev === undefined && usesMoved(hop)),
    )
    .map(([entry, previous]) => ({ kind: 'route', action: 'replace', entry, previous, origin: entry.origin }));
}

/** The changes that turn the kernel's routes into the desired ones, each list in an order that the kernel accepts. */
export function* planRoutes(
  kernel: KernelState,
  desired: DesiredState,
  policy: Policy,
  outlook: LinkOutlook,
): Steps<RoutePlan> {
  const { links } = kernel;
  const context = { desired, policy, links };
  const clearing: Change[] = [];
  const writes: RouteChange[] = [];
  const deletions: RouteChange[] = [];
  const conflicts: Obstacle[] = [];
  const holders = new Array<Route[] | undefined>(desired.routes.all.length);
  const settled: [DesiredRoute, Route][] = [];

  yield* eachOf(kernel.routes, (route) => {
    const index = desired.routes.indexOf(route);
    const owned = ownsRoute(policy.owner, route, links);
    if (outlook.droppedFirst.size > 0 && route.nextHops.some(({ dev = '' }) => outlook.droppedFirst.has(dev))) {
      if (owned) clearing.push(deletion(route, index < 0 ? undefined : 'recreate', desired.routes.get(route)?.origin));
    } else if (index >= 0) holders[index] = holders[index]?.concat(route) ?? [route];
    else if (!policy.prune) return;
    else if (owned) deletions.push(deletion(route));
    else if (hardSyncTakesRoute(route, desired, policy, links)) {
      deletions.push(deletion(route, 'hard-sync', desired.hardSync.get(route.table)));
    }
  });

  yield* eachOf(desired.routes.all, (wanted, index) => {
    const { origin } = wanted;
    const found = holders[index];
    const only = found?.length === 1 ? found[0] : undefined;
    const missing = wanted.nextHops.find(({ dev }) => dev !== undefined && !outlook.exists(dev))?.dev;
    if (missing !== undefined)
      conflicts.push({ kind: 'route', entry: wanted, origin, reason: `there is no interface ${missing}` });
    else if (!found) writes.push({ kind: 'route', action: 'add', entry: wanted, origin });
    else if (only && inForce(wanted, only, links) && ownsRoute(policy.owner, only, links)) settled.push([wanted, only]);
    else {
      const { changes, conflict } = planKey(wanted, found, context);
      for (const change of changes) (change.action === 'delete' ? clearing : writes).push(change);
      if (conflict) conflicts.push(conflict);
    }
  });

  return {
    clearing,
    writes: gatewaysLast(writes.concat(followMovedLinks(writes, settled))),
    deletions: holdBack(gatewaysLast(deletions.reverse()).reverse(), writes, conflicts),
    conflicts,
  };
}
