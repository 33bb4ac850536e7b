/** Tells the cluster what the router made of its objects: statuses and events. */
import type { EndpointSlice } from '../../api/service.ts';
import type { Client } from '../../kube/client.ts';
import { OutageLog } from '../../kube/outage.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { RouteSource } from '../objects.ts';
import type { RouterSettings } from '../settings.ts';
import type { Transition, Verdict } from '../verdict.ts';
import { Departures, ownAddresses } from './addresses.ts';
import { complaintsOf, Events } from './events.ts';
import type { Held } from './held.ts';
import { planAddresses, type Address } from './ingress-status.ts';
import { INGRESSES, ROUTES } from './kinds.ts';
import { Replicas } from './replicas.ts';
import { planEntries, type Entry } from './route-status.ts';
import type { Source } from './source.ts';
import { StatusWriter, type Agreed } from './status-writer.ts';

export interface ReporterOptions {
  readonly client: Client;
  readonly source: Source;
  readonly settings: RouterSettings;
  readonly resyncIntervalMs: number;
  readonly env: NodeJS.ProcessEnv;
  readonly log: Logger;
  readonly owns: (object: RouteSource) => boolean;
}

type HeldIngress = Held<RouteSource, readonly Address[]>;

function servesAny(verdict: Verdict | undefined): boolean {
  return verdict?.routes.some(({ refusal }) => !refusal) ?? false;
}

export class Reporter {
  readonly routes: StatusWriter<readonly Entry[]>;
  readonly #ingresses: StatusWriter<readonly Address[]>;
  readonly #options: ReporterOptions;
  readonly #replicas: Replicas;
  readonly #events: Events;
  #addresses: readonly Address[] = [];
  #departures: Departures | undefined;

  constructor(options: ReporterOptions) {
    const { client, source, settings, log, owns } = options;
    this.#options = options;
    this.#replicas = new Replicas(settings.name, new Date(), Math.max(1000, options.resyncIntervalMs / 10));
    this.#events = new Events(client, settings.name, log);
    const shared = { client, replicas: this.#replicas, log, owns };
    this.routes = new StatusWriter({
      ...shared,
      name: 'Route',
      kind: ROUTES,
      informer: source.routes,
      stance: ({ routes: [route] }) =>
        route ? [route.host, route.wildcard, route.refusal?.reason, route.refusal?.message].join(' ') : '',
      plan: ({ status }, verdict) => {
        const ingress = planEntries(status, verdict, settings, new Date());
        return ingress && { ingress };
      },
    });
    this.#ingresses = new StatusWriter({
      ...shared,
      name: 'Ingress',
      kind: INGRESSES,
      informer: source.ingresses,
      stance: (verdict) => (servesAny(verdict) ? 'serves' : ''),
      plan: (held, verdict, agreed) => this.#planIngress(held, verdict, agreed),
    });
  }

  ingressChanged(now: HeldIngress | undefined, before: HeldIngress | undefined): void {
    this.#ingresses.changed(now, before);
  }

  sliceChanged(now: Held<EndpointSlice> | undefined, before: Held<EndpointSlice> | undefined): void {
    if (this.#departures?.see(now?.object, before?.object)) this.#ingresses.recheckAll();
  }

  live(transitions: readonly Transition[]): void {
    const { source } = this.#options;
    for (const { key, after } of transitions) {
      this.routes.live(key, after);
      this.#ingresses.live(key, after);
      if (!after) {
        this.#events.forget(key);
        continue;
      }
      const { name, namespace } = after.object.metadata;
      const [kind, informer] = after.object.kind === 'Route' ? [ROUTES, source.routes] : [INGRESSES, source.ingresses];
      const held = informer.get(name, namespace);
      if (held?.object === after.object) this.#events.tell(key, kind, held, complaintsOf(after));
    }
  }

  /** Call it once the router serves. It writes nothing after the signal. */
  async run(signal: AbortSignal): Promise<void> {
    const { client, settings, env, log } = this.#options;
    const outage = new OutageLog(log, "find this router's address");
    const ingresses = new WorkQueue<'start'>({
      reconcile: async () => {
        this.#addresses = await ownAddresses(settings, env, client.address);
        this.#departures = new Departures(this.#addresses, settings.httpPort);
        await this.#ingresses.run(signal);
      },
      onError: (_, error) => outage.failed(error),
    });
    ingresses.add('start');
    await Promise.all([this.routes, this.#events, ingresses].map((part) => part.run(signal)));
    this.#replicas.close();
  }

  #planIngress({ status, writer }: HeldIngress, verdict: Verdict | undefined, agreed: Agreed): object | undefined {
    const own = this.#addresses;
    // At the start a host name is taken for ours, whoever wrote last. An IP address may be shared with another program.
    const inherited = agreed === 'unknown' && own.every(({ hostname }) => hostname);
    const ingress = planAddresses(status, {
      own,
      serves: servesAny(verdict),
      wasOurs: agreed === 'something' || inherited || this.#replicas.who(writer) !== 'stranger',
      hasLeft: (ip) => this.#departures?.hasLeft(ip) ?? false,
    });
    return ingress && { loadBalancer: { ingress } };
  }
}
