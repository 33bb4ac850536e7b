/** The objects that ask for routes, with what they asked for when they were last read, and what they depend on. */
import { isDeepStrictEqual } from 'node:util';
import { secretsOf } from '../../api/references.ts';
import { Grouped } from '../grouped.ts';
import type { Membership } from '../membership.ts';
import type { RouteModel } from '../model.ts';
import { keyOf, namespaceOf, type RouteSource } from '../objects.ts';
import { TERMINATION_ANNOTATION } from './annotations.ts';
import { readIngress } from './from-ingress.ts';
import { readRoute } from './from-route.ts';
import { NONE, type Context, type Origin, type SourceReading } from './reading.ts';

/** Stands among the keys of objects for the router's default destination CA. */
export const DESTINATION_CA = 'destination CA';

export interface Source extends Origin {
  readonly object: RouteSource;
}

/** Whether two copies of an object ask for the same routes. */
export function asksTheSame(a: RouteSource, b: RouteSource): boolean {
  const wishOf = (object: RouteSource): unknown =>
    'malformed' in object ? [object.host, object.malformed] : object.spec;
  return (
    a === b ||
    (isDeepStrictEqual(wishOf(a), wishOf(b)) && isDeepStrictEqual(a.metadata.annotations, b.metadata.annotations))
  );
}

function servicesOf(routes: readonly RouteModel[]): string[] {
  return routes.flatMap(({ namespace, backends }) => backends.map(({ service }) => `${namespace}/${service}`));
}

export class Sources {
  readonly #membership: Membership;
  readonly #context: Context;
  readonly #sources = new Map<string, Source>();
  /** Only of those that are this router's. */
  readonly #readings = new Map<string, SourceReading>();
  readonly #byDependency = new Grouped<true>();
  readonly #byService = new Grouped<true>();

  constructor(membership: Membership, context: Context) {
    this.#membership = membership;
    this.#context = context;
  }

  get(key: string): Source | undefined {
    return this.#sources.get(key);
  }

  keys(): Iterable<string> {
    return this.#sources.keys();
  }

  readingOf(key: string): SourceReading | undefined {
    return this.#readings.get(key);
  }

  /** Those that their namespace's labels or their class keep out. */
  disowned(): RouteSource[] {
    const unread = [...this.#sources.values()].filter(({ key }) => !this.#readings.has(key));
    return unread.flatMap(({ object }) => (this.#membership.owns(object) ? [] : object));
  }

  allRoutes(): RouteModel[] {
    return [...this.#readings.values()].flatMap(({ routes }) => routes);
  }

  /** The keys of those whose reading depends on the object with this key. */
  dependingOn(key: string): Iterable<string> {
    return this.#byDependency.get(key).keys();
  }

  /** The keys of those that lead to the Service `namespace/name`. */
  leadingTo(service: string): Iterable<string> {
    return this.#byService.get(service).keys();
  }

  /** Adds, replaces or removes one. Its reading stays as it is until `read`. */
  set(key: string, source: Source | undefined): void {
    const old = this.#sources.get(key);
    if (old) for (const dependency of this.#dependenciesOf(old.object)) this.#byDependency.delete(dependency, key);
    if (!source) return void this.#sources.delete(key);
    this.#sources.set(key, source);
    for (const dependency of this.#dependenciesOf(source.object)) this.#byDependency.set(dependency, key, true);
  }

  /** Reads one anew, and gives the routes that it had before and has now. */
  read(key: string): { before: readonly RouteModel[]; after: readonly RouteModel[] } {
    const source = this.#sources.get(key);
    const reading = source && this.#membership.owns(source.object) ? this.#readingOf(source) : undefined;
    const [before, after] = [this.#readings.get(key)?.routes ?? NONE, reading?.routes ?? NONE];
    for (const service of servicesOf(before)) this.#byService.delete(service, key);
    for (const service of servicesOf(after)) this.#byService.set(service, key, true);
    if (reading) this.#readings.set(key, reading);
    else this.#readings.delete(key);
    return { before, after };
  }

  #readingOf(source: Source): SourceReading {
    const { object } = source;
    return object.kind === 'Ingress'
      ? readIngress(object, source, this.#context)
      : readRoute(object, source, this.#context);
  }

  #dependenciesOf(object: RouteSource): string[] {
    const keys = this.#membership.decidersOf(object);
    if ('malformed' in object) return keys;
    const namespace = namespaceOf(object.metadata);
    for (const name of secretsOf(object)) keys.push(keyOf({ kind: 'Secret', metadata: { namespace, name } }));
    const termination =
      object.kind === 'Route' ? object.spec.tls?.termination : object.metadata.annotations?.[TERMINATION_ANNOTATION];
    if (termination?.trim().toLowerCase() === 'reencrypt') keys.push(DESTINATION_CA);
    return keys;
  }
}
