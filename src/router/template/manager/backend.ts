/** One backend of the running HAProxy: a route's own, or a slot of a pool. */
import { deleteServer, succeeded } from '../../../haproxy/commands.ts';
import { busyServers, showServerConnections } from '../../../haproxy/inventory.ts';
import type { RuntimeSocket } from '../../../haproxy/runtime.ts';
import { parseStats, showStats } from '../../../haproxy/stats.ts';
import { isSpare } from './declarations.ts';
import type { Member, Origin } from './server-options.ts';
import { declaredServers, planServers, type ServerPlan, type Servers } from './servers.ts';

export class Backend {
  /** That of the route that it was declared for. */
  readonly id: string;
  readonly origin: Origin;
  #servers: Servers | undefined;
  #lastId: number | undefined;

  constructor(id: string, origin: Origin) {
    this.id = id;
    this.origin = origin;
  }

  /** Whether it has no request, not even one that waits in its queue or for a retry, which a new server would get. */
  async isQuiet(socket: RuntimeSocket): Promise<boolean> {
    const [reply = ''] = await socket.run([showStats(['backend'], this.origin.name)]);
    const [row] = parseStats(reply, ['scur']);
    return row?.figures.scur === 0;
  }

  /** It changes nothing that a request could notice. */
  async plan(socket: RuntimeSocket, members: readonly Member[], cookieKey: string): Promise<ServerPlan> {
    const { origin } = this;
    const servers = (this.#servers ??= declaredServers(origin));
    const mayReuse = [...servers].some(([name, { retired }]) => retired && isSpare(name));
    const [reply = ''] = await socket.run(mayReuse ? [showServerConnections(origin.name)] : []);
    return planServers(origin, servers, { members, cookieKey, busy: busyServers(reply) }, () => this.#nextId());
  }

  async fill(socket: RuntimeSocket, { steps, servers }: ServerPlan): Promise<void> {
    this.#servers = servers;
    for (const step of steps) await socket.run(step);
  }

  /** A server that still has a connection cannot be deleted, and is tried again at the next change. */
  async retire(socket: RuntimeSocket, { retirements, servers }: ServerPlan): Promise<void> {
    await socket.run(retirements);
    const { name: backend, declaration } = this.origin;
    // A declared server stays, since it could not be added again with all that it has.
    const names = [...servers].flatMap(([name, { retired }]) =>
      retired && !declaration.servers.has(name) ? name : [],
    );
    const commands = names.map((name) => deleteServer(backend, name));
    const replies = await socket.send(commands);
    const deleted = new Set(
      names.filter((_, index) => commands[index] && succeeded(commands[index], replies[index] ?? '')),
    );
    this.#servers = new Map([...servers].filter(([name]) => !deleted.has(name)));
  }

  #nextId(): number {
    const { servers } = this.origin.declaration;
    this.#lastId ??=
      [...servers.values()].reduce((most, options) => Math.max(most, Number(options.get('id') ?? 0)), 0) + servers.size;
    return ++this.#lastId;
  }
}
