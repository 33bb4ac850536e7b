/** One pooled backend of a running HAProxy, and the commands that change its servers. */
import {
  addServer,
  disableHealthCheck,
  enableHealthCheck,
  markServerUp,
  setServerMaxconn,
  setServerState,
  setServerWeight,
  type Command,
} from '../../haproxy/commands.ts';
import type { ServerState } from '../../haproxy/server-state.ts';
import type { Server } from '../model.ts';
import { SLOT_PREFIX } from './names.ts';
import type { Shape } from './shape.ts';

export interface ServerSpec {
  readonly server: Server;
  /** The options that cannot change in place. */
  readonly fixed: string;
  /** 0 for no limit. */
  readonly maxconn: number;
}

interface Member {
  spec: ServerSpec;
  /** Given explicitly: HAProxy 2.6 hashes a live server into its ring before it picks an ID for it. */
  readonly id: number;
  /** When it was put in maintenance. Its name stays taken until HAProxy lets it be deleted. */
  retiredAt: number | undefined;
}

function optionsOf({ spec: { server, fixed, maxconn }, id }: Member): string {
  const { address, port, weight } = server;
  const limit = maxconn > 0 ? ` maxconn ${maxconn}` : '';
  return `${address.includes(':') ? `[${address}]` : address}:${port} id ${id} weight ${weight}${limit} ${fixed}`;
}

export class Slot {
  readonly backend: string;
  readonly shape: Shape;
  /** The key of the route that its counters count for. */
  owner: string | undefined;
  readonly #members = new Map<string, Member>();

  constructor(shape: Shape, index: number) {
    this.backend = `${SLOT_PREFIX}${shape.name}_${index}`;
    this.shape = shape;
  }

  get isEmpty(): boolean {
    return this.#members.size === 0;
  }

  holds(name: string): boolean {
    return this.#members.has(name);
  }

  /** Whether it can be changed to serve these. */
  suits(shape: Shape, specs: readonly ServerSpec[]): boolean {
    return (
      shape.name === this.shape.name &&
      specs.every(({ server, fixed }) => (this.#members.get(server.name)?.spec.fixed ?? fixed) === fixed)
    );
  }

  /** Takes on the servers that a process starts with. */
  declare(specs: readonly ServerSpec[]): void {
    const nextId = this.#idSource();
    for (const spec of specs) this.#members.set(spec.server.name, { spec, id: nextId(spec), retiredAt: undefined });
  }

  /** Puts servers into service, beside those that are. */
  fill(specs: readonly ServerSpec[]): Command[] {
    const nextId = this.#idSource();
    return specs.flatMap((spec) => {
      const { name, checked } = spec.server;
      const held = this.#members.get(name);
      if (held) return this.#update(held, spec);
      const member = { spec, id: nextId(spec), retiredAt: undefined };
      this.#members.set(name, member);
      return [
        addServer(this.backend, name, optionsOf(member).split(' ')),
        setServerState(this.backend, name, 'ready'),
        // Its check starts off. Full health is what the state file gives a server at a start.
        markServerUp(this.backend, name),
        ...(checked ? [enableHealthCheck(this.backend, name)] : []),
      ];
    });
  }

  /** Takes all but `kept` out of service. Their requests and tunnels carry on. */
  retireOthers(kept: readonly Server[], now: number): Command[] {
    const names = new Set(kept.map(({ name }) => name));
    return [...this.#members].flatMap(([name, member]) => {
      if (names.has(name) || member.retiredAt !== undefined) return [];
      member.retiredAt = now;
      // Straight to maintenance, a busy server keeps idle connections that hold up its deletion.
      return [setServerState(this.backend, name, 'drain'), setServerState(this.backend, name, 'maint')];
    });
  }

  /** The servers that went out of service at `time` or before. */
  retiredBy(time: number): Server[] {
    return [...this.#members.values()].flatMap(({ spec, retiredAt }) =>
      retiredAt !== undefined && retiredAt <= time ? [spec.server] : [],
    );
  }

  /** Notes that HAProxy has deleted a server. */
  forget(name: string): void {
    this.#members.delete(name);
  }

  /** The `server` lines of a configuration that starts with this slot's servers. */
  declarations(): string[] {
    return Array.from(this.#members, ([name, member]) => `server ${name} ${optionsOf(member)}`);
  }

  /** How its servers start. */
  states(hasFailed: (name: string) => boolean): ServerState[] {
    return Array.from(this.#members.values(), ({ spec: { server }, id }) => {
      const { name, address, port, weight, checked, trust } = server;
      const health = checked ? (hasFailed(name) ? 'down' : 'up') : 'unchecked';
      return { backend: this.backend, name, id, address, port, weight, health, tls: trust !== undefined };
    });
  }

  #update(member: Member, spec: ServerSpec): Command[] {
    const { backend } = this;
    const { name, weight, checked } = spec.server;
    const old = member.spec;
    const commands: Command[] = [];
    if (old.server.weight !== weight) commands.push(setServerWeight(backend, name, weight));
    if (old.maxconn !== spec.maxconn) commands.push(setServerMaxconn(backend, name, spec.maxconn));
    if (member.retiredAt !== undefined) commands.push(setServerState(backend, name, 'ready'));
    // Only after `ready`: maintenance pauses a check, and its end resumes only one that is enabled.
    if (checked && !old.server.checked) commands.push(enableHealthCheck(backend, name));
    if (!checked && old.server.checked) commands.push(disableHealthCheck(backend, name), markServerUp(backend, name));
    member.spec = spec;
    member.retiredAt = undefined;
    return commands;
  }

  /** An ID places a server on the `source` ring. Taken from the name, it is the same in every replica and process. */
  #idSource(): (spec: ServerSpec) => number {
    const taken = new Set(Array.from(this.#members.values(), ({ id }) => id));
    let last = 0;
    return ({ server }) => {
      if (this.shape.balance === 'source') last = Number.parseInt(server.name.slice(0, 5), 16);
      do last++;
      while (taken.has(last));
      taken.add(last);
      return last;
    };
  }
}
