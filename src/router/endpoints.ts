/** From a Service and its EndpointSlices or Endpoints to the addresses that can take traffic. */
import { contains, formatIp, parseIp, parsePrefix, type Ip, type Prefix } from '../api/ip.ts';
import type { Endpoints, EndpointSlice, Service } from '../api/service.ts';
import { namespaceOf, type BackendObject } from './objects.ts';

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';
const IDLED_ANNOTATION = 'idling.alpha.openshift.io/idled-at';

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
  readonly address: string;
  readonly port: number;
  readonly portName: string;
  readonly http2: boolean;
  /** The cluster IP of an idled Service, which any connection wakes: it must not be checked. */
  readonly idled: boolean;
}

export interface ServiceEndpoints {
  /** Whether there is a Service object. Its endpoints are served either way. */
  readonly defined: boolean;
  readonly endpoints: readonly Endpoint[];
  /** Ready addresses that were left out, each with its kind. */
  readonly dropped: ReadonlyMap<string, string>;
}

/** Addresses that all listen on the same ports. */
interface Subset {
  readonly addresses?: NonNullable<Endpoints['subsets']>[number]['addresses'];
  readonly ports?: EndpointSlice['ports'];
}

/** `namespace/name` of the Service that an object describes. */
export function serviceKeyOf({ kind, metadata }: BackendObject): string {
  const name = kind === 'EndpointSlice' ? (metadata.labels?.[SERVICE_NAME_LABEL] ?? '') : metadata.name;
  return `${namespaceOf(metadata)}/${name}`;
}

function subsetOfSlice({ addressType, endpoints = [], ports }: EndpointSlice): Subset {
  const ready = addressType === 'FQDN' ? [] : endpoints.filter(({ conditions }) => conditions?.ready !== false);
  return { addresses: ready.flatMap(({ addresses, targetRef }) => addresses.map((ip) => ({ ip, targetRef }))), ports };
}

function idledSubset(service: Service | undefined): Subset | undefined {
  if (!service?.metadata.annotations?.[IDLED_ANNOTATION] || !service.spec?.clusterIP) return undefined;
  return { addresses: [{ ip: service.spec.clusterIP }], ports: service.spec.ports };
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

/** `objects` are all that describe the Service `name`. Slices beat Endpoints, which mirror them but are cut short. */
export function resolveService(
  name: string,
  objects: readonly BackendObject[],
  allowLoopback: boolean,
): ServiceEndpoints {
  const service = objects.find((object) => object.kind === 'Service');
  const slices = objects.filter((object) => object.kind === 'EndpointSlice');
  const listed: Subset[] =
    slices.length > 0
      ? slices.sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1)).map(subsetOfSlice)
      : (objects.find((object) => object.kind === 'Endpoints')?.subsets ?? []);
  const idled = listed.some(({ addresses }) => addresses?.length) ? undefined : idledSubset(service);

  // By ID, since an endpoint that moves between slices is in both for a moment.
  const endpoints = new Map<string, Endpoint>();
  const dropped = new Map<string, string>();
  for (const { addresses = [], ports = [] } of idled ? [idled] : listed) {
    for (const { ip, targetRef } of addresses) {
      const parsed = parseIp(ip);
      if (parsed === undefined) continue;
      const address = unmapped(parsed);
      const kind = forbiddenKind(address, allowLoopback);
      if (kind) {
        dropped.set(ip, kind);
        continue;
      }
      const owner = targetRef?.kind === 'Pod' ? `pod:${targetRef.name ?? ''}` : 'ept';
      for (const { name: portName = '', port, protocol, appProtocol } of ports) {
        if (port === undefined || protocol === 'UDP') continue;
        const id = `${owner}:${name}:${portName}:${ip}:${port}`;
        const http2 = appProtocol === 'h2c' || appProtocol === 'kubernetes.io/h2c';
        endpoints.set(id, { id, address: formatIp(address), port, portName, http2, idled: idled !== undefined });
      }
    }
  }
  return { defined: service !== undefined, endpoints: [...endpoints.values()], dropped };
}

export function matchingEndpoints({ endpoints }: ServiceEndpoints, targetPort: string | undefined): Endpoint[] {
  return endpoints.filter(
    ({ port, portName }) => targetPort === undefined || targetPort === portName || targetPort === String(port),
  );
}
