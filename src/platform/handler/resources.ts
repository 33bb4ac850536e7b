/** Serves each webhook resource of one kind, and says in its status whether it does. */
import * as z from 'zod';
import { DECKHOUSE_API_VERSION } from '../../api/module.ts';
import { Informer } from '../../kube/informer.ts';
import { clusterKind, metadata, type Kind } from '../../kube/kind.ts';
import { condition, withCondition, writeStatus } from '../../kube/status.ts';
import { within, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Cluster } from '../hooks/watch.ts';
import type { JsonObject } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import type { Handlers } from '../webhooks/handlers.ts';
import { Unusable, type Load } from './load.ts';

const inForce = z.object({ version: z.literal(1), generation: z.number(), fields: z.looseObject({}) });

const resource = z.looseObject({
  metadata,
  status: z
    .object({
      observedGeneration: z.number().optional(),
      conditions: z.array(condition).optional(),
      inForce: z.unknown().optional(),
    })
    .optional(),
});

type Resource = z.infer<typeof resource>;
type InForce = z.infer<typeof inForce>;

export interface ResourcesOptions extends Cluster {
  readonly runtimeDir: string;
  /** Serves and registers an owner's handlers. With none, it forgets the owner. */
  readonly publish: (owner: string, handlers: Handlers | undefined, signal: AbortSignal) => Promise<void>;
}

interface Serving {
  readonly uid: string;
  readonly record: InForce;
  readonly handlers: Handlers;
  readonly stop: AbortController;
}

const MAX_MESSAGE = 2000;

function fieldsOf(object: Resource): JsonObject {
  const foreign = ['apiVersion', 'kind', 'metadata', 'status'];
  return Object.fromEntries(Object.entries(object).filter(([key]) => !foreign.includes(key)));
}

export class Resources {
  readonly informer: Informer<Resource>;
  readonly #kind: Kind<Resource>;
  readonly #load: Load;
  readonly #options: ResourcesOptions;
  readonly #work: WorkQueue<string>;
  readonly #serving = new Map<string, Serving>();
  /** By name, for each that has been tried: why its newest generation is not served, if it is not. */
  readonly #problems = new Map<string, string | undefined>();

  constructor(kind: string, load: Load, options: ResourcesOptions) {
    const { client, log } = options;
    this.#kind = clusterKind(DECKHOUSE_API_VERSION, kind, resource);
    this.#load = load;
    this.#options = options;
    this.#work = new WorkQueue({
      reconcile: (name, signal) => this.#reconcile(name, signal),
      onError: (name, error) => {
        if (!(error instanceof Unusable)) log.warn(`cannot follow the ${kind} ${name}: ${messageOf(error)}`);
      },
      concurrency: 8,
      firstRetryMs: 1000,
    });
    this.informer = new Informer(client, this.#kind, {
      log,
      // Replicas that disagree must not answer each other's status.
      onChange: (now, before) => {
        const isSame = (field: 'uid' | 'generation'): boolean => now?.metadata[field] === before?.metadata[field];
        if (!isSame('uid') || !isSame('generation')) this.#work.add((now ?? before)?.metadata.name ?? '');
      },
    });
  }

  get kind(): string {
    return this.#kind.kind;
  }

  get problems(): ReadonlyMap<string, string | undefined> {
    return this.#problems;
  }

  get hasTriedAll(): boolean {
    return this.informer.hasSynced && this.informer.list().every(({ metadata }) => this.#problems.has(metadata.name));
  }

  ownerOf(name: string): string {
    return `${name}.${this.#kind.plural}`;
  }

  /** True if the owner was a resource of this kind, which has gone. */
  lacks(owner: string): boolean {
    const suffix = this.ownerOf('');
    return owner.endsWith(suffix) && !this.informer.get(owner.slice(0, -suffix.length));
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.informer.run(signal), this.#work.run(signal)]);
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<void> {
    const object = this.informer.get(name);
    const before = this.#serving.get(name);
    if (before?.uid !== object?.metadata.uid) {
      this.#serving.delete(name);
      before?.stop.abort();
    }
    if (!object) {
      this.#problems.delete(name);
      return this.#options.publish(this.ownerOf(name), undefined, signal);
    }
    let problem: Unusable | undefined;
    try {
      const record = { version: 1, generation: object.metadata.generation ?? 0, fields: fieldsOf(object) } as const;
      await this.#serve(object, record, signal);
    } catch (error) {
      signal.throwIfAborted();
      problem = error instanceof Unusable ? error : new Unusable('NotRegistered', error);
      await this.#fallBack(object, signal);
    }
    await this.#report(object, problem, signal);
    if (problem) throw problem;
  }

  /** An edit that does not work must neither lift a policy nor block every request. */
  async #fallBack(object: Resource, signal: AbortSignal): Promise<void> {
    const { name } = object.metadata;
    const earlier = this.#serving.get(name)?.record ?? inForce.safeParse(object.status?.inForce).data;
    if (!earlier) return this.#options.publish(this.ownerOf(name), { admissions: [], conversions: [] }, signal);
    // If that fails too, the registration stays, and its failurePolicy decides.
    await this.#serve(object, earlier, signal).catch(async () => {
      if (!this.#serving.has(name)) await this.#options.publish(this.ownerOf(name), undefined, signal);
    });
  }

  async #serve({ metadata: { name, uid } }: Resource, record: InForce, signal: AbortSignal): Promise<void> {
    const { publish, log } = this.#options;
    const before = this.#serving.get(name);
    if (before?.record.generation === record.generation) return publish(this.ownerOf(name), before.handlers, signal);
    const stop = within(signal);
    const onPrinted = (line: string): void => log.info({ webhook: name }, `${name}: ${line}`);
    try {
      const loaded = await this.#load(record.fields, { ...this.#options, name, onPrinted, signal: stop.signal });
      const handlers = { ...loaded, source: { apiVersion: DECKHOUSE_API_VERSION, kind: this.kind, name, uid } };
      await publish(this.ownerOf(name), handlers, signal);
      this.#serving.set(name, { uid, record, handlers, stop });
      before?.stop.abort();
    } catch (error) {
      stop.abort();
      throw error;
    }
  }

  async #report(object: Resource, problem: Unusable | undefined, signal: AbortSignal): Promise<void> {
    const { client, log } = this.#options;
    const { name, uid, generation } = object.metadata;
    const record = this.#serving.get(name)?.record;
    const instead =
      record && record.generation !== generation ? `. Generation ${record.generation} stays in force` : '';
    const message = problem && problem.message.slice(0, MAX_MESSAGE) + instead;
    if (!this.#problems.has(name) || this.#problems.get(name) !== message)
      log[message ? 'error' : 'info'](
        `the ${this.kind} ${name} ${message ? `is not served: ${message}` : 'is served'}`,
      );
    this.#problems.set(name, message);
    const latest = this.informer.get(name);
    if (latest?.metadata.uid !== uid) return;
    const ready = { status: problem ? 'False' : 'True', reason: problem?.reason ?? 'Served' } as const;
    const wanted = { type: 'Ready', ...ready, message };
    const conditions = withCondition(latest.status?.conditions, wanted, new Date());
    const status = { observedGeneration: generation, conditions, inForce: record ?? latest.status?.inForce };
    await writeStatus(client, this.#kind, latest, status, FIELD_MANAGER, signal);
  }
}
