/** Follows the tag of each ModulePullOverride. */
import { parseDuration } from '../../api/duration.ts';
import { timestamp, writeStatus } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import type { Updating } from '../releases/self-update.ts';
import { KEPT_OVERRIDE, OVERRIDE_FOLDER, type Downloads } from './downloads.ts';
import { checkFitness } from './fitness.ts';
import { PULL_OVERRIDES, type ModuleSource, type PullOverride } from './kinds.ts';
import type { View } from './view.ts';

const [DEFAULT_INTERVAL_MS, LEAST_INTERVAL_MS] = [15_000, 1000];
const RENEW = 'renew';

export class Overrides {
  readonly #options: Updating;
  readonly #view: View;
  readonly #downloads: Downloads;
  readonly #scans = new Map<string, { readonly inputs: string; readonly dueAt: number }>();

  constructor(options: Updating, view: View, downloads: Downloads) {
    this.#options = options;
    this.#view = view;
    this.#downloads = downloads;
  }

  /** Gives the milliseconds until the next look at the tag. */
  async follow(name: string, signal: AbortSignal): Promise<number> {
    const override = this.#view.overrides.get(name);
    if (!override) return (this.#scans.delete(name), Infinity);
    const { metadata, spec } = override;
    const source = this.#sourceOf(override);
    const reachedBy = typeof source === 'string' ? source : source.spec;
    const inputs = checksum([metadata.uid, spec, reachedBy, this.#options.registry.mark]);
    let scan = this.#scans.get(name);
    const isRenewed = metadata.annotations?.[RENEW] !== undefined;
    if (scan?.inputs !== inputs || scan.dueAt <= Date.now() || isRenewed) {
      await this.#report(
        override,
        typeof source === 'string' ? { message: source } : await this.#pull(override, source, signal),
        signal,
      );
      if (isRenewed)
        this.#view.overrides.observe(
          await this.#options.client.patch(PULL_OVERRIDES, metadata, { metadata: { annotations: { [RENEW]: null } } }),
        );
      const intervalMs = Math.max(parseDuration(spec.scanInterval ?? '') || DEFAULT_INTERVAL_MS, LEAST_INTERVAL_MS);
      this.#scans.set(name, (scan = { inputs, dueAt: Date.now() + intervalMs }));
    }
    await this.#noteOnRelease(name);
    return scan.dueAt - Date.now();
  }

  #sourceOf({ metadata: { name }, spec }: PullOverride): ModuleSource | string {
    const view = this.#view;
    if (view.isBuiltIn(name)) return 'The module is built in';
    if (!view.isWanted(name)) return 'The module is not enabled';
    const source = spec.source
      ? (view.sources.get(spec.source) ?? `${spec.source} does not exist`)
      : view.sourceOf(name);
    return typeof source === 'string' ? `The module has no source: ${source}` : source;
  }

  async #pull(
    { metadata: { name }, spec, status }: PullOverride,
    source: ModuleSource,
    signal: AbortSignal,
  ): Promise<PullOverride['status']> {
    const wanted = { source, folder: OVERRIDE_FOLDER, tag: spec.imageTag };
    try {
      const { digest } = await this.#downloads.fetch(
        name,
        wanted,
        (folder) => checkFitness(this.#options.engine, folder, signal),
        signal,
      );
      return {
        message: 'Ready',
        ...(digest !== status?.imageDigest && { imageDigest: digest, updatedAt: timestamp(new Date()) }),
      };
    } catch (error) {
      signal.throwIfAborted();
      return { message: messageOf(error).slice(0, 2000) };
    }
  }

  /** Once the override has been deleted, only the release can say what goes on running. */
  async #noteOnRelease(name: string): Promise<void> {
    const [override, release] = [this.#view.overrides.get(name), this.#view.deployedOf(name)];
    const digest = override?.status?.imageDigest;
    if (!override || !release || (!digest && !override.spec.rollback)) return;
    const kept = override.spec.rollback ? undefined : `${override.spec.imageTag}@${digest ?? ''}`;
    if (release.metadata.annotations?.[KEPT_OVERRIDE] !== kept)
      await this.#view.ledger.annotate(release, { [KEPT_OVERRIDE]: kept ?? null });
  }

  async #report(override: PullOverride, change: PullOverride['status'], signal: AbortSignal): Promise<void> {
    const written = await writeStatus(
      this.#options.client,
      PULL_OVERRIDES,
      override,
      { ...override.status, ...change },
      FIELD_MANAGER,
      signal,
    );
    if (written) this.#view.overrides.observe(written);
  }
}
