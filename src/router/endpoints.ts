/** From a Service and its EndpointSlices or Endpoints to the addresses that can take traffic. */
import { contains, formatIp, parseIp, parsePrefix, type Ip, type Prefix } from '../api/ip.ts';
import type { EndpointSlice } from '../api/service.ts';
import type { RouteModel } from './model.ts';
import { namespaceOf, type BackendObject } from './objects.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
export const IDLED_ANNOTATION = 'idling.alpha.openshift.io/idled-at';

function prefixes(...texts: string[]): Prefix[] {
  return texts.flatMap((text) => parsePrefix(text) ?? []);
}

const LOOPBACK = prefixes('127.0.0.0/8', '::1');
/** Whoever may write an endpoint must not reach these through the router. */
const FORBIDDEN = Object.entries({
  unspecified: prefixes('0.0.0.0/8', '::'),
  'cloud metadata': prefixes('169.254.169.254', 'fd00:ec2::254', 'fd20:ce::254', '100.100.100.200', '168.63.129.16'),
  'link-local': prefixes('169.254.0.0/16', 'fe80::/10'),
  multicast: prefixes('224.0.0.0/4', 'ff00::/8'),
});

export interface Endpoint {
  /** OpenShift's server ID, from which the sticky cookie's value is made. */
  readonly id: string;
  /** Empty if it names no pod. */
  readonly pod: string;
  readonly address: string;
  readonly port: number;
  readonly portName: string;
  readonly appProtocol: string | undefined;
  readonly http2: boolean;
  /** It still serves, but its pod is on the way out. */
  readonly terminating: boolean;
  /** The cluster IP of an idled Service, which any connection wakes: it must not be checked. */
  readonly idled: boolean;
}

type Port = NonNullable<EndpointSlice['ports']>[number];

export interface ServiceEndpoints {
  /** The Service's own. Absent if there is no Service object. */
  readonly ports: readonly Port[] | undefined;
  readonly endpoints: readonly Endpoint[];
  /** Ready addresses that were left out, each with its kind. */
  readonly dropped: ReadonlyMap<string, string> | undefined;
}

export interface EndpointRules {
  readonly allowLoopback: boolean;
  readonly includeUdp: boolean;
}

interface Address {
  readonly ip: string;
  readonly pod: string | undefined;
  readonly terminating: boolean;
}

/** Addresses that all listen on the same ports. */
interface Subset {
  readonly addresses: readonly Address[];
  readonly ports: readonly Port[];
}

/** What the router keeps of a Service, an EndpointSlice or an Endpoints. */
export interface Listing {
  readonly kind: BackendObject['kind'];
  /** `namespace/name` of the Service that it describes. */
  readonly service: string;
  /** A Service has one: its own ports, and its cluster IP while it is idled. */
  readonly subsets: readonly Subset[];
}

function addressOf(ip: string, target?: { kind?: string; name?: string }, terminating = false): Address {
  return { ip, pod: target?.kind === 'Pod' ? (target.name ?? '') : undefined, terminating };
}

type SliceEndpoint = NonNullable<EndpointSlice['endpoints']>[number];

function isDraining({ conditions: { ready, serving, terminating } = {} }: SliceEndpoint): boolean {
  return terminating === true && (serving ?? ready ?? true);
}

function isUsable(endpoint: SliceEndpoint): boolean {
  const { ready, terminating } = endpoint.conditions ?? {};
  return isDraining(endpoint) || (ready ?? !terminating);
}

function addressesOfSlice({ addressType, endpoints = [] }: EndpointSlice): Address[] {
  if (addressType === 'FQDN') return [];
  const usable = endpoints.flatMap((each) =>
    isUsable(each) ? each.addresses.map((ip) => addressOf(ip, each.targetRef, isDraining(each))) : [],
  );
  // A copy has no room to grow, which for one address is most of the list's memory.
  return usable.slice();
}

function subsetsOf(object: BackendObject): Subset[] {
  switch (object.kind) {
    case 'Service': {
      const { clusterIP, ports = [] } = object.spec ?? {};
      const idled = clusterIP && object.metadata.annotations?.[IDLED_ANNOTATION];
      return [{ addresses: idled ? [addressOf(clusterIP)] : [], ports }];
    }
    case 'EndpointSlice':
      return [{ addresses: addressesOfSlice(object), ports: object.ports ?? [] }];
    case 'Endpoints':
      return (object.subsets ?? []).map(({ addresses = [], ports = [] }) => ({
        addresses: addresses.map(({ ip, targetRef }) => addressOf(ip, targetRef)),
        ports,
      }));
  }
}

