/** The status of a cluster's static routing: its objects, its agents and its controller. */
import type { Lease } from '../../kube/kinds.ts';
import { RULE_SETS, TABLES, UPLINKS, type PublicObject } from '../../kube/routing.ts';
import { settledTableId } from '../../node/resolve/tables.ts';
import type { Concern, Parts } from './model.ts';
import { ifForbidden, itemsOf, type Listing } from './reading.ts';
import { rolloutOf, type Rollout } from './rollout.ts';
import { controllerOf, holdersOf, objectsOf, resolveObject, type RoutingView } from './routing-view.ts';
import { byName } from '../words.ts';

/** It is a problem only once something waits for it. */
export function leaderless(name: string, leases: Listing<Lease>, now: number, isAwaited: boolean): Concern[] {
  if (holdersOf(leases, now)?.size !== 0) return [];
  return [
    {
      severity: isAwaited ? 'problem' : 'warning',
      code: 'no-leader',
      subject: `the ${name} controller`,
      message: 'none is leading, so changes wait',
      remedy: `look at the pods that run fairlead controller: none renews the Lease fairlead-${name}`,
    },
  ];
}

function absentAgents({ agents, now }: RoutingView, rollouts: readonly Rollout[]): Concern[] {
  const alive = holdersOf(agents, now);
  const rows = rollouts.flatMap(({ row }) => row.nodes ?? []).filter(({ name }) => alive?.has(name) === false);
  if (rows.length === 0) return [];
  const isAwaited = rows.some(({ state }) => state === 'away');
  return [
    {
      severity: isAwaited ? 'problem' : 'warning',
      code: 'agent-away',
      subject: 'the agent',
      nodes: [...new Set(rows.map(({ name }) => name))].sort(byName),
      message: 'it is away, so nothing is changed or repaired there',
      remedy: 'look at the node and its pod: kubectl get pods -A -o wide -l fairlead.io/inspect=agent',
    },
  ];
}

function rolloutsIn(view: RoutingView, node: string | undefined): Rollout[] {
  const controller = controllerOf(view);
  const uplinks = new Map(objectsOf(view, UPLINKS).map((uplink) => [uplink.metadata.name, uplink]));
  const idOf = (object: PublicObject): number | undefined => settledTableId(object, new Map());
  const tableIds = new Map(objectsOf(view, TABLES).map((table) => [table.metadata.name, idOf(table)]));
  const seesTables = view.families.every(({ kinds, objects }) => kinds !== TABLES || objects !== 'forbidden');
  return view.families.flatMap(({ kinds, objects, children }) => {
    const seesAll = view.nodes !== 'forbidden' && children !== 'forbidden' && (kinds !== RULE_SETS || seesTables);
    return itemsOf(objects)
      .toSorted((a, b) => byName(a.metadata.name, b.metadata.name))
      .flatMap((object) => {
        const known = controller.known(kinds, object.metadata.name);
        const members = seesAll
          ? controller.members(kinds, object).filter(({ name }) => name === (node ?? name))
          : undefined;
        if (node !== undefined && members?.length === 0) return [];
        const table = idOf(object);
        const hold =
          kinds === TABLES && table ? controller.hold(object, table, (name) => uplinks.get(name)) : undefined;
        const resolved = hold ?? resolveObject(kinds, object, table, (name) => tableIds.get(name));
        return rolloutOf({ kinds, object, table, resolved, known, members, narrowed: node !== undefined });
      });
  });
}

function unreadIn({ nodes, agents, leader, families }: RoutingView, hasObjects: boolean): string[] {
  const details = [
    ...ifForbidden(nodes, 'nodes', 'there is no detail by node'),
    ...families.flatMap(({ kinds, objects, children }) =>
      itemsOf(objects).length > 0 ? ifForbidden(children, kinds.perNode.plural, 'there is no detail by node') : [],
    ),
    ...ifForbidden(agents === 'forbidden' ? agents : leader, 'leases', 'agents and the controller may be away'),
  ];
  return [
    ...families.flatMap(({ kinds, objects }) => ifForbidden(objects, kinds.public.plural, 'they are left out')),
    ...(hasObjects ? details : []),
  ];
}

export function routingStatus(view: RoutingView, node: string | undefined): Partial<Parts> & { moving: boolean } {
  const rollouts = rolloutsIn(view, node);
  const moving = rollouts.some((rollout) => rollout.moving);
  return {
    moving,
    routing: rollouts.map(({ row }) => row),
    concerns: [
      ...(rollouts.length > 0 ? leaderless('routing', view.leader, view.now, moving) : []),
      ...rollouts.flatMap(({ concerns }) => concerns),
      ...absentAgents(view, rollouts),
    ],
    unread: unreadIn(view, rollouts.length > 0),
  };
}
