/** One module, from its CRDs to its removal. It has queues of its own, so it holds up no other. */
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { stageChart } from '../helm/chart.ts';
import { Release } from '../helm/release.ts';
import type { Hooks } from '../hooks/hooks.ts';
import type { Owner } from '../hooks/run.ts';
import { checkByHooks } from '../hooks/settings-check.ts';
import { checksum, type JsonObject } from '../json.ts';
import { applyCrds, readCrds } from '../modules/crds.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { Values } from '../values/values.ts';
import { NO_HANDLERS } from '../webhooks/handlers.ts';
import { Damper } from './damper.ts';
import { CONVERGE_QUEUE, loadHooks, startHooks, type Loaded, type Services } from './services.ts';

export interface Inputs {
  readonly global: JsonObject;
  readonly globalSettings: JsonObject;
  readonly base: JsonObject;
  readonly settings: JsonObject;
  readonly inMaintenance: boolean;
}

export interface Progress {
  readonly step: 'crds' | 'waiting' | 'running' | 'idle' | 'removing' | 'removed';
  /** When the step began, by `performance.now()`. */
  readonly since: number;
  /** Of the last try. */
  readonly error?: string;
  /** A run has succeeded. */
  readonly hasRun: boolean;
}

export class ModuleRunner {
  readonly folder: ModuleFolder;
  readonly values: Values;
  readonly owner: Owner;
  readonly release: Release;
  readonly #services: Services;
  readonly #onChange: () => void;
  readonly #damper = new Damper();
  #inputs: Inputs;
  #progress: Progress = { step: 'waiting', since: performance.now(), hasRun: false };
  #loaded: Loaded | undefined;
  #hasCrds = false;
  #hasHooks = false;
  #isStarted = false;
  #isOver = false;
  #isInRun = false;
  #checked: string | undefined;

