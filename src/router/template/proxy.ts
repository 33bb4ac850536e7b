/** Serves a router's table through the user's template and script, in place of the built-in HAProxy. */
import { existsSync } from 'node:fs';
import { SHOW_INFO } from '../../haproxy/commands.ts';
import type { Materials, ServedRoute } from '../model.ts';
import type { Proxy, ProxyContext, Reading } from '../observation.ts';
import type { RouterSettings, TemplateSettings } from '../settings.ts';
import { parseLabelSelector, type Selector } from '../shard.ts';
import type { RouteTable } from '../table.ts';
import type { Settlement, Transition, Verdict } from '../verdict.ts';
import { Committer } from './committer.ts';
import { idOfKey } from './effective.ts';
import { inquire, readFigures } from './figures.ts';
import { globalsOf } from './globals.ts';
import { Installer } from './installer.ts';
import { TemplateRouter } from './router.ts';
import { setUpTemplate, type Setup } from './setup.ts';
import { TemplateState } from './state.ts';
import type { Route } from './types.ts';

export class TemplateProxy implements Proxy {
  readonly routes = new Map<string, ServedRoute>();
  readonly addresses: readonly string[];
  hasStarted = false;
  readonly #context: ProxyContext;
  readonly #template: TemplateSettings;
  readonly #table: RouteTable;
  readonly #setup: Setup;
  readonly #isBlueprint: Selector;
  readonly #state = new TemplateState();
  readonly #committer: Committer;
  readonly #router: TemplateRouter;
  /** The keys of the routes that were pending when they were last looked at. */
  readonly #pending = new Set<string>();
  #materials: Materials;
  #startReloadTimer: (() => void) | undefined;

  constructor(settings: RouterSettings, template: TemplateSettings, table: RouteTable, context: ProxyContext) {
    const { log, metrics } = context;
    const { script, masterSocket, intervalMs, peerService, reloadTimeoutMs: timeoutMs } = template;
    this.#context = context;
    this.#template = template;
    this.#table = table;
    this.#materials = context.materials;
    this.addresses = settings.bindAddresses.length > 0 ? settings.bindAddresses : ['0.0.0.0'];
    this.#isBlueprint = parseLabelSelector(template.blueprints.labels);
    this.#setup = setUpTemplate(settings, template, log);

    const { renderer, workingDir, env, manager } = this.#setup;
    const installer = new Installer({
      renderer,
      reload: { script, masterSocket, workingDir, env, timeoutMs },
      globals: globalsOf(settings, manager),
      onWritten: () => this.#startReloadTimer?.(),
    });
    this.#committer = new Committer({
      ...{ state: this.#state, installer, manager, peerService, intervalMs, log },
      defaultCertificate: () => this.#materials.defaultCertificate,
      bindPorts: () => true,
      onProgress: () => this.#progress(),
      onAttempt: () => {
        let stop = metrics.writeSeconds.startTimer();
        this.#startReloadTimer = (): void => {
          stop();
          stop = metrics.reloadSeconds.startTimer();
        };
        return (reloaded) => {
          stop();
          if (reloaded && this.hasStarted) metrics.reloads.inc({ reason: 'template' });
          if (reloaded) log.info(`the proxy is ${this.hasStarted ? 'reloaded' : 'started'} from ${template.file}`);
        };
      },
    });
    const options = { state: this.#state, committer: this.#committer, dialect: renderer.dialect, log };
    this.#router = new TemplateRouter({ ...options, allowWildcardRoutes: settings.policy.allowWildcardRoutes });
    manager?.initialize(this.#router, installer.defaultCertificateFile);
  }

  get fault(): string | undefined {
    return this.#committer.fault && "the last render or reload failed: see the router's log";
  }

  /** A first attempt that fails is repeated like any other, and the router is unready until one works. */
  async start(): Promise<void> {
    await Promise.allSettled([this.#router.commit()]);
    this.hasStarted = true;
    this.#progress();
  }

  accept(settlement: Settlement): void {
    const { transitions, changes } = settlement;
    for (const [key, route] of changes) {
      if (route) this.routes.set(key, route);
      else this.routes.delete(key);
    }
    this.#state.follow(settlement, this.#table, this.#setup.renderer.dialect, this.#context.log);
    for (const transition of transitions) {
      this.#followBlueprint(transition);
      const outcomes = [transition.before, transition.after].flatMap((verdict) => verdict?.routes ?? []);
      for (const { key } of outcomes) if (this.isPending(key)) this.#pending.add(key);
    }
    if (this.#router.syncedAtLeastOnce()) void this.#router.commit();
  }

  /** The proxy reads most of these files itself, so the template's may well stay the same. */
  setMaterials(materials: Materials): void {
    this.#materials = materials;
    if (this.#router.syncedAtLeastOnce()) void this.#router.reload();
  }

  isPending(key: string): boolean {
    return this.#committer.isPending(idOfKey(key));
  }

  /** A proxy with no socket where HAProxy has its own is taken to be alive. */
  async responds(): Promise<boolean> {
    const { socketPath } = this.#setup;
    return !existsSync(socketPath) || inquire(socketPath, [SHOW_INFO]).then(Boolean, () => false);
  }

  async read(maxServers: number): Promise<Reading | undefined> {
    const { socketPath } = this.#setup;
    return existsSync(socketPath) ? readFigures(socketPath, this.routes, maxServers) : undefined;
  }

  stop(): Promise<void> {
    return this.#router.stop();
  }

  #progress(): void {
    const { metrics, onProgress, onSetback } = this.#context;
    const { fault } = this.#committer;
    metrics.reloadFailure.set(fault ? 1 : 0);
    if (fault) onSetback(new Error(fault));
    if (this.hasStarted)
      onProgress([...this.#pending].filter((key) => !this.isPending(key) && this.#pending.delete(key)));
  }

  /** A blueprint needs no host, so it counts also when it is refused. */
  #followBlueprint({ before, after }: Transition): void {
    const { namespace } = this.#template.blueprints;
    const blueprintOf = (verdict: Verdict | undefined): Route | undefined => {
      const object = verdict?.object;
      if (object?.kind !== 'Route' || !('spec' in object) || (object.metadata.namespace || 'default') !== namespace)
        return undefined;
      return this.#isBlueprint(object.metadata.labels ?? {}) ? object : undefined;
    };
    const [old, now] = [blueprintOf(before), blueprintOf(after)];
    if (now && now !== old) this.#setup.manager?.addBlueprint(now);
    if (old && !now) this.#setup.manager?.removeBlueprint(old);
  }
}
