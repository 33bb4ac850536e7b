import * as z from 'zod';
import {
  CNI_API_VERSION,
  migrationSpec,
  migrationStatus,
  nodeMigrationStatus,
  type Cni,
} from '../../api/cni-migration.ts';
import { clusterKind, metadata, namespacedKind, type Ref } from '../../kube/kind.ts';
import { condition, type Condition } from '../../kube/status.ts';

export const PAUSE = 'cni-migration.network.deckhouse.io/pause-before-phase';
export const ABORT = 'fairlead.io/abort';
/** On each pod that has the old plugin's network. */
export const EFFECTIVE_CNI = 'effective-cni.network.deckhouse.io';

/** In an abort: the migration's condition that lets nodes remove the target's configs, and theirs once they have. */
export const [TARGET_DISABLED, TARGET_REMOVED] = ['TargetCNIDisabled', 'TargetConfigRemoved'];

const conditions = z.array(condition).optional();
const count = z.int().default(0);
const migration = z.object({
  metadata,
  spec: migrationSpec,
  status: migrationStatus.extend({ conditions }).optional(),
});
const nodeMigration = z.object({ metadata, status: nodeMigrationStatus.extend({ conditions }).optional() });
const daemonSet = z.object({
  metadata,
  status: z
    .object({
      observedGeneration: count,
      desiredNumberScheduled: count,
      currentNumberScheduled: count,
      updatedNumberScheduled: z.int().optional(),
      numberReady: count,
    })
    .optional(),
});
const containers = z
  .array(
    z.object({
      imageID: z.string().optional(),
      state: z.object({ waiting: z.object({ reason: z.string().optional() }).optional() }).optional(),
    }),
  )
  .default([]);
const pod = z.object({
  metadata,
  spec: z.object({ hostNetwork: z.boolean().optional() }),
  status: z
    .object({ phase: z.string().optional(), initContainerStatuses: containers, containerStatuses: containers })
    .optional(),
});
const slice = z.object({
  metadata,
  ports: z.array(z.object({ port: z.int().optional() })).nullish(),
  endpoints: z
    .array(
      z.object({ addresses: z.array(z.string()), conditions: z.object({ ready: z.boolean().optional() }).optional() }),
    )
    .nullish(),
});

export type Migration = z.infer<typeof migration>;
export type NodeMigration = z.infer<typeof nodeMigration>;
export type DaemonSet = z.infer<typeof daemonSet>;
export type Pod = z.infer<typeof pod>;

export const MIGRATIONS = clusterKind(CNI_API_VERSION, 'CNIMigration', migration);
export const NODE_MIGRATIONS = clusterKind(CNI_API_VERSION, 'CNINodeMigration', nodeMigration);
export const DAEMON_SETS = namespacedKind('apps/v1', 'DaemonSet', daemonSet);
export const PODS = namespacedKind('v1', 'Pod', pod);
export const ENDPOINT_SLICES = namespacedKind('discovery.k8s.io/v1', 'EndpointSlice', slice);

export function moduleOf(cni: Cni): string {
  return `cni-${cni}`;
}

export function daemonSetOf(cni: Cni): Ref {
  return { name: cni === 'cilium' ? 'agent' : cni, namespace: `d8-cni-${cni}` };
}

export function conditionOf(object: Migration | NodeMigration | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((each) => each.type === type);
}

export function holds(object: Migration | NodeMigration | undefined, type: string): boolean {
  return conditionOf(object, type)?.status === 'True';
}

export function isOver(each: Migration): boolean {
  return holds(each, 'Succeeded') || each.status?.phase === 'Aborted';
}

/** The oldest that is not over. */
export function activeOf(migrations: readonly Migration[]): Migration | undefined {
  const age = ({ metadata }: Migration): string => `${metadata.creationTimestamp ?? ''} ${metadata.name}`;
  return migrations
    .filter((each) => !isOver(each) && !each.metadata.deletionTimestamp)
    .sort((a, b) => (age(a) < age(b) ? -1 : 1))[0];
}

/** From this phase on, agents take the old plugin's network apart. */
export function isPastReturn(each: Migration): boolean {
  return each.status?.phase === 'CleaningNodes' || holds(each, 'NodesCleaned');
}

export function isPartOf({ metadata }: NodeMigration, whole: Migration): boolean {
  return metadata.ownerReferences?.some(({ uid }) => uid === whole.metadata.uid) ?? false;
}
