/** Brings one public object's nodes a step closer to its spec, and writes its status. */
import { ANNOTATIONS, goesInWaves, type RolloutStatus } from '../../api/rollout.ts';
import type { Client } from '../../kube/client.ts';
import { recordEvent } from '../../kube/events.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import type { Informer } from '../../kube/informer.ts';
import type { KubeObject } from '../../kube/kind.ts';
import { isTerminating, shortHash, type KindPair, type NodeSpec, type PublicObject } from '../../kube/routing.ts';
import { withCondition, writeStatus } from '../../kube/status.ts';
import type { Clock } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Agents } from './agents.ts';
import { FIELD_MANAGER, type Children } from './children.ts';
import { membersOf } from './members.ts';
import { revisionOf, type Resolved } from './node-spec.ts';
import { countLeaving, describeHalt, heldCondition, kindFields, summarise } from './summary.ts';
import { nextSteps, type Progress, type Rollout, type Step } from './waves.ts';

/** Holds a public object until its removal has gone through the waves. */
export const FINALIZER = 'fairlead.io/rollout';
const WRITES_AT_ONCE = 32;
const RECHECK_MS = 1000;

export interface Surroundings {
  readonly client: Client;
  readonly log: Logger;
  readonly clock: Clock;
  readonly nodes: Informer<KubeObject>;
  readonly agents: Agents;
  readonly waveTimeoutMs: number;
}

export interface Subject {
  readonly kinds: KindPair;
  readonly objects: Informer<PublicObject>;
  readonly children: Children;
  readonly resolve: (object: PublicObject) => Resolved & { readonly tableId?: number | undefined };
}

export class Reconciler {
  readonly #around: Surroundings;
  readonly #subject: Subject;
  /** When this leader first saw each object's current wave. */
  readonly #waves = new Map<string, { readonly wave: string; readonly since: number }>();

  constructor(around: Surroundings, subject: Subject) {
    this.#around = around;
    this.#subject = subject;
  }

  /** Gives the time after which it wants another look, if it does. */
  async reconcile(name: string, signal: AbortSignal): Promise<number | undefined> {
    const { kinds, objects, children, resolve } = this.#subject;
    let object = objects.get(name);
    if (!object) return this.#removeOrphans(name);
    const deleting = isTerminating(object.metadata);
    if (!deleting) object = this.#seen(await setFinalizer(this.#around.client, kinds.public, object, FINALIZER, true));
    if (!object) return undefined;
    await inParallel(children.unheld(name), (child) => children.hold(child), signal);

    const resolved = resolve(object);
    if (resolved.held && !deleting) {
      const conditions = withCondition(object.status?.conditions, heldCondition(resolved), new Date());
      await this.#writeStatus(object, { ...object.status, observedGeneration: object.metadata.generation, conditions });
      // What frees a table is no event of this object's.
      return resolved.held === 'invalid' ? undefined : RECHECK_MS;
    }
    const { tableId } = resolved;
    // An allocated ID is stored before any node uses it, so that the next leader cannot pick another.
    if (tableId !== undefined && tableId !== (object.spec.ipRoutingTableID ?? object.status?.ipRoutingTableID)) {
      object = await this.#writeStatus(object, { ...object.status, ipRoutingTableID: tableId });
    }
    const spec = deleting ? undefined : resolved.spec;
    const rollout = this.#rolloutOf(object, spec);
    const progress = nextSteps(rollout);
    await this.#take(progress.steps, object, spec, rollout.id, signal);

    if (deleting && progress.state === 'Complete' && countLeaving(rollout) === 0) {
      await setFinalizer(this.#around.client, kinds.public, object, FINALIZER, false);
      return undefined;
    }
    await this.#report(object, rollout, progress, resolved);
    return this.#timeWave(name, rollout, progress);
  }

  #seen(object: PublicObject | undefined): PublicObject | undefined {
    if (object) this.#subject.objects.observe(object);
    return object;
  }

