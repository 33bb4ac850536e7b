/** The ConfigManager for HAProxy templates. It follows the reloads, and hands each change to the running process. */
import path from 'node:path';
import { messageOf } from '../../../telemetry/errors.ts';
import { aliasOfRoute } from '../alias.ts';
import type {
  ConfigManager,
  ConfigManagerOptions,
  Endpoint,
  Route,
  RouterEventType,
  RouterInterface,
  ServiceAliasConfig,
} from '../types.ts';
import { BUILT_IN_BLUEPRINTS, checkedBlueprint, poolOf, poolSizeOf } from './blueprints.ts';
import { SPARE_SERVER_NAME } from './declarations.ts';
import { LiveProcess, type Reload } from './live-process.ts';

const DEFAULTS = { commitInterval: 3_600_000, poolSize: 10, spareServers: 5 };
const LONGEST_TIMER_MS = 2 ** 31 - 1;

class HAProxyConfigManager implements ConfigManager {
  readonly #options: ConfigManagerOptions;
  /** By their blueprint's name. */
  readonly #pools = new Map<string, readonly Route[]>();
  #router: RouterInterface | undefined;
  #certsFolder = '';
  /** The reload that is under way. */
  #loading: Reload | undefined;
  /** Undefined unless the last reload has worked. */
  #process: LiveProcess | undefined;
  #commitTimer: NodeJS.Timeout | undefined;

  constructor(options: ConfigManagerOptions) {
    this.#options = options;
    for (const blueprint of BUILT_IN_BLUEPRINTS) this.#setPool(blueprint, poolOf(blueprint, this.#poolSize));
    for (const blueprint of options.blueprintRoutes ?? []) this.addBlueprint(blueprint);
  }

  get #poolSize(): number {
    return this.#options.blueprintRoutePoolSize ?? DEFAULTS.poolSize;
  }

  initialize(router: RouterInterface, certPath: string): void {
    this.#router = router;
    this.#certsFolder = path.dirname(certPath);
    for (const pool of this.#pools.values()) for (const route of pool) router.addRoute(route);
  }

  addBlueprint(route: Route): void {
    const warn = (what: string): void =>
      this.#options.log?.warn(`the blueprint ${JSON.stringify(route.metadata.name)} ${what}`);
    let pool: Route[] = [];
    try {
      pool = poolOf(checkedBlueprint(route), poolSizeOf(route, warn) ?? this.#poolSize);
    } catch (error) {
      warn(`is refused: ${messageOf(error)}`);
    }
    this.#setPool(route, pool);
  }

  removeBlueprint(route: Route): void {
    this.#setPool(route, []);
  }

  register(id: string, route: Route): void {
    this.#loading?.routes.set(id, this.#aliasOf(route));
  }

  async addRoute(id: string, routingKey: string, route: Route): Promise<void> {
    // With the endpoints that its Services have now, so that no request finds its backend empty.
    const alias = { ...this.#aliasOf(route), routingKeyName: routingKey };
    if (alias.isWildcard && !this.#options.wildcardRoutesAllowed) throw new Error('wildcardRoutesAllowed is off');
    await this.#changing().setRoute(id, alias);
  }

  async removeRoute(id: string): Promise<void> {
    await this.#changing().setRoute(id, undefined);
  }

  async replaceRouteEndpoints(
    id: string,
    old: readonly Endpoint[],
    endpoints: readonly Endpoint[],
    weight: number,
  ): Promise<void> {
    await this.#changing().replaceEndpoints(id, { old, endpoints, weight }, (service) => this.#endpointsOf(service));
  }

  removeRouteEndpoints(id: string, endpoints: readonly Endpoint[]): Promise<void> {
    return this.replaceRouteEndpoints(id, endpoints, [], 0);
  }

  notify(event: RouterEventType): void {
    const { connectionInfo, dialect = 'current' } = this.#options;
    const site = { socketPath: connectionInfo.replace(/^unix:\/\//, ''), certsFolder: this.#certsFolder, dialect };
    const loaded = this.#loading;
    this.close();
    this.#loading = event === 'reload-start' ? { began: new Date(), routes: new Map() } : undefined;
    if (event === 'reload-end')
      this.#process = new LiveProcess(site, loaded ?? { began: new Date(0), routes: new Map() });
  }

  serverTemplateName(): string {
    return this.#spareCount > 0 ? SPARE_SERVER_NAME : '';
  }

  serverTemplateSize(): string {
    return this.#spareCount > 0 ? String(this.#spareCount) : '';
  }

  generateDynamicServerNames(): string[] {
    return Array.from({ length: this.#spareCount }, (_, index) => `${SPARE_SERVER_NAME}-${index + 1}`);
  }

  close(): void {
    clearTimeout(this.#commitTimer);
    this.#commitTimer = this.#process = undefined;
  }

  get #spareCount(): number {
    return this.#options.maxDynamicServers ?? DEFAULTS.spareServers;
  }

  #endpointsOf(service: string): readonly Endpoint[] {
    return this.#router?.findServiceUnit(service)?.endpointTable ?? [];
  }

  #aliasOf(route: Route): ServiceAliasConfig {
    return aliasOfRoute(route, (service) => this.#endpointsOf(service));
  }

  /** The commit interval counts from the first change since a reload. */
  #changing(): LiveProcess {
    const router = this.#router;
    if (!router || !this.#process) throw new Error('HAProxy has not been loaded, or its last reload failed');
    const waitMs = Math.min(this.#options.commitInterval ?? DEFAULTS.commitInterval, LONGEST_TIMER_MS);
    this.#commitTimer ??= setTimeout(() => void (router.reload ? router.reload() : router.commit()), waitMs).unref();
    return this.#process;
  }

  /** The slots that are in use stay until the reload that this asks for. */
  #setPool({ metadata: { name } }: Route, pool: readonly Route[]): void {
    const old = this.#pools.get(name) ?? [];
    this.#pools.set(name, pool);
    if (pool.length === 0) this.#pools.delete(name);
    for (const route of old.slice(pool.length)) this.#router?.removeRoute(route);
    for (const route of pool) this.#router?.addRoute(route);
    if (this.#router?.syncedAtLeastOnce()) void this.#router.commit();
  }
}

export function newHAProxyConfigManager(options: ConfigManagerOptions): ConfigManager {
  return new HAProxyConfigManager(options);
}