/** How many endpoints it lists that can take no traffic. */
export function unreadyCountOf(object: BackendObject): number {
  if (object.kind === 'Service') return 0;
  if (object.kind === 'EndpointSlice') return object.endpoints?.filter((each) => !isUsable(each)).length ?? 0;
  return (object.subsets ?? []).reduce((sum, { notReadyAddresses = [] }) => sum + notReadyAddresses.length, 0);
}

export function listingOf(object: BackendObject): Listing {
  const { kind, metadata } = object;
  const name = kind === 'EndpointSlice' ? (metadata.labels?.[SERVICE_NAME_LABEL] ?? '') : metadata.name;
  return { kind, service: `${namespaceOf(metadata)}/${name}`, subsets: subsetsOf(object) };
}

/** `::ffff:127.0.0.1` reaches what `127.0.0.1` does. */
function unmapped(address: Ip): Ip {
  return typeof address === 'bigint' && address >> 32n === 0xffffn ? Number(address & 0xffff_ffffn) : address;
}

function forbiddenKind(address: Ip, allowLoopback: boolean): string | undefined {
  const within = (list: readonly Prefix[]): boolean => list.some((prefix) => contains(prefix, address));
  if (within(LOOPBACK)) return allowLoopback ? undefined : 'loopback';
  return FORBIDDEN.find(([, list]) => within(list))?.[0];
}

/** `byKey` has all that describes the Service `name`. Slices beat Endpoints, which mirror them but are cut short. */
export function resolveService(
  name: string,
  byKey: ReadonlyMap<string, Listing>,
  { allowLoopback, includeUdp }: EndpointRules,
): ServiceEndpoints {
  const listings = [...byKey].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, listing]) => listing);
  const own = listings.find(({ kind }) => kind === 'Service')?.subsets[0];
  const source = listings.some(({ kind }) => kind === 'EndpointSlice') ? 'EndpointSlice' : 'Endpoints';
  const listed = listings.flatMap(({ kind, subsets }) => (kind === source ? subsets : []));
  const idled =
    own !== undefined &&
    listed.every(({ addresses }) => addresses.every(({ terminating }) => terminating)) &&
    own.addresses.length > 0;

  // By ID, since an endpoint that moves between slices is in both for a moment.
  const endpoints = new Map<string, Endpoint>();
  let dropped: Map<string, string> | undefined;
  for (const { addresses, ports } of idled ? [own] : listed) {
    for (const { ip, pod, terminating } of addresses) {
      const parsed = parseIp(ip);
      if (parsed === undefined) continue;
      const kind = forbiddenKind(unmapped(parsed), allowLoopback);
      if (kind) {
        (dropped ??= new Map()).set(ip, kind);
        continue;
      }
      const address = typeof parsed === 'number' ? ip : formatIp(unmapped(parsed));
      for (const { name: portName = '', port, protocol, appProtocol } of ports) {
        if (port === undefined || (protocol === 'UDP' && !includeUdp)) continue;
        const id = `${pod === undefined ? 'ept' : `pod:${pod}`}:${name}:${portName}:${ip}:${port}`;
        const http2 = appProtocol === 'h2c' || appProtocol === 'kubernetes.io/h2c';
        endpoints.set(id, { id, pod: pod ?? '', address, port, portName, appProtocol, http2, terminating, idled });
      }
    }
  }
  return { ports: own?.ports, endpoints: [...endpoints.values()], dropped };
}

/** The name under which endpoints list the Service's port of this name or number. */
export function portNameOf({ ports }: ServiceEndpoints, servicePort: string | number): string | undefined {
  const found = ports?.find(({ name, port, protocol }) => protocol !== 'UDP' && [name, port].includes(servicePort));
  return found && (found.name ?? '');
}

export function matchingEndpoints(
  service: ServiceEndpoints,
  { targetPort, servicePort }: RouteModel,
): readonly Endpoint[] {
  const { endpoints } = service;
  if (servicePort !== undefined) {
    const name = portNameOf(service, servicePort);
    return endpoints.filter(({ portName }) => portName === name);
  }
  if (targetPort === undefined) return endpoints;
  return endpoints.filter(({ port, portName }) => targetPort === portName || targetPort === String(port));
}
