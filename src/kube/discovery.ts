/** Kinds that are known only at run time: those of a chart's objects, and those that a hook names. */
import * as z from 'zod';
import { hasStatus } from './api-error.ts';
import type { Client } from './client.ts';
import { metadata, type Kind } from './kind.ts';

/** Every field is kept. */
const anyObject = z.looseObject({ metadata: metadata.loose() });

export type AnyObject = z.infer<typeof anyObject>;

const resource = z.object({
  resource: z.string(),
  singularResource: z.string().optional(),
  shortNames: z.array(z.string()).optional(),
  scope: z.string(),
  responseKind: z.object({ kind: z.string() }).optional(),
});
const groups = z.object({
  items: z.array(
    z.object({
      metadata: z.object({ name: z.string().optional() }),
      versions: z.array(z.object({ version: z.string(), resources: z.array(resource).default([]) })).default([]),
    }),
  ),
});

interface Served {
  readonly kind: Kind<AnyObject>;
  /** In lower case. */
  readonly names: readonly string[];
}

export function anyKind(apiVersion: string, kind: string, plural: string, namespaced: boolean): Kind<AnyObject> {
  return { apiVersion, kind, plural, namespaced, schema: anyObject };
}

export class Discovery {
  readonly #client: Client;
  /** The core group is first, and in each group the preferred version. */
  #served: readonly Served[] = [];
  #reading: Promise<void> | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  /** By kind, plural or short name, in any case. A kind that is not in the cache is looked for again. */
  async find(name: string, apiVersion?: string): Promise<Kind<AnyObject> | undefined> {
    const cached = (): Kind<AnyObject> | undefined =>
      this.#served.find(
        ({ kind, names }) => names.includes(name.toLowerCase()) && (!apiVersion || kind.apiVersion === apiVersion),
      )?.kind;
    if (!cached()) await this.refresh();
    return cached();
  }

  /** Every kind, as of the last refresh. */
  get kinds(): Kind<AnyObject>[] {
    return this.#served.map(({ kind }) => kind);
  }

  refresh(): Promise<void> {
    return (this.#reading ??= Promise.all(['/api', '/apis'].map((path) => this.#read(path)))
      .then((lists) => void (this.#served = lists.flat()))
      .finally(() => (this.#reading = undefined)));
  }

  async #read(path: string): Promise<Served[]> {
    const accept = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';
    const call = { method: 'GET', path, lane: 'objects', accept, signal: undefined } as const;
    const answer = await this.#client.transport.json(call).catch((error: unknown) => {
      throw hasStatus(error, 406) ? new Error('the platform needs Kubernetes 1.30 or later', { cause: error }) : error;
    });
    return groups.parse(answer).items.flatMap(({ metadata: { name: group }, versions }) =>
      versions.flatMap(({ version, resources }) =>
        resources.flatMap(({ resource: plural, singularResource = '', shortNames = [], scope, responseKind }) => {
          if (!responseKind) return [];
          const apiVersion = group ? `${group}/${version}` : version;
          const kind = anyKind(apiVersion, responseKind.kind, plural, scope === 'Namespaced');
          return [{ kind, names: [responseKind.kind.toLowerCase(), plural, singularResource, ...shortNames] }];
        }),
      ),
    );
  }
}
