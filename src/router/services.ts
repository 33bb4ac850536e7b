/** The Services that routes lead to, each with its endpoints. */
import { isDeepStrictEqual } from 'node:util';
import {
  listingOf,
  resolveService,
  unreadyCountOf,
  type EndpointRules,
  type Listing,
  type ServiceEndpoints,
} from './endpoints.ts';
import { Grouped } from './grouped.ts';
import type { BackendObject } from './objects.ts';

export type ServiceLookup = (namespace: string, name: string) => ServiceEndpoints;

export class Services {
  readonly #rules: EndpointRules;
  readonly #listings = new Map<string, Listing>();
  readonly #byService = new Grouped<Listing>();
  /** By Service, then key. They are no part of a listing, since they change no route. */
  readonly #unready = new Grouped<number>();

  constructor(rules: EndpointRules) {
    this.#rules = rules;
  }

  /** Adds, replaces or removes an object, and gives `namespace/name` of each Service that this changes. */
  set(key: string, object: BackendObject | undefined): string[] {
    const [old, listing] = [this.#listings.get(key), object && listingOf(object)];
    const unready = object ? unreadyCountOf(object) : 0;
    if (old) this.#unready.delete(old.service, key);
    if (listing && unready > 0) this.#unready.set(listing.service, key, unready);
    if (old && isDeepStrictEqual(old, listing)) return [];
    if (old) this.#byService.delete(old.service, key);
    if (listing) {
      this.#listings.set(key, listing);
      this.#byService.set(listing.service, key, listing);
    } else {
      this.#listings.delete(key);
    }
    return [old, listing].flatMap((each) => each?.service ?? []);
  }

  keys(): Iterable<string> {
    return this.#listings.keys();
  }

  /** An Endpoints only mirrors the slices, if there are any. */
  unreadyIn(service: string): number {
    const counts = [...this.#unready.get(service)];
    const ofSlices = counts.filter(([key]) => this.#listings.get(key)?.kind === 'EndpointSlice');
    return (ofSlices.length > 0 ? ofSlices : counts).reduce((sum, [, count]) => sum + count, 0);
  }

  /** It resolves each Service once, and so is good until the next `set`. */
  lookup(): ServiceLookup {
    const resolved = new Map<string, ServiceEndpoints>();
    return (namespace, name) => {
      const key = `${namespace}/${name}`;
      const service = resolved.get(key) ?? resolveService(name, this.#byService.get(key), this.#rules);
      resolved.set(key, service);
      return service;
    };
  }
}
