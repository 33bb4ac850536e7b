/** Delivers modules from ModuleSources, and tells the engine what there is. */
import { isConflict } from '../../kube/finalizers.ts';
import { untilAborted, type WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Offer } from '../engine/report.ts';
import { checksum } from '../json.ts';
import { Latch, loop, runAll } from '../loop.ts';
import type { Downloaded } from '../modules/catalogue.ts';
import type { Updating } from '../releases/self-update.ts';
import { Documenter } from './documentation.ts';
import { Downloads, folderOf } from './downloads.ts';
import { offerIn } from './kinds.ts';
import { Overrides } from './overrides.ts';
import { Sources } from './sources.ts';
import { Store } from './store.ts';
import { Updates } from './updates.ts';
import { isDeliverable, View } from './view.ts';

export interface DeliveryOptions extends Updating {
  readonly downloadedDir: string;
  /** A module has another folder. */
  readonly onDownloads: () => void;
}

const RETRY_MS = 10_000;

export class Delivery {
  readonly view: View;
  readonly #options: DeliveryOptions;
  readonly #downloads: Downloads;
  readonly #overrides: Overrides;
  readonly #updates: Updates;
  readonly #documenter: Documenter;
  readonly #modules: WorkQueue<string>;
  readonly #scans: WorkQueue<string>;
  readonly #problems = new Map<string, string>();
  readonly #told = new Map<string, string>();
  readonly #started = new Latch();

  constructor(options: DeliveryOptions) {
    const { client, log, downloadedDir } = options;
    const view = (this.view = new View(options, (name) => this.wake(name)));
    const sources = new Sources(options, view);
    this.#options = options;
    this.#downloads = new Downloads(view, new Store(downloadedDir), options.onDownloads);
    this.#overrides = new Overrides(options, view, this.#downloads);
    this.#updates = new Updates(options, view, this.#downloads);
    this.#documenter = new Documenter(client, log, downloadedDir);
    this.#modules = loop(log, 'deliver the module', (name, signal) => this.#reconcile(name, signal), 8);
    this.#scans = loop(log, 'scan the ModuleSource', (name, signal) => sources.reconcile(name, signal));
  }

  /** It waits until those that are on the disk are known, and never for a registry. */
  async downloads(): Promise<readonly Downloaded[]> {
    await this.#started.opened;
    return this.#downloads.all;
  }

  offerOf(name: string): Offer | undefined {
    const { view } = this;
    const [sources, source] = [view.sourcesOf(name), view.sourceOf(name)];
    if (sources.length === 0 && !this.#downloads.activeOf(name) && !view.deployedOf(name)) return undefined;
    const { channel, name: updatePolicy } = view.followingOf(
      name,
      typeof source === 'string' ? '' : source.metadata.name,
    );
    const common = {
      availableSources: sources.map(({ metadata }) => metadata.name),
      releaseChannel: channel,
      updatePolicy,
    };
    const described = { ...common, isOverridden: !!view.overrides.get(name)?.status?.imageDigest };
    if (!view.isWanted(name))
      return { ...described, phase: 'Available', message: 'it is downloaded once it is enabled' };
    if (typeof source === 'string')
      return { ...described, phase: sources.length > 1 ? 'Conflict' : 'Unavailable', message: source };
    const waiting = view
      .releasesOf(name)
      .find(({ status }) => status?.phase === 'Pending' || status?.phase === 'Suspended');
    const problem = this.#problems.get(name) ?? waiting?.status?.message ?? offerIn(source, name)?.error;
    return { ...described, phase: problem ? 'DownloadingError' : 'Downloading', message: problem ?? '' };
  }

  wake(name?: string): void {
    for (const each of name === undefined ? [...this.view.names, ...this.#told.keys()] : [name])
      if (isDeliverable(each)) this.#modules.add(each);
    for (const { metadata } of this.view.sources.list()) this.#scans.add(metadata.name);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { engine, registry } = this.#options;
    const watching = runAll([...this.view.informers, this.#documenter], signal);
    const known = [...this.view.informers, this.#documenter, registry].map(({ synced }) => synced);
    await Promise.race([Promise.all([...known, engine.hasSettings]), untilAborted(signal)]);
    if (!signal.aborted) await Promise.allSettled(this.view.names.map((name) => this.#downloads.activate(name)));
    this.#started.open();
    for (const name of [...(await this.#downloads.store.linked().catch(() => [])), ...this.#documenter.names])
      this.wake(name);
    this.wake();
    await Promise.all([runAll([this.#modules, this.#scans], signal), watching]);
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<number> {
    const { engine, log } = this.#options;
    const [view, downloads] = [this.view, this.#downloads];
    if (!engine.plan) return Infinity;
    let problem: string | undefined;
    // Each step goes on although the one before has failed: a rollback must not wait for a registry.
    const attempt = (step: Promise<number | undefined>): Promise<number> =>
      step.then(
        (waitMs) => waitMs ?? Infinity,
        (error: unknown) => {
          if (signal.aborted || isConflict(error)) throw error;
          problem ??= messageOf(error);
          return RETRY_MS;
        },
      );
    const waits = [
      await attempt(this.#overrides.follow(name, signal)),
      await attempt(this.#updates.advance(name, signal)),
      await attempt(downloads.activate(name, signal).then(() => undefined)),
      await attempt(this.#updates.followChannel(name, signal).then(() => undefined)),
    ];
    const [active, deployed] = [downloads.activeOf(name), view.deployedOf(name)];
    if (active || !deployed) await this.#documenter.describe(name, view.isWanted(name) ? active : undefined, signal);
    const coming = view.releasesOf(name).filter(({ status }) => status?.phase === 'Pending');
    const inUse = engine.fleet.runners.get(name)?.folder.dir;
    await downloads.prune(name, [
      inUse,
      deployed && view.ledger.trialOf(deployed)?.from,
      ...[deployed ?? [], coming].flat().map(folderOf),
    ]);

    if (problem && problem !== this.#problems.get(name)) log.warn({ module: name }, `${name}: ${problem}`);
    if (problem) this.#problems.set(name, problem);
    else this.#problems.delete(name);
    const offer = checksum(this.offerOf(name));
    if (offer !== this.#told.get(name)) engine.refreshStatus(name);
    this.#told.set(name, offer);
    return Math.min(...waits);
  }
}
