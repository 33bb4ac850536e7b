/** The leader's loop: from folders, configs and facts to running modules, and back to their statuses. */
import { CORE_MODULE, GLOBAL, PLATFORM_NAMESPACE } from '../../api/module.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { platformSettings, type PlatformSettings } from '../../api/platform-settings.ts';
import { Informer } from '../../kube/informer.ts';
import type { KubeObject } from '../../kube/kind.ts';
import { SECRETS } from '../../kube/kinds.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { CHECKSUM_LABEL } from '../helm/helm.ts';
import { checksum, type JsonObject } from '../json.ts';
import type { ModuleObject } from '../kinds.ts';
import { Latch } from '../loop.ts';
import type { Catalogue } from '../modules/catalogue.ts';
import { platformFormat } from '../modules/folder.ts';
import { globalBase } from '../modules/layers.ts';
import type { Shelf } from '../modules/shelf.ts';
import { Configs, type InForce } from './configs.ts';
import { Fleet } from './fleet.ts';
import { COURTESY_MS } from './gates.ts';
import { GlobalRunner } from './global.ts';
import { makePlan, type Plan } from './plan.ts';
import { wasInstalled, type Offer } from './report.ts';
import { EnabledScripts } from './scripts.ts';
import { CONVERGE_QUEUE, type Services } from './services.ts';
import { Statuses, type Knowledge } from './statuses.ts';

/** A module that hangs must not keep the pod from becoming ready. */
const READY_WITHIN_MS = 60_000;

/** What the engine needs of the rest of the platform. */
export interface World {
  /** The lowest layer of the global values, and when that is whole. */
  readonly facts: () => JsonObject;
  readonly synced: () => Promise<unknown>;
  readonly offerOf: (name: string) => Offer | undefined;
  /** Called when the settings, the global values or the plan may have changed. */
  readonly onPass: () => void;
}

export class Engine {
  readonly fleet: Fleet;
  readonly configs: Configs;
  readonly #services: Services;
  readonly #shelf: Shelf;
  readonly #world: World;
  readonly #settled = new Latch();
  readonly #coreFormat = platformFormat();
  readonly #scripts: EnabledScripts;
  readonly #statuses: Statuses;
  readonly #releases: Informer<KubeObject>;
  readonly #work: WorkQueue<'decide' | 'advance'>;
  readonly #special = new Map<string, InForce>();
  #global: GlobalRunner | undefined;
  #plan: Plan | undefined;
  #settings: PlatformSettings | undefined;
  #problem: string | undefined;
  #firstPlanAt = Infinity;
  #beforeAllSince: number | undefined;
  /** The global values and the enabled set that the modules were last sent towards. */
  #goal: { readonly mark: string; readonly since: number; readonly activation: string; isReached?: true } | undefined;
  #hasConverged = false;

