import { planJson } from '../../node/json.ts';
import type { ClusterPlan } from './cluster.ts';
import type { ObjectPlan } from './objects.ts';

/** The nodes that have the object now, and would not. */
export function droppedBy({ steps }: ObjectPlan): string[] {
  return steps.flatMap(({ node, action }) => (action === 'remove' ? node : []));
}

/** `changes` is as for one host. Each names its group by number, since a thousand names apiece would swamp it. */
export function clusterPlanJson({ objects, groups, conflicts, notes }: ClusterPlan): object {
  return {
    objects: objects.map((plan) => {
      const { resource, action, table, waves, unawaited } = plan;
      return { resource, action, table, waves, unawaited, dropped: droppedBy(plan), notes: plan.notes };
    }),
    groups: groups.map((group) => ({ nodes: group.nodes, notes: group.notes })),
    changes: groups.flatMap(({ changes }, group) =>
      [planJson({ changes, conflicts: [] }).changes].flat().map((change): object => Object.assign({ group }, change)),
    ),
    conflicts,
    notes,
  };
}
