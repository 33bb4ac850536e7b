/** The routes and Services that a template is rendered from. What it gives out never changes, so `===` tells what has. */
import { isDeepStrictEqual } from 'node:util';
import { Grouped } from '../grouped.ts';
import type { RouteTable } from '../table.ts';
import type { Settlement } from '../verdict.ts';
import { aliasOfRoute, serviceWeightsOf } from './alias.ts';
import { effectiveRoute, endpointTableOf, idOfKey } from './effective.ts';
import { ServiceUnit, type Dialect, type Endpoint, type Log, type Route, type ServiceAliasConfig } from './types.ts';

export interface Placed {
  readonly route: Route;
  readonly alias: ServiceAliasConfig;
}

export interface StateListener {
  onRoute(id: string): void;
  onService(id: string): void;
}

export class TemplateState {
  listener: StateListener | undefined;
  readonly #routes = new Map<string, Placed>();
  readonly #endpoints = new Map<string, readonly Endpoint[]>();
  readonly #users = new Grouped<true>();
  /** Each is made when it is first asked for. */
  readonly #units = new Map<string, ServiceUnit | undefined>();

  get routes(): ReadonlyMap<string, Placed> {
    return this.#routes;
  }

  get units(): Map<string, ServiceUnit> {
    return new Map(Array.from(this.#units.keys(), (id) => [id, this.#unitOf(id)]));
  }

  unit(id: string): ServiceUnit | undefined {
    return this.#units.has(id) ? this.#unitOf(id) : undefined;
  }

  /** The Route must have been checked, and have its effective host. */
  setRoute(id: string, route: Route | undefined): void {
    const old = this.#routes.get(id)?.route;
    if (isDeepStrictEqual(old, route)) return;
    const [before, after] = [old, route].map((each) => (each ? [...serviceWeightsOf(each).keys()] : []));
    for (const service of before ?? []) this.#users.delete(service, id);
    for (const service of after ?? []) this.#users.set(service, id, true);
    for (const service of [before ?? [], after ?? []].flat()) this.#outdate(service);
    this.#place(id, route);
  }

  /** With undefined, the Service stays only while a route leads to it. */
  setEndpoints(id: string, endpoints: readonly Endpoint[] | undefined): void {
    if (isDeepStrictEqual(this.#endpoints.get(id), endpoints)) return;
    if (endpoints) this.#endpoints.set(id, endpoints);
    else this.#endpoints.delete(id);
    this.#outdate(id);
    for (const user of this.#users.get(id).keys()) this.#place(user, this.#routes.get(user)?.route);
    this.listener?.onService(id);
  }

  /** Takes over what a table has just worked out. */
  follow({ transitions, services: touched }: Settlement, table: RouteTable, dialect: Dialect, log: Log): void {
    const surroundings = { services: table.lookup(), defaultCa: table.destinationCa?.id };
    for (const id of touched) {
      const [namespace = '', name = ''] = id.split('/');
      const service = surroundings.services(namespace, name);
      const exists = service.ports !== undefined || service.endpoints.length > 0;
      this.setEndpoints(id, exists ? endpointTableOf(service, dialect) : undefined);
    }
    for (const { before, after } of transitions) {
      const [earlier, kept] = [before, after].map((each) => new Set(each?.routes.map(({ key }) => key)));
      for (const key of earlier ?? []) if (!kept?.has(key)) this.setRoute(idOfKey(key), undefined);
      if (!after) continue;
      for (const { key, served } of after.routes) {
        const model = served && table.modelOf(key);
        const route = model && effectiveRoute(model, after.object, surroundings);
        if (model && !route && !earlier?.has(key))
          log.warn(`${key} is left out: a template's routes each need a host and a path`);
        this.setRoute(idOfKey(key), route);
      }
    }
  }

  #place(id: string, route: Route | undefined): void {
    const old = this.#routes.get(id);
    const placed = route && { route, alias: aliasOfRoute(route, (service) => this.#endpoints.get(service) ?? []) };
    if (old?.route === route && isDeepStrictEqual(old?.alias, placed?.alias)) return;
    if (placed) this.#routes.set(id, placed);
    else this.#routes.delete(id);
    this.listener?.onRoute(id);
  }

  #outdate(id: string): void {
    if (this.#endpoints.has(id) || this.#users.get(id).size > 0) this.#units.set(id, undefined);
    else this.#units.delete(id);
  }

  #unitOf(id: string): ServiceUnit {
    const unit = this.#units.get(id) ?? new ServiceUnit(id, this.#endpoints.get(id), this.#users.get(id).keys());
    this.#units.set(id, unit);
    return unit;
  }
}
