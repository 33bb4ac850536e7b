/** The RouterInterface of the library. Its routes go through the same table as those of `fairlead router`. */
import { describeIssues, parseLeniently } from '../../api/lenient.ts';
import { objectMeta } from '../../api/fields.ts';
import { routeSchema } from '../../api/route.ts';
import type { Authority } from '../model.ts';
import { keyOf } from '../objects.ts';
import { DEFAULT_POLICY, DEFAULT_SETTINGS } from '../settings.ts';
import { RouteTable } from '../table.ts';
import type { Committer } from './committer.ts';
import { idOfRoute } from './effective.ts';
import type { TemplateState } from './state.ts';
import {
  BLUEPRINT_POOL_NAMESPACE,
  SERVICE_ALIAS_CONFIG_STATUS_SAVED,
  type Dialect,
  type Endpoint,
  type Log,
  type Route,
  type RouterInterface,
  type ServiceAliasConfig,
  type ServiceUnit,
} from './types.ts';

/** @internal */
export interface TemplateRouterOptions {
  readonly state: TemplateState;
  /** Absent for a router that drives no proxy. */
  readonly committer?: Committer;
  readonly dialect: Dialect;
  readonly allowWildcardRoutes: boolean;
  readonly log: Log;
  readonly onStop?: () => void;
}

export class TemplateRouter implements RouterInterface {
  readonly #options: TemplateRouterOptions;
  readonly #state: TemplateState;
  readonly #table: RouteTable;
  /** By key, each route that was given, and why it is left out if it is. */
  readonly #given = new Map<string, string | undefined>();
  #synced = false;

  /** @internal */
  constructor(options: TemplateRouterOptions) {
    const { state, committer, allowWildcardRoutes } = options;
    this.#options = options;
    this.#state = state;
    this.#table = new RouteTable({ ...DEFAULT_SETTINGS, policy: { ...DEFAULT_POLICY, allowWildcardRoutes } });
    state.listener = committer;
  }

  /** The routes that are served, by `namespace:name`. */
  get state(): Map<string, ServiceAliasConfig> {
    const { committer } = this.#options;
    return new Map(
      Array.from(this.#state.routes, ([id, { alias }]) => {
        const saved = committer ? !committer.isPending(id) : this.#synced;
        return [id, saved ? { ...alias, status: SERVICE_ALIAS_CONFIG_STATUS_SAVED } : alias];
      }),
    );
  }

  /** By `namespace/name`. */
  get serviceUnits(): Map<string, ServiceUnit> {
    return this.#state.units;
  }

  syncedAtLeastOnce(): boolean {
    return this.#synced;
  }

  createServiceUnit(id: string): void {
    this.#state.setEndpoints(id, this.#state.unit(id)?.endpointTable ?? []);
  }

  findServiceUnit(id: string): ServiceUnit | undefined {
    return this.#state.unit(id);
  }

  addEndpoints(id: string, endpoints: readonly Endpoint[]): void {
    this.#state.setEndpoints(
      id,
      endpoints.map((endpoint) => ({ ...endpoint })),
    );
  }

  deleteEndpoints(id: string): void {
    if (this.#state.unit(id)) this.#state.setEndpoints(id, []);
  }

  /** As `deleteEndpoints`, and the Service goes too once no route leads to it. */
  deleteServiceUnit(id: string): void {
    this.#state.setEndpoints(id, undefined);
  }

  addRoute(route: Route): void {
    const { metadata, spec } = route;
    if (metadata.namespace === BLUEPRINT_POOL_NAMESPACE)
      return this.#state.setRoute(idOfRoute(route), structuredClone(route));
    const key = keyOf({ kind: 'Route', metadata });
    const { data, error } = parseLeniently(routeSchema, {
      apiVersion: 'route.openshift.io/v1',
      kind: 'Route',
      metadata,
      spec,
    });
    if (data) this.#table.upsert(data);
    else {
      const named = parseLeniently(objectMeta, metadata).data;
      if (!named) return this.#options.log.warn(`${JSON.stringify(key)} is refused: ${describeIssues(error)}`);
      this.#table.upsert({ kind: 'Route', metadata: named, host: '', malformed: describeIssues(error) });
    }
    this.#settle();
  }

  removeRoute(route: Route): void {
    const { metadata } = route;
    if (metadata.namespace === BLUEPRINT_POOL_NAMESPACE) return this.#state.setRoute(idOfRoute(route), undefined);
    this.#table.remove(keyOf({ kind: 'Route', metadata }));
    this.#settle();
  }

  hasRoute(route: Route): boolean {
    return this.#state.routes.has(idOfRoute(route));
  }

  /** Why a route that was added is left out, such as `HostAlreadyClaimed: …`. */
  refusalOf({ metadata }: Route): string | undefined {
    return this.#given.get(keyOf({ kind: 'Route', metadata }));
  }

  filterNamespaces(namespaces: ReadonlySet<string>): void {
    const isKept = (id: string): boolean => namespaces.has(id.slice(0, id.indexOf('/')));
    for (const key of this.#given.keys()) if (!isKept(key.slice('Route '.length))) this.#table.remove(key);
    this.#settle();
    for (const id of this.#state.units.keys()) if (!isKept(id)) this.deleteServiceUnit(id);
  }

  commit(): Promise<void> {
    const { committer } = this.#options;
    if (!this.#synced) {
      committer?.outdate('files');
      committer?.hurry();
    }
    this.#synced = true;
    return committer?.commit() ?? Promise.resolve();
  }

  reload(): Promise<void> {
    const { committer } = this.#options;
    committer?.outdate('due');
    return committer?.commit() ?? Promise.resolve();
  }

  /** Stops following files, and runs the script with `ROUTER_SHUTDOWN=true`. */
  async stop(): Promise<void> {
    this.#options.onStop?.();
    await this.#options.committer?.stop();
  }

  /** @internal */
  setDestinationCa(ca: Authority | undefined): void {
    this.#table.setDestinationCa(ca);
    this.#settle();
  }

  #settle(): void {
    const { dialect, log } = this.#options;
    const settlement = this.#table.settle();
    this.#state.follow(settlement, this.#table, dialect, log);
    for (const { key, after } of settlement.transitions) {
      const refusal = after?.routes[0]?.refusal;
      const message = refusal && `${refusal.reason}: ${refusal.message}`;
      if (message && message !== this.#given.get(key)) log.warn(`${key} is refused, with ${message}`);
      if (after) this.#given.set(key, message);
      else this.#given.delete(key);
    }
  }
}
