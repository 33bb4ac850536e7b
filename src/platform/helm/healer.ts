/** Notices when an object of a release has gone. */
import * as z from 'zod';
import type { AnyObject } from '../../kube/discovery.ts';
import { Informer } from '../../kube/informer.ts';
import { keyOf, type Kind } from '../../kube/kind.ts';
import { parseTyped } from '../../manifests/typed.ts';
import { within, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Cluster } from '../hooks/watch.ts';
import { valueAt } from '../json.ts';
import { listAt } from '../values/openapi.ts';
import type { ReleaseName } from './helm.ts';

const PASS_EVERY_MS = 300_000;
const SELECTION = { labelSelector: 'app.kubernetes.io/managed-by=Helm', metadataOnly: true };

const part = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.object({ name: z.coerce.string().default(''), namespace: z.string().nullish() }),
});

export interface Part {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
}

interface Guarded {
  readonly parts: readonly Part[];
  readonly onMissing: () => void;
}

export function objectsOf(
  { name, namespace }: ReleaseName,
  manifest: string,
  counts?: (object: unknown) => boolean,
): Part[] {
  const opened = (each: unknown): unknown[] =>
    /List$/.test(String(valueAt(each, 'kind'))) && valueAt(each, 'items')
      ? listAt(each, 'items').flatMap(opened)
      : [each];
  return parseTyped(`the manifest of ${name}`, manifest, 'last wins')
    .flatMap(opened)
    .filter((each) => counts?.(each) ?? true)
    .flatMap((each) => part.safeParse(each).data ?? [])
    .map(({ metadata, ...type }) => ({ ...type, name: metadata.name, namespace: metadata.namespace || namespace }));
}

/** The objects that must stay. A Job with a time to live is meant to go. */
export function partsOf(release: ReleaseName, manifest: string): Part[] {
  const stays = (each: unknown): boolean =>
    valueAt(each, 'kind') !== 'Job' || valueAt(each, 'spec', 'ttlSecondsAfterFinished') === undefined;
  return objectsOf(release, manifest, stays).filter(({ name }) => name);
}

function typeOf({ apiVersion, kind }: Pick<Part, 'apiVersion' | 'kind'>): string {
  return `${apiVersion}/${kind}`;
}

export class Healer {
  readonly #cluster: Cluster;
  readonly #signal: AbortSignal;
  readonly #guarded = new Map<string, Guarded>();
  readonly #watches = new Map<string, { readonly informer: Informer<AnyObject>; readonly stop: AbortController }>();
  readonly #checks: WorkQueue<string>;

  /** It works until the signal aborts. */
  constructor(cluster: Cluster, signal: AbortSignal) {
    this.#cluster = cluster;
    this.#signal = signal;
    this.#checks = new WorkQueue({
      reconcile: (release) => this.#check(release),
      onError: (release, error) => cluster.log.warn(`cannot check the objects of ${release}: ${messageOf(error)}`),
      concurrency: 4,
      firstRetryMs: 1000,
    });
    void this.#checks.run(signal);
  }

  /** The number of objects, by release. */
  get counts(): Record<string, number> {
    return Object.fromEntries([...this.#guarded].map(([release, { parts }]) => [release, parts.length]));
  }

  guard(release: ReleaseName, parts: readonly Part[], onMissing: () => void): void {
    this.#guarded.set(keyOf(release), { parts, onMissing });
    this.#checks.add(keyOf(release));
  }

  forget(release: ReleaseName): void {
    this.#guarded.delete(keyOf(release));
    // An upgrade guards it again soon, and its watches are kept for that.
    this.#checks.addAfter(keyOf(release), PASS_EVERY_MS);
  }

  async missing(parts: readonly Part[], signal: AbortSignal): Promise<Part[]> {
    const { client, discovery } = this.#cluster;
    const exists = async (each: Part): Promise<boolean> => {
      const kind = await discovery.find(each.kind, each.apiVersion);
      if (!kind) return false;
      const cached = this.#watchOf(kind).get(each.name, kind.namespaced ? each.namespace : undefined);
      return !!(cached ?? (await client.get(kind, each, signal)));
    };
    const found = await Promise.all(parts.map(exists));
    return parts.filter((_, index) => !found[index]);
  }

  async #check(release: string): Promise<void> {
    const guarded = this.#guarded.get(release);
    if (!guarded) return this.#dropIdleWatches();
    this.#checks.addAfter(release, PASS_EVERY_MS);
    const missing = await this.missing(guarded.parts, this.#signal);
    if (missing.length > 0 && this.#guarded.get(release) === guarded) guarded.onMissing();
  }

  #dropIdleWatches(): void {
    const used = new Set([...this.#guarded.values()].flatMap(({ parts }) => parts.map(typeOf)));
    for (const [type, { stop }] of this.#watches) {
      if (used.has(type)) continue;
      stop.abort();
      this.#watches.delete(type);
    }
  }

  #watchOf(kind: Kind<AnyObject>): Informer<AnyObject> {
    const known = this.#watches.get(typeOf(kind));
    if (known) return known.informer;
    const recheck = (name?: string): void => {
      const isHit = (each: Part): boolean => typeOf(each) === typeOf(kind) && each.name === (name ?? each.name);
      for (const [release, { parts }] of this.#guarded) if (parts.some(isHit)) this.#checks.add(release);
    };
    const informer = new Informer(this.#cluster.client, kind, {
      ...SELECTION,
      log: this.#cluster.log,
      onChange: (now, before) => !now && recheck(before?.metadata.name),
      onListed: recheck,
    });
    const stop = within(this.#signal);
    this.#watches.set(typeOf(kind), { informer, stop });
    void informer.run(stop.signal);
    return informer;
  }
}