  constructor(services: Services, folder: ModuleFolder, inputs: Inputs, onChange: () => void) {
    const { name, key, dir } = folder;
    this.#services = services;
    this.#onChange = onChange;
    this.#inputs = inputs;
    this.folder = folder;
    this.values = new Values(folder);
    this.values.configure(inputs.base, inputs.settings);
    this.owner = {
      name,
      dir,
      values: () => ({ global: this.#inputs.global, [key]: this.values.current }),
      configValues: () => ({ global: this.#inputs.globalSettings, [key]: this.values.settings }),
      patch: (operations) => {
        const before = checksum(this.values.current);
        this.values.patch(operations);
        if (!this.#isInRun && checksum(this.values.current) !== before) this.#request('ModuleValuesChanged');
      },
    };
    this.release = new Release(
      services,
      { name, namespace: PLATFORM_NAMESPACE },
      (target) => stageChart(folder, target),
      () => {
        this.#hasCrds = false;
        this.#damper.call(() => this.#request('ResourcesAbsent'));
      },
    );
  }

  get progress(): Progress {
    return this.#progress;
  }

  get hooks(): Hooks | undefined {
    return this.#loaded?.hooks;
  }

  get isStarted(): boolean {
    return this.#isStarted;
  }

  /** Applies the CRDs, which other modules' hooks may watch. */
  prepare(): void {
    this.#advance({ step: 'crds' });
    this.#enqueue('ModuleEnsureCRDs', async (signal) => {
      await this.#ensureCrds(signal);
      this.#advance({ step: this.#isStarted ? 'running' : 'waiting', error: undefined });
    });
  }

  start(): void {
    if (this.#isStarted) return;
    this.#isStarted = true;
    this.#request('ModuleStartup');
  }

  configure(inputs: Inputs): void {
    const before = this.#inputs;
    if (checksum(inputs) === checksum(before)) return;
    this.#inputs = inputs;
    this.values.configure(inputs.base, inputs.settings);
    if (inputs.inMaintenance) this.release.stopHealing();
    this.#request(checksum(inputs.global) === checksum(before.global) ? 'ModuleValuesChanged' : 'GlobalValuesChanged');
  }

  /** Gives the warnings of the hooks that judge settings, and throws their refusal. */
  checkSettings(settings: JsonObject, signal: AbortSignal): Promise<string[]> {
    const whole = this.folder.settings.schema?.withDefaults(settings) ?? settings;
    return checkByHooks(this.#services.sandbox, this.owner, this.#loaded?.settingsChecks ?? [], whole, signal);
  }

  /** Ends its work, and begins the removal. */
  async remove(): Promise<void> {
    if (this.#isOver) return;
    await this.#halt(() => this.hooks?.silence());
    this.#advance({ step: 'removing', error: undefined });
    this.#enqueue('ModuleDelete', (signal) => this.#delete(signal));
  }

  /** What it has installed stays. */
  async stop(): Promise<void> {
    await this.#halt(() => this.hooks?.stop());
    this.#services.series.forget(this.folder.name);
    await this.release.close();
  }

  async #halt(quieten: () => void): Promise<void> {
    this.#isOver = true;
    this.#damper.stop();
    const dropped = this.#services.queues.drop(this.folder.name);
    quieten();
    await dropped;
    this.release.stopHealing();
  }

  #advance(change: Partial<Progress>): void {
    const isNewStep = change.step !== undefined && change.step !== this.#progress.step;
    this.#progress = { ...this.#progress, ...change, ...(isNewStep && { since: performance.now() }) };
    this.#onChange();
  }

  #enqueue(title: string, work: (signal: AbortSignal) => Promise<void>): void {
    const { queues, meters } = this.#services;
    const { name } = this.folder;
    const run = (signal: AbortSignal): Promise<void> =>
      work(signal).catch((error: unknown) => {
        if (signal.aborted) throw error;
        (this.#progress.step === 'removing' ? meters.deleteErrors : meters.runErrors).inc({ module: name });
        this.#advance({ error: messageOf(error) });
        throw error;
      });
    queues.add(name, CONVERGE_QUEUE, { title, id: title, run });
  }

  #request(activation: string): void {
    if (!this.#isStarted || this.#isOver) return;
    this.#advance({ step: 'running' });
    this.#enqueue('ModuleRun', (signal) => this.#run(activation, signal));
    this.#services.queues.hurry(this.folder.name);
  }

  async #ensureCrds(signal: AbortSignal): Promise<void> {
    const { client, version } = this.#services;
    if (!this.#hasCrds) await applyCrds(client, await readCrds(this.folder.dir), version, signal);
    this.#hasCrds = true;
  }

  async #load(signal: AbortSignal): Promise<Hooks> {
    return (this.#loaded ??= await loadHooks(this.#services, this.owner, this.#onChange, signal)).hooks;
  }

  async #run(activation: string, signal: AbortSignal): Promise<void> {
    const { meters, queues } = this.#services;
    const { name } = this.folder;
    const stopTimer = meters.runSeconds.startTimer({ module: name, activation });
    await this.#ensureCrds(signal);
    const hooks = await this.#load(signal);
    const installed = await hooks.alone(() => {
      this.#isInRun = true;
      return this.#converge(hooks, activation, signal).finally(() => (this.#isInRun = false));
    }, signal);
    stopTimer();
    if (checksum(this.values.current) !== installed)
      this.#damper.call(() => this.#request('AfterHelmHooksChangeModuleValues'));
    const hasMore = queues.list(name).some((queue) => queue.name === CONVERGE_QUEUE && queue.tasks.length > 1);
    this.#advance({ step: hasMore ? 'running' : 'idle', error: undefined, hasRun: true });
  }

  /** Gives the checksum of the values that Helm had. */
  async #converge(hooks: Hooks, activation: string, signal: AbortSignal): Promise<string> {
    const { name, hasChart } = this.folder;
    const settings = checksum(this.values.settings);
    if (this.#checked !== settings) await this.checkSettings(this.values.settings, signal);
    this.#checked = settings;
    if (!this.#hasHooks) await startHooks(this.#services, name, hooks, signal);
    this.#hasHooks = true;
    await hooks.runStage('beforeHelm', activation, signal);
    const installed = checksum(this.values.current);
    if (hasChart && !this.#inputs.inMaintenance) {
      this.values.checkForHelm();
      const stopTimer = this.#services.meters.helmSeconds.startTimer({ module: name, activation });
      await this.release.converge(this.owner.values(), signal).finally(stopTimer);
    }
    await hooks.runStage('afterHelm', activation, signal);
    return installed;
  }

  async #delete(signal: AbortSignal): Promise<void> {
    const { publish, log } = this.#services;
    const { name } = this.folder;
    const exists = await this.release.exists(signal);
    // A module that has installed nothing must go although its hooks are broken.
    const hooks = await this.#load(signal).catch((error: unknown) => {
      if (exists || signal.aborted) throw error;
      log.warn({ module: name }, `${name}: it is removed without its hooks: ${messageOf(error)}`);
      return undefined;
    });
    // A webhook must not refuse its own module's removal.
    await publish(name, { admissions: [], conversions: hooks?.handlers.conversions ?? [] });
    if (hooks?.has('beforeDeleteHelm') || hooks?.has('afterDeleteHelm')) await hooks.watch(signal, 'leaving');
    if (exists) {
      await hooks?.runStage('beforeDeleteHelm', 'ModuleDelete', signal);
      await this.release.uninstall(signal);
    }
    await hooks?.runStage('afterDeleteHelm', 'ModuleDelete', signal);
    await publish(name, NO_HANDLERS);
    log.info({ module: name }, `${name}: removed`);
    this.#advance({ step: 'removed', error: undefined });
  }
}
