/** The hosts and paths that an Ingress asks for. */
import { quote } from '../../api/fields.ts';
import type { Ingress, IngressBackend, IngressPath } from '../../api/ingress.ts';
import type { FieldPath } from '../../api/problem.ts';
import { parentDomain, type Match } from '../model.ts';
import type { Remark } from './reading.ts';

export interface Place {
  /** As it is written: a host, `*.` and a parent, or empty. */
  readonly host: string;
  readonly path: string;
  readonly match: Match;
  readonly backend: IngressBackend;
  /** Of the path, or of the default backend. */
  readonly field: FieldPath;
}

const DEFAULT_BACKEND = ['spec', 'defaultBackend'];

function pathOf({ path = '', pathType }: IngressPath): string {
  let end = path.length;
  if (pathType === 'Prefix') while (path[end - 1] === '/') end--;
  return path.slice(0, end) || '/';
}

export function placesOf({ spec: { rules = [], tls = [], defaultBackend } }: Ingress): Place[] {
  const places = rules.flatMap(({ host = '', http }, i) =>
    (http?.paths ?? []).map((each, j): Place => ({
      host,
      path: pathOf(each),
      match: each.pathType === 'Exact' ? 'exact' : 'prefix',
      backend: each.backend,
      field: ['spec', 'rules', i, 'http', 'paths', j],
    })),
  );
  if (!defaultBackend) return places;
  // A certificate is shown only for a route's own host, so with no rules the hosts under `tls` stand in for them.
  const secured = tls.flatMap(({ hosts = [] }) => hosts).filter((host) => !host.startsWith('*'));
  const hosts = new Set(rules.length > 0 ? rules.map(({ host = '' }) => host) : ['', ...secured]);
  const fallback = { path: '/', match: 'fallback', backend: defaultBackend, field: DEFAULT_BACKEND } as const;
  return [...places, ...[...hosts].map((host) => ({ ...fallback, host }))];
}

/** Finds the entry of `tls` for a host: the first that lists it, else its wildcard, else the first with no hosts. */
export function tlsEntries({ spec: { tls = [] } }: Ingress): (host: string) => { secretName?: string } | undefined {
  const byHost = new Map<string, { secretName?: string }>();
  for (const entry of tls.toReversed()) {
    for (const host of entry.hosts?.length ? entry.hosts : ['']) byHost.set(host.trim().toLowerCase(), entry);
  }
  return (host) => byHost.get(host) ?? byHost.get(`*.${parentDomain(host)}`) ?? byHost.get('');
}

/** What an Ingress asks for in vain. */
export function remarksOnPlaces({ spec: { tls = [] } }: Ingress, places: readonly Place[]): Remark[] {
  if (places.length === 0) {
    return [{ path: ['spec'], reason: 'NoRoutes', message: 'has neither a path nor a defaultBackend' }];
  }
  const patterns = places
    .filter(({ path }) => /\*|\|\$\)|\.\+/.test(path))
    .map(({ path, field }) => ({
      path: [...field, 'path'],
      reason: 'LiteralPath',
      message: `has the path ${quote(path)}, which is matched literally and not as a pattern`,
    }));
  const named = new Set(places.flatMap(({ host }) => [host, `*.${parentDomain(host)}`]));
  const idle = tls.flatMap(({ hosts = [] }, index) => {
    // A certificate often lists more names than are routed, so one name in use is enough.
    if (hosts.length === 0 || hosts.some((host) => named.has(host.trim().toLowerCase()))) return [];
    const message = `lists ${quote(hosts[0])} under tls, but has no path on that host`;
    return { path: ['spec', 'tls', index, 'hosts'], reason: 'UnusedTlsHost', message };
  });
  return [...patterns, ...idle];
}
