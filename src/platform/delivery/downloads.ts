/** Which folder of each downloaded module runs. It fetches what this node lacks, and never gives a stale one. */
import path from 'node:path';
import type { Downloaded } from '../modules/catalogue.ts';
import { readModule, type ModuleFolder } from '../modules/folder.ts';
import { accessOf, registryValue, type Access } from '../registry/access.ts';
import { Repository, type Manifest } from '../registry/repository.ts';
import { unlessMissing } from '../registry/session.ts';
import { parseVersion } from '../releases/decide.ts';
import type { ModuleRelease } from '../releases/kinds.ts';
import { checksum } from '../json.ts';
import type { ModuleSource } from './kinds.ts';
import type { Receipt, Store } from './store.ts';
import type { View } from './view.ts';

/** On a release: what was deployed, so that another leader fetches the same. */
export const DIGEST_ANNOTATION = 'fairlead.io/digest';
/** On the deployed release: `TAG@DIGEST` of an override that goes on running once it is deleted. */
export const KEPT_OVERRIDE = 'fairlead.io/kept-override';
export const OVERRIDE_FOLDER = 'dev';

export interface Wanted {
  readonly source: ModuleSource;
  readonly folder: string;
  readonly tag: string;
  readonly digest?: string;
  /** Whatever the folder holds is replaced. */
  readonly isAnew?: boolean;
}

export function folderOf({ spec }: ModuleRelease): string {
  return `v${parseVersion(spec.version)?.version ?? ''}`;
}

export class Downloads {
  readonly store: Store;
  readonly #view: View;
  readonly #onChange: () => void;
  readonly #active = new Map<string, Downloaded>();

  constructor(view: View, store: Store, onChange: () => void) {
    this.store = store;
    this.#view = view;
    this.#onChange = onChange;
  }

  get all(): Downloaded[] {
    return [...this.#active.values()];
  }

  activeOf(name: string): Downloaded | undefined {
    return this.#active.get(name);
  }

  /** By the cluster's objects alone. */
  wantedOf(name: string): Wanted | undefined {
    const view = this.#view;
    const [override, release] = [view.overrides.get(name), view.deployedOf(name)];
    const chosen = override?.spec.source ? view.sources.get(override.spec.source) : view.sourceOf(name);
    if (override?.status?.imageDigest && typeof chosen === 'object')
      return {
        source: chosen,
        folder: OVERRIDE_FOLDER,
        tag: override.spec.imageTag,
        digest: override.status.imageDigest,
      };
    const source = release && view.sourceOfRelease(release);
    if (!source) return undefined;
    const annotations = release.metadata.annotations ?? {};
    const [tag, digest] = annotations[KEPT_OVERRIDE]?.split('@') ?? [];
    if (tag && digest) return { source, folder: OVERRIDE_FOLDER, tag, digest };
    return { source, folder: folderOf(release), tag: folderOf(release), digest: annotations[DIGEST_ANNOTATION] };
  }

  /** Fetches an image into a folder, if `check` has nothing against the module. `digest` is preferred to the tag. */
  async fetch(
    name: string,
    { source, folder, tag, digest, isAnew }: Wanted,
    check: (module: ModuleFolder) => Promise<void>,
    signal: AbortSignal,
  ): Promise<Receipt> {
    const access = this.#view.accessTo(source);
    const repository = Repository.open(access, signal).child(name);
    const pinned: Manifest | undefined = digest ? await repository.image(digest).catch(unlessMissing) : undefined;
    const origin = { source: source.metadata.name, version: tag, registry: registryValue(access) };
    const read = async (dir: string): Promise<void> => check(await readModule(dir, '', { name, origin }));
    return this.store.fetch([name, folder], repository, pinned ?? (await repository.image(tag)), read, signal, isAnew);
  }

  /** With no signal it fetches nothing. If it rejects, what ran before goes on. */
  async activate(name: string, signal?: AbortSignal): Promise<void> {
    const wanted = this.wantedOf(name);
    if (!wanted) return this.#set(name, undefined);
    const { source, folder, tag, digest } = wanted;
    const pin = checksum([folder, digest]);
    let receipt = await this.store.receiptOf(name, folder);
    if (!receipt || (digest && receipt.digest !== digest && this.#active.get(name)?.pin !== pin))
      receipt = signal && (await this.fetch(name, wanted, () => Promise.resolve(), signal));
    if (!receipt) return;
    const origin = { source: source.metadata.name, version: tag, registry: registryValue(this.#accessOf(source)) };
    await this.store.link(name, folder);
    this.#set(name, { name, dir: this.store.dirOf(name, folder), origin, digest: receipt.digest, pin });
  }

  /** Keeps the active folder, and some others. */
  async prune(name: string, others: readonly (string | undefined)[]): Promise<void> {
    const folders = [this.#active.get(name)?.dir, ...others].flatMap((each) => (each ? path.basename(each) : []));
    await this.store.prune(name, folders);
  }

  /** What is on the disk runs even if the registry mode now forbids its source. */
  #accessOf(source: ModuleSource): Access {
    try {
      return this.#view.accessTo(source);
    } catch {
      return accessOf(source.spec.registry);
    }
  }

  #set(name: string, download: Downloaded | undefined): void {
    if (checksum(download) === checksum(this.#active.get(name))) return;
    if (download) this.#active.set(name, download);
    else this.#active.delete(name);
    this.#onChange();
  }
}
