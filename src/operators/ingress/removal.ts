/** Takes away what a deleted IngressController had, also one that went while the operator was away. */
import type { Client } from '../../kube/client.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import { isTerminating } from '../../kube/routing.ts';
import { podsOf } from './admission.ts';
import { INGRESS_CONTROLLERS, type Pod } from './kinds.ts';
import { FINALIZER, namesOf, OPERATOR_NAMESPACE } from './names.ts';
import type { Context } from './rollout.ts';
import { clearStatuses } from './served-statuses.ts';

/** A router writes no status once it is told to stop, which takes the kubelet a moment. */
const TO_HEAR_MS = 5000;
/** Pods that nothing collects must not hold a deletion for ever. */
const MAX_WAIT_MS = 120_000;

function mayStillWrite({ metadata: { deletionTimestamp, deletionGracePeriodSeconds = 0 } }: Pod): boolean {
  return (
    !deletionTimestamp || Date.now() < Date.parse(deletionTimestamp) - deletionGracePeriodSeconds * 1000 + TO_HEAR_MS
  );
}

/** Whether it is done. If not, call again soon. */
export async function removeShard(
  context: Context,
  name: string,
  waitedMs: number,
  signal: AbortSignal,
): Promise<boolean> {
  const { client, world } = context;
  // The cache may be behind, and this cannot be undone.
  const controller = await client.get(INGRESS_CONTROLLERS, { name, namespace: OPERATOR_NAMESPACE }, signal);
  if (controller && !isTerminating(controller.metadata)) return true;
  const names = namesOf(name);
  await world.deployments.remove(name, names.deployment, signal);
  // With someone else's Deployment of that name, the pods and the entries are theirs.
  if (world.deployments.foreign(name, names.deployment).length === 0) {
    if (waitedMs < MAX_WAIT_MS && podsOf(name, world.livePods).some(mayStillWrite)) return false;
    await clearStatuses(context, name, world.accepted(name)?.domain ?? controller?.status?.domain, signal);
  }
  // These go last, so that a start after a crash still finds the shard.
  for (const owned of [world.monitors, world.classes, world.budgets, world.configMaps, world.secrets, world.services]) {
    for (const each of new Set(Object.values(names))) await owned.remove(name, each, signal);
  }
  if (controller) await setFinalizer(client, INGRESS_CONTROLLERS, controller, FINALIZER, false);
  return true;
}
