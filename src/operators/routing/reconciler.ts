/** Brings one public object's nodes a step closer to its spec, and writes its status. */
import { ANNOTATIONS, type RolloutStatus } from '../../api/rollout.ts';
import type { Client } from '../../kube/client.ts';
import { recordEvent } from '../../kube/events.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import type { Informer } from '../../kube/informer.ts';
import type { KubeObject } from '../../kube/kind.ts';
import {
  answerOf,
  isTerminating,
  shortHash,
  TABLES,
  turnOf,
  type KindPair,
  type NodeSpec,
  type PublicObject,
} from '../../kube/routing.ts';
import { withCondition, writeStatus } from '../../kube/status.ts';
import { unmatched } from '../../node/resolve/node.ts';
import type { Clock } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Agents } from './agents.ts';
import { FIELD_MANAGER, type Children } from './children.ts';
import { revisionOf, type Resolved } from './node-spec.ts';
import { countLeaving, describeHalt, summarise } from './summary.ts';
import { nextSteps, type Member, type Progress, type Rollout, type Step } from './waves.ts';

/** Holds a public object until its removal has gone through the waves. */
const FINALIZER = 'fairlead.io/rollout';
const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];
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
    const { kinds, objects, resolve } = this.#subject;
    let object = objects.get(name);
    if (!object) return this.#removeOrphans(name);
    const deleting = isTerminating(object.metadata);
    if (!deleting) object = this.#seen(await setFinalizer(this.#around.client, kinds.public, object, FINALIZER, true));
    if (!object) return undefined;

    const resolved = resolve(object);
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
    const { name, uid, generation, annotations = {} } = object.metadata;
    const status = object.status?.rollout;
    const revision = spec && revisionOf(spec);
    const id = shortHash([uid, generation, revision, retryOf(object)].join(' '));
    const wave = this.#waves.get(name);
    const recorded = status?.id === id ? status : undefined;
    const isCurrent = wave !== undefined && wave.wave === `${id}/${recorded?.wave ?? 0}`;
    return {
      id,
      revision,
      inWaves: !/^(off|false|no)$/i.test(annotations[ANNOTATIONS.waves] ?? ''),
      recorded,
      lastGoodId: status?.lastGood?.id,
      overdue: isCurrent && this.#around.clock.now() - wave.since >= this.#around.waveTimeoutMs,
      members: this.#membersOf(object),
    };
  }

  #membersOf({ metadata, spec, status }: PublicObject): Member[] {
    const { nodes, agents } = this.#around;
    const known = this.#subject.children.of(metadata.name);
    const lastGood = status?.rollout?.lastGood?.nodeSelector;
    const names = new Set([...nodes.list().map((node) => node.metadata.name), ...known.keys()]);
    return [...names].flatMap((name) => {
      const [node, { object, revision } = {}] = [nodes.get(name), known.get(name)];
      const labels = node?.metadata.labels ?? {};
      const selects = (selector: typeof lastGood): boolean =>
        node !== undefined && selector !== undefined && unmatched(selector, labels).length === 0;
      const [matches, matchesLastGood] = [selects(spec.nodeSelector), selects(lastGood)];
      if (!object && !matches && !matchesLastGood) return [];
      const turn = object && turnOf(object);
      const isOurs = object?.metadata.ownerReferences?.every(({ uid }) => uid === metadata.uid) ?? true;
      const child = turn && {
        revision: isOurs && !turn.removal ? revision : undefined,
        terminating: isTerminating(object.metadata),
        turn,
        answer: answerOf(object),
      };
      const controlPlane = CONTROL_PLANE_LABELS.some((label) => label in labels);
      return [
        {
          name,
          exists: node !== undefined,
          matches,
          matchesLastGood,
          controlPlane,
          agent: agents.liveness(name),
          child,
        },
      ];
    });
  }

  /** Every write has ended when this does, failed or not, so that the next pass sees them all. */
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
    const queue = steps.values();
    const writers = Array.from({ length: Math.min(steps.length, WRITES_AT_ONCE) }, async () => {
      for (const step of queue) if (!signal.aborted) await take(step);
    });
    for (const result of await Promise.allSettled(writers)) if (result.status === 'rejected') throw result.reason;
    signal.throwIfAborted();
  }

  async #report(
    object: PublicObject,
    rollout: Rollout,
    progress: Progress,
    resolved: ReturnType<Subject['resolve']>,
  ): Promise<void> {
    const { client, log } = this.#around;
    const { kinds } = this.#subject;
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
    const { ready, affected, condition } = summarise(rollout, progress, resolved.problems);
    const counters =
      kinds === TABLES
        ? { ipRoutingTableID: resolved.tableId, readyNodeRoutingTables: ready, affectedNodeRoutingTables: affected }
        : { readyNodeIPRuleSets: ready, affectedNodeIPRuleSets: affected };
    const conditions = withCondition(object.status?.conditions, condition, new Date());
    await this.#writeStatus(object, {
      observedGeneration: object.metadata.generation,
      conditions,
      ...counters,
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

/** Removing the annotation is no retry. */
function retryOf({ metadata, status }: PublicObject): string | undefined {
  return metadata.annotations?.[ANNOTATIONS.retry] ?? status?.rollout?.retry;
}
