/** Plans the commands that give a backend other servers. */
import {
  addServer,
  enableHealthCheck,
  markServerUp,
  setServerAddress,
  setServerMaxconn,
  setServerState,
  setServerWeight,
  useDynamicCookies,
  type Command,
} from '../../../haproxy/commands.ts';
import { isSpare } from './declarations.ts';
import { liveOptions, membersOf, spareOptions, type Member, type Origin } from './server-options.ts';

export interface Server {
  /** What it leads to, or last did. */
  readonly target: string;
  readonly weight: number;
  readonly checked: boolean;
  /** In maintenance. Its requests and tunnels carry on. */
  readonly retired: boolean;
}

/** By name. A spare server is absent until it is first used. */
export type Servers = ReadonlyMap<string, Server>;

export interface ServerPlan {
  /** Each step waits for the one before it, and no request should come before the last. */
  readonly steps: readonly (readonly Command[])[];
  /** For when the others serve. */
  readonly retirements: readonly Command[];
  readonly servers: Servers;
}

export interface Wanted {
  readonly members: readonly Member[];
  readonly cookieKey: string;
  /** The servers that have a connection in use, which could go back to their pool and serve their next address. */
  readonly busy: ReadonlySet<string>;
}

const IDLED = 'idled ';

function targetOf({ endpoint: { id, ip, port, appProtocol = '', noHealthCheck }, service }: Member): string {
  return `${noHealthCheck ? IDLED : ''}${service} ${id} ${ip}:${port} ${appProtocol}`;
}

/** It throws if the template does not declare servers as the route has them. */
export function declaredServers({ alias, declaration }: Origin): Servers {
  return new Map(
    membersOf(alias).flatMap((member): [string, Server][] => {
      const { endpoint, weight } = member;
      const options = declaration.servers.get(endpoint.id);
      if (!options && weight === 0) return [];
      if (!options || Number(options.get('weight') ?? 1) !== weight) {
        throw new Error(`the template declares no server ${endpoint.id} of weight ${weight}`);
      }
      return [[endpoint.id, { target: targetOf(member), weight, checked: options.has('check'), retired: false }]];
    }),
  );
}

class Planner {
  readonly servers: Map<string, Server>;
  readonly kept = new Set<string>();
  readonly placing: Command[] = [];
  readonly opening: Command[] = [];
  readonly #origin: Origin;

  constructor(origin: Origin, servers: Servers) {
    this.#origin = origin;
    this.servers = new Map(servers);
  }

  keep(name: string, server: Server, weight: number): void {
    const backend = this.#origin.name;
    if (server.weight !== weight) this.opening.push(setServerWeight(backend, name, weight));
    if (server.retired) this.opening.push(setServerState(backend, name, 'ready'), markServerUp(backend, name));
    this.servers.set(name, { ...server, weight, retired: false });
    this.kept.add(name);
  }

  useSpare(member: Member, busy: Wanted['busy']): void {
    const { name: backend, declaration } = this.#origin;
    const spares = [...declaration.servers].filter(([name]) => isSpare(name));
    const free =
      spares.find(([name]) => !this.servers.has(name)) ??
      spares.find(([name]) => this.servers.get(name)?.retired && !busy.has(name));
    if (!free) throw new Error('its backend has no spare server left');
    const [name, declared] = free;
    const maxconn = spareOptions(this.#origin, member, declared).get('maxconn');
    const { ip, port } = member.endpoint;
    this.placing.push(setServerAddress(backend, name, ip.replace(/[[\]]/g, ''), port));
    if (maxconn) this.placing.push(setServerMaxconn(backend, name, Number(maxconn)));
    this.keep(
      name,
      { target: targetOf(member), weight: -1, checked: declared.has('check'), retired: true },
      member.weight,
    );
  }

  add(name: string, member: Member, checked: boolean, id: number): void {
    const { name: backend } = this.#origin;
    const { endpoint, weight } = member;
    if (this.servers.has(name)) throw new Error(`the server ${name} has changed its address or its protocol`);
    const options = liveOptions(this.#origin, member, checked);
    const words = [
      `${endpoint.ip}:${endpoint.port}`,
      'id',
      String(id),
      'weight',
      String(weight),
      ...[...options].flat().filter(Boolean),
    ];
    this.placing.push(addServer(backend, name, words));
    this.keep(name, { target: targetOf(member), weight, checked: options.has('check'), retired: true }, weight);
    if (options.has('check')) this.opening.push(enableHealthCheck(backend, name));
  }
}

/** `nextId` gives IDs that no server has: HAProxy 2.6 hashes a live server into its ring before it picks one. */
export function planServers(origin: Origin, servers: Servers, wanted: Wanted, nextId: () => number): ServerPlan {
  const { name: backend, alias, declaration } = origin;
  const plan = new Planner(origin, servers);
  const hasSpares = [...declaration.servers.keys()].some(isSpare);
  // Templates check a pod once it has company, unless they check none.
  const neverChecks =
    alias.activeEndpoints > 1 && ![...declaration.servers.values()].some((options) => options.has('check'));
  const needsChecks = !neverChecks && wanted.members.filter(({ weight }) => weight > 0).length > 1;
  // A checked twin comes after the server that it stands in for.
  const names = new Map(Array.from(servers, ([name, { target }]) => [target, name]));

  const newcomers = wanted.members.filter((member) => {
    const name = names.get(targetOf(member)) ?? '';
    const [server, first] = [servers.get(name), servers.get(member.endpoint.id)];
    if (member.endpoint.noHealthCheck && (!server || server.retired)) throw new Error('its Service has been idled');
    if (!server) return true;
    if (needsChecks && !server.checked && !hasSpares && !member.endpoint.noHealthCheck) {
      // A check cannot be added. New clients go to a twin that has one, and those with a cookie stay.
      plan.keep(name, server, 0);
      plan.add(`${name}:checked`, member, true, nextId());
      return false;
    }
    if (first && first !== server && first.target === server.target) plan.keep(member.endpoint.id, first, 0);
    plan.keep(name, server, member.weight);
    return false;
  });
  for (const member of newcomers) {
    if (hasSpares) plan.useSpare(member, wanted.busy);
    else plan.add(member.endpoint.id, member, needsChecks, nextId());
  }

  const retirements = [...plan.servers].flatMap(([name, server]) => {
    if (plan.kept.has(name) || server.retired) return [];
    if (server.target.startsWith(IDLED) && wanted.members.length > 0) throw new Error('its Service has woken');
    plan.servers.set(name, { ...server, retired: true });
    // Straight to maintenance, a busy server keeps idle connections that hold up its deletion.
    return [setServerState(backend, name, 'drain'), setServerState(backend, name, 'maint')];
  });
  // This gives a cookie to each server that has none of its own.
  const usesKey =
    plan.opening.length > 0 && declaration.cookie && (hasSpares || declaration.cookie.includes('dynamic'));
  const cookies = usesKey ? useDynamicCookies(backend, wanted.cookieKey) : [];
  return { steps: [plan.placing, [...cookies, ...plan.opening]], retirements, servers: plan.servers };
}
