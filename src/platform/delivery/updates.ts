/** One module's releases: from its channel to a folder that runs, and back if that one does not work. */
import { timestamp } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { checksum } from '../json.ts';
import type { ModuleRelease } from '../releases/kinds.ts';
import type { Prepared, Trial } from '../releases/ledger.ts';
import { unmetByModule } from '../releases/requirements.ts';
import type { Updating } from '../releases/self-update.ts';
import { followModuleChannel } from './channel.ts';
import { DIGEST_ANNOTATION, folderOf, KEPT_OVERRIDE, type Downloads } from './downloads.ts';
import { checkFitness } from './fitness.ts';
import { offerIn } from './kinds.ts';
import type { View } from './view.ts';

const DISABLED_SINCE = 'fairlead.io/disabled-since';
const KEPT_DISABLED_MS = 72 * 3_600_000;
const TRIAL_POLL_MS = 250;

export class Updates {
  readonly #options: Updating;
  readonly #view: View;
  readonly #downloads: Downloads;
  /** By module: what its releases were last made from. */
  readonly #followed = new Map<string, string>();

  constructor(options: Updating, view: View, downloads: Downloads) {
    this.#options = options;
    this.#view = view;
    this.#downloads = downloads;
  }

  /** Makes the releases that its channel calls for. The registry is asked only when something has changed. */
  async followChannel(name: string, signal: AbortSignal): Promise<void> {
    const view = this.#view;
    const source = view.sourceOf(name);
    if (typeof source === 'string' || source.metadata.deletionTimestamp || !view.isWanted(name) || view.isBuiltIn(name))
      return;
    const [offer, { mode, channel }] = [offerIn(source, name), view.followingOf(name, source.metadata.name)];
    const inputsNow = (): string =>
      checksum([
        source.metadata.uid,
        offer?.checksum,
        channel,
        view
          .releasesOf(name)
          .map(({ metadata }) => metadata.uid)
          .sort(),
      ]);
    if (!offer?.version || mode === 'Ignore' || view.overrides.get(name) || this.#followed.get(name) === inputsNow())
      return;
    await followModuleChannel(view, name, source, this.#options.workDir, signal);
    this.#followed.set(name, inputsNow());
  }

  /** Gives the milliseconds until time alone may change something. */
  async advance(name: string, signal: AbortSignal): Promise<number> {
    const { engine, registry } = this.#options;
    const [view, { settings, plan }] = [this.#view, engine];
    if (!settings || !plan || view.releasesOf(name).length === 0) return Infinity;
    const expiresInMs = await this.#retire(name);
    const deployed = view.deployedOf(name);
    const trial = deployed && view.ledger.trialOf(deployed);
    if (trial && deployed.status?.phase === 'Deployed' && (await this.#watchOver(deployed, trial))) return 0;
    if (deployed && !trial && view.ledger.has(deployed, 'reinstall'))
      return this.#reinstall(deployed, signal).then(() => 0);

    const source = view.sourceOf(name);
    const holds = [
      view.isBuiltIn(name) && 'Is not needed: the module is built in',
      !view.isWanted(name) && 'Waits for the module to be enabled',
      view.overrides.get(name) && 'Waits for the ModulePullOverride to be deleted',
      trial && `Waits for ${deployed.metadata.name} to become ready`,
    ];
    const waitMs = await view.ledger.advance(
      {
        ...{ settings, current: deployed?.spec.version, releases: () => view.releasesOf(name) },
        policy: view.followingOf(name, typeof source === 'string' ? '' : source.metadata.name),
        hold: holds.find((each) => typeof each === 'string'),
        circumstances: [
          engine.configs.informer.get(name)?.spec,
          plan.enabled,
          registry.mark,
          typeof source === 'object' && [source.spec, source.status?.syncTime],
        ],
        details: ({ spec }) => ({
          unmet: unmetByModule(name, spec.version, spec.requirements, plan),
          jumps: spec.update?.versions,
        }),
        prepare: (release) => this.#prepare(release, deployed, signal),
      },
      signal,
    );
    return Math.min(waitMs, expiresInMs, trial ? TRIAL_POLL_MS : Infinity);
  }

  /** A disabled module loses the releases that wait at once, and the others after three days. */
  async #retire(name: string): Promise<number> {
    const [view, { engine }] = [this.#view, this.#options];
    const [deployed, isWanted] = [view.deployedOf(name), view.isWanted(name)];
    const since = deployed?.metadata.annotations?.[DISABLED_SINCE];
    const isGone = !isWanted && !engine.plan?.modules.get(name)?.isInstalled;
    if (deployed && isGone !== (since !== undefined))
      await view.ledger.annotate(deployed, { [DISABLED_SINCE]: isGone ? timestamp(new Date()) : null });
    if (isWanted) return Infinity;
    const leftMs = isGone && since ? Date.parse(since) + KEPT_DISABLED_MS - Date.now() : Infinity;
    const isDisabled = engine.configs.informer.get(name)?.spec.enabled === false || (isGone && !!deployed);
    for (const release of view.releasesOf(name))
      if (leftMs <= 0 || (isDisabled && release.status?.phase === 'Pending' && release !== deployed))
        await view.ledger.delete(release);
    return leftMs > 0 ? leftMs : Infinity;
  }

  async #download(
    release: ModuleRelease,
    signal: AbortSignal,
  ): Promise<Required<Pick<Prepared, 'annotations' | 'status'>>> {
    const [source, tag, began] = [this.#view.sourceOfRelease(release), folderOf(release), performance.now()];
    if (!source) throw new Error('its ModuleSource does not exist');
    const check = (folder: Parameters<typeof checkFitness>[1]): Promise<void> =>
      checkFitness(this.#options.engine, folder, signal);
    const { digest, size } = await this.#downloads.fetch(
      release.spec.moduleName,
      { source, folder: tag, tag },
      check,
      signal,
    );
    const pullDuration = `${((performance.now() - began) / 1000).toFixed(3)}s`;
    return {
      annotations: { [DIGEST_ANNOTATION]: digest, [KEPT_OVERRIDE]: null, reinstall: null },
      status: { size, pullDuration },
    };
  }

  async #prepare(release: ModuleRelease, deployed: ModuleRelease | undefined, signal: AbortSignal): Promise<Prepared> {
    const { progress } = this.#options.engine.fleet.runners.get(release.spec.moduleName) ?? {};
    // There is no point in going back to one that did not work either.
    const from = deployed && progress?.hasRun && !progress.error ? folderOf(deployed) : undefined;
    return { ...(await this.#download(release, signal)), from };
  }

  async #reinstall(release: ModuleRelease, signal: AbortSignal): Promise<void> {
    const { annotations } = await this.#download(release, signal).catch((error: unknown) => {
      throw new Error(`cannot reinstall ${release.metadata.name}: ${messageOf(error)}`, { cause: error });
    });
    await this.#view.ledger.annotate(release, annotations);
  }

  /** True once the trial is over. */
  async #watchOver(release: ModuleRelease, { since, from }: Trial): Promise<boolean> {
    const { engine, updateTimeoutMs } = this.#options;
    const [view, name] = [this.#view, release.spec.moduleName];
    const runner = engine.fleet.runners.get(name);
    const isNew = runner?.folder.origin?.version === folderOf(release);
    const isProbed = !runner?.hooks?.hasReadiness || engine.moduleObject(name)?.status?.phase === 'Ready';
    const isOvertaken =
      !view.isWanted(name) ||
      !!view.overrides.get(name) ||
      view.releasesOf(name).some((each) => view.ledger.has(each, 'force'));
    if (!from || isOvertaken || (isNew && runner.progress.hasRun && isProbed))
      return view.ledger.endTrial(release).then(() => true);
    if (Date.now() < since + updateTimeoutMs) return false;
    const cause = runner?.progress.error ?? engine.plan?.modules.get(name)?.verdict.message;
    await view.ledger.markRolledBack(
      release,
      `it was not ready within ${updateTimeoutMs / 1000} s${cause ? `: ${cause}` : ''}`,
    );
    return true;
  }
}
