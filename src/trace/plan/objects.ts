/** What the controller does with each object once the manifests are applied: its table, and its way to the nodes. */
import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../../api/problem.ts';
import { ANNOTATIONS, goesInWaves } from '../../api/rollout.ts';
import { isTerminating, TABLES, UPLINKS, type KindPair, type NodeSpec, type PublicObject } from '../../kube/routing.ts';
import { allocateWithUplinks, uplinkKey } from '../../node/resolve/tables.ts';
import { revisionOf } from '../../operators/routing/node-spec.ts';
import { itemsOf } from '../status/reading.ts';
import { controllerOf, resolveObject, type RoutingView } from '../status/routing-view.ts';
import { byName, someOf } from '../words.ts';
import { afterApply, type ClusterResource } from './applied.ts';
import { foreseeRollout, type Course } from './waves.ts';

export type IdRange = Parameters<typeof allocateWithUplinks>[4];

interface Stored {
  readonly kinds: KindPair;
  readonly object: PublicObject;
}

/** By `Kind/name`. */
type World = ReadonlyMap<string, Stored>;
type Ids = ReadonlyMap<string, number>;

export interface ObjectPlan extends Stored, Course {
  readonly resource: string;
  /** One that `follow`s is not edited itself, but changes with a table's ID. */
  readonly action: 'create' | 'change' | 'follow' | 'none';
  readonly table: number | undefined;
  readonly spec: NodeSpec | undefined;
  readonly inWaves: boolean;
  readonly problems: readonly string[];
  readonly notes: readonly string[];
}

const NOWHERE: Course = { waves: [], unawaited: [], steps: [] };

function allocate(world: World, remembered: Ids, range: IdRange): Ids {
  const of = (wanted: KindPair): PublicObject[] =>
    [...world.values()].flatMap(({ kinds, object }) => (kinds === wanted ? object : []));
  return allocateWithUplinks(of(TABLES), of(UPLINKS), remembered, [], range);
}

function idOf({ kinds, object: { metadata } }: Stored, ids: Ids): number | undefined {
  if (kinds === UPLINKS) return ids.get(uplinkKey(metadata.name));
  return kinds === TABLES ? ids.get(metadata.name) : undefined;
}

function isEdited(live: PublicObject, object: PublicObject): boolean {
  const retry = object.metadata.annotations?.[ANNOTATIONS.retry];
  return (
    !isDeepStrictEqual(live.spec, object.spec) ||
    goesInWaves(live) !== goesInWaves(object) ||
    (retry !== undefined && retry !== live.metadata.annotations?.[ANNOTATIONS.retry])
  );
}

function notesOn({ object }: Stored, action: ObjectPlan['action'], nodes: ReadonlySet<string>): string[] {
  const strangers = Object.keys(object.spec.addresses ?? {}).filter((name) => !nodes.has(name.toLowerCase()));
  const state = object.status?.rollout?.state;
  return [
    isTerminating(object.metadata) && 'it is being deleted, and applying it does not stop that',
    action === 'none' && state === 'Halted' && 'its rollout is halted, and stays so without an edit or a retry',
    action === 'none' && state === 'Progressing' && 'its last change is still rolling out',
    nodes.size === 0 && 'its nodeSelector matches no node',
    strangers.length > 0 && `it has addresses for ${someOf(strangers)}, which it does not select`,
  ].filter((note) => note !== false);
}

/** `refusals` are what the API server would not take. */
export function planObjects(
  view: RoutingView,
  resources: readonly ClusterResource[],
  range: IdRange,
): { objects: ObjectPlan[]; refusals: Problem[] } {
  const before: World = new Map(
    view.families.flatMap(({ kinds, objects }) =>
      itemsOf(objects).map((object) => [`${kinds.public.kind}/${object.metadata.name}`, { kinds, object }] as const),
    ),
  );
  const idsBefore = allocate(before, new Map(), range);
  const [after, given] = [new Map(before), new Set<string>()];
  const refusals: Problem[] = [];
  let ids = idsBefore;
  for (const resource of resources) {
    const key = `${resource.kind}/${resource.metadata.name}`;
    const family = view.families.find(({ kinds }) => kinds.public.kind === resource.kind);
    if (!family || family.objects === 'absent') {
      const message = `the cluster has no kind ${resource.kind}: fairlead crds apply installs it`;
      refusals.push({ object: resource, path: ['kind'], message });
      continue;
    }
    const [{ kinds }, live] = [family, before.get(key)?.object];
    const object = afterApply(kinds, resource, live);
    const fixed = kinds === TABLES ? live?.spec.ipRoutingTableID : undefined;
    if (fixed !== undefined && object.spec.ipRoutingTableID !== fixed) {
      const message = `ipRoutingTableID is ${fixed} in the cluster, and cannot be changed or removed: keep it, or use another name`;
      refusals.push({ object: resource, path: ['spec', 'ipRoutingTableID'], message });
    }
    after.set(key, { kinds, object });
    given.add(key);
    // kubectl sends the objects one by one, and the controller gives each its ID as it comes.
    ids = allocate(after, ids, range);
  }

  const controller = controllerOf(view);
  const resolve = (stored: Stored, among: Ids): ReturnType<typeof resolveObject> =>
    resolveObject(stored.kinds, stored.object, idOf(stored, among), (name) => among.get(name));
  const objects = [...new Set([...given, ...[...after.keys()].sort(byName)])].flatMap((resource): ObjectPlan[] => {
    const [stored, live] = [after.get(resource), before.get(resource)];
    if (!stored) return [];
    const { kinds, object } = stored;
    const resolved = resolve(stored, ids);
    const { spec } = resolved;
    const follows = live !== undefined && !isDeepStrictEqual(resolve(live, idsBefore).spec, spec);
    const action = live ? (isEdited(live.object, object) ? 'change' : follows ? 'follow' : 'none') : 'create';
    if (action === 'none' && !given.has(resource)) return [];
    const table = idOf(stored, ids);
    const uplink = (name: string): PublicObject | undefined => after.get(uplinkKey(name))?.object;
    const hold = kinds === TABLES && table ? controller.hold(object, table, uplink) : undefined;
    // An uplink that is leaving the table only delays it.
    const { problems, held } = hold?.held === 'taken' ? hold : resolved;
    const members = controller.members(kinds, object);
    const inWaves = goesInWaves(object);
    const stays = action === 'none' || held !== undefined || isTerminating(object.metadata);
    const course = stays ? NOWHERE : foreseeRollout(members, spec && revisionOf(spec), inWaves);
    const notes = notesOn(stored, action, new Set(members.flatMap(({ name, matches }) => (matches ? name : []))));
    return [{ ...stored, ...course, resource, action, table, spec, inWaves, problems, notes }];
  });
  return { objects, refusals };
}
