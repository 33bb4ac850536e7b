/** A cluster's static routing as its controller sees it, for `status` and for `plan --cluster`. */
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { LEASES, NODES, type Lease } from '../../kube/kinds.ts';
import { AGENT_LEASE, ownerName, RULE_SETS, TABLES, UPLINKS } from '../../kube/routing.ts';
import type { KindPair, PublicObject } from '../../kube/routing.ts';
import type { Known } from '../../operators/routing/children.ts';
import { membersOf } from '../../operators/routing/members.ts';
import { resolveRuleSet, resolveTable, resolveUplink, revisionOf } from '../../operators/routing/node-spec.ts';
import type { Resolved } from '../../operators/routing/node-spec.ts';
import { holdForUplinks, type Tenancy } from '../../operators/routing/table-hold.ts';
import type { Liveness, Member } from '../../operators/routing/waves.ts';
import { itemsOf, openAnywhere, type Listing, type Open } from './reading.ts';

/** Where the charts put the controller and the agents. */
const HOME = 'd8-static-routing-manager';

export type Child = Known & KubeObject;

export interface Family {
  readonly kinds: KindPair;
  readonly objects: Listing<PublicObject>;
  readonly children: Listing<Child>;
}

export interface RoutingView {
  readonly now: number;
  readonly nodes: Listing<KubeObject>;
  readonly agents: Listing<Lease>;
  readonly leader: Listing<Lease>;
  /** Uplinks, tables and rule sets. */
  readonly families: readonly Family[];
}

function withRevision({ perNode }: KindPair): Kind<Child> {
  const schema = perNode.schema.transform((object) => ({
    metadata: object.metadata,
    object,
    revision: revisionOf(object.spec),
  }));
  return { ...perNode, schema };
}

export async function openRouting(open: Open): Promise<() => RoutingView> {
  const openFamily = async (kinds: KindPair): Promise<() => Family> => {
    const [objects, children] = await Promise.all([open(kinds.public), open(withRevision(kinds))]);
    return () => ({ kinds, objects: objects(), children: children() });
  };
  const [nodes, agents, leader, families] = await Promise.all([
    open(NODES, { metadataOnly: true }),
    openAnywhere(open, LEASES, { labelSelector: AGENT_LEASE.label }, HOME),
    openAnywhere(open, LEASES, { fieldSelector: 'metadata.name=fairlead-routing' }, HOME),
    Promise.all([UPLINKS, TABLES, RULE_SETS].map(openFamily)),
  ]);
  return () => ({
    now: Date.now(),
    nodes: nodes(),
    agents: agents(),
    leader: leader(),
    families: families.map((family) => family()),
  });
}

/** Those who hold one of the Leases now. Undefined if they cannot be read. */
export function holdersOf(leases: Listing<Lease>, now: number): Set<string> | undefined {
  if (typeof leases === 'string') return undefined;
  return new Set(
    leases.flatMap(({ spec: { holderIdentity, renewTime = '', leaseDurationSeconds = 0 } }) =>
      holderIdentity && Date.parse(renewTime) + leaseDurationSeconds * 1000 > now ? [holderIdentity] : [],
    ),
  );
}

/** By owner, and then by node. */
function childrenByOwner({ children }: Family): Map<string, Map<string, Known>> {
  const owners = new Map<string, Map<string, Known>>();
  for (const child of itemsOf(children)) {
    const owner = ownerName(child.object);
    if (owner === undefined) continue;
    owners.set(owner, (owners.get(owner) ?? new Map<string, Known>()).set(child.object.spec.nodeName, child));
  }
  return owners;
}

/** The controller's own answers about an object. */
export interface Controller {
  /** The object's children, by node. */
  readonly known: (kinds: KindPair, name: string) => ReadonlyMap<string, Known>;
  readonly members: (kinds: KindPair, object: PublicObject) => Member[];
  /** Why a RoutingTable may not have its table yet, given each Uplink by its name. */
  readonly hold: (table: PublicObject, id: number, uplink: Tenancy['uplink']) => Resolved | undefined;
}

/** Agents count as alive where their Leases cannot be read. */
export function controllerOf(view: RoutingView): Controller {
  const nodes = new Map(itemsOf(view.nodes).map((node) => [node.metadata.name, node]));
  const lookup = { get: (name: string) => nodes.get(name), list: () => [...nodes.values()] };
  const alive = holdersOf(view.agents, view.now);
  const liveness = (name: string): Liveness => (alive?.has(name) === false ? 'down' : 'alive');
  const children = new Map(view.families.map((family) => [family.kinds, childrenByOwner(family)]));
  const known: Controller['known'] = (kinds, name) => children.get(kinds)?.get(name) ?? new Map<string, Known>();
  return {
    known,
    members: (kinds, object) => membersOf(object, known(kinds, object.metadata.name), lookup, { liveness }),
    hold: (table, id, uplink) =>
      holdForUplinks(table, id, {
        tables: { of: (name) => known(TABLES, name) },
        uplinks: { of: (name) => known(UPLINKS, name), owners: children.get(UPLINKS)?.keys() ?? [] },
        uplink,
        labels: (name) => nodes.get(name) && (nodes.get(name)?.metadata.labels ?? {}),
        liveness,
      }),
  };
}

export function objectsOf({ families }: RoutingView, kinds: KindPair): readonly PublicObject[] {
  return itemsOf(families.find((family) => family.kinds === kinds)?.objects ?? []);
}

/** What each of its nodes gets. `id` is the object's own table, and `tableId` gives those that rules name. */
export function resolveObject(
  kinds: KindPair,
  object: PublicObject,
  id: number | undefined,
  tableId: (name: string) => number | undefined,
): Resolved {
  if (kinds === RULE_SETS) return resolveRuleSet(object, tableId);
  return kinds === TABLES ? resolveTable(object, id) : resolveUplink(object, id);
}
