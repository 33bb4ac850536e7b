/** Tells the cluster what the router made of its objects: statuses and events. */
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import { OutageLog } from '../../kube/outage.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { RouteSource } from '../objects.ts';
import type { RouterSettings } from '../settings.ts';
import type { Transition, Verdict } from '../verdict.ts';
import { Departures, ownAddresses } from './addresses.ts';
import { complaintsOf, Events } from './events.ts';
import type { Held } from './held.ts';
import { planAddresses, type Address } from './ingress-status.ts';
import { INGRESSES, ROUTES, type HeldSlice } from './kinds.ts';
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
  /** The addresses that the router listens on now. */
  readonly bound: () => readonly string[];
  /** For a router on an uplink. */
  readonly addressesOn: ((node: string) => readonly string[]) | undefined;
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
  readonly #departures: Departures;
  readonly #finding: WorkQueue<'addresses'>;
  /** Undefined until they are found. */
  #addresses: readonly Address[] | undefined;
  /** What they were made from. */
  #bound: readonly string[] | undefined;
  #onFound: (() => void) | undefined;

  constructor(options: ReporterOptions) {
    const { client, source, settings, log, owns } = options;
    this.#options = options;
    this.#replicas = new Replicas(settings.name, new Date(), Math.max(1000, options.resyncIntervalMs / 10));
    this.#events = new Events(client, settings.name, log);
    this.#departures = new Departures(settings, options.addressesOn);
    const outage = new OutageLog(log, "find this router's address");
    this.#finding = new WorkQueue({
      reconcile: () => this.#findAddresses(),
      onError: (_, error) => outage.failed(error),
    });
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

  sliceChanged(now: HeldSlice | undefined, before: HeldSlice | undefined): void {
    if (this.#departures.see(this.#addresses ?? [], now, before)) this.#ingresses.recheckAll();
  }

  uplinkChanged(come: readonly string[], gone: readonly string[]): void {
    if (this.#departures.note(come, gone)) this.#ingresses.recheckAll();
  }

  live(transitions: readonly Transition[]): void {
    const { source, bound } = this.#options;
    if (bound() !== this.#bound) this.#finding.add('addresses');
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
    const found = new Promise<void>((resolve) => (this.#onFound = resolve));
    const ingresses = Promise.race([found, untilAborted(signal)]).then(() => this.#ingresses.run(signal));
    this.#finding.add('addresses');
    await Promise.all([ingresses, ...[this.routes, this.#events, this.#finding].map((part) => part.run(signal))]);
    this.#replicas.close();
  }

  async #findAddresses(): Promise<void> {
    const { client, settings, env, bound } = this.#options;
    const bindAddresses = (this.#bound = bound());
    const addresses = await ownAddresses({ ...settings, bindAddresses }, env, client.address);
    if (isDeepStrictEqual(addresses, this.#addresses)) return;
    this.#addresses = addresses;
    this.#onFound?.();
    this.#ingresses.recheckAll();
  }

  #planIngress({ status, writer }: HeldIngress, verdict: Verdict | undefined, agreed: Agreed): object | undefined {
    const own = this.#addresses ?? [];
    // At the start a host name is taken for ours, whoever wrote last. An IP address may be shared with another program.
    const inherited = agreed === 'unknown' && own.every(({ hostname }) => hostname);
    const ingress = planAddresses(status, {
      own,
      serves: servesAny(verdict),
      wasOurs: agreed === 'something' || inherited || this.#replicas.who(writer) !== 'stranger',
      hasLeft: (ip) => this.#departures.hasLeft(ip),
    });
    return ingress && { loadBalancer: { ingress } };
  }
}
