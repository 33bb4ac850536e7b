/** One HAProxy process, from the reload that started it. Each change is planned whole, and then made. */
import type { Command } from '../../../haproxy/commands.ts';
import { RuntimeSocket } from '../../../haproxy/runtime.ts';
import { BLUEPRINT_POOL_NAMESPACE, type Endpoint, type ServiceAliasConfig } from '../types.ts';
import type { Backend } from './backend.ts';
import { fits } from './blueprints.ts';
import { planCertificate } from './certificate-edits.ts';
import { reachSuccessor } from './handover.ts';
import type { Destination } from './route-maps.ts';
import { membersOf, type Member } from './server-options.ts';
import { survey, type Site, type Survey } from './survey.ts';

interface Served {
  readonly alias: ServiceAliasConfig;
  readonly members: readonly Member[];
  /** The route that its backend was declared for: itself, or one of a pool. */
  readonly home: string;
}

export interface EndpointChange {
  readonly old: readonly Endpoint[];
  readonly endpoints: readonly Endpoint[];
  readonly weight: number;
}

export interface Reload {
  readonly began: Date;
  /** The routes in its files. */
  readonly routes: Map<string, ServiceAliasConfig>;
}

function backendOf({ backends }: Survey, { home }: Served): Backend {
  const backend = backends.get(home);
  if (!backend) throw new Error("the template has declared no backend under the route's name");
  return backend;
}

export class LiveProcess {
  readonly #site: Site;
  readonly #reload: Reload;
  /** Closed after each change, since an open connection would keep the process alive once it is replaced. */
  readonly #socket: RuntimeSocket;
  readonly #served = new Map<string, Served>();
  /** The one that has been free for longest comes first. */
  readonly #freeSlots = new Set<string>();
  #survey: Survey | undefined;
  #isInDoubt = false;
  #isReachable = true;

  constructor(site: Site, reload: Reload) {
    this.#site = site;
    this.#reload = reload;
    this.#socket = new RuntimeSocket(site.socketPath);
    for (const [id, alias] of reload.routes) {
      if (alias.namespace === BLUEPRINT_POOL_NAMESPACE) this.#freeSlots.add(id);
      else this.#served.set(id, { alias, members: membersOf(alias), home: id });
    }
  }

  /** With undefined, the route goes. */
  setRoute(id: string, alias: ServiceAliasConfig | undefined): Promise<void> {
    return this.#connected(async (found) => {
      const before = this.#served.get(id);
      const after = alias && { alias, members: membersOf(alias), home: await this.#homeFor(found, id, alias) };
      const [from, to] = [before && backendOf(found, before), after && backendOf(found, after)];
      const [origin, goal] = [before, after].map(
        (each): Destination | undefined => each && { alias: each.alias, backend: backendOf(found, each).origin.name },
      );
      const store = { list: found.certificateList, folder: this.#site.certsFolder, served: this.#served };
      const certificate: Command[] = planCertificate(store, id, alias);
      const maps = found.maps.plan(id, origin, goal);
      const filling = after && (await to?.plan(this.#socket, after.members, after.alias.routingKeyName));
      const emptying = from === to ? undefined : await from?.plan(this.#socket, [], '');

      this.#isInDoubt = true;
      if (filling) await to?.fill(this.#socket, filling);
      await this.#socket.run(certificate);
      maps.accept();
      await this.#socket.run(maps.commands);
      if (filling) await to?.retire(this.#socket, filling);
      if (emptying) await from?.retire(this.#socket, emptying);
      if (before && before.home !== id) this.#freeSlots.add(before.home);
      if (after) this.#freeSlots.delete(after.home);
      if (after) this.#served.set(id, after);
      else this.#served.delete(id);
    });
  }

  replaceEndpoints(
    id: string,
    change: EndpointChange,
    endpointsOf: (service: string) => readonly Endpoint[],
  ): Promise<void> {
    return this.#connected(async (found) => {
      const served = this.#served.get(id);
      if (!served) throw new Error('HAProxy does not have the route');
      const { old, endpoints, weight } = change;
      const named = new Set([...old, ...endpoints].map((endpoint) => endpoint.id));
      const services = Object.keys(served.alias.serviceUnits);
      const service =
        served.members.find(({ endpoint }) => named.has(endpoint.id))?.service ??
        services.find((each) => services.length === 1 || endpointsOf(each).some((endpoint) => named.has(endpoint.id)));
      if (service === undefined && endpoints.length > 0)
        throw new Error('none of its Services has those endpoints any more');
      const others = served.members.filter(({ endpoint }) => !named.has(endpoint.id));
      const members = others.concat(endpoints.map((endpoint) => ({ endpoint, service: service ?? '', weight })));
      const backend = backendOf(found, served);
      const plan = await backend.plan(this.#socket, members, served.alias.routingKeyName);

      this.#isInDoubt = true;
      await backend.fill(this.#socket, plan);
      await backend.retire(this.#socket, plan);
      this.#served.set(id, { ...served, members });
    });
  }

  async #homeFor({ backends }: Survey, id: string, alias: ServiceAliasConfig): Promise<string> {
    const fitting = (home: string): Backend | undefined => {
      const backend = backends.get(home);
      return backend && fits(alias, backend.origin.alias, backend.origin.declaration) ? backend : undefined;
    };
    const own = [this.#served.get(id)?.home ?? id, id].find(fitting);
    if (own) return own;
    for (const slot of this.#freeSlots) if (await fitting(slot)?.isQuiet(this.#socket)) return slot;
    throw new Error(
      [...backends.keys()].some((slot) => slot.startsWith(BLUEPRINT_POOL_NAMESPACE) && fitting(slot))
        ? 'its pool has no free slot'
        : 'no blueprint fits it',
    );
  }

  /** A change that fails once it has begun leaves the process in doubt, and no other follows it. */
  async #connected(change: (found: Survey) => Promise<void>): Promise<void> {
    if (this.#isInDoubt) throw new Error('an earlier change has failed halfway');
    try {
      const info = this.#isReachable ? await reachSuccessor(this.#socket, this.#reload.began) : undefined;
      this.#isReachable = info !== undefined;
      if (!info) throw new Error('only a HAProxy from before the last reload answers on the socket');
      this.#survey ??= await survey(this.#socket, info, this.#site, this.#reload.routes);
      if (this.#survey.pid !== info.Pid) throw new Error('something else has replaced HAProxy');
      await change(this.#survey);
      this.#isInDoubt = false;
    } finally {
      this.#socket.close();
    }
  }
}
