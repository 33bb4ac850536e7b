/** Which route has which pooled backend in one HAProxy process, and the commands that change that. It does no I/O. */
import { deleteServer, type Command } from '../../haproxy/commands.ts';
import type { Certificate, RouteChanges, ServedRoute, Server } from '../model.ts';
import { Allowlists } from './allowlists.ts';
import type { Placement } from './fields.ts';
import type { LiveMap } from './live-map.ts';
import { TlsStore } from './tls-store.ts';
import { Matching } from './matching.ts';
import { Pools, type PoolSizes } from './pools.ts';
import { fixedOptions, type Dialect } from './server-options.ts';
import { shapeOf, type Shape } from './shape.ts';
import type { ServerSpec, Slot } from './slot.ts';

/** What a command with a payload needs of HAProxy's buffer, besides the payload. */
const COMMAND_ROOM = 512;
/** Before this branch, HAProxy keeps 20 kB for each entry that is deleted from a list of certificates. */
const FREES_ENTRIES = 300;
const MAX_LEAKED_ENTRIES = 2500;

export interface Placed extends Placement {
  readonly route: ServedRoute;
  readonly slot: Slot;
}

export interface Deletion {
  readonly slot: Slot;
  readonly server: Server;
  readonly command: Command;
}

/** Why a change needs a new process. */
export type Obstacle =
  { readonly reason: 'pool' | 'shape'; readonly shape: string } | { readonly reason: 'large-file' };

export class Layout {
  readonly pools: Pools;
  readonly tlsStore: TlsStore;
  readonly #dialect: Dialect;
  readonly #matching: Matching;
  readonly #allowlists = new Allowlists();
  readonly #placed = new Map<string, Placed>();
  /** Slots that have retired servers. */
  readonly #untidy = new Set<Slot>();
  /** When each slot's route left it. One is free only when idle, or a retry could reach the next route's pod. */
  readonly #vacated = new Map<Slot, number>();

