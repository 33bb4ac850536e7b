/** Takes watch events, and drives a router with them. */
import { describeIssues, parseLeniently } from '../../api/lenient.ts';
import { endpointsSchema, serviceSchema } from '../../api/service.ts';
import { IDLED_ANNOTATION, listingOf, resolveService, type Listing } from '../endpoints.ts';
import { namespaceOf } from '../objects.ts';
import { endpointTableOf } from './effective.ts';
import { routerFrom } from './from-config.ts';
import { TemplateRouter } from './router.ts';
import type {
  Dialect,
  Endpoint,
  Endpoints,
  EventType,
  KubernetesObject,
  Route,
  RouterInterface,
  ServiceLookup,
  TemplatePluginConfig,
} from './types.ts';

export interface TemplatePluginOptions {
  readonly includeUDP?: boolean | undefined;
  /** Without it, an idled Service is not woken. */
  readonly serviceFetcher?: ServiceLookup | undefined;
  readonly dialect?: Dialect | undefined;
}

function isRemoval(eventType: EventType): boolean {
  const known = ['ADDED', 'MODIFIED', 'DELETED'];
  if (!known.includes(eventType))
    throw new Error(`the event type must be one of ${known.join(', ')}, not ${JSON.stringify(eventType)}`);
  return eventType === 'DELETED';
}

export class TemplatePlugin<Router extends RouterInterface = RouterInterface> {
  router: Router;
  includeUDP: boolean;
  serviceFetcher: ServiceLookup | undefined;
  readonly #dialect: Dialect;

  constructor(router: Router, { includeUDP = false, serviceFetcher, dialect = 'current' }: TemplatePluginOptions = {}) {
    this.router = router;
    this.includeUDP = includeUDP;
    this.serviceFetcher = serviceFetcher;
    this.#dialect = dialect;
  }

  handleRoute(eventType: EventType, route: Route): void {
    if (isRemoval(eventType)) this.router.removeRoute(route);
    else this.router.addRoute(route);
  }

  /** It throws, and changes nothing, if the object is malformed. */
  handleEndpoints(eventType: EventType, endpoints: Endpoints): void {
    const { router } = this;
    const id = `${namespaceOf(endpoints.metadata)}/${endpoints.metadata.name}`;
    if (isRemoval(eventType))
      return router instanceof TemplateRouter ? router.deleteServiceUnit(id) : router.deleteEndpoints(id);
    const table = this.#tableOf(id, endpoints);
    if (!router.findServiceUnit(id)) router.createServiceUnit(id);
    router.addEndpoints(id, table);
  }

  handleNamespaces(namespaces: Iterable<string>): void {
    this.router.filterNamespaces(new Set(namespaces));
  }

  /** No template depends on nodes. */
  handleNode(eventType: EventType, node: KubernetesObject): void;
  handleNode(eventType: EventType): void {
    isRemoval(eventType);
  }

  /** Call it once all that exists has been handled, and after each later event. See `RouterInterface.commit`. */
  commit(): Promise<void> {
    return Promise.resolve(this.router.commit());
  }

  /** Runs the script with `ROUTER_SHUTDOWN=true`, and leaves nothing that would keep the process alive. */
  async stop(): Promise<void> {
    if (this.router instanceof TemplateRouter) await this.router.stop();
  }

  #tableOf(id: string, endpoints: Endpoints): Endpoint[] {
    const { data, error } = parseLeniently(endpointsSchema, { ...endpoints, apiVersion: 'v1', kind: 'Endpoints' });
    if (!data) throw new Error(`Endpoints ${id} is malformed: ${describeIssues(error)}`);
    const listings = new Map<string, Listing>([['own', listingOf(data)]]);
    const isEmpty = !data.subsets?.some(({ addresses }) => addresses?.length);
    const found = isEmpty ? this.serviceFetcher?.lookupService(endpoints) : undefined;
    const service = found && parseLeniently(serviceSchema, { ...found, apiVersion: 'v1', kind: 'Service' }).data;
    if (service) {
      // Older clusters mark the Endpoints as idled, and newer ones the Service.
      const idledAt =
        data.metadata.annotations?.[IDLED_ANNOTATION] ?? service.metadata.annotations?.[IDLED_ANNOTATION] ?? '';
      listings.set(
        'service',
        listingOf({ ...service, metadata: { ...service.metadata, annotations: { [IDLED_ANNOTATION]: idledAt } } }),
      );
    }
    // An API server lets no loopback address in, so one that is here is the caller's own.
    const rules = { allowLoopback: true, includeUdp: this.includeUDP };
    return endpointTableOf(resolveService(data.metadata.name, listings, rules), this.#dialect);
  }
}

/** It throws if the template cannot be parsed, or the script cannot be run. */
export function newTemplatePlugin(
  config: TemplatePluginConfig,
  lookup?: ServiceLookup,
): TemplatePlugin<TemplateRouter> {
  const { router, dialect } = routerFrom(config);
  return new TemplatePlugin(router, { includeUDP: config.includeUDP, serviceFetcher: lookup, dialect });
}
