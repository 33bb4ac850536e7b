/** The router's desired state. Objects go in one at a time, and `settle` works out only the routes that they touch. */
import { screen } from './admission.ts';
import { ageOf, risingRanks } from './ages.ts';
import { Claims } from './claims.ts';
import { addChanges, restated, verdictOn, type Court } from './judge.ts';
import { Keyring } from './keyring.ts';
import { Membership } from './membership.ts';
import { compareAges, type Age, type Authority, type Refusal, type RouteModel, type ServedRoute } from './model.ts';
import { isRouteSource, keyOf, type RouterObject, type RouteSource } from './objects.ts';
import { ProxyRefusals } from './proxy-refusals.ts';
import { Services, type ServiceLookup } from './services.ts';
import type { AdmissionPolicy, RouterSettings } from './settings.ts';
import { asksTheSame, DESTINATION_CA, Sources } from './sources/sources.ts';
import type { Settlement, Transition, Verdict } from './verdict.ts';

export type TableSettings = Pick<
  RouterSettings,
  'policy' | 'shard' | 'defaults' | 'allowLoopbackEndpoints' | 'template'
>;

/** How much of an object's verdict must be worked out again. Each includes the ones before it. */
const REDO = { nothing: 0, verdict: 1, reading: 2 } as const;
type Redo = (typeof REDO)[keyof typeof REDO];

export class RouteTable {
  readonly #policy: AdmissionPolicy;
  readonly #membership: Membership;
  readonly #keyring: Keyring;
  readonly #services: Services;
  readonly #sources: Sources;
  readonly #claims: Claims<RouteModel>;
  readonly #proxyRefusals = new ProxyRefusals();
  readonly #verdicts = new Map<string, Verdict>();
  /** The objects that are no sources. They are kept only to say why they are not served. */
  readonly #aside = new Map<string, RouteSource>();
  readonly #touched = new Map<string, Redo>();
  readonly #touchedServices = new Set<string>();

  constructor({ policy, shard, defaults, allowLoopbackEndpoints, template }: TableSettings) {
    this.#policy = policy;
    this.#membership = new Membership(shard);
    this.#keyring = new Keyring(policy.extendedValidation);
    this.#services = new Services({ allowLoopback: allowLoopbackEndpoints, includeUdp: template?.includeUdp ?? false });
    this.#sources = new Sources(this.#membership, { policy, defaults, keyring: this.#keyring });
    this.#claims = new Claims(policy);
  }

  get destinationCa(): Authority | undefined {
    return this.#keyring.destinationCa;
  }

  /** By the keys of this router's objects, as of the last `settle`. */
  get verdicts(): ReadonlyMap<string, Verdict> {
    return this.#verdicts;
  }

  /** In the order of the routes in the object's verdict. */
  modelsOf(key: string): readonly RouteModel[] {
    return this.#sources.readingOf(key)?.routes ?? [];
  }

