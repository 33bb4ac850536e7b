/** What `kubectl apply` of some manifests would do to a cluster's nodes. It does no I/O. */
import { addressesFor } from '../../api/uplink.ts';
import { answerOf, isTerminating, ownerName } from '../../kube/routing.ts';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import type { Manifests } from '../../manifests/parse.ts';
import { describeEntry, describeWhy } from '../../node/describe.ts';
import { groupBy } from '../../node/plan/group-by.ts';
import { isHostResource } from '../../node/resolve/declaration.ts';
import { revisionOf } from '../../operators/routing/node-spec.ts';
import { ifForbidden, itemsOf } from '../status/reading.ts';
import { holdersOf, type RoutingView } from '../status/routing-view.ts';
import { byName } from '../words.ts';
import type { ClusterResource } from './applied.ts';
import { nodeChanges, type Conflict, type Holding, type NodeChanges } from './node-changes.ts';
import { planObjects, type IdRange, type ObjectPlan } from './objects.ts';

/** Nodes that do the same. */
export interface Group extends Omit<NodeChanges, 'conflicts'> {
  readonly nodes: readonly string[];
}

export interface ClusterPlan {
  readonly objects: readonly ObjectPlan[];
  /** The largest first. */
  readonly groups: readonly Group[];
  readonly conflicts: readonly (Conflict & { readonly nodes?: readonly string[] })[];
  readonly notes: readonly string[];
}

/** By node, and then by `Kind/name`, oldest first: of two that contradict each other, the older stays in force. */
type Holdings = Map<string, Map<string, Holding>>;

/** Throws `InvalidInput` unless the files are valid, and have something for a cluster's nodes. */
export function clusterResources(manifests: Manifests): ClusterResource[] {
  const all = manifests.resources.filter(isHostResource);
  const resources = all.filter((resource) => resource.kind !== 'IprulerConfig');
  const message = 'an ipruler config is for one host, and cannot be applied to a cluster';
  const configs = all.filter(({ kind }) => kind === 'IprulerConfig').map((object) => ({ object, path: [], message }));
  if (manifests.errors.length + configs.length > 0) throw new InvalidInput(manifests.withProblems(configs));
  if (resources.length > 0) return resources;
  throw new InvalidInput([{ file: '--cluster', message: 'the files have no RoutingTable, IPRuleSet or Uplink' }]);
}

/** A plan from part of the cluster would be wrong without showing it. */
function requireWhole({ nodes, families }: RoutingView): void {
  const forbidden = [
    ...(nodes === 'forbidden' ? ['nodes'] : []),
    ...families.flatMap(({ kinds, objects, children }) => [
      ...(objects === 'forbidden' ? [kinds.public.plural] : []),
      ...(children === 'forbidden' ? [kinds.perNode.plural] : []),
    ]),
  ];
  if (forbidden.length > 0) throw new Error(`a plan for the cluster needs the right to list ${forbidden.join(', ')}`);
}

function holdingsIn({ families }: RoutingView): Holdings {
  const holdings: Holdings = new Map();
  const children = families.flatMap(({ kinds, children: all }) => itemsOf(all).map((child) => ({ kinds, ...child })));
  const age = ({ metadata }: (typeof children)[number]): number => Date.parse(metadata.creationTimestamp ?? '') || 0;
  for (const { kinds, object, revision } of children.sort((a, b) => age(a) - age(b))) {
    const { is } = answerOf(object);
    // A node that has not taken its spec still has the last that it applied.
    const spec = is === 'ready' || is === 'failed' ? object.spec : kinds.lastApplied(object);
    if (!spec || (isTerminating(object.metadata) && is !== 'rolled-back')) continue;
    const name = ownerName(object) ?? object.metadata.name;
    const found = spec.addresses || !object.status?.addresses?.length ? undefined : object.status.addresses;
    const holding = { kinds, name, spec, found, revision: spec === object.spec ? revision : revisionOf(spec) };
    const { nodeName } = object.spec;
    const held = holdings.get(nodeName) ?? new Map<string, Holding>();
    holdings.set(nodeName, held.set(`${kinds.public.kind}/${name}`, holding));
  }
  return holdings;
}

