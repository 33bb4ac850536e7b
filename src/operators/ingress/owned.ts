/** Creates, repairs and deletes the objects of one kind that belong to shards. */
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/kind.ts';
import { shortHash } from '../../kube/routing.ts';
import type { Logger } from '../../telemetry/log.ts';
import { isAsDesired } from './drift.ts';
import { isOwnedBy, MANAGER, OWNER_ANNOTATION, ownerLabels } from './names.ts';
import type { Problem } from './problem.ts';
import type { Watch } from './watch.ts';

/** Undefined removes a key. Keys that are not named are other people's, and stay. */
type Marks = Readonly<Record<string, string | undefined>>;

export interface Desired {
  readonly name: string;
  readonly labels?: Marks;
  readonly annotations?: Marks;
  /** Each of these fields is replaced whole. */
  readonly body: Readonly<Record<string, unknown>>;
  /** Sent with a write, and never compared. */
  readonly fixed?: object;
}

function merged(current: Marks | undefined, wanted: Marks): Marks {
  return Object.fromEntries(Object.entries({ ...current, ...wanted }).filter(([, value]) => value !== undefined));
}

export class Owned<T extends KubeObject> {
  readonly watch: Watch<T>;
  readonly #client: Client;
  readonly #log: Logger;
  /** What the server made of the last write, so that a mutating webhook's change is not fought. */
  readonly #written = new Map<string, string>();

  constructor(client: Client, log: Logger, watch: Watch<T>) {
    this.watch = watch;
    this.#client = client;
    this.#log = log;
  }

  /** The object of that name, if it is this shard's. */
  of(shard: string, name: string): T | undefined {
    const found = this.watch.get(name);
    return found && isOwnedBy(found.metadata, shard) ? found : undefined;
  }

  /** Says so if the name is taken by an object that is not this shard's. */
  foreign(shard: string, name: string): Problem[] {
    if (!this.watch.get(name) || this.of(shard, name)) return [];
    const remedy = `delete it, or hand it over with the annotation ${OWNER_ANNOTATION}=${shard}`;
    return [{ reason: 'NameTaken', message: `the ${this.watch.describe(name)} is not this shard's: ${remedy}` }];
  }

  /** An update, since a server-side apply would keep the variables and ports that others have added. */
  async ensure(shard: string, desired: Desired, signal: AbortSignal): Promise<void> {
    const { kind, namespace } = this.watch;
    const { name, body, fixed } = desired;
    const current = this.watch.get(name);
    if (current && !isOwnedBy(current.metadata, shard)) return;
    const labels = merged(current?.metadata.labels, { ...desired.labels, ...ownerLabels(shard) });
    const annotations = merged(current?.metadata.annotations, { ...desired.annotations, [OWNER_ANNOTATION]: shard });
    const fieldsOf = (object: T): unknown[] => Object.keys(body).map((field) => Reflect.get(object, field));
    const outcome = (object: T): string => shortHash(JSON.stringify([body, fieldsOf(object)]));
    if (current && isDeepStrictEqual([labels, annotations], [current.metadata.labels, current.metadata.annotations])) {
      if (isAsDesired(Object.values(body), fieldsOf(current)) || this.#written.get(name) === outcome(current)) return;
    }
    const object = { ...fixed, ...body, metadata: { ...current?.metadata, name, namespace, labels, annotations } };
    const written = current
      ? await this.#client.update(kind, object.metadata, object, { fieldManager: MANAGER }, signal)
      : await this.#client.create(kind, object, signal);
    this.#written.set(name, outcome(written));
    this.watch.informer.observe(written);
    if (written.metadata.resourceVersion === current?.metadata.resourceVersion) return;
    this.#log.info(`IngressController/${shard}: ${current ? 'updated' : 'created'} the ${this.watch.describe(name)}`);
  }

  async remove(shard: string, name: string, signal: AbortSignal): Promise<void> {
    const current = this.of(shard, name);
    if (!current || current.metadata.deletionTimestamp) return;
    const { uid } = current.metadata;
    // The cache has the object until its watch says otherwise.
    if (this.#written.get(name) === uid) return;
    await this.#client.delete(this.watch.kind, current.metadata, { uid }, signal);
    this.#written.set(name, uid);
    this.#log.info(`IngressController/${shard}: deleted the ${this.watch.describe(name)}`);
  }
}