  /** The Routes and Ingresses that are not this router's. */
  outsiders(): RouteSource[] {
    return [...this.#aside.values(), ...this.#sources.disowned()];
  }

  /** Reads on from the name of one of the `outsiders`. */
  whyOutside(object: RouteSource): string {
    return this.#membership.whyNotOwned(object) ?? 'has just joined this shard, and waits for its Secrets';
  }

  /** How many of a Service's endpoints are not ready. */
  unreadyIn(namespace: string, service: string): number {
    return this.#services.unreadyIn(`${namespace}/${service}`);
  }

  /** Of a route that makes a claim, as of the last `settle`. */
  modelOf(routeKey: string): RouteModel | undefined {
    return this.#claims.get(routeKey);
  }

  /** It is good until the next object is given. */
  lookup(): ServiceLookup {
    return this.#services.lookup();
  }

  /** Whether an object is in the shard and of our class, by the Namespaces and IngressClasses given so far. */
  owns(object: RouteSource): boolean {
    return this.#membership.owns(object);
  }

  /** Adds an object, or replaces the one with its key. Its metadata gives its age. */
  upsert(object: RouterObject): void {
    const key = keyOf(object);
    switch (object.kind) {
      case 'Route':
      case 'Ingress':
        this.#setSource(key, object, ageOf(object.metadata));
        return this.#touch([key], REDO.nothing);
      case 'Secret':
        return this.#follow(key, this.#keyring.setSecret(key, object));
      case 'Namespace':
      case 'IngressClass':
        return this.#follow(key, this.#membership.set(key, object));
      default:
        for (const service of this.#services.set(key, object)) this.#touchedServices.add(service);
    }
  }

  /** Keeps an object out, whatever its labels say, until it is given again. */
  setAside(object: RouteSource): void {
    const key = keyOf(object);
    this.#dropSource(key);
    this.#aside.set(key, object);
  }

  /** `key` is the object's `keyOf`. */
  remove(key: string): void {
    if (/^(?:Route|Ingress) /.test(key)) return this.#dropSource(key);
    this.#follow(key, this.#keyring.setSecret(key, undefined) || this.#membership.set(key, undefined));
    for (const service of this.#services.set(key, undefined)) this.#touchedServices.add(service);
  }

  /**
   * Makes `objects` the whole state. The first route is the oldest, and of two objects with one key the first holds.
   * An object that asks for what it did before yields no transition.
   */
  replaceAll(objects: readonly RouterObject[]): void {
    const keys = new Set<string>();
    const sources: [string, RouteSource][] = [];
    for (const object of objects) {
      const key = keyOf(object);
      if (keys.has(key)) continue;
      keys.add(key);
      if (isRouteSource(object)) sources.push([key, object]);
      else this.upsert(object);
    }
    const ranks = risingRanks(sources.map(([key]) => this.#sources.get(key)?.age.created));
    sources.forEach(([key, object], index) => this.#setSource(key, object, { created: ranks[index] ?? 0, uid: '' }));
    for (const store of [this.#sources, this.#aside, this.#services, this.#keyring, this.#membership]) {
      for (const key of store.keys()) if (!keys.has(key)) this.remove(key);
    }
  }

  /** What verifies the pods of a route that re-encrypts and has no CA of its own. */
  setDestinationCa(ca: Authority | undefined): void {
    this.#follow(DESTINATION_CA, ca?.id !== this.#keyring.destinationCa?.id);
    this.#keyring.destinationCa = ca;
  }

  /** HAProxy would not load the certificate or CA with this ID, so the routes that use it are refused. */
  refuseMaterial(id: string, message: string): void {
    this.#proxyRefusals.addMaterial(id, message);
  }

  /** HAProxy refused the route's backend. That holds until its object's spec or annotations change. */
  refuseRoute(routeKey: string, message: string): void {
    const route = this.#claims.get(routeKey);
    if (!route) return;
    this.#proxyRefusals.addRoute(route, message);
    this.#touch([route.source], REDO.reading);
  }

  /** What the changes since the last call come to. */
  settle(): Settlement {
    this.#touch(
      this.#proxyRefusals.sweep(() => this.#sources.allRoutes()),
      REDO.reading,
    );
    for (const [key, redo] of this.#touched) if (redo === REDO.reading) this.#readAgain(key);
    this.#touch(
      this.#claims.settle().flatMap((key) => this.#claims.get(key)?.source ?? []),
      REDO.verdict,
    );
    for (const service of this.#touchedServices) this.#touch(this.#sources.leadingTo(service), REDO.verdict);

    const court: Court = {
      services: this.#services.lookup(),
      refusalOf: (route) => (this.#claims.get(route.key) ? this.#claims.refusalOf(route.key) : this.#faultOf(route)),
    };
    const transitions = Array.from(this.#touched, ([key, redo]) => this.#transitionOf(key, redo, court));
    const changes = new Map<string, ServedRoute | undefined>();
    for (const transition of transitions) addChanges(transition, changes);
    const services = [...this.#touchedServices];
    this.#touched.clear();
    this.#touchedServices.clear();
    return { transitions, changes, services };
  }

  #touch(keys: Iterable<string>, redo: Redo): void {
    for (const key of keys) if (redo > (this.#touched.get(key) ?? -1)) this.#touched.set(key, redo);
  }

  #follow(dependency: string, changed: boolean): void {
    if (changed) this.#touch(this.#sources.dependingOn(dependency), REDO.reading);
  }

  #setSource(key: string, object: RouteSource, age: Age): void {
    const old = this.#sources.get(key);
    if (!this.#membership.selects(object)) return old ? this.setAside(object) : void this.#aside.set(key, object);
    this.#aside.delete(key);
    const same = old && asksTheSame(old.object, object);
    const sameAge = old && compareAges(old.age, age) === 0;
    this.#sources.set(key, { key, object, age: sameAge ? old.age : age });
    if (!same || old.age.uid !== age.uid) this.#proxyRefusals.pardon(key);
    if (!same || !sameAge) this.#touch([key], REDO.reading);
  }

  #dropSource(key: string): void {
    this.#aside.delete(key);
    this.#sources.set(key, undefined);
    this.#proxyRefusals.pardon(key);
    this.#touch([key], REDO.reading);
  }

  /** What keeps a route from making a claim at all. */
  #faultOf(route: RouteModel): Refusal | undefined {
    const { refusal } = route;
    if (refusal && refusal.about !== 'tls') return refusal;
    return screen(route, this.#policy) ?? refusal ?? this.#proxyRefusals.of(route);
  }

  #readAgain(key: string): void {
    const { before, after } = this.#sources.read(key);
    const kept = before.length > 0 ? new Set(after.map((route) => route.key)) : undefined;
    for (const route of before) if (!kept?.has(route.key)) this.#claims.set(route.key, undefined);
    for (const route of after) this.#claims.set(route.key, this.#faultOf(route) ? undefined : route);
  }

  #transitionOf(key: string, redo: Redo, court: Court): Transition {
    const [source, reading, before] = [this.#sources.get(key), this.#sources.readingOf(key), this.#verdicts.get(key)];
    if (!source || !reading) {
      this.#verdicts.delete(key);
      return { key, before, after: undefined };
    }
    const after =
      before && redo === REDO.nothing ? restated(before, source.object) : verdictOn(source, reading, before, court);
    this.#verdicts.set(key, after);
    return { key, before, after };
  }
}
