/** One module's releases: from its channel to a folder that runs, and back if that one does not work. */
import { timestamp } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { checksum } from '../json.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { parseVersion } from '../releases/decide.ts';
import type { ModuleRelease } from '../releases/kinds.ts';
import { beginningOf, type Prepared, type Trial } from '../releases/ledger.ts';
import { unmetByModule } from '../releases/requirements.ts';
import type { Updating } from '../releases/self-update.ts';
import { followModuleChannel, metadataOf } from './channel.ts';
import { DIGEST_ANNOTATION, folderOf, KEPT_OVERRIDE, type Downloads } from './downloads.ts';
import { checkFitness } from './fitness.ts';
import { offerIn } from './kinds.ts';
import type { View } from './view.ts';

const DISABLED_SINCE = 'fairlead.io/disabled-since';
/** On a release that has been seen to work. */
const WORKED = 'fairlead.io/worked';
const KEPT_DISABLED_MS = 72 * 3_600_000;
const TRIAL_POLL_MS = 250;

export class Updates {
  readonly #options: Updating;
  readonly #view: View;
  readonly #downloads: Downloads;
  readonly #began = Date.now();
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
    await this.#restoreRecord(name);
    if (!settings || !plan || view.releasesOf(name).length === 0) return Infinity;
    const expiresInMs = await this.#retire(name);
    const deployed = view.deployedOf(name);
    if (deployed && !deployed.metadata.annotations?.[WORKED] && this.#stateOf(deployed).works)
      return view.ledger.annotate(deployed, { [WORKED]: 'true' }).then(() => 0);
    const trial = deployed && view.ledger.trialOf(deployed);
    if (trial && deployed.status?.phase === 'Deployed' && (await this.#watchOver(deployed, trial))) return 0;
    if (deployed && !trial && view.ledger.has(deployed, 'reinstall'))
      return this.#reinstall(deployed, signal).then(() => 0);

    const [source, lostPolicy] = [view.sourceOf(name), view.lostPolicyOf(name)];
    const holds = [
      view.isBuiltIn(name) && 'Is not needed: the module is built in',
      !view.isWanted(name) && 'Waits for the module to be enabled',
      view.overrides.get(name) && 'Waits for the ModulePullOverride to be deleted',
      deployed && lostPolicy && `Waits for the ModuleUpdatePolicy ${lostPolicy}, which does not exist`,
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
      { source, folder: tag, tag, isAnew: this.#view.ledger.has(release, 'reinstall') },
      check,
      signal,
    );
    const pullDuration = `${((performance.now() - began) / 1000).toFixed(3)}s`;
    return {
      annotations: { [DIGEST_ANNOTATION]: digest, [KEPT_OVERRIDE]: null, reinstall: null },
      status: { size, pullDuration },
    };
  }

  /** There is no point in going back to one that has never worked. */
  async #prepare(release: ModuleRelease, deployed: ModuleRelease | undefined, signal: AbortSignal): Promise<Prepared> {
    const from = deployed?.metadata.annotations?.[WORKED] ? folderOf(deployed) : undefined;
    return { ...(await this.#download(release, signal)), from };
  }

  async #reinstall(release: ModuleRelease, signal: AbortSignal): Promise<void> {
    const { annotations } = await this.#download(release, signal).catch((error: unknown) => {
      throw new Error(`cannot reinstall ${release.metadata.name}: ${messageOf(error)}`, { cause: error });
    });
    await this.#view.ledger.annotate(release, annotations);
  }

  /** With no record of what runs, the next release would pass for a first install, which waits for nothing. */
  async #restoreRecord(name: string): Promise<void> {
    const [view, active] = [this.#view, this.#downloads.activeOf(name)];
    const [version, source] = [active?.origin.version, view.sources.get(active?.origin.source ?? '')];
    if (!active || !version || !parseVersion(version) || !source || source.metadata.deletionTimestamp) return;
    if (!view.isWanted(name) || view.releasesOf(name).some((each) => folderOf(each) === version)) return;
    const annotations = { [DIGEST_ANNOTATION]: active.digest, ...beginningOf({}) };
    await view.ledger.create({
      metadata: { ...metadataOf(name, version, source, {}), annotations },
      spec: { moduleName: name, version },
    });
  }

  #stateOf(release: ModuleRelease): { readonly works: boolean; readonly obstacle?: string } {
    const [{ engine }, name] = [this.#options, release.spec.moduleName];
    const [runner, planned] = [engine.fleet.runners.get(name), engine.plan?.modules.get(name)];
    const isOwn = (folder: ModuleFolder | undefined): boolean => folder?.origin?.version === folderOf(release);
    if (!runner || !isOwn(runner.folder))
      return {
        works: false,
        obstacle:
          planned?.verdict.state !== 'on' && isOwn(planned?.plan?.folder) ? planned?.verdict.message : undefined,
      };
    const isProbed = !runner.hooks?.hasReadiness || engine.moduleObject(name)?.status?.phase === 'Ready';
    return { works: runner.progress.hasRun && isProbed, obstacle: runner.progress.error };
  }

  /** True once the trial is over. */
  async #watchOver(release: ModuleRelease, { since, from }: Trial): Promise<boolean> {
    const { updateTimeoutMs } = this.#options;
    const [view, name, { works, obstacle }] = [this.#view, release.spec.moduleName, this.#stateOf(release)];
    const isOvertaken =
      !view.isWanted(name) ||
      !!view.overrides.get(name) ||
      view.releasesOf(name).some((each) => view.ledger.has(each, 'force'));
    // The time for which no leader ran does not count against it.
    const isLate = Date.now() >= Math.max(since, this.#began) + updateTimeoutMs;
    if (works || isOvertaken || (!from && (isLate || !!obstacle)))
      return view.ledger.endTrial(release).then(() => true);
    if (!isLate) return false;
    const why = `it was not ready within ${updateTimeoutMs / 1000} s${obstacle ? `: ${obstacle}` : ''}`;
    return view.ledger.markRolledBack(release, why).then(() => true);
  }
}
