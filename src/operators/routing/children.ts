/** The objects for single nodes, of one kind: a cache by owner and node, and the writes to them. */
import { ANNOTATIONS } from '../../api/rollout.ts';
import { addressesFor } from '../../api/uplink.ts';
import { unlessGone } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import { Informer, type Dispensable } from '../../kube/informer.ts';
import {
  formatTurn,
  isTerminating,
  NODE_FINALIZER,
  NODE_NAME_LABEL,
  nodeLabelValue,
  nodeObjectName,
  ownerName,
  TABLES,
} from '../../kube/routing.ts';
import type { KindPair, NodeObject, NodeSpec, PublicObject, Turn } from '../../kube/routing.ts';
import type { Logger } from '../../telemetry/log.ts';
import { revisionOf } from './node-spec.ts';

export const FIELD_MANAGER = 'fairlead-controller';

export interface Known {
  readonly object: NodeObject;
  readonly revision: string;
}

const NONE: ReadonlyMap<string, Known> = new Map();

export class Children {
  readonly informer: Informer<NodeObject>;
  readonly #client: Client;
  readonly #kinds: KindPair;
  readonly #byOwner = new Map<string, Map<string, Known>>();

  constructor(
    client: Client,
    kinds: KindPair,
    log: Logger,
    onChange: (owner: string) => void,
    dispensable?: Dispensable,
  ) {
    this.#client = client;
    this.#kinds = kinds;
    this.informer = new Informer(client, kinds.perNode, {
      log,
      dispensable,
      onChange: (now, before) => {
        const object = now ?? before;
        const owner = object && ownerName(object);
        if (!object || owner === undefined) return;
        this.#index(owner, object, now === undefined);
        onChange(owner);
      },
    });
  }

  get owners(): Iterable<string> {
    return this.#byOwner.keys();
  }

  /** By node. */
  of(owner: string): ReadonlyMap<string, Known> {
    return this.#byOwner.get(owner) ?? NONE;
  }

  /** A node's object has the spec either still, or as the last that it applied. */
  findSpec(owner: string, revision: string): NodeSpec | undefined {
    const known = [...this.of(owner).values()];
    return (
      known.find((each) => each.revision === revision)?.object.spec ??
      known.map(({ object }) => this.#kinds.lastApplied(object)).find((spec) => spec && revisionOf(spec) === revision)
    );
  }

  async put(owner: PublicObject, node: string, spec: NodeSpec, turn: Turn): Promise<void> {
    const { name, uid } = owner.metadata;
    const { apiVersion, kind } = this.#kinds.public;
    // Neither a deletion nor a RoutingTable's ID can be taken back.
    const existing = this.of(name).get(node)?.object;
    const renumbered = this.#kinds === TABLES && existing?.spec.ipRoutingTableID !== spec.ipRoutingTableID;
    if (existing && (isTerminating(existing.metadata) || renumbered)) await this.discard(existing);
    const allocated = spec.ipRoutingTableID !== undefined && owner.spec.ipRoutingTableID === undefined;
    const metadata = {
      labels: { [NODE_NAME_LABEL]: nodeLabelValue(node), heritage: 'deckhouse', module: 'static-routing-manager' },
      annotations: { [ANNOTATIONS.rollout]: formatTurn(turn), ...(allocated && { [ANNOTATIONS.allocated]: 'true' }) },
      finalizers: [NODE_FINALIZER],
      ownerReferences: [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }],
    };
    const object = { metadata, spec: { ...spec, addresses: addressesFor(owner.spec, node), nodeName: node } };
    this.#observe(
      await this.#client.apply(this.#kinds.perNode, { name: nodeObjectName(name, node) }, object, {
        fieldManager: FIELD_MANAGER,
      }),
    );
  }

  /** Those that an uninstall has stripped of their finalizer. */
  unheld(owner: string): NodeObject[] {
    const objects = Array.from(this.of(owner).values(), ({ object }) => object);
    return objects.filter(({ metadata }) => !isTerminating(metadata) && !metadata.finalizers?.includes(NODE_FINALIZER));
  }

  /** It changes neither the generation nor the turn, so the agent has nothing to do. */
  async hold(object: NodeObject): Promise<void> {
    this.#observe(await setFinalizer(this.#client, this.#kinds.perNode, object, NODE_FINALIZER, true));
  }

  /** The mark comes first, since the object may be gone a moment after its deletion. */
  async remove(object: NodeObject, turn: Turn | undefined): Promise<void> {
    const { perNode } = this.#kinds;
    const mark = turn && { metadata: { annotations: { [ANNOTATIONS.rollout]: formatTurn(turn) } } };
    if (mark) this.#observe(await this.#client.patch(perNode, object.metadata, mark).catch(unlessGone));
    this.#observe(await this.#client.delete(perNode, object.metadata, { uid: object.metadata.uid }));
  }

  /** Deletes without waiting for the agent. */
  async discard(object: NodeObject): Promise<void> {
    const { perNode } = this.#kinds;
    const held = await this.#client.delete(perNode, object.metadata, { uid: object.metadata.uid });
    if (held) await setFinalizer(this.#client, perNode, held, NODE_FINALIZER, false);
  }

  #observe(object: NodeObject | undefined): void {
    if (object) this.informer.observe(object);
  }

  #index(owner: string, object: NodeObject, deleted: boolean): void {
    const byNode = this.#byOwner.get(owner) ?? new Map<string, Known>();
    const { metadata, spec } = object;
    const earlier = byNode.get(spec.nodeName);
    const sameSpec =
      earlier?.object.metadata.uid === metadata.uid && earlier.object.metadata.generation === metadata.generation;
    if (deleted) byNode.delete(spec.nodeName);
    else byNode.set(spec.nodeName, { object, revision: sameSpec ? earlier.revision : revisionOf(spec) });
    if (byNode.size === 0) this.#byOwner.delete(owner);
    else this.#byOwner.set(owner, byNode);
  }
}
