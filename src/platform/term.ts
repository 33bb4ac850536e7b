/** All that a process does while it leads. It ends only when every hook and Helm run has. */
import { CORE_MODULE } from '../api/module.ts';
import type { Client } from '../kube/client.ts';
import { Discovery } from '../kube/discovery.ts';
import type { Logger } from '../telemetry/log.ts';
import { ConfigAdmission } from './admission.ts';
import { keepAuthority } from './authority.ts';
import { MigrationDetector } from './cni/detect.ts';
import { Delivery } from './delivery/delivery.ts';
import { OwnDeployments, type Wishes } from './deployments.ts';
import { Engine } from './engine/engine.ts';
import type { Services } from './engine/services.ts';
import { Healer } from './helm/healer.ts';
import { Helm } from './helm/helm.ts';
import type { Sandbox } from './hooks/sandbox.ts';
import { HookSeries } from './hooks/series.ts';
import type { Identity } from './identity.ts';
import { merge, valueAt } from './json.ts';
import { Keepers } from './keepers.ts';
import { runAll } from './loop.ts';
import type { Meters } from './metrics.ts';
import type { Places } from './modules/catalogue.ts';
import { Shelf } from './modules/shelf.ts';
import { Packages } from './packages/packages.ts';
import { Queues } from './queues.ts';
import { RegistryMode } from './registry/mode.ts';
import { SelfUpdate } from './releases/self-update.ts';
import { Facts, PROXY_CA_SECRET, type Own } from './values/facts.ts';
import { clientConfigOf, type WebhookAddress } from './webhooks/address.ts';
import type { Handlers } from './webhooks/handlers.ts';
import { Registrar } from './webhooks/registrar.ts';
import type { WebhookServer } from './webhooks/server.ts';

export interface TermOptions extends Own, Places {
  readonly client: Client;
  readonly log: Logger;
  readonly env: NodeJS.ProcessEnv;
  readonly workDir: string;
  readonly downloadedDir: string;
  readonly scanIntervalMs: number;
  readonly updateTimeoutMs: number;
  readonly sandbox: Sandbox;
  readonly meters: Meters;
  readonly webhooks: WebhookServer;
  readonly identity: Identity;
  readonly address: WebhookAddress | undefined;
}

const UNREACHABLE =
  'its hooks are webhooks, which the API server cannot reach: give the controller --admission-url or --admission-service';

export class Term {
  readonly engine: Engine;
  readonly services: Services;
  readonly #options: TermOptions;
  readonly #signal: AbortSignal;
  readonly #shelf: Shelf;
  readonly #facts: Facts;
  readonly #registrar: Registrar;
  readonly #deployments: OwnDeployments;
  readonly #registry: RegistryMode;
  readonly #migrations: MigrationDetector;
  readonly #delivery: Delivery;
  readonly #packages: Packages;
  readonly #selfUpdate: SelfUpdate;
  readonly #flagLevel: string;

