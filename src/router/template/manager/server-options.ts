/** The options that a template would give a new server, as far as what it has written tells. */
import { readAnnotations } from '../../sources/annotations.ts';
import type { Endpoint, ServiceAliasConfig } from '../types.ts';
import { without, type Declaration, type Options } from './declarations.ts';

/** From this branch on, a server that is added live can have a cookie, and reuses its HTTP/2 connections. */
const FULL_LIVE_SERVERS = 300;
/** Each server has its own. */
const PERSONAL = ['weight', 'cookie', 'id', 'disabled', 'enabled'];
/** These decide which peer is trusted, and what it is sent. */
const PROTOCOL = /^(?:ssl|verify|ca-file|verifyhost|sni|crt|proto|send-proxy.*)$/;
/** What OpenShift's templates write on a server's line. */
const USUAL = [
  ...PERSONAL,
  'check',
  'no-check',
  'inter',
  'maxconn',
  'ssl',
  'verify',
  'ca-file',
  'verifyhost',
  'sni',
  'check-sni',
  'alpn',
  'proto',
];

/** An endpoint in a route. */
export interface Member {
  readonly endpoint: Endpoint;
  readonly service: string;
  readonly weight: number;
}

/** What holds for all backends of a process. */
export interface Habits {
  /** HAProxy's: 206 for any 2.6. */
  readonly branch: number;
  /** Whether some server's line has a cookie, and whether some has an option that is not `USUAL`. */
  readonly givesCookies: boolean;
  readonly hasOwnOptions: boolean;
}

/** A backend as the last reload has left it. */
export interface Origin {
  readonly name: string;
  readonly alias: ServiceAliasConfig;
  readonly declaration: Declaration;
  readonly habits: Habits;
}

export function membersOf({ endpointTable, serviceUnitNames }: ServiceAliasConfig): Member[] {
  return Object.entries(endpointTable).flatMap(([service, endpoints]) =>
    endpoints.map((endpoint) => ({ endpoint, service, weight: serviceUnitNames[service] ?? 0 })),
  );
}

export function habitsOf(declarations: readonly Declaration[], branch: number): Habits {
  const written = declarations.flatMap(({ servers, defaults }) =>
    [...servers.values()].flatMap((options) => [...options.keys()].filter((name) => !defaults.has(name))),
  );
  return {
    branch,
    givesCookies: written.includes('cookie'),
    hasOwnOptions: written.some((name) => !USUAL.includes(name)),
  };
}

/** The options of a declared server that the template had no reason to treat differently. */
function siblingOf({ alias, declaration }: Origin, { endpoint, service }: Member): Options | undefined {
  const sibling = alias.endpointTable[service]?.find(
    ({ id, appProtocol = '', noHealthCheck }) =>
      !noHealthCheck && appProtocol === (endpoint.appProtocol ?? '') && declaration.servers.has(id),
  );
  return sibling && declaration.servers.get(sibling.id);
}

/** Without those that each server has for itself. `fallback` stands in for a sibling. It throws if they cannot be told. */
function sharedOptions(origin: Origin, member: Member, fallback: Options): Map<string, string> {
  const sibling = siblingOf(origin, member);
  if (sibling) return without(sibling, PERSONAL);
  const { alias, habits } = origin;
  const unknown = (what: string): Error => new Error(`no server like ${member.endpoint.id} shows ${what}`);
  if (habits.hasOwnOptions) throw unknown("the template's own options");
  if (member.endpoint.appProtocol?.endsWith('h2c') || fallback.has('proto')) throw unknown('which protocol it speaks');
  if (alias.tlsTermination === 'reencrypt' && (alias.verifyServiceHostname || !fallback.has('ssl')))
    throw unknown('how it is verified');
  const { podConnections } = readAnnotations('Route', alias.annotations, []);
  return new Map([
    ...(podConnections ? [['maxconn', String(podConnections)] as const] : []),
    ...without(fallback, PERSONAL),
  ]);
}

/** For a spare server that takes an endpoint. It throws unless the spare speaks to it as a declared server would. */
export function spareOptions(origin: Origin, member: Member, spare: Options): Options {
  const wanted = sharedOptions(origin, member, spare);
  const odd = [...wanted.keys(), ...spare.keys()].find(
    (name) => PROTOCOL.test(name) && wanted.get(name) !== spare.get(name),
  );
  if (odd) throw new Error(`its spare servers differ from the others in the option ${odd}`);
  return wanted;
}

/** For `add server`, but for the weight and the ID. It throws if such a server would not behave as a declared one. */
export function liveOptions(origin: Origin, member: Member, checked: boolean): Options {
  const { alias, declaration, habits } = origin;
  const options = sharedOptions(origin, member, declaration.defaults);
  const isFull = habits.branch >= FULL_LIVE_SERVERS;
  if (!isFull && (options.get('proto') === 'h2' || options.get('alpn')?.includes('h2'))) {
    throw new Error('before HAProxy 3.0, an HTTP/2 server that is added live reuses no connection');
  }
  const isDynamic = declaration.cookie?.includes('dynamic');
  if (declaration.cookie && (!isDynamic || (habits.givesCookies && isFull))) {
    if (!isFull)
      throw new Error('before HAProxy 3.0, a server that is added live has a cookie only if the cookie is dynamic');
    options.set('cookie', member.endpoint.idHash);
  }
  if (checked && !options.has('check')) {
    const { checkIntervalMs = 5000 } = readAnnotations('Route', alias.annotations, []);
    options.set('check', '').set('inter', options.get('inter') ?? `${checkIntervalMs}ms`);
  }
  // Without these two a live server never reuses a connection.
  return new Map([['pool-max-conn', '-1'], ['pool-purge-delay', '5s'], ...options]);
}
