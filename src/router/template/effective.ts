/** From the route model to what the template router speaks in: Routes with all filled in, and endpoints. */
import type { Endpoint as ModelEndpoint, ServiceEndpoints } from '../endpoints.ts';
import { portNameOf } from '../endpoints.ts';
import type { Certificate, RouteModel } from '../model.ts';
import type { RouteSource } from '../objects.ts';
import { digest } from '../proxy/names.ts';
import type { ServiceLookup } from '../services.ts';
import type { HeaderAction } from '../settings.ts';
import { cookieHash } from '../sources/traffic.ts';
import type { Dialect, Endpoint, Route, RouteHeaderAction, RouteTls } from './types.ts';

/** A Route has no field for an Ingress's `Exact`. */
export const EXACT_PATH_ANNOTATION = 'fairlead.io/exact-path';

const POLICIES = { forward: 'Allow', redirect: 'Redirect', ignore: undefined } as const;

/** `namespace:name`. Each path of an Ingress is a route of its own, named after the Ingress and a hash. */
export function idOfKey(routeKey: string): string {
  const [, namespace = '', name = '', place] = /^\w+ ([^/]+)\/(\S+)( .*)?$/s.exec(routeKey) ?? [];
  return `${namespace}:${name}${place ? `-${digest(place).slice(0, 10)}` : ''}`;
}

export function idOfRoute({ metadata }: Route): string {
  return `${metadata.namespace || 'default'}:${metadata.name}`;
}

function pairOf({ pem }: Certificate): Pick<RouteTls, 'certificate' | 'key'> {
  const keyAt = pem.lastIndexOf('-----BEGIN');
  return { certificate: pem.slice(0, keyAt), key: pem.slice(keyAt) };
}

function tlsOf(
  { termination, http, certificate, trust }: RouteModel,
  written: RouteTls | undefined,
  defaultCa: string | undefined,
): RouteTls | undefined {
  if (!termination) return undefined;
  const hasOwnCa =
    trust && (written ? Boolean(written.destinationCACertificate?.trim()) : trust.authority.id !== defaultCa);
  return {
    termination,
    insecureEdgeTerminationPolicy: POLICIES[http] ?? written?.insecureEdgeTerminationPolicy,
    ...(certificate && { ...pairOf(certificate), caCertificate: written?.caCertificate }),
    destinationCACertificate: hasOwnCa ? trust.authority.pem : undefined,
  };
}

function actionsOf(actions: readonly HeaderAction[]): RouteHeaderAction[] {
  return actions.map(({ name, value }) => ({
    name,
    action: value === undefined ? { type: 'Delete' } : { type: 'Set', set: { value } },
  }));
}

export interface Surroundings {
  readonly services: ServiceLookup;
  /** The ID of the default destination CA. */
  readonly defaultCa: string | undefined;
}

/** With its effective host, and its certificates as they were checked. Undefined for what a Route cannot express. */
export function effectiveRoute(
  model: RouteModel,
  object: RouteSource,
  { services, defaultCa }: Surroundings,
): Route | undefined {
  const { namespace, host, match, backends, servicePort, traffic } = model;
  const [to, ...alternateBackends] = backends.map(({ service, weight }) => ({ name: service, weight }));
  if (!to || host === '' || match === 'fallback') return undefined;
  const spec = object.kind === 'Route' && 'spec' in object ? object.spec : undefined;
  // No port has a name with a slash, so a port that the Service lacks matches no endpoint.
  const targetPort =
    servicePort === undefined
      ? model.targetPort
      : (portNameOf(services(namespace, to.name), servicePort) ?? `/${servicePort}`);
  const { labels, annotations } = object.metadata;
  return {
    apiVersion: 'route.openshift.io/v1',
    kind: 'Route',
    metadata: {
      ...{ namespace, name: idOfKey(model.key).slice(namespace.length + 1), labels },
      annotations: match === 'exact' ? { ...annotations, [EXACT_PATH_ANNOTATION]: 'true' } : annotations,
    },
    spec: {
      ...{ host, to, alternateBackends },
      path: spec ? spec.path : model.path === '/' && match === 'prefix' ? undefined : model.path,
      port: targetPort ? { targetPort } : undefined,
      wildcardPolicy: model.wildcard ? 'Subdomain' : 'None',
      tls: tlsOf(model, spec?.tls, defaultCa),
      httpHeaders: {
        actions: { request: actionsOf(traffic.requestHeaders), response: actionsOf(traffic.responseHeaders) },
      },
    },
  };
}

function endpointOf(endpoint: ModelEndpoint, dialect: Dialect): Endpoint {
  const { pod, address, port, portName, appProtocol = '', idled } = endpoint;
  const id = dialect === 'old' ? endpoint.id.replace(/^((?:pod:[^:]*|ept):[^:]*):[^:]*/, '$1') : endpoint.id;
  const ip = address.includes(':') ? `[${address}]` : address;
  return {
    id,
    ip,
    port: String(port),
    targetName: pod || address,
    portName,
    idHash: cookieHash(id),
    noHealthCheck: idled,
    appProtocol,
  };
}

/** A template has one weight for all of a Service's servers, so a terminating pod is left out unless it is the last. */
export function endpointTableOf({ endpoints }: ServiceEndpoints, dialect: Dialect): Endpoint[] {
  const ready = endpoints.filter(({ terminating }) => !terminating);
  // The API server does not check a pod's name here, and templates write it into their configuration.
  const usable = (ready.length > 0 ? ready : endpoints).filter(({ id, appProtocol = '' }) =>
    /^[-\w.:/]*$/.test(id + appProtocol),
  );
  return usable.map((endpoint) => endpointOf(endpoint, dialect));
}
