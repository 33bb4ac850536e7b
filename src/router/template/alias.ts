/** From a Route with all filled in, and its Services' endpoints, to what templates see of it. */
import { quoted } from '../../haproxy/quote.ts';
import { BACKEND_PREFIXES } from '../proxy/names.ts';
import { serverWeights } from '../serve.ts';
import { DEFAULT_WEIGHT } from '../sources/from-route.ts';
import { cookieHash } from '../sources/traffic.ts';
import { EXACT_PATH_ANNOTATION, idOfRoute } from './effective.ts';
import type { Certificate, Endpoint, HttpHeader, Route, RouteHeaderAction, ServiceAliasConfig } from './types.ts';

const TERMINATIONS = ['edge', 'reencrypt', 'passthrough'] as const;
const POLICIES = ['None', 'Allow', 'Redirect'] as const;

export function terminationOf(text: string | undefined): ServiceAliasConfig['tlsTermination'] {
  return TERMINATIONS.find((each) => each === text?.toLowerCase()) ?? '';
}

export function backendPrefixOf(termination: string): string {
  return BACKEND_PREFIXES[terminationOf(termination)];
}

export function isOnPort(preferPort: string, portName: unknown, port: unknown): boolean {
  return preferPort === '' || portName === preferPort || port === preferPort;
}

/** By `namespace/name`. A Service that is named twice gets both weights. */
export function serviceWeightsOf({ metadata, spec }: Route): Map<string, number> {
  const weights = new Map<string, number>();
  for (const { name, weight = DEFAULT_WEIGHT } of [spec.to, ...(spec.alternateBackends ?? [])]) {
    const id = `${metadata.namespace || 'default'}/${name}`;
    weights.set(id, weight + (weights.get(id) ?? 0));
  }
  return weights;
}

export function headerOf(name: string, value: string | undefined): HttpHeader {
  return {
    name: quoted(name),
    value: value === undefined ? '' : quoted(value),
    action: value === undefined ? 'Delete' : 'Set',
  };
}

function headersOf(actions: readonly RouteHeaderAction[] = []): HttpHeader[] {
  return actions.map(({ name, action }) => headerOf(name, action.set?.value));
}

function certificatesOf(id: string, { host = '', tls }: Route['spec']): Record<string, Certificate> {
  const all: [string, string | undefined, string?][] = [
    [host, tls?.certificate, tls?.key],
    [`${host}_ca`, tls?.caCertificate],
    [`${host}_pod`, tls?.destinationCACertificate],
  ];
  return Object.fromEntries(
    all.flatMap(([key, contents, privateKey = '']) => (contents ? [[key, { id, contents, privateKey }]] : [])),
  );
}

export function aliasOfRoute(
  route: Route,
  endpointsOf: (serviceId: string) => readonly Endpoint[] = () => [],
): ServiceAliasConfig {
  const { metadata, spec } = route;
  const { annotations = {} } = metadata;
  const id = idOfRoute(route);
  const preferPort = String(spec.port?.targetPort ?? '');
  const shares = Array.from(serviceWeightsOf(route), ([service, weight]) => {
    const endpoints = endpointsOf(service).filter(({ portName, port }) => isOnPort(preferPort, portName, port));
    return { service, weight, endpoints, size: endpoints.length };
  });
  const weightOf = serverWeights(shares);
  const [active, filled] = [shares.filter(({ weight }) => weight > 0), shares.filter(({ size }) => size > 0)];
  const tlsTermination = terminationOf(spec.tls?.termination);
  return {
    name: metadata.name,
    namespace: metadata.namespace || 'default',
    host: spec.host ?? '',
    path: spec.path ?? '',
    isExactPath: annotations[EXACT_PATH_ANNOTATION] === 'true',
    tlsTermination,
    insecureEdgeTerminationPolicy: POLICIES.find((each) => each === spec.tls?.insecureEdgeTerminationPolicy) ?? '',
    certificates: certificatesOf(id, spec),
    verifyServiceHostname: tlsTermination === 'reencrypt' && !spec.tls?.destinationCACertificate,
    status: '',
    preferPort,
    routingKeyName: cookieHash(` ${id}`),
    isWildcard: spec.wildcardPolicy === 'Subdomain',
    annotations,
    serviceUnits: Object.fromEntries(shares.map(({ service, weight }) => [service, weight])),
    serviceUnitNames: Object.fromEntries(filled.map((share) => [share.service, weightOf(share)])),
    endpointTable: Object.fromEntries(filled.map(({ service, endpoints }) => [service, endpoints])),
    primaryServiceUnitKey: shares[0]?.service ?? '',
    activeServiceUnits: active.length,
    activeEndpoints: active.reduce((sum, { size }) => sum + size, 0),
    httpRequestHeaders: headersOf(spec.httpHeaders?.actions?.request),
    httpResponseHeaders: headersOf(spec.httpHeaders?.actions?.response),
  };
}
