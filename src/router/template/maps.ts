/** The regular expressions and map files that OpenShift's templates use to find a request's route. */
import { parentDomain } from '../model.ts';
import { backendPrefixOf } from './alias.ts';
import type { Dialect, ServiceAliasConfig } from './types.ts';

const ANY_LABEL = String.raw`[^\.]*`;
const DOT_AND_PORT = String.raw`\.?(:[0-9]+)?`;
const SPACES: Readonly<Record<string, string>> = { ' ': '\\x20', '\t': '\\t', '\r': '\\r', '\n': '\\n' };

export const ROUTE_MAPS = [
  'os_http_be.map',
  'os_edge_reencrypt_be.map',
  'os_route_http_redirect.map',
  'os_tcp_be.map',
  'os_sni_passthrough.map',
  'os_wildcard_domain.map',
] as const;

export interface MapEntry {
  readonly key: string;
  readonly value: string;
  /** Entries go in descending order of this, and the first that matches wins. */
  readonly rank: string;
}

/** Most of what there is to escape is dots, which need no pattern. */
function literal(text: string): string {
  return /[\\+*?()|[\]{}^$]/.test(text) ? text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&') : text.replaceAll('.', '\\.');
}

function hostPattern(host: string, wildcard: boolean): string {
  const parent = wildcard ? parentDomain(host) : '';
  return parent ? ANY_LABEL + literal(`.${parent}`) : literal(host);
}

/** Its rank leaves the tail out, which would put `/a/` before `/a/%20b`. */
function routeEntry(host: string, path: string, wildcard: boolean, exact = false, value = ''): MapEntry {
  const prefix = !exact && /^\/*$/.test(path) ? '' : path;
  const pathPattern = prefix && literal(prefix).replace(/[ \t\r\n]/g, (space) => SPACES[space] ?? '');
  const head = `^${hostPattern(host, wildcard)}${DOT_AND_PORT}${pathPattern}`;
  const tail = exact ? '' : prefix.endsWith('/') ? '(.*)?' : '(/.*)?';
  // Joined, it is one piece in memory, and so quick to sort.
  return { key: `${head}${tail}$`, value, rank: [wildcard ? '0' : '1', head, exact ? '\x01' : '\x00'].join('') };
}

export function routeRegexp(host: string, path: string, wildcard: boolean): string {
  return routeEntry(host, path, wildcard).key;
}

export function subdomainWildcardRegexp(host: string, path: string, exact: boolean): string {
  const parent = parentDomain(host);
  return parent ? `^${ANY_LABEL}${literal(`.${parent}${path}`)}${exact ? '$' : '(|/.*)$'}` : host + path;
}

export function certificateHostName(host: string, wildcard: boolean): string {
  const parent = wildcard ? parentDomain(host) : '';
  return parent ? `*.${parent}` : host;
}

/** What a route has in one of `ROUTE_MAPS`: one entry, or none. */
export function mapEntries(file: string, id: string, alias: ServiceAliasConfig, dialect: Dialect): MapEntry[] {
  const { host, path, isWildcard, isExactPath, tlsTermination: tls, insecureEdgeTerminationPolicy: policy } = alias;
  if (host === '') return [];
  const backend = `${backendPrefixOf(tls)}:${id}`;
  const terminates = tls === 'edge' || tls === 'reencrypt';
  const entry = (has: boolean, value: string, at = path): MapEntry[] =>
    has ? [routeEntry(host, at, isWildcard, isExactPath && at !== '', value)] : [];
  switch (file) {
    case 'os_http_be.map':
      return entry(tls === '' || (terminates && policy === 'Allow'), backend);
    case 'os_edge_reencrypt_be.map':
      return entry(terminates, backend);
    case 'os_route_http_redirect.map':
      return dialect === 'old' ? entry(policy === 'Redirect', id) : entry(true, policy === 'Redirect' ? '1' : '0');
    case 'os_tcp_be.map':
      return entry(path === '' && (tls === 'passthrough' || tls === 'reencrypt'), backend);
    case 'os_sni_passthrough.map':
      return entry(tls === 'passthrough', '1').map((each) => ({ ...each, key: `^${hostPattern(host, isWildcard)}$` }));
    case 'os_wildcard_domain.map':
      return entry(isWildcard, '1', '');
    default:
      return [];
  }
}

export function byRank(a: Pick<MapEntry, 'rank'>, b: Pick<MapEntry, 'rank'>): number {
  return a.rank < b.rank ? 1 : -Number(a.rank > b.rank);
}

/** By a chain's PEM, how many routes have it. */
export function certificateIndexOf(aliases: Iterable<ServiceAliasConfig>): Map<string, number> {
  const index = new Map<string, number>();
  for (const alias of aliases) {
    const contents = ownCertificateOf(alias)?.contents;
    if (contents) index.set(contents, (index.get(contents) ?? 0) + 1);
  }
  return index;
}

/** A host may have the name of something that every object has. */
export function ownCertificateOf({
  certificates,
  host,
}: ServiceAliasConfig): ServiceAliasConfig['certificates'][string] | undefined {
  return Object.hasOwn(certificates, host) ? certificates[host] : undefined;
}

export interface MapContext {
  readonly aliases: ReadonlyMap<string, ServiceAliasConfig>;
  readonly dialect: Dialect;
  readonly http2: boolean;
  readonly certificateFile: (id: string) => string;
}

function certificateLines({ aliases, dialect, http2, certificateFile }: MapContext): string[] {
  const index = certificateIndexOf(aliases.values());
  const lines = [...aliases].flatMap(([id, alias]) => {
    const contents = ownCertificateOf(alias)?.contents;
    if (!contents || alias.host === '') return [];
    const alpn = http2 && dialect !== 'old' && index.get(contents) === 1 ? ' [alpn h2,http/1.1]' : '';
    return `${certificateFile(id)}${alpn} ${certificateHostName(alias.host, alias.isWildcard)}`;
  });
  return lines.sort().reverse();
}

export function mapLines(file: string, context: MapContext): string[] {
  if (file === 'cert_config.map') return certificateLines(context);
  const entries: MapEntry[] = [];
  context.aliases.forEach((alias, id) => entries.push(...mapEntries(file, id, alias, context.dialect)));
  return entries.sort(byRank).map(({ key, value }) => `${key} ${value}`);
}