  /** The layout of a process that starts with `routes`, and with `renderFiles`. */
  constructor(
    dialect: Dialect,
    defaultCertificate: Certificate,
    routes: ReadonlyMap<string, ServedRoute>,
    atLeast: PoolSizes = new Map(),
  ) {
    const { settings } = dialect;
    this.#dialect = dialect;
    this.#matching = new Matching(settings);
    this.tlsStore = new TlsStore(defaultCertificate, settings.http.http2);
    const shaped = Array.from(routes, ([key, route]) => ({ key, route, shape: shapeOf(route, settings) }));
    this.pools = new Pools(
      shaped.map(({ shape }) => shape),
      atLeast,
    );
    for (const { key, route, shape } of shaped) {
      const slot = this.pools.take(shape);
      this.#place(key, route, slot);
      slot.declare(this.#specsOf(route));
    }
  }

  get isTidy(): boolean {
    return this.#untidy.size + this.#vacated.size === 0 && this.#allowlists.isTidy;
  }

  /** Whether only a new process can give back the memory that this one has lost. */
  get hasLeaked(): boolean {
    return this.#dialect.branch < FREES_ENTRIES && this.tlsStore.deletedEntries >= MAX_LEAKED_ENTRIES;
  }

  get vacated(): Slot[] {
    return [...this.#vacated.keys()];
  }

  /** Some of the vacated slots, in turn, so that busy ones do not keep the others waiting. */
  nextVacated(count: number): Slot[] {
    const next = [...this.#vacated].slice(0, count);
    for (const [slot, since] of next) if (this.#vacated.delete(slot)) this.#vacated.set(slot, since);
    return next.map(([slot]) => slot);
  }

  slotOf(key: string): Slot | undefined {
    return this.#placed.get(key)?.slot;
  }

  placedAs(key: string): Placed | undefined {
    return this.#placed.get(key);
  }

  /** It looks at every route, which saves an index. */
  placedIn(backend: string): Placed | undefined {
    for (const placed of this.#placed.values()) if (placed.target === backend) return placed;
    return undefined;
  }

  /** The route that has this key of a map. */
  placedAt(map: string, key: string): Placed | undefined {
    return this.#placed.get(this.mapNamed(map)?.holderOf(key) ?? '');
  }

  mapNamed(file: string): LiveMap | undefined {
    return [...this.#matching.maps, this.#allowlists.map].find((map) => map.file === file);
  }

  /** The maps, lists, certificates and CAs that the process starts with, by name. */
  renderFiles(): Map<string, string> {
    const files = this.tlsStore.render();
    for (const map of [...this.#matching.maps, this.#allowlists.map]) files.set(map.file, map.render());
    return files;
  }

  /** Whether the socket can carry this much PEM. Past its buffer, HAProxy closes the connection. */
  canSend({ pem }: { readonly pem: string }): boolean {
    return pem.length + COMMAND_ROOM <= this.#dialect.settings.bufferSize;
  }

  /** By route key, the changes that this process cannot take along with the others. */
  obstacles(changes: RouteChanges): Map<string, Obstacle> {
    const obstacles = new Map<string, Obstacle>();
    const taken = new Map<string, number>();
    for (const [key, route] of changes) {
      if (!route) continue;
      const files = [route.presents?.certificate, ...route.servers.map(({ trust }) => trust?.authority)];
      if (files.some((file) => file && !this.canSend(file) && !this.tlsStore.holds(file))) {
        obstacles.set(key, { reason: 'large-file' });
        continue;
      }
      const shape = this.#shapeOf(route);
      if (this.slotOf(key)?.suits(shape, this.#specsOf(route))) continue;
      const { name } = shape;
      const count = (taken.get(name) ?? 0) + 1;
      taken.set(name, count);
      if (count <= this.pools.freeIn(name)) continue;
      obstacles.set(key, { reason: this.pools.sizeOf(name) > 0 ? 'pool' : 'shape', shape: name });
    }
    return obstacles;
  }

  /**
   * Takes on changes that have no obstacle, and gives the commands for them. Whatever is new comes before what leads
   * to it, and what is old goes last, so that every request in between has somewhere to go.
   */
  apply(changes: RouteChanges, now: number): Command[] {
    const fills: Command[][] = [];
    const retirements: Command[][] = [];
    for (const [key, route] of changes) {
      const old = this.#placed.get(key);
      if (old) this.#unplace(old);
      let slot: Slot | undefined;
      if (route) {
        const shape = this.#shapeOf(route);
        const specs = this.#specsOf(route);
        slot = old?.slot.suits(shape, specs) ? old.slot : this.pools.take(shape);
        this.#place(key, route, slot);
        fills.push(slot.fill(specs));
        retirements.push(this.#retire(slot, route.servers, now));
      }
      // Its servers stay until a sweep, for the requests that are already matched or queued.
      if (old && old.slot !== slot) this.#vacated.set(old.slot, now);
      if (old && !route) old.slot.owner = undefined;
    }
    const keys = this.tlsStore.flush();
    const maps = this.#matching.flush();
    const allowed = this.#allowlists.map.flush().writes;
    return [keys.writes, fills.flat(), allowed, maps.writes, maps.deletions, retirements.flat(), keys.deletions].flat();
  }

  /** Retires the servers of the slots that are idle or were vacated by `time`, and drops what nothing uses. */
  clear(idle: ReadonlySet<Slot>, time: number, now: number): Command[] {
    const due = [...this.#vacated].filter(([slot, since]) => idle.has(slot) || since <= time);
    this.#allowlists.tidy();
    const { writes, deletions } = this.#allowlists.map.flush();
    return [due.flatMap(([slot]) => this.#retire(slot, [], now)), writes, deletions].flat();
  }

  /** For the servers that were retired by `time`, and all the retired ones in idle slots. HAProxy may refuse some. */
  deletions(idle: ReadonlySet<Slot>, time: number): Deletion[] {
    return [...this.#untidy].flatMap((slot) =>
      slot
        .retiredBy(idle.has(slot) ? Infinity : time)
        .map((server) => ({ slot, server, command: deleteServer(slot.backend, server.name) })),
    );
  }

  /** Notes that HAProxy has deleted some servers. It frees the idle slots that are now empty, and gives them. */
  tidy(deleted: readonly Deletion[], idle: ReadonlySet<Slot>): Slot[] {
    for (const { slot, server } of deleted) {
      slot.forget(server.name);
      if (server.trust) this.tlsStore.release(server.trust.authority);
    }
    for (const slot of this.#untidy) if (slot.retiredBy(Infinity).length === 0) this.#untidy.delete(slot);
    const freed = [...idle].filter((slot) => slot.isEmpty && this.#vacated.delete(slot));
    for (const slot of freed) this.pools.giveBack(slot);
    return freed;
  }

  #shapeOf(route: ServedRoute): Shape {
    return shapeOf(route, this.#dialect.settings);
  }

  #specsOf(route: ServedRoute): ServerSpec[] {
    const maxconn = route.traffic.podConnections ?? 0;
    return route.servers.map((server) => ({ server, fixed: fixedOptions(server, route, this.#dialect), maxconn }));
  }

  /** Before the slot gets the route's servers. */
  #place(key: string, route: ServedRoute, slot: Slot): void {
    const { allowlist } = route.traffic;
    const placed = { key, route, slot, target: slot.backend, allowlist: allowlist && this.#allowlists.hold(allowlist) };
    this.#placed.set(key, placed);
    slot.owner = key;
    this.#matching.add(route, placed);
    if (route.presents) this.tlsStore.offer(route.host, key, route.presents);
    for (const { name, trust } of route.servers) if (trust && !slot.holds(name)) this.tlsStore.hold(trust.authority);
  }

  #unplace(placed: Placed): void {
    const { key, route, allowlist } = placed;
    this.#placed.delete(key);
    this.#matching.remove(route, placed);
    if (route.presents) this.tlsStore.offer(route.host, key, undefined);
    if (allowlist) this.#allowlists.release(allowlist);
  }

  #retire(slot: Slot, kept: readonly Server[], now: number): Command[] {
    const commands = slot.retireOthers(kept, now);
    if (commands.length > 0) this.#untidy.add(slot);
    return commands;
  }
}