  async #writeStatus(object: PublicObject, status: NonNullable<PublicObject['status']>): Promise<PublicObject> {
    return (
      this.#seen(await writeStatus(this.#around.client, this.#subject.kinds.public, object, status, FIELD_MANAGER)) ??
      object
    );
  }

  /** Left when the owner went without its finalizer. The cache of owners may lag, so the server has the last word. */
  async #removeOrphans(name: string): Promise<undefined> {
    const { kinds, children } = this.#subject;
    const { client, nodes } = this.#around;
    this.#waves.delete(name);
    const left = [...children.of(name)].filter(
      ([node, { object }]) => !nodes.get(node) || !isTerminating(object.metadata),
    );
    if (left.length === 0 || (await client.get(kinds.public, { name }))) return undefined;
    for (const [node, { object }] of left)
      await (nodes.get(node) ? children.remove(object, undefined) : children.discard(object));
    return undefined;
  }

  #rolloutOf(object: PublicObject, spec: NodeSpec | undefined): Rollout {
    const { name, uid, generation } = object.metadata;
    const status = object.status?.rollout;
    const revision = spec && revisionOf(spec);
    const id = shortHash([uid, generation, revision, retryOf(object)].join(' '));
    const wave = this.#waves.get(name);
    const recorded = status?.id === id ? status : undefined;
    const isCurrent = wave !== undefined && wave.wave === `${id}/${recorded?.wave ?? 0}`;
    return {
      id,
      revision,
      inWaves: goesInWaves(object),
      recorded,
      lastGoodId: status?.lastGood?.id,
      overdue: isCurrent && this.#around.clock.now() - wave.since >= this.#around.waveTimeoutMs,
      members: membersOf(object, this.#subject.children.of(name), this.#around.nodes, this.#around.agents),
    };
  }

  async #take(
    steps: readonly Step[],
    owner: PublicObject,
    spec: NodeSpec | undefined,
    id: string,
    signal: AbortSignal,
  ): Promise<void> {
    const { children } = this.#subject;
    const { name } = owner.metadata;
    const good = owner.status?.rollout?.lastGood?.revision;
    const needsGood =
      good !== undefined && !isTerminating(owner.metadata) && steps.some(({ action }) => action === 'put-last-good');
    const specs = { put: spec, 'put-last-good': needsGood ? children.findSpec(name, good) : undefined };
    const take = async ({ node, action, wave }: Step): Promise<void> => {
      const existing = children.of(name).get(node)?.object;
      if (action === 'put' || action === 'put-last-good') {
        if (specs[action]) await children.put(owner, node, specs[action], { id, wave, removal: false });
      } else if (existing)
        await (action === 'remove'
          ? children.remove(existing, { id, wave, removal: true })
          : children.discard(existing));
    };
    await inParallel(steps, take, signal);
  }

  async #report(
    object: PublicObject,
    rollout: Rollout,
    progress: Progress,
    resolved: ReturnType<Subject['resolve']>,
  ): Promise<void> {
    const { client, log } = this.#around;
    const { kinds, children } = this.#subject;
    const { id, revision = '', recorded, members } = rollout;
    const { state, wave, rolledBackBy, silentNode } = progress;
    const resource = `${kinds.public.kind}/${object.metadata.name}`;
    if (state === 'Halted' && recorded?.state !== 'Halted') {
      const message = describeHalt(progress, members);
      log.error({ resource }, `${resource}: ${message}`);
      await recordEvent(client, kinds.public, object, {
        type: 'Warning',
        reason: 'RolloutHalted',
        message,
        component: FIELD_MANAGER,
      });
    } else if (wave > (recorded?.wave ?? 0))
      log.info({ resource, wave }, `${resource}: wave ${wave} goes to ${progress.awaited.length} of the nodes`);

    const lastGood =
      state === 'Complete'
        ? { id, revision, nodeSelector: object.spec.nodeSelector }
        : object.status?.rollout?.lastGood;
    const status: RolloutStatus = { id, state, wave, rolledBackBy, silentNode, retry: retryOf(object), lastGood };
    const summary = summarise(rollout, progress, resolved.problems);
    const conditions = withCondition(object.status?.conditions, summary.condition, new Date());
    await this.#writeStatus(object, {
      observedGeneration: object.metadata.generation,
      conditions,
      ...kindFields(kinds, summary, resolved.tableId, children.of(object.metadata.name)),
      rollout: status,
    });
  }

  #timeWave(name: string, rollout: Rollout, { state, wave }: Progress): number | undefined {
    const current = `${rollout.id}/${wave}`;
    if (this.#waves.get(name)?.wave !== current)
      this.#waves.set(name, { wave: current, since: this.#around.clock.now() });
    // Neither a wave's time running out nor a Lease's is an event.
    return state === 'Progressing' || countLeaving(rollout) > 0 ? RECHECK_MS : undefined;
  }
}

/** Every write has ended when this does, failed or not, so that the next pass sees them all. */
async function inParallel<T>(
  items: readonly T[],
  write: (item: T) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const queue = items.values();
  const writers = Array.from({ length: Math.min(items.length, WRITES_AT_ONCE) }, async () => {
    for (const item of queue) if (!signal.aborted) await write(item);
  });
  for (const result of await Promise.allSettled(writers)) if (result.status === 'rejected') throw result.reason;
  signal.throwIfAborted();
}

/** Removing the annotation is no retry. */
function retryOf({ metadata, status }: PublicObject): string | undefined {
  return metadata.annotations?.[ANNOTATIONS.retry] ?? status?.rollout?.retry;
}
