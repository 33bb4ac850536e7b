/** Feeds a router from the API server. Each event goes to it at once. */
import type { OnChange } from '../../kube/cache.ts';
import type { Client } from '../../kube/client.ts';
import { Informer, type InformerOptions } from '../../kube/informer.ts';
import { collectionPath, type Kind } from '../../kube/kind.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { keyOf, type RouterObject, type RouteSource } from '../objects.ts';
import type { Shard } from '../settings.ts';
import { Gate, type Sink } from './gate.ts';
import { isNews, type Held } from './held.ts';
import type { Address } from './ingress-status.ts';
import {
  ENDPOINT_SLICES,
  ENDPOINTS,
  INGRESS_CLASSES,
  INGRESSES,
  NAMESPACES,
  ROUTES,
  SERVICES,
  SLICES_WITH_NODES,
  type HeldSlice,
} from './kinds.ts';
import type { Entry } from './route-status.ts';

export interface SourceOptions {
  readonly client: Client;
  readonly router: Sink;
  readonly shard: Shard;
  readonly watchEndpoints: boolean;
  /** Whether `onSlice` is told the endpoints' nodes. */
  readonly readsNodes: boolean;
  readonly log: Logger;
  /** These three are called after the router was told, and also for a change of status alone. */
  readonly onRoute: OnChange<Held<RouteSource, readonly Entry[]>>;
  readonly onIngress: OnChange<Held<RouteSource, readonly Address[]>>;
  readonly onSlice: OnChange<HeldSlice>;
}

interface Watch<T, Status> {
  readonly upsert?: (object: T) => void;
  readonly remove?: (key: string) => void;
  readonly then?: OnChange<Held<T, Status>>;
  /** The status of the refusal that the router can live with, and what that means for it. */
  readonly optional?: readonly [status: number, consequence: string];
}

export class Source {
  readonly routes: Informer<Held<RouteSource, readonly Entry[]>>;
  readonly ingresses: Informer<Held<RouteSource, readonly Address[]>>;
  readonly #options: SourceOptions;
  readonly #gate: Gate;
  readonly #informers: Pick<Informer<never>, 'run'>[] = [];
  readonly #settled: Promise<void>[] = [];

  constructor(options: SourceOptions) {
    const { client, router, shard, watchEndpoints, log } = options;
    this.#options = options;
    const gate = new Gate(router, { client, namespace: shard.namespace, log, witness: this.#witness });
    this.#gate = gate;
    const gated = { upsert: gate.upsert.bind(gate), remove: gate.remove.bind(gate) };

    // No selector narrows these, or an object that left the shard while the router was down would keep its status.
    this.routes = this.#watch('Route', ROUTES, {
      ...gated,
      then: options.onRoute,
      optional: [404, 'the cluster has no Routes until `fairlead crds --only router` is applied'],
    });
    this.ingresses = this.#watch('Ingress', INGRESSES, {
      ...gated,
      then: options.onIngress,
      optional: [403, 'Ingresses are not followed until the router may list and watch them'],
    });
    this.#watch('IngressClass', INGRESS_CLASSES, {
      then: () => gate.reconsider(),
      optional: [403, 'IngressClasses are not followed until the router may list and watch them'],
    });
    if (shard.namespaceLabels) {
      this.#watch('Namespace', NAMESPACES, { then: (now, before) => gate.reconsider((now ?? before)?.metadata.name) });
    }
    this.#watch('Service', SERVICES, {});
    if (watchEndpoints) this.#watch('Endpoints', ENDPOINTS, {});
    else
      this.#watch('EndpointSlice', options.readsNodes ? SLICES_WITH_NODES : ENDPOINT_SLICES, { then: options.onSlice });
  }

  /** Resolves when the router has the whole cluster, as far as it may see it. It waits out an outage. */
  async synced(): Promise<void> {
    await Promise.all(this.#settled);
    await this.#gate.settled();
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.#gate, ...this.#informers].map((part) => part.run(signal)));
  }

  readonly #witness = (signal: AbortSignal): Promise<unknown> => {
    const { client, shard } = this.#options;
    const path = collectionPath(SERVICES, shard.namespace);
    return client.transport.json({ method: 'GET', path, lane: 'objects', query: { limit: '1' }, signal });
  };

  #watch<T extends RouterObject, Status>(
    name: RouterObject['kind'],
    kind: Kind<Held<T, Status>>,
    watch: Watch<T, Status>,
  ): Informer<Held<T, Status>> {
    const { client, router, shard, log } = this.#options;
    const { upsert = router.upsert.bind(router), remove = router.remove.bind(router), then, optional } = watch;
    let settle = (): void => undefined;
    this.#settled.push(new Promise((resolve) => (settle = resolve)));

    const onChange: OnChange<Held<T, Status>> = (now, before) => {
      const metadata = (now ?? before)?.metadata;
      if (metadata && isNews(now, before)) {
        if (now?.object) upsert(now.object);
        else remove(keyOf({ kind: name, metadata }));
        if (now && !now.object) log.warn(`${keyOf({ kind: name, metadata })} is left out: ${now.problem ?? ''}`);
      }
      then?.(now, before);
    };
    const dispensable: InformerOptions<never>['dispensable'] = optional && {
      statuses: [optional[0]],
      witness: this.#witness,
      onRefused: (error) => {
        log.warn(`${optional[1]}: ${messageOf(error)}`);
        settle();
      },
    };
    const informer = new Informer(client, kind, {
      log,
      namespace: shard.namespace,
      onChange,
      onListed: () => settle(),
      dispensable,
      startsCached: true,
    });
    this.#informers.push(informer);
    return informer;
  }
}