  constructor(services: Services, shelf: Shelf, world: World) {
    const { client, log, sandbox, version } = services;
    const wake = (): void => this.wake();
    this.#services = services;
    this.#shelf = shelf;
    this.#world = world;
    this.#work = new WorkQueue({
      reconcile: (step, signal) => (step === 'decide' ? this.#decide(signal) : this.#advance()),
      onError: (_, error) => log.error(`no module is changed for now: ${(this.#problem = messageOf(error))}`),
      firstRetryMs: 5000,
    });
    this.configs = new Configs(client, log, wake);
    this.fleet = new Fleet(services, (name) => this.changed(name));
    this.#scripts = new EnabledScripts(sandbox, wake);
    this.#statuses = new Statuses(client, log, {
      version,
      configs: this.configs.informer,
      of: (name) => this.#know(name),
    });
    this.#releases = new Informer(client, SECRETS, {
      ...{ namespace: PLATFORM_NAMESPACE, labelSelector: `owner=helm,${CHECKSUM_LABEL}`, metadataOnly: true, log },
      onChange: (now, before) =>
        this.#plan?.modules.get((now ?? before)?.metadata.labels?.name ?? '')?.verdict.state !== 'on' && wake(),
    });
  }

  get global(): GlobalRunner | undefined {
    return this.#global;
  }

  get plan(): Plan | undefined {
    return this.#plan;
  }

  /** Of the ModuleConfig `deckhouse`. Undefined while they are unknown. */
  get settings(): PlatformSettings | undefined {
    return this.#settings;
  }

  /** Resolves once the ModuleConfig `deckhouse` has been judged. */
  get hasSettings(): Promise<void> {
    return this.#settled.opened;
  }

  get catalogue(): Catalogue | undefined {
    return this.#shelf.catalogue;
  }

  refreshStatus(name: string): void {
    this.#statuses.refresh(name);
  }

  /** The Module, as it was last written. */
  moduleObject(name: string): ModuleObject | undefined {
    return this.#statuses.modules.get(name);
  }

  get hasConverged(): boolean {
    return this.#hasConverged;
  }

  get isReady(): boolean {
    return this.#hasConverged || performance.now() - this.#firstPlanAt > READY_WITHIN_MS;
  }

  wake(): void {
    this.#work.add('decide');
  }

  /** A module, or the global part, has made progress or met an error. */
  changed(name: string): void {
    this.#statuses.refresh(name);
    this.#work.add(name === GLOBAL ? 'decide' : 'advance');
  }

  /** Resolves once every hook and Helm run has ended. */
  async run(signal: AbortSignal): Promise<void> {
    const parts = [this.configs, this.#statuses, this.#releases].map((part) => part.run(signal));
    this.#shelf.follow(() => this.wake(), signal);
    const synced = [this.configs, this.#statuses.modules, this.#releases].map((each) => each.synced);
    await Promise.race([Promise.all([...synced, this.#world.synced()]), untilAborted(signal)]);
    this.wake();
    await this.#work.run(signal);
    await Promise.all([this.fleet.stop(), this.#global?.stop(), ...parts]);
  }

  #installed(): Set<string> {
    const released = this.#releases.list().map(({ metadata }) => metadata.labels?.name ?? '');
    const reported = this.#statuses.modules
      .list()
      .filter(wasInstalled)
      .map(({ metadata }) => metadata.name);
    // A release of an Application has a dot in its name, and Deckhouse's own has no folder here.
    const isModule = (name: string): boolean => !name.includes('.') && name !== CORE_MODULE;
    const isGivenUp = (name: string): boolean =>
      this.catalogue?.modules.has(name) === false &&
      !released.includes(name) &&
      this.configs.informer.get(name)?.spec.enabled === false;
    const traces = [...released, ...reported].filter((name) => isModule(name) && !this.fleet.wasRemoved(name));
    return new Set([...traces, ...this.fleet.runners.keys()].filter((name) => !isGivenUp(name)));
  }

  async #decide(signal: AbortSignal): Promise<void> {
    const installed = this.#installed();
    const core = await this.configs.resolve(CORE_MODULE, this.#coreFormat, installed.size > 0, signal);
    this.#special.set(CORE_MODULE, core);
    this.#settings = core.settings && platformSettings.parse(core.settings);
    this.#settled.open();
    this.#world.onPass();
    const { catalogue } = this.#shelf;
    if (!catalogue) return;
    for (const name of [CORE_MODULE, GLOBAL]) this.#statuses.refresh(name);

    const { shared } = catalogue;
    if (typeof shared === 'string') throw new Error(shared);
    if (this.#global?.folder.fingerprint !== shared.global.fingerprint) {
      await this.#global?.stop();
      this.#global = new GlobalRunner(this.#services, shared.global, () => this.changed(GLOBAL));
    }
    const global = this.#global;
    const config = await this.configs.resolve(GLOBAL, global.folder.settings, installed.size > 0, signal);
    this.#special.set(GLOBAL, config);
    this.#statuses.refresh(GLOBAL);
    const globalSettings = config.settings ?? global.published?.settings;
    if (!globalSettings) throw new Error(`the ModuleConfig ${GLOBAL} has never been valid: ${config.message}`);
    const folders = [...catalogue.modules.values()].flatMap(({ folder }) => folder ?? []);
    global.configure(globalBase(this.#world.facts(), shared, folders), globalSettings);
    this.#problem = undefined;

    const { published } = global;
    if (!published || this.#waitsForBeforeAll(global)) return;
    const sources = { catalogue, shared, published, installed, configs: this.configs, scripts: this.#scripts };
    const lastGroupOf = (name: string): string | undefined => this.moduleObject(name)?.properties.exclusiveGroup;
    const plan = await makePlan({ ...sources, lastGroupOf, settings: this.#settings }, signal);
    if (global.setEnabled(plan.enabled) && this.#waitsForBeforeAll(global)) return;
    await this.#follow(plan, checksum([published.values, plan.enabled]));
  }

  /** Modules would otherwise run twice. Hooks that hang or fail are not waited for. */
  #waitsForBeforeAll({ isDue }: GlobalRunner): boolean {
    this.#beforeAllSince = isDue ? (this.#beforeAllSince ?? performance.now()) : undefined;
    const left = (this.#beforeAllSince ?? -Infinity) + COURTESY_MS - performance.now();
    if (left <= 0 || this.#errorOf(GLOBAL, CONVERGE_QUEUE)) return false;
    this.#work.addAfter('decide', left);
    return true;
  }

  async #follow(plan: Plan, mark: string): Promise<void> {
    const before = this.#plan;
    for (const [name, { verdict }] of plan.modules) {
      const { state, message, isFault } = verdict;
      const was = before?.modules.get(name)?.verdict ?? { state: 'off', message: isFault ? '' : message };
      if (was.state !== state || was.message !== message)
        this.#services.log[isFault ? 'error' : 'info']({ module: name }, `${name} is ${state}: ${message}`);
    }
    await this.fleet.command(plan.modules);
    this.#plan = plan;
    this.#world.onPass();
    this.#firstPlanAt = Math.min(this.#firstPlanAt, performance.now());
    if (this.#goal?.mark !== mark)
      this.#goal = {
        mark,
        since: performance.now(),
        activation: this.#hasConverged ? 'ReloadAllModules' : 'OperatorStartup',
      };
    const objects = [...this.#statuses.modules.list(), ...this.configs.informer.list()];
    for (const name of [...plan.modules.keys(), ...objects.map(({ metadata }) => metadata.name)])
      this.#statuses.refresh(name);
    await this.#advance();
  }

  async #advance(): Promise<void> {
    if (await this.fleet.advance()) this.wake();
    if (this.fleet.hasWaiting) this.#work.addAfter('advance', 1000);
    const goal = this.#goal;
    if (!goal || goal.isReached || !this.fleet.isSettled) return;
    const { meters, log } = this.#services;
    const { activation } = goal;
    const seconds = (performance.now() - goal.since) / 1000;
    goal.isReached = this.#hasConverged = true;
    meters.convergences.inc({ activation });
    meters.convergenceSeconds.inc({ activation }, seconds);
    log.info(`the modules have settled, after ${seconds.toFixed(1)} s`);
    this.#global?.afterAll(activation);
  }

  #errorOf(owner: string, queue?: string): string | undefined {
    return this.#services.queues.list(owner).find(({ name, error }) => error && name === (queue ?? name))?.error;
  }

  #know(name: string): ReturnType<Knowledge['of']> {
    const statusOf = ({ version, message }: InForce, problem?: string): { version: string; message?: string } => ({
      version: String(version),
      message: message || (problem && `Error: ${problem}`),
    });
    const special = this.#special.get(name);
    if (special)
      return { config: statusOf(special, name === GLOBAL ? (this.#problem ?? this.#errorOf(GLOBAL)) : undefined) };
    if (!this.#plan) return undefined;
    const planned = this.#plan.modules.get(name);
    const offer = this.#world.offerOf(name);
    if (!planned && offer) {
      const verdict = { state: 'off', reason: 'NotDownloaded', message: offer.message } as const;
      const enabled = this.configs.informer.get(name)?.spec.enabled;
      const module = { offer, verdict, enabled, hooks: [], hasReadiness: false, inMaintenance: false };
      return { module, config: { message: offer.phase === 'Available' ? undefined : offer.message || undefined } };
    }
    if (!planned)
      return {
        config: { message: `Ignored: no module has this name${didYouMean(name, [...this.#plan.modules.keys()])}` },
      };
    const { verdict, candidate, config, plan } = planned;
    const runner = this.fleet.runners.get(name);
    const module = {
      offer,
      folder: plan?.folder,
      verdict,
      enabled: candidate.enabled,
      configError: config?.isInvalid ? config.message : undefined,
      progress: runner?.progress,
      blocker: this.fleet.blockerOf(name),
      hooks: runner?.hooks?.states ?? [],
      queueError: this.#errorOf(name),
      hasReadiness: runner?.hooks?.hasReadiness ?? false,
      inMaintenance: candidate.inMaintenance,
    };
    const isRefused = candidate.enabled === (verdict.state === 'off') || verdict.isFault;
    const unmet = isRefused ? verdict.message : undefined;
    return { module, config: config ? { ...statusOf(config), message: config.message || unmet } : { message: unmet } };
  }
}
