/** Typed reads and writes of single objects. */
import * as z from 'zod';
import { findCluster } from './access.ts';
import { unlessGone } from './api-error.ts';
import { dialTcp, type Address, type Dial } from './connections.ts';
import { collectionPath, parseObject, type Kind, type Ref } from './kind.ts';
import { LEASES } from './kinds.ts';
import { Transport, type Call } from './transport.ts';

export { ApiError, hasStatus } from './api-error.ts';
export type { Ref };

export interface NewObject {
  readonly metadata: Partial<Ref> & Readonly<Record<string, unknown>>;
  readonly [field: string]: unknown;
}

export interface ApplyOptions {
  readonly fieldManager: string;
  readonly subresource?: string;
}

export interface PatchOptions extends Partial<ApplyOptions> {
  readonly type?: 'merge' | 'json' | 'strategic-merge';
}

export interface DeleteOptions {
  /** Another object of that name is spared, with a 409. */
  readonly uid?: string;
  readonly propagationPolicy?: 'Foreground' | 'Background' | 'Orphan';
}

const answer = z.looseObject({
  metadata: z.looseObject({ deletionTimestamp: z.string().optional(), finalizers: z.array(z.string()).optional() }),
});
const applied = z.looseObject({ metadata: z.looseObject({}).optional() });

type Answer = z.infer<typeof answer>;

/** Each method throws an ApiError if it fails, or the signal's reason. A namespace that is left out is the client's. */
export class Client {
  readonly transport: Transport;
  readonly namespace: string;

  constructor(transport: Transport, namespace: string) {
    this.transport = transport;
    this.namespace = namespace;
  }

  get address(): Address {
    return this.transport.address;
  }

  async get<T>(kind: Kind<T>, ref: Ref, signal?: AbortSignal): Promise<T | undefined> {
    const found = await this.#send(kind, { method: 'GET', path: this.#path(kind, ref), signal }).catch(unlessGone);
    return found && parseObject(kind, found);
  }

  async create<T>(kind: Kind<T>, object: NewObject, signal?: AbortSignal): Promise<T> {
    const path = collectionPath(kind, object.metadata.namespace || this.namespace);
    const body = { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
    return parseObject(kind, await this.#send(kind, { method: 'POST', path, body, signal }));
  }

  /** Server-side apply, forced: fields that this manager set before and now leaves out are removed. */
  async apply<T>(kind: Kind<T>, ref: Ref, object: object, options: ApplyOptions, signal?: AbortSignal): Promise<T> {
    const metadata = { ...applied.parse(object).metadata, name: ref.name };
    const written = await this.#send(kind, {
      method: 'PATCH',
      path: this.#path(kind, ref, options.subresource),
      query: { fieldManager: options.fieldManager, force: 'true' },
      contentType: 'application/apply-patch+yaml',
      body: { ...object, apiVersion: kind.apiVersion, kind: kind.kind, metadata },
      signal,
    });
    return parseObject(kind, written);
  }

  /** A JSON merge patch by default. With `metadata.resourceVersion`, it fails with 409 if the object has changed since. */
  async patch<T>(
    kind: Kind<T>,
    ref: Ref,
    body: object,
    { subresource, fieldManager, type = 'merge' }: PatchOptions = {},
    signal?: AbortSignal,
  ): Promise<T> {
    const path = this.#path(kind, ref, subresource);
    const contentType = `application/${type}-patch+json`;
    const query = { fieldManager };
    const written = await this.#send(kind, { method: 'PATCH', path, query, contentType, body, signal });
    return parseObject(kind, written);
  }

  /** Writes a whole object. It fails with 409 if the object has changed since its `metadata.resourceVersion`. */
  async update<T>(
    kind: Kind<T>,
    ref: Ref,
    object: object,
    { subresource, fieldManager }: Partial<ApplyOptions> = {},
    signal?: AbortSignal,
  ): Promise<T> {
    const path = this.#path(kind, ref, subresource);
    const body = { ...object, apiVersion: kind.apiVersion, kind: kind.kind };
    return parseObject(kind, await this.#send(kind, { method: 'PUT', path, query: { fieldManager }, body, signal }));
  }

  /** Gives the object if finalizers hold it. */
  async delete<T>(
    kind: Kind<T>,
    ref: Ref,
    { uid, propagationPolicy }: DeleteOptions = {},
    signal?: AbortSignal,
  ): Promise<T | undefined> {
    const body = uid || propagationPolicy ? { preconditions: uid && { uid }, propagationPolicy } : undefined;
    const left = await this.#send(kind, { method: 'DELETE', path: this.#path(kind, ref), body, signal }).catch(
      unlessGone,
    );
    // Some kinds answer with the object even when it has gone.
    return left?.metadata.deletionTimestamp && left.metadata.finalizers?.length ? parseObject(kind, left) : undefined;
  }

  close(): void {
    this.transport.close();
  }

  #path(kind: Kind<unknown>, { name, namespace }: Ref, subresource?: string): string {
    // With no name the path would be the collection's, and a delete would empty it.
    if (!name) throw new Error(`a ${kind.kind} needs a name`);
    const path = `${collectionPath(kind, namespace || this.namespace)}/${encodeURIComponent(name)}`;
    return subresource ? `${path}/${subresource}` : path;
  }

  async #send(kind: Kind<unknown>, call: Omit<Call, 'lane'>): Promise<Answer> {
    return answer.parse(await this.transport.json({ ...call, lane: kind === LEASES ? 'leases' : 'objects' }));
  }
}

/** Finds the cluster and checks that its credentials can be read. It sends nothing, so the server may be away. */
export async function connect(env: NodeJS.ProcessEnv, dial: Dial = dialTcp, context?: string): Promise<Client> {
  const access = findCluster(env, undefined, context);
  access.trust();
  await Promise.all([access.credentials.token(), access.credentials.certificate()]);
  return new Client(new Transport(access, dial), env.POD_NAMESPACE || access.namespace || 'default');
}