/** Only of the nodes that a rollout reaches. */
function holdingsAfter(before: Holdings, objects: readonly ObjectPlan[]): Holdings {
  const after: Holdings = new Map();
  for (const { resource, kinds, object, spec, steps } of objects) {
    const revision = spec ? revisionOf(spec) : '';
    for (const { node, action } of steps) {
      const held = after.get(node) ?? new Map(before.get(node));
      after.set(node, held);
      const earlier = held.get(resource);
      const staysPut = earlier?.spec.interface === spec?.interface && earlier?.spec.vlan?.id === spec?.vlan?.id;
      if (action !== 'put' || !spec) held.delete(resource);
      else {
        const own = { ...spec, addresses: addressesFor(object.spec, node) };
        const found = staysPut ? earlier?.found : undefined;
        held.set(resource, { kinds, name: object.metadata.name, spec: own, revision, found });
      }
    }
  }
  return after;
}

function signatureOf(held: ReadonlyMap<string, Holding> | undefined): string {
  return JSON.stringify(
    [...(held ?? [])].map(([key, { revision, spec, found }]) => [key, revision, spec.addresses, found]),
  );
}

function planNodes(before: Holdings, after: Holdings): Pick<ClusterPlan, 'groups' | 'conflicts'> {
  const alike = groupBy(after.keys(), (node) => signatureOf(before.get(node)) + signatureOf(after.get(node)));
  const planned = [...alike.values()].map((nodes) => {
    const of = (holdings: Holdings): Holding[] => [...(holdings.get(nodes[0] ?? '')?.values() ?? [])];
    return { nodes, ...nodeChanges(of(before), of(after)) };
  });
  const joined = <T extends { readonly nodes: string[] }>(items: readonly T[], keyOf: (item: T) => string): T[] =>
    [...groupBy(items, keyOf).values()].flatMap((same) =>
      same.slice(0, 1).map((first) => ({ ...first, nodes: same.flatMap(({ nodes }) => nodes).sort(byName) })),
    );
  const groups = joined(
    planned.filter(({ changes, notes }) => changes.length + notes.length > 0),
    ({ changes, notes }) =>
      [changes.map((each) => [each.action, describeEntry(each), describeWhy(each)]), notes].join(),
  );
  return {
    groups: groups.sort((a, b) => b.nodes.length - a.nodes.length || byName(a.nodes[0] ?? '', b.nodes[0] ?? '')),
    conflicts: joined(
      planned.flatMap(({ nodes, conflicts }) => conflicts.map((conflict) => ({ ...conflict, nodes }))),
      ({ resource, reason }) => `${resource} ${reason}`,
    ),
  };
}

/** Throws `InvalidInput` for what the API server would refuse. */
export function planCluster(view: RoutingView, manifests: Manifests, range?: IdRange): ClusterPlan {
  requireWhole(view);
  const { objects, refusals } = planObjects(view, clusterResources(manifests), range);
  if (refusals.length > 0) throw new InvalidInput(manifests.withProblems(refusals));
  const before = holdingsIn(view);
  const { groups, conflicts } = planNodes(before, holdingsAfter(before, objects));
  const others = new Set(manifests.resources.flatMap((resource) => (isHostResource(resource) ? [] : resource.kind)));
  return {
    objects,
    groups,
    conflicts: [
      ...objects.flatMap(({ resource, problems }) => problems.map((reason) => ({ resource, reason }))),
      ...conflicts,
    ],
    notes: [
      ...(others.size > 0 ? [`these kinds are not planned: ${[...others].join(', ')}`] : []),
      ...ifForbidden(view.agents, 'leases', 'every agent is taken to be alive'),
      ...(holdersOf(view.leader, view.now)?.size === 0 ? ['no routing controller leads, so changes would wait'] : []),
    ],
  };
}
