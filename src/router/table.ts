/** The router's desired state. Objects go in one at a time, and `settle` works out only the routes that they touch. */
import { isDeepStrictEqual } from 'node:util';
import type { Problem } from '../api/problem.ts';
import type { Route } from '../api/route.ts';
import { screen } from './admission.ts';
import { Claims } from './claims.ts';
import { resolveService, serviceKeyOf, type ServiceEndpoints } from './endpoints.ts';
import { modelOfRoute } from './from-route.ts';
import { Grouped } from './grouped.ts';
import type { Age, Refusal, RouteModel, ServedRoute } from './model.ts';
import { keyOf, type BackendObject, type RouterObject } from './objects.ts';
import { serveRoute } from './serve.ts';
import type { RouterSettings } from './settings.ts';
import { warningsOf } from './warnings.ts';

/** What became of one route. */
export interface Outcome {
  readonly object: Route;
  readonly model: RouteModel;
  /** Absent when it is admitted. */
  readonly refusal: Refusal | undefined;
  readonly served: ServedRoute | undefined;
  readonly warnings: readonly Problem[];
}

/** `before` is absent for a new route, and `after` for a removed one. They may be alike. */
export interface Transition {
  readonly key: string;
  readonly before: Outcome | undefined;
  readonly after: Outcome | undefined;
}

interface Entry {
  readonly object: Route;
  readonly model: RouteModel;
  readonly screening: Refusal | undefined;
}

type TableSettings = Pick<RouterSettings, 'policy' | 'allowLoopbackEndpoints'>;

export class RouteTable {
  readonly #settings: TableSettings;
  readonly #claims: Claims;
  readonly #routes = new Map<string, Entry>();
  readonly #backends = new Map<string, BackendObject>();
  readonly #routesByService = new Grouped<RouteModel>();
  readonly #backendsByService = new Grouped<BackendObject>();
  readonly #outcomes = new Map<string, Outcome>();
  readonly #touchedRoutes = new Set<string>();
  readonly #touchedServices = new Set<string>();

  constructor(settings: TableSettings) {
    this.#settings = settings;
    this.#claims = new Claims(settings.policy);
  }

  /** Adds an object, or replaces the one with its key. Only a route's age matters. */
  upsert(object: RouterObject, age: Age): void {
    const key = keyOf(object);
    if (object.kind === 'Route') {
      const old = this.#routes.get(key);
      if (isDeepStrictEqual(old?.model.age, age) && isDeepStrictEqual(old?.object, object)) return;
      const model = modelOfRoute(object, age, this.#settings.policy);
      this.#setRoute(key, { object, model, screening: screen(model, this.#settings.policy) });
    } else if (!isDeepStrictEqual(this.#backends.get(key), object)) {
      this.#setBackend(key, object);
    }
  }

  /** `key` is the object's `keyOf`. */
  remove(key: string): void {
    if (this.#routes.has(key)) this.#setRoute(key, undefined);
    else this.#setBackend(key, undefined);
  }

  /** Makes `objects` the whole state. The first route is the oldest, and of two objects with one key the first holds. */
  replaceAll(objects: readonly RouterObject[]): void {
    const keys = new Set<string>();
    let routes = 0;
    for (const object of objects) {
      const key = keyOf(object);
      if (keys.has(key)) continue;
      keys.add(key);
      this.upsert(object, { created: object.kind === 'Route' ? routes++ : 0, uid: '' });
    }
    for (const key of [...this.#routes.keys(), ...this.#backends.keys()]) if (!keys.has(key)) this.remove(key);
  }

  /** The routes that the changes since the last call may have affected. */
  settle(): Transition[] {
    const touched = this.#touchedRoutes;
    for (const key of this.#claims.settle()) touched.add(key);
    for (const service of this.#touchedServices) {
      for (const key of this.#routesByService.get(service).keys()) touched.add(key);
    }
    const resolved = new Map<string, ServiceEndpoints>();
    const transitions = [...touched].map((key) => {
      const before = this.#outcomes.get(key);
      const entry = this.#routes.get(key);
      const after = entry && this.#outcomeOf(entry, resolved);
      if (after) this.#outcomes.set(key, after);
      else this.#outcomes.delete(key);
      return { key, before, after };
    });
    touched.clear();
    this.#touchedServices.clear();
    return transitions;
  }

  #setRoute(key: string, entry: Entry | undefined): void {
    const servicesOf = ({ namespace, backends }: RouteModel): string[] =>
      backends.map(({ service }) => `${namespace}/${service}`);
    const old = this.#routes.get(key);
    if (old) for (const service of servicesOf(old.model)) this.#routesByService.delete(service, key);
    if (entry) {
      this.#routes.set(key, entry);
      for (const service of servicesOf(entry.model)) this.#routesByService.set(service, key, entry.model);
    } else {
      this.#routes.delete(key);
    }
    this.#claims.set(key, entry?.screening ? undefined : entry?.model);
    this.#touchedRoutes.add(key);
  }

  #setBackend(key: string, object: BackendObject | undefined): void {
    const old = this.#backends.get(key);
    if (old) {
      this.#backends.delete(key);
      this.#backendsByService.delete(serviceKeyOf(old), key);
      this.#touchedServices.add(serviceKeyOf(old));
    }
    if (object) {
      this.#backends.set(key, object);
      this.#backendsByService.set(serviceKeyOf(object), key, object);
      this.#touchedServices.add(serviceKeyOf(object));
    }
  }

  /** `resolved` lets the routes that share a Service resolve it once. */
  #outcomeOf({ object, model, screening }: Entry, resolved: Map<string, ServiceEndpoints>): Outcome {
    const lost = screening ?? this.#claims.refusalOf(model.key);
    if (lost) return { object, model, refusal: lost, served: undefined, warnings: [] };

    const serviceNamed = (name: string): ServiceEndpoints => {
      const key = `${model.namespace}/${name}`;
      const service =
        resolved.get(key) ??
        resolveService(name, [...this.#backendsByService.get(key).values()], this.#settings.allowLoopbackEndpoints);
      resolved.set(key, service);
      return service;
    };
    return {
      object,
      model,
      refusal: model.unservable,
      served: serveRoute(model, serviceNamed),
      warnings: model.unservable ? [] : warningsOf(object, model, serviceNamed),
    };
  }
}
