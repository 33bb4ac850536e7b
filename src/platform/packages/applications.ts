/** Applications, from install to removal. */
import { stat } from 'node:fs/promises';
import path from 'node:path';
import { setFinalizer } from '../../kube/finalizers.ts';
import { Informer } from '../../kube/informer.ts';
import { keyOf } from '../../kube/kind.ts';
import { withCondition, writeStatus, type Condition } from '../../kube/status.ts';
import type { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { Store } from '../delivery/store.ts';
import { unlessAbsent } from '../documents.ts';
import { Damper } from '../engine/damper.ts';
import type { Services } from '../engine/services.ts';
import { checksum, type JsonObject } from '../json.ts';
import { FIELD_MANAGER, FINALIZERS } from '../kinds.ts';
import { loop } from '../loop.ts';
import { retryDelayMs } from '../queues.ts';
import { registryValue } from '../registry/access.ts';
import { Repository } from '../registry/repository.ts';
import { unmetByModule } from '../releases/requirements.ts';
import type { Updating } from '../releases/self-update.ts';
import { readBundle, requirementsOf } from './bundle.ts';
import { wishOf, type PackageCatalogue } from './catalogue.ts';
import { Instance, platformOf, releaseOf, type Download } from './instance.ts';
import { APPLICATIONS, type Application, type PackageVersion } from './kinds.ts';
import type { Repositories } from './repositories.ts';

export interface ApplicationsOptions extends Updating {
  readonly services: Services;
  readonly downloadedDir: string;
  readonly catalogue: PackageCatalogue;
  readonly repositories: Repositories;
}

interface State {
  readonly damper: Damper;
  instance?: Instance;
  /** What the instance was made of, and what it last ran with. */
  origin?: string;
  inputs?: string;
  /** How to run what has last worked again. */
  good?: { readonly origin: string; readonly download: Download; readonly settings: JsonObject };
  /** A change that has failed, and has been replaced by that. */
  refused?: { readonly inputs: string; readonly setback: Setback; readonly until: number };
  failures: number;
}

const [UNSCALED_POLL_MS, SCALED_POLL_MS] = [2000, 30_000];
/** Each try of a change that has failed may restart the pods twice. */
const REFUSED_MS = 600_000;

class Setback extends Error {
  readonly reason: string;

  constructor(reason: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.reason = reason;
  }
}

function as(reason: string): (error: unknown) => never {
  return (error) => {
    throw new Setback(reason, error);
  };
}

export class Applications {
  readonly informer: Informer<Application>;
  readonly work: WorkQueue<string>;
  readonly #options: ApplicationsOptions;
  /** No module's name starts with a dot. */
  readonly #store: Store;
  readonly #states = new Map<string, State>();

  constructor(options: ApplicationsOptions) {
    const { client, log, catalogue } = options;
    this.#options = options;
    this.#store = new Store(path.join(options.downloadedDir, '.applications'));
    this.work = loop(log, 'run the Application', (key, signal) => this.#reconcile(key, signal), 16);
    this.informer = new Informer(client, APPLICATIONS, {
      log,
      onChange: (now, before) => {
        if (now?.metadata.generation === before?.metadata.generation && now?.metadata.uid === before?.metadata.uid)
          return;
        for (const { metadata, spec } of [now ?? [], before ?? []].flat()) {
          this.work.add(keyOf(metadata));
          catalogue.work.add(spec.packageName);
        }
      },
    });
  }

  wake(): void {
    for (const { metadata } of this.informer.list()) this.work.add(keyOf(metadata));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#states.keys()].map((key) => this.#forget(key)));
  }

  async #forget(key: string): Promise<void> {
    const state = this.#states.get(key);
    this.#states.delete(key);
    state?.damper.stop();
    await state?.instance?.stop();
  }

  async #reconcile(key: string, signal: AbortSignal): Promise<number | undefined> {
    const { client, engine, services } = this.#options;
    const [namespace, name = ''] = key.split('/');
    const found = this.informer.get(name, namespace);
    if (!found) return this.#forget(key).then(() => undefined);
    if (found.metadata.deletionTimestamp) {
      const release = releaseOf(found);
      const instance = await this.#leaving(found, signal);
      await (instance?.remove(signal) ??
        (found.status?.conditions && release.name.length <= 53 ? services.helm.uninstall(release, signal) : undefined));
      await this.#forget(key);
      await this.#store.prune(release.name, []);
      return setFinalizer(client, APPLICATIONS, found, FINALIZERS.application, false).then(() => undefined);
    }
    if (!engine.plan) return undefined;
    const application = await setFinalizer(client, APPLICATIONS, found, FINALIZERS.application, true);
    if (!application) return undefined;
    const state = this.#states.get(key) ?? { damper: new Damper(), failures: 0 };
    this.#states.set(key, state);
    const setback = await this.#install(application, state, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return error instanceof Setback ? error : new Setback('InstallFailed', error);
    });
    if (setback) await this.#keepGood(application, state, signal);
    const unscaled = await state.instance?.unscaled(signal);
    await this.#report(application, state, setback, unscaled, signal);
    state.failures = setback ? state.failures + 1 : 0;
    return setback ? retryDelayMs(state.failures) : unscaled ? UNSCALED_POLL_MS : SCALED_POLL_MS;
  }

  #versionOf(application: Application, version?: string): PackageVersion {
    const wish = { ...wishOf(application), ...(version && { version }) };
    const [only, ...others] = this.#options.catalogue.find(wish);
    if (!only)
      throw new Setback(
        'VersionNotFound',
        `no scan has found ${wish.name} ${wish.version}${wish.repository ? ` in ${wish.repository}` : ''}`,
      );
    if (others.some(({ spec }) => spec.packageRepositoryName !== only.spec.packageRepositoryName))
      throw new Setback(
        'RepositoryAmbiguous',
        'several repositories have this version: set spec.packageRepositoryName',
      );
    return only;
  }

  async #download(application: Application, { spec }: PackageVersion, signal: AbortSignal): Promise<Download> {
    const { repositories } = this.#options;
    const { packageName: name, packageVersion: version, packageRepositoryName } = spec;
    const repository = repositories.informer.get(packageRepositoryName);
    if (!repository) throw new Error(`the PackageRepository ${packageRepositoryName} does not exist`);
    const [access, place] = [repositories.accessTo(repository), [releaseOf(application).name, checksum(spec)] as const];
    const [from, dir] = [Repository.open(access, signal).child(name), this.#store.dirOf(...place)];
    if (!(await this.#store.receiptOf(...place)))
      await this.#store.fetch(place, from, await from.image(version), readBundle, signal);
    if (await stat(path.join(dir, 'crds')).catch(unlessAbsent)) throw new Error('an Application may have no CRDs');
    return { ...(await readBundle(dir)), dir, name, version, registry: registryValue(access) };
  }

  #instanceOf(application: Application, state: State, download: Download): Instance {
    const again = (): void =>
      state.damper.call(() => ((state.inputs = undefined), this.work.add(keyOf(application.metadata))));
    return new Instance(this.#options.services, application, download, again);
  }

  /** What runs is replaced only by a version that is downloaded, and whose requirements and settings fit. */
  async #install(application: Application, state: State, signal: AbortSignal): Promise<undefined> {
    const { engine, repositories, registry } = this.#options;
    const [{ plan }, { metadata, spec }, version] = [engine, application, this.#versionOf(application)];
    if (!plan) return undefined;
    const origin = checksum([
      metadata.uid,
      version.spec,
      repositories.informer.get(version.spec.packageRepositoryName)?.spec.registry,
      registry.mark,
    ]);
    const [settings, platform] = [spec.settings ?? {}, platformOf(plan)];
    const inputs = checksum([origin, settings, platform]);
    if (state.inputs === inputs) return undefined;
    if (state.refused?.inputs === inputs && Date.now() < state.refused.until) throw state.refused.setback;
    const instance =
      (state.origin === origin && state.instance) ||
      this.#instanceOf(
        application,
        state,
        await this.#download(application, version, signal).catch(as('DownloadFailed')),
      );
    const unmet = unmetByModule('', '', requirementsOf(instance.download), plan);
    if (unmet) throw new Setback('RequirementsNotMet', unmet);
    await Promise.resolve()
      .then(() => instance.configure(settings))
      .catch(as('SettingsInvalid'));
    if (instance !== state.instance) await state.instance?.stop();
    Object.assign(state, { instance, origin, inputs });
    await instance.converge(platform, signal).catch((error: unknown) => {
      state.inputs = undefined;
      const { good } = state;
      const isSame = good?.download.dir === instance.download.dir && checksum(good.settings) === checksum(settings);
      if (!good || isSame) throw error;
      state.refused = { inputs, setback: new Setback('RolledBack', error), until: Date.now() + REFUSED_MS };
      throw state.refused.setback;
    });
    state.good = { origin, download: instance.download, settings };
    await this.#store.prune(releaseOf(application).name, [path.basename(instance.download.dir)]);
  }

  /** While the spec cannot be had, what has last worked is run and healed. */
  async #keepGood(application: Application, state: State, signal: AbortSignal): Promise<void> {
    const [{ good }, { engine, log }] = [state, this.#options];
    if (!good || !engine.plan || state.inputs !== undefined) return;
    if (state.instance?.download.dir !== good.download.dir) {
      await state.instance?.stop();
      Object.assign(state, { instance: this.#instanceOf(application, state, good.download), origin: good.origin });
    }
    state.inputs = '';
    state.instance?.configure(good.settings);
    await state.instance?.converge(platformOf(engine.plan), signal).catch((error: unknown) => {
      signal.throwIfAborted();
      state.inputs = undefined;
      log.warn(`cannot run the Application ${keyOf(application.metadata)} as it was: ${messageOf(error)}`);
    });
  }

  /** One that was deleted while no leader ran still has its hooks, if its version can be had. */
  async #leaving(application: Application, signal: AbortSignal): Promise<Instance | undefined> {
    const [key, installed] = [keyOf(application.metadata), application.status?.version];
    const state = this.#states.get(key) ?? { damper: new Damper(), failures: 0 };
    this.#states.set(key, state);
    const revive = async (): Promise<Instance> => {
      const download = await this.#download(application, this.#versionOf(application, installed), signal);
      const instance = this.#instanceOf(application, state, download);
      instance.configure(application.spec.settings ?? {});
      return instance;
    };
    if (installed) state.instance ??= await revive().catch(() => (signal.throwIfAborted(), undefined));
    return state.instance;
  }

  async #report(
    { metadata, status: old }: Application,
    state: State,
    setback: Setback | undefined,
    unscaled: string | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const latest = this.informer.get(metadata.name, metadata.namespace);
    if (latest?.metadata.uid !== metadata.uid) return;
    const version = setback ? old?.version : state.instance?.download.version;
    const failed = setback && { reason: setback.reason, message: setback.message.slice(0, 2000) };
    const scaling = unscaled === undefined ? undefined : { reason: 'WaitingForPods', message: unscaled };
    const problems = {
      Installed: version ? undefined : failed,
      ConfigurationApplied: failed,
      Scaled: version ? scaling : failed,
      Ready: failed ?? scaling,
    };
    const conditions = Object.entries(problems).reduce<Condition[]>(
      (all, [type, problem]) =>
        withCondition(all, { type, status: problem ? 'False' : 'True', reason: type, ...problem }, new Date()),
      latest.status?.conditions ?? [],
    );
    const status = { observedGeneration: metadata.generation, version, conditions };
    const written = await writeStatus(this.#options.client, APPLICATIONS, latest, status, FIELD_MANAGER, signal);
    if (written) this.informer.observe(written);
  }
}
