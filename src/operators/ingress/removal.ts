/** Takes away what a deleted IngressController had, also one that went while the operator was away. */
import { setFinalizer } from '../../kube/finalizers.ts';
import { isTerminating } from '../../kube/routing.ts';
import { podsOf } from './admission.ts';
import { secretsOfOthers } from './borrowed.ts';
import { INGRESS_CONTROLLERS, stoppingForMs } from './kinds.ts';
import { FINALIZER, namesOf, OPERATOR_NAMESPACE } from './names.ts';
import type { Context } from './rollout.ts';
import { clearStatuses } from './served-statuses.ts';

/** A router writes no status once it is told to stop, which takes the kubelet a moment. */
const TO_HEAR_MS = 5000;
/** Pods that nothing collects must not hold a deletion for ever. */
const MAX_WAIT_MS = 120_000;

export class Removal {
  readonly #context: Context;
  readonly #name: string;
  readonly #began = performance.now();
  /** Each deleted object leads to another pass, and clearing lists every Route. */
  #cleared = false;

  constructor(context: Context, name: string) {
    this.#context = context;
    this.#name = name;
  }

  /** Whether it is done. If not, call again soon. */
  async advance(signal: AbortSignal): Promise<boolean> {
    const { client, world } = this.#context;
    const name = this.#name;
    // The cache may be behind, and this cannot be undone.
    const controller = await client.get(INGRESS_CONTROLLERS, { name, namespace: OPERATOR_NAMESPACE }, signal);
    if (controller && !isTerminating(controller.metadata)) return true;
    const names = namesOf(name);
    await world.deployments.remove(name, names.deployment, signal);
    // With someone else's Deployment of that name, the pods and the entries are theirs.
    if (!this.#cleared && world.deployments.foreign(name, names.deployment).length === 0) {
      const writing = podsOf(name, world.livePods).some((pod) => stoppingForMs(pod, Date.now()) < TO_HEAR_MS);
      if (writing && performance.now() - this.#began < MAX_WAIT_MS) return false;
      await clearStatuses(this.#context, name, world.accepted(name)?.domain ?? controller?.status?.domain, signal);
      this.#cleared = true;
    }
    // A Secret that stays keeps the shard known, so a later pass deletes it.
    const borrowed = secretsOfOthers(world, name);
    // These go last, so that a start after a crash still finds the shard.
    for (const owned of [
      world.monitors,
      world.classes,
      world.budgets,
      world.configMaps,
      world.secrets,
      world.services,
    ]) {
      for (const each of new Set(Object.values(names))) {
        if (owned !== world.secrets || !borrowed.includes(each)) await owned.remove(name, each, signal);
      }
    }
    if (controller) await setFinalizer(client, INGRESS_CONTROLLERS, controller, FINALIZER, false);
    return true;
  }
}
