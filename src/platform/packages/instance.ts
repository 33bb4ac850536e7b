/** One Application with one downloaded version: its values, its hooks and its release. */
import { keyOf } from '../../kube/kind.ts';
import type { Plan } from '../engine/plan.ts';
import { loadHooks, startHooks, type Services } from '../engine/services.ts';
import { objectsOf, type Part } from '../helm/healer.ts';
import type { ReleaseName } from '../helm/helm.ts';
import { Release } from '../helm/release.ts';
import type { Hooks } from '../hooks/hooks.ts';
import type { Owner } from '../hooks/run.ts';
import { checksum, objectAt, valueAt, type JsonObject } from '../json.ts';
import { Values } from '../values/values.ts';
import { NO_HANDLERS } from '../webhooks/handlers.ts';
import { schemasOf, stagePackage, type Bundle } from './bundle.ts';
import type { Application } from './kinds.ts';

export interface Download extends Bundle {
  readonly dir: string;
  readonly name: string;
  readonly version: string;
  /** As modules get it. */
  readonly registry: JsonObject & { readonly base: string };
}

const KEY = 'values';
const MAX_RELEASE_NAME = 53;
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];

export function releaseOf({ metadata: { name, namespace = '' } }: Application): ReleaseName {
  return { name: `${namespace}.${name}`, namespace, isConfined: true };
}

/** The global values. Helm stores them in the Application's namespace, so the platform's own secrets are left out. */
export function platformOf({ circumstances: { global }, enabled }: Plan): JsonObject {
  const images = objectAt(global, 'modulesImages');
  const modulesImages = { ...images, registry: { ...objectAt(images, 'registry'), dockercfg: undefined } };
  return { ...global, modulesImages, internal: undefined, enabledModules: enabled };
}

export class Instance {
  readonly download: Download;
  readonly #services: Services;
  readonly #name: ReleaseName;
  readonly #schemas: ReturnType<typeof schemasOf>;
  readonly #values: Values;
  readonly #owner: Owner;
  readonly #release: Release;
  #hooks: Hooks | undefined;
  #isStarted = false;
  #parts: readonly Part[] = [];

  /** `onChange` asks for another run. */
  constructor(services: Services, application: Application, download: Download, onChange: () => void) {
    const [name, { dir }] = [releaseOf(application), download];
    if (name.name.length > MAX_RELEASE_NAME)
      throw new Error(`the namespace and the name may have ${MAX_RELEASE_NAME - 1} characters together`);
    this.download = download;
    this.#services = services;
    this.#name = name;
    this.#schemas = schemasOf(download);
    this.#values = new Values({ key: KEY, ...this.#schemas });
    this.#release = new Release(
      services,
      name,
      (target) => stagePackage(download.name, dir, target),
      onChange,
      (manifest) => this.#confine(manifest),
    );
    this.#owner = {
      ...{
        name: name.name,
        dir,
        env: { APPLICATION_NAME: application.metadata.name, APPLICATION_NAMESPACE: name.namespace },
      },
      values: () => this.#values.current,
      configValues: () => this.#values.settings,
      patch: (operations) => {
        const before = checksum(this.#values.current);
        this.#values.patch(
          operations.map((each) => ({ ...each, path: `/${KEY}${each.path}`, from: `/${KEY}${each.from ?? ''}` })),
        );
        if (checksum(this.#values.current) !== before) onChange();
      },
    };
  }

  /** Throws if they do not fit the schema. */
  configure(settings: JsonObject): void {
    const { schema } = this.#schemas.settings;
    schema?.check('spec.settings', schema.withDefaults(settings));
    this.#values.configure(this.download.defaults, settings);
  }

  async converge(platform: JsonObject, signal: AbortSignal): Promise<void> {
    const hooks = await this.#load(signal);
    await hooks.alone(async () => {
      if (!this.#isStarted) await startHooks(this.#services, this.#name.name, hooks, signal);
      this.#isStarted = true;
      await hooks.runStage('beforeHelm', 'Application', signal);
      this.#values.checkForHelm();
      this.#parts = await this.#release.converge(
        { ...this.#values.current, Application: this.#described(), Platform: platform },
        signal,
      );
      await hooks.runStage('afterHelm', 'Application', signal);
    }, signal);
  }

  /** The first workload that lacks ready pods, in words. */
  async unscaled(signal: AbortSignal): Promise<string | undefined> {
    const { client, discovery } = this.#services;
    for (const part of this.#parts.filter(
      ({ apiVersion, kind }) => apiVersion === 'apps/v1' && WORKLOADS.includes(kind),
    )) {
      const kind = await discovery.find(part.kind, part.apiVersion);
      const object = kind && (await client.get(kind, part, signal));
      const status = objectAt(object, 'status');
      const wanted = Number(valueAt(object, 'spec', 'replicas') ?? status.desiredNumberScheduled ?? 1);
      const [ready, updated] = [
        status.readyReplicas ?? status.numberReady,
        status.updatedReplicas ?? status.updatedNumberScheduled ?? wanted,
      ];
      const count = Math.min(Number(ready ?? 0), Number(updated));
      if (count < wanted || (wanted > 0 && status.observedGeneration !== object?.metadata.generation))
        return `the ${part.kind} ${part.name} has ${count} of ${wanted} pods up to date and ready`;
    }
    return undefined;
  }

  async remove(signal: AbortSignal): Promise<void> {
    await this.#silence();
    // Hooks that cannot be loaded have never run.
    const hooks = await this.#load(signal).catch(() => (signal.throwIfAborted(), undefined));
    if (hooks?.has('beforeDeleteHelm') || hooks?.has('afterDeleteHelm')) await hooks.watch(signal, 'leaving');
    await hooks?.runStage('beforeDeleteHelm', 'Application', signal);
    await this.#release.uninstall(signal);
    await hooks?.runStage('afterDeleteHelm', 'Application', signal);
    await this.#services.publish(this.#name.name, NO_HANDLERS);
  }

  /** The release stays. */
  async stop(): Promise<void> {
    await this.#silence();
    this.#hooks?.stop();
    this.#services.series.forget(this.#name.name);
    await this.#release.close();
  }

  #silence(): Promise<void> {
    this.#hooks?.silence();
    return this.#services.queues.drop(this.#name.name);
  }

  async #load(signal: AbortSignal): Promise<Hooks> {
    return (this.#hooks ??= (await loadHooks(this.#services, this.#owner, () => undefined, signal)).hooks);
  }

  #described(): JsonObject {
    const { name, version, digests, registry } = this.download;
    const Images = Object.fromEntries(
      Object.entries(digests).map(([image, digest]) => [image, `${registry.base}/${name}@${String(digest)}`]),
    );
    const { schema } = this.#schemas.settings;
    return {
      Instance: { Name: this.#name.name.slice(this.#name.namespace.length + 1), Namespace: this.#name.namespace },
      Package: { Name: name, Version: version, Images, Registry: registry },
      Settings: schema?.withDefaults(this.#values.settings) ?? this.#values.settings,
    };
  }

  /** Whoever may create an Application must not reach beyond its namespace by it. */
  async #confine(manifest: string): Promise<void> {
    for (const part of objectsOf(this.#name, manifest)) {
      const kind = await this.#services.discovery.find(part.kind, part.apiVersion);
      if (!kind) throw new Error(`the cluster has no kind ${part.kind} in ${part.apiVersion}`);
      if (!kind.namespaced || part.namespace !== this.#name.namespace)
        throw new Error(
          `an Application may have objects only in its own namespace, and this has the ${part.kind} ${kind.namespaced ? keyOf(part) : part.name}`,
        );
    }
  }
}
