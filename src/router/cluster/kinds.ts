/** The kinds that the router watches. */
import * as z from 'zod';
import { ingressClassSchema, ingressSchema } from '../../api/ingress.ts';
import { namespaceSchema } from '../../api/namespace.ts';
import { routeSchema } from '../../api/route.ts';
import { secretSchema } from '../../api/secret.ts';
import { endpointSliceSchema, endpointsSchema, serviceSchema, type EndpointSlice } from '../../api/service.ts';
import type { Kind } from '../../kube/kind.ts';
import type { RouteSource } from '../objects.ts';
import { heldSchema, type Held } from './held.ts';
import { readAddresses, type Address } from './ingress-status.ts';
import { readEntries, type Entry } from './route-status.ts';

/** Its status is the names of its endpoints' nodes, where those were read. */
export type HeldSlice = Held<EndpointSlice, readonly string[] | undefined>;

const withHost = z.object({ host: z.string() });
const withNodes = z.object({ endpoints: z.array(z.object({ nodeName: z.string().optional() })) });

function plain<T>(apiVersion: string, kind: string, plural: string, schema: z.ZodType<T>): Kind<Held<T>> {
  return { apiVersion, kind, plural, namespaced: true, schema: heldSchema({ schema, status: () => undefined }) };
}

export const ROUTES: Kind<Held<RouteSource, readonly Entry[]>> = {
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  plural: 'routes',
  namespaced: true,
  schema: heldSchema<RouteSource, readonly Entry[]>({
    schema: routeSchema,
    status: readEntries,
    malformed: (metadata, spec, malformed) => {
      return { kind: 'Route', metadata, host: withHost.safeParse(spec).data?.host ?? '', malformed };
    },
  }),
};

export const INGRESSES: Kind<Held<RouteSource, readonly Address[]>> = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  plural: 'ingresses',
  namespaced: true,
  schema: heldSchema<RouteSource, readonly Address[]>({ schema: ingressSchema, status: readAddresses }),
};

export const INGRESS_CLASSES = {
  ...plain('networking.k8s.io/v1', 'IngressClass', 'ingressclasses', ingressClassSchema),
  namespaced: false,
};
export const NAMESPACES = { ...plain('v1', 'Namespace', 'namespaces', namespaceSchema), namespaced: false };
export const SERVICES = plain('v1', 'Service', 'services', serviceSchema);
export const ENDPOINTS = plain('v1', 'Endpoints', 'endpoints', endpointsSchema);
export const ENDPOINT_SLICES = plain('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices', endpointSliceSchema);
export const SLICES_WITH_NODES: Kind<HeldSlice> = {
  ...ENDPOINT_SLICES,
  schema: heldSchema({
    schema: endpointSliceSchema,
    status: (_, slice) => withNodes.safeParse(slice).data?.endpoints.flatMap(({ nodeName }) => nodeName ?? []),
  }),
};
export const SECRETS = plain('v1', 'Secret', 'secrets', secretSchema);
