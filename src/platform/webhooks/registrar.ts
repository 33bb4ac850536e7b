/** Keeps the API server's webhook configurations and its CRDs' conversions in line with the handlers. */
import type { Client } from '../../kube/client.ts';
import { DEFINITIONS } from '../../kube/crds.ts';
import { anyKind, type AnyObject } from '../../kube/discovery.ts';
import { Informer } from '../../kube/informer.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { covers } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import type { Admission, Handlers } from './handlers.ts';
import {
  configurationKind,
  configurationName,
  configurationOf,
  conversionPatch,
  OWNER_ANNOTATION,
  SERVER_LABEL,
  type Server,
} from './registration.ts';

export interface RegistrarOptions {
  readonly server: Server;
  readonly log: Logger;
  /** A process with no such handlers needs no right to their configurations. */
  readonly types: readonly Admission['type'][];
  /** Undefined for an owner that is not known, whose registration stays. */
  readonly handlersOf: (owner: string) => Handlers | undefined;
}

/** By then each replica has loaded the edit that another has registered, and does not undo it. */
const REPAIR_AFTER_MS = 1000;
const WRITER = { fieldManager: FIELD_MANAGER };
const WHOLE_DEFINITIONS = anyKind(DEFINITIONS.apiVersion, DEFINITIONS.kind, DEFINITIONS.plural, false);

function ownerOf(object: KubeObject | undefined): string | undefined {
  return object?.metadata.annotations?.[OWNER_ANNOTATION];
}

export class Registrar {
  readonly #client: Client;
  readonly #options: RegistrarOptions;
  readonly #configurations: ReadonlyMap<Admission['type'], Informer<AnyObject>>;
  readonly #definitions: Informer<AnyObject>;
  readonly #repairs: WorkQueue<string>;

  constructor(client: Client, options: RegistrarOptions) {
    const { server, log, types } = options;
    const watch = (kind: Kind<AnyObject>): Informer<AnyObject> =>
      new Informer(client, kind, {
        labelSelector: `${SERVER_LABEL}=${server.name}`,
        log,
        onChange: (now, before) => [ownerOf(now), ownerOf(before)].forEach((owner) => owner && this.repair(owner)),
      });
    this.#client = client;
    this.#options = options;
    this.#configurations = new Map(types.map((type) => [type, watch(configurationKind(type))]));
    this.#definitions = watch(WHOLE_DEFINITIONS);
    this.#repairs = new WorkQueue({
      reconcile: (owner, signal) => this.register(owner, signal),
      onError: (owner, error) => log.warn(`cannot register the webhooks of ${owner}: ${messageOf(error)}`),
      concurrency: 4,
      firstRetryMs: 500,
    });
  }

  get #informers(): Informer<AnyObject>[] {
    return [...this.#configurations.values(), this.#definitions];
  }

  repair(owner: string, afterMs = REPAIR_AFTER_MS): void {
    this.#repairs.addAfter(owner, afterMs);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([...this.#informers, this.#repairs].map((part) => part.run(signal)));
  }

  /** It writes only what differs. */
  async register(owner: string, signal: AbortSignal): Promise<void> {
    if (this.#informers.some(({ hasSynced }) => !hasSynced))
      await Promise.race([Promise.all(this.#informers.map(({ synced }) => synced)), untilAborted(signal)]);
    signal.throwIfAborted();
    const handlers = this.#options.handlersOf(owner);
    if (handlers && !handlers.isStarting) await this.#admit(owner, handlers, signal);
    if (handlers) await this.#convert(owner, handlers, signal);
  }

  async #admit(owner: string, handlers: Handlers, signal: AbortSignal): Promise<void> {
    const { server } = this.#options;
    const name = configurationName(server.name, owner);
    for (const [type, informer] of this.#configurations) {
      const [wanted, actual] = [configurationOf(server, owner, handlers, type), informer.get(name)];
      if (!wanted && actual) await this.#client.delete(configurationKind(type), { name }, {}, signal);
      else if (wanted && !covers(actual, wanted))
        informer.observe(await this.#client.apply(configurationKind(type), { name }, wanted, WRITER, signal));
    }
  }

  async #convert(owner: string, { conversions }: Handlers, signal: AbortSignal): Promise<void> {
    const { server } = this.#options;
    const wanted = new Set(conversions.map(({ crdName }) => crdName));
    const held = this.#definitions.list().filter((definition) => ownerOf(definition) === owner);
    for (const name of new Set([...wanted, ...held.map(({ metadata }) => metadata.name)])) {
      const patch = conversionPatch(server, name, wanted.has(name) ? owner : undefined);
      const actual = this.#definitions.get(name) ?? (await this.#client.get(WHOLE_DEFINITIONS, { name }, signal));
      if (!actual) throw new Error(`the cluster has no CustomResourceDefinition ${name}`);
      const rival = this.#rivalAt(actual, owner);
      if (rival) throw new Error(`${name} is converted already, by ${rival}`);
      if (!covers(actual, patch)) await this.#client.patch(WHOLE_DEFINITIONS, { name }, patch, WRITER, signal);
    }
  }

  /** Two owners of one CRD would undo each other's patches for ever. */
  #rivalAt(definition: AnyObject, owner: string): string | undefined {
    const [server, holder] = [definition.metadata.labels?.[SERVER_LABEL], ownerOf(definition)];
    const isOwn = server === this.#options.server.name && holder === owner;
    return server && !isOwn ? `${holder ?? 'a handler'} in ${server}` : undefined;
  }
}