  constructor(options: TermOptions, signal: AbortSignal) {
    const { client, log, workDir, webhooks, identity, address, image, env } = options;
    const cluster = { client, log, discovery: new Discovery(client) };
    this.#options = options;
    this.#signal = signal;
    this.#flagLevel = log.level;
    this.#shelf = new Shelf(options, log, () => this.#delivery.downloads());
    this.#facts = new Facts(client, options, log, () => this.engine.wake());
    this.#deployments = new OwnDeployments(
      client,
      log,
      () => this.#wishes(),
      () => this.#selfUpdate.wake(),
    );
    const settings = (): Engine['settings'] => this.engine.settings;
    this.#registry = new RegistryMode({ client, log, image, settings, onChange: () => this.engine.wake() });
    const images = (): { image: string; pullSecrets: unknown } => ({
      image,
      pullSecrets: this.engine.global?.published?.values.imagePullSecrets,
    });
    this.#migrations = new MigrationDetector(cluster, images, () => this.engine.wake());
    this.#registrar = new Registrar(client, {
      server: {
        name: CORE_MODULE,
        clientConfig: (path) => (address ? clientConfigOf(address, identity.ca ?? '', path) : {}),
      },
      log,
      types: ['Validating', 'Mutating'],
      handlersOf: (owner) => webhooks.handlersOf(owner),
    });
    this.services = {
      ...{ ...cluster, workDir, sandbox: options.sandbox, meters: options.meters, version: options.version },
      series: new HookSeries(),
      queues: new Queues({ log, onChange: (owner) => this.engine.changed(owner) }),
      helm: new Helm(workDir, options.env),
      healer: new Healer(cluster, signal),
      kubernetesVersion: () => String(valueAt(this.#facts.values, 'discovery', 'kubernetesVersion')),
      publish: (owner, handlers) => this.#publish(owner, handlers),
    };
    this.engine = new Engine(this.services, this.#shelf, {
      facts: () => merge(this.#facts.values, this.#registry.facts, this.#migrations.facts),
      synced: () => Promise.all([this.#facts.synced, this.#registry.synced, this.#migrations.informer.synced]),
      offerOf: (name) => this.#delivery.offerOf(name),
      onPass: () => this.wake(),
    });
    const updating = { ...options, engine: this.engine, registry: this.#registry };
    this.#delivery = new Delivery({ ...updating, onDownloads: () => void this.#shelf.refresh() });
    this.#packages = new Packages({ ...updating, services: this.services });
    this.#selfUpdate = new SelfUpdate({
      ...{ ...updating, deployments: this.#deployments.informer, podImage: env.POD_NAME ? image : '' },
      offered: () => this.#delivery.view.offered,
    });
  }

  /** The settings, the plan or the isolation mode may have changed. */
  wake(): void {
    const { log } = this.#options;
    log.level = this.engine.settings?.logLevel?.toLowerCase() ?? this.#flagLevel;
    for (const part of [
      this.#deployments,
      this.#registry,
      this.#delivery,
      this.#selfUpdate,
      this.#packages.applications,
    ])
      part.wake();
  }

  repairWebhooks(): void {
    for (const owner of this.#options.webhooks.owners) this.#registrar.repair(owner);
  }

  /** Sets the gauges. */
  measure(): void {
    const { meters, queues } = this.services;
    for (const gauge of [meters.queueLength, meters.bindings, meters.snapshotObjects]) gauge.reset();
    for (const { owner, name, tasks } of queues.list())
      meters.queueLength.set({ module: owner, queue: name }, tasks.length);
    for (const runner of [this.engine.global, ...this.engine.fleet.runners.values()]) runner?.hooks?.measure();
  }

  async run(): Promise<void> {
    const { client, log, webhooks, address } = this.#options;
    const signal = this.#signal;
    const own = new ConfigAdmission(client, this.#shelf, this.engine).handlers;
    // With no address, what an earlier process registered is taken back.
    webhooks.set(CORE_MODULE, address ? own : { ...own, admissions: [] });
    this.#registrar.repair(CORE_MODULE, 0);
    const parts = [this.#shelf, this.#facts, this.#registrar, this.#deployments, this.services.queues];
    const lifeCycle = [
      this.#registry,
      this.#delivery,
      this.#selfUpdate,
      this.#packages,
      this.#migrations,
      new Keepers(this.services),
    ];
    const running = [runAll([...parts, ...lifeCycle], signal)];
    // Charts that got no CA at first would all be upgraded a moment later.
    await new Promise<void>((resolve) => {
      running.push(keepAuthority(client, PROXY_CA_SECRET, log, () => resolve(), signal).finally(resolve));
    });
    await Promise.all([...running, this.engine.run(signal)]);
  }

  #wishes(): Wishes | undefined {
    const { settings, global } = this.engine;
    if (!settings || !global?.published) return undefined;
    const wish = settings.highAvailability ?? global.published.values.highAvailability;
    return {
      highAvailability: typeof wish === 'boolean' ? wish : undefined,
      isIsolated: this.#options.sandbox.isIsolated,
    };
  }

  async #publish(owner: string, handlers: Handlers): Promise<void> {
    const { webhooks, address } = this.#options;
    if (!address && handlers.admissions.length + handlers.conversions.length > 0) throw new Error(UNREACHABLE);
    webhooks.set(owner, handlers);
    await this.#registrar.register(owner, this.#signal);
  }
}
