/** Where the running HAProxy treats a request otherwise than the routes say, in words. */
import { joinPort } from '../../api/ip.ts';
import type { ServerStatus } from '../../haproxy/lookups.ts';
import { fieldIn, FIELDS, type Field } from '../proxy/fields.ts';
import type { Leaf } from './certificate.ts';
import type { Decision } from './decision.ts';

const SETTINGS: Readonly<Record<Exclude<Field, 'target'>, string>> = {
  cookie: 'cookie',
  cookieAttributes: 'cookie',
  namespace: 'namespace',
  logName: 'name in the log',
  allowlist: 'allowlist',
  limitKey: 'rate limit',
  concurrent: 'rate limit',
  connections: 'rate limit',
  requests: 'rate limit',
  serverTimeout: 'timeout',
  tunnelTimeout: 'timeout',
  hsts: 'HSTS header',
  forwarded: 'Forwarded policy',
  rewriteFrom: 'rewrite',
  rewriteTo: 'rewrite',
  ownRules: 'header action',
};

function fateOf({ outcome, placed }: Decision): string {
  const route = placed?.key ?? 'an entry that no route has';
  switch (outcome.is) {
    case 'forward':
      return `is forwarded by ${route}`;
    case 'redirect':
      return `is redirected by ${route}`;
    case 'denied':
      return `is denied by the allowlist of ${route}`;
    case 'no-route':
      return `gets ${outcome.status}`;
    case 'no-handshake':
    case 'no-proxy':
      return 'gets no handshake';
  }
}

function named({ particulars: { names, notAfter } }: Leaf): string {
  return `one for ${names[0] ?? 'no name'} until ${notAfter.slice(0, 10)}`;
}

function placeOf({ address, port }: ServerStatus): string {
  return joinPort(address, port);
}

/** A server that has left its route stays in maintenance until it can be deleted. */
function serverDifferences(held: readonly ServerStatus[], wanted: readonly ServerStatus[]): string[] {
  const others = new Map(held.map((server) => [server.name, server]));
  const lines = wanted.flatMap((server) => {
    const [actual, endpoint] = [others.get(server.name), `the endpoint ${placeOf(server)}`];
    others.delete(server.name);
    if (!actual) return `HAProxy lacks ${endpoint}`;
    if (placeOf(actual) !== placeOf(server)) return `HAProxy has ${placeOf(actual)} in place of ${endpoint}`;
    if (actual.state === 'maint') return `HAProxy has ${endpoint} in maintenance`;
    if (actual.state === 'drain') return `HAProxy drains ${endpoint}`;
    if (actual.weight === server.weight) return [];
    return `HAProxy gives ${endpoint} the weight ${actual.weight}, not ${server.weight}`;
  });
  const extra = [...others.values()].filter(({ state }) => state !== 'maint');
  return [...lines, ...extra.map((server) => `HAProxy has ${placeOf(server)}, which is no endpoint of the route`)];
}

function routeDifferences(running: Decision, declared: Decision): string[] {
  const [fate, wanted] = [fateOf(running), fateOf(declared)];
  if (fate !== wanted) return [`in HAProxy this request ${fate}, but as declared it ${wanted}`];
  if (!declared.placed) return [];
  const differs = (name: Field): boolean => fieldIn(running.value ?? '', name) !== fieldIn(declared.value ?? '', name);
  const settings = new Set(FIELDS.flatMap((name) => (name !== 'target' && differs(name) ? SETTINGS[name] : [])));
  return [
    ...Array.from(settings, (setting) => `HAProxy's ${setting} for this route is not the declared one`),
    ...serverDifferences(running.servers ?? [], declared.servers ?? []),
  ];
}

export function differencesBetween(
  running: Decision,
  declared: Decision,
  isPending: (key: string) => boolean,
): string[] {
  const lines = routeDifferences(running, declared);
  if (running.leaf && declared.leaf && running.leaf.sha1 !== declared.leaf.sha1) {
    lines.push(
      `HAProxy shows another certificate than is declared: ${named(running.leaf)}, not ${named(declared.leaf)}`,
    );
  }
  // A route counts as pending until the process that was replaced for it has been seen out.
  if (lines.length === 0 && running.placed?.route === declared.placed?.route) return lines;
  const keys = new Set([running, declared].flatMap(({ placed }) => placed?.key ?? []));
  return [...lines, ...[...keys].filter(isPending).map((key) => `a change to ${key} is not in force yet`)];
}
