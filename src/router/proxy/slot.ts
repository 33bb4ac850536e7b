/** One pooled backend of a running HAProxy, and the commands that change its servers. */
import {
  addServer,
  disableHealthCheck,
  enableHealthCheck,
  markServerUp,
  setServerState,
  setServerWeight,
  type Command,
} from '../../haproxy/commands.ts';
import type { UncheckedServer } from '../../haproxy/server-state.ts';
import type { Balance, ServedRoute, Server } from '../model.ts';

interface Member {
  readonly server: Server;
  /** Given explicitly: HAProxy 2.6 hashes a live server into the `random` ring before it picks an ID for it. */
  readonly id: number;
  /** When it was put in maintenance. Its name stays taken until HAProxy lets it be deleted. */
  retiredAt?: number;
}

/** The same words declare a server and add one live. Without the pool options a live one never reuses a connection. */
function optionsOf({ server: { address, port, weight, http2 }, id }: Member): string[] {
  return [
    address.includes(':') ? `[${address}]:${port}` : `${address}:${port}`,
    ...`id ${id} weight ${weight} pool-max-conn -1 pool-purge-delay 5s`.split(' '),
    ...(http2 ? ['proto', 'h2'] : []),
    // A check cannot be added later, so every server has one, which is then switched on and off.
    ...['check', 'inter', '5s'],
  ];
}

export class Slot {
  readonly backend: string;
  readonly balance: Balance;
  readonly #members = new Map<string, Member>();

  constructor(backend: string, balance: Balance) {
    this.backend = backend;
    this.balance = balance;
  }

  get isEmpty(): boolean {
    return this.#members.size === 0;
  }

  /** Whether it can be changed to serve `route`. A server's protocol cannot change in place. */
  suits({ balance, servers }: ServedRoute): boolean {
    return (
      balance === this.balance &&
      servers.every(({ name, http2 }) => {
        const held = this.#members.get(name)?.server;
        return !held || held.http2 === http2;
      })
    );
  }

  /** Puts `servers` into service, beside those that are. */
  fill(servers: readonly Server[]): Command[] {
    const commands: Command[] = [];
    const taken = new Set([...this.#members.values()].map(({ id }) => id));
    let freeId = 0;
    for (const server of servers) {
      const { name, weight } = server;
      const held = this.#members.get(name);
      if (held) {
        this.#members.set(name, { server, id: held.id });
        if (held.server.weight !== weight) commands.push(setServerWeight(this.backend, name, weight));
        if (held.retiredAt !== undefined) commands.push(setServerState(this.backend, name, 'ready'));
        // Only after `ready`: maintenance pauses a check, and its end resumes only one that is enabled.
        if (held.server.checked !== server.checked) commands.push(...this.#switchCheck(server));
        continue;
      }
      do freeId++;
      while (taken.has(freeId));
      const member = { server, id: freeId };
      this.#members.set(name, member);
      commands.push(addServer(this.backend, name, optionsOf(member)), setServerState(this.backend, name, 'ready'));
      // Its check starts off. Full health is what the state file gives an unchecked server at a start.
      commands.push((server.checked ? enableHealthCheck : markServerUp)(this.backend, name));
    }
    return commands;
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

  /** The names of the servers that went out of service at `time` or before. */
  retiredBy(time: number): string[] {
    return [...this.#members].flatMap(([name, { retiredAt }]) =>
      retiredAt !== undefined && retiredAt <= time ? [name] : [],
    );
  }

  /** Notes that HAProxy has deleted a server. */
  forget(name: string): void {
    this.#members.delete(name);
  }

  /** The `server` lines of a configuration that starts with this slot's servers. */
  declarations(): string[] {
    return [...this.#members].map(([name, member]) => `server ${name} ${optionsOf(member).join(' ')}`);
  }

  /** The servers whose declared check must be off from the start. */
  unchecked(): UncheckedServer[] {
    return [...this.#members.values()].flatMap(({ server, id }) =>
      server.checked ? [] : [{ ...server, id, backend: this.backend }],
    );
  }

  #switchCheck({ name, checked }: Server): Command[] {
    if (checked) return [enableHealthCheck(this.backend, name)];
    return [disableHealthCheck(this.backend, name), markServerUp(this.backend, name)];
  }
}
