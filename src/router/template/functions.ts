/** The functions that OpenShift's router gives its templates. */
import { func, GoMap, Struct, type Func, type Value } from '../../gotemplate/index.ts';
import { backendPrefixOf, isOnPort } from './alias.ts';
import { textOf } from './go-values.ts';
import { certificateHostName, routeRegexp, subdomainWildcardRegexp } from './maps.ts';
import { patternMatcher } from './patterns.ts';
import * as text from './text-functions.ts';

/** More would not fit on a line of HAProxy's configuration. */
const MAX_INLINE_ITEMS = 61;

/** What the functions need of the render that is under way. */
export interface Scene {
  readonly env: Readonly<Record<string, string | undefined>>;
  /** For the file that is being rendered. */
  mapLines(): string[];
  /** Gives the file's path, or nothing if `key` is unfit for a name. */
  addAllowlist(folder: string, key: string, items: readonly string[]): string;
}

function structsIn(values: Iterable<Value>): Struct[] {
  return [...values].filter((value) => value instanceof Struct);
}

function endpointsFor(alias: Struct, unit: Struct): Struct[] {
  const [table, port] = [unit.field('EndpointTable'), textOf(alias, 'PreferPort')];
  return structsIn(Array.isArray(table) ? table : []).filter((each) =>
    isOnPort(port, each.field('PortName'), each.field('Port')),
  );
}

/** An endpoint keeps its place, so that a render of the same state gives the same files, and needs no reload. */
function shuffler(): (endpoints: Struct[]) => Struct[] {
  const places = new WeakMap<Struct, number>();
  return (endpoints) => {
    for (const each of endpoints) if (!places.has(each)) places.set(each, Math.random());
    return endpoints.sort((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
  };
}

function groupByHost({ entries, zero }: GoMap): GoMap {
  const hosts = new Map<string, Map<string, Value>>();
  for (const [key, alias] of entries) {
    if (!(alias instanceof Struct) || alias.field('TLSTermination') === 'passthrough') continue;
    const host = textOf(alias, 'Host');
    hosts.set(host, (hosts.get(host) ?? new Map<string, Value>()).set(key, alias));
  }
  return new GoMap(
    new Map(Array.from(hosts, ([host, group]) => [host, new GoMap(group, zero)])),
    new GoMap(new Map(), zero),
  );
}

function primaryKeyOf({ entries }: GoMap): string {
  const keys = [...entries.keys()].sort();
  const terminates = (alias: Value | undefined): boolean =>
    alias instanceof Struct && ['edge', 'reencrypt'].includes(textOf(alias, 'TLSTermination'));
  return keys.findLast((key) => terminates(entries.get(key))) ?? keys.at(-1) ?? '';
}

export function templateFunctions(scene: Scene): Record<string, Func> {
  const [matches, shuffle] = [patternMatcher(), shuffler()];
  const env = new Map(Object.entries(scene.env));
  const fitsOnLine = func(['string'], (list) => text.itemsOf(list).length <= MAX_INLINE_ITEMS);
  const allowlistFile = func(['string', 'string', 'string'], (folder, key, list) =>
    scene.addAllowlist(folder, key, text.itemsOf(list)),
  );
  return {
    env: func(['string'], (name, ...defaults) => env.get(name) || (defaults.find(Boolean) ?? ''), 'string'),
    isTrue: func(['string'], text.isTrue),
    isInteger: func(['string'], text.isInteger),
    matchValues: func(['string'], (value, ...allowed) => allowed.includes(value), 'string'),
    matchPattern: func(['string', 'string'], matches),
    firstMatch: func(
      ['string'],
      (pattern, ...values) => values.find((value) => matches(pattern, value)) ?? '',
      'string',
    ),
    endpointsForAlias: func(['struct', 'struct'], endpointsFor),
    processEndpointsForAlias: func(['struct', 'struct', 'string'], (alias, unit, action) =>
      action.toLowerCase() === 'shuffle' ? shuffle(endpointsFor(alias, unit)) : endpointsFor(alias, unit),
    ),
    generateRouteRegexp: func(['string', 'string', 'bool'], routeRegexp),
    genSubdomainWildcardRegexp: func(['string', 'string', 'bool'], subdomainWildcardRegexp),
    genCertificateHostName: func(['string', 'bool'], certificateHostName),
    genBackendNamePrefix: func(['string'], backendPrefixOf),
    getHTTPAliasesGroupedByHost: func(['map'], groupByHost),
    getPrimaryAliasKey: func(['map'], primaryKeyOf),
    generateHAProxyMap: func(['struct'], () => scene.mapLines()),
    validateHAProxyAllowlist: fitsOnLine,
    validateHAProxyWhiteList: fitsOnLine,
    generateHAProxyAllowlistFile: allowlistFile,
    generateHAProxyWhiteListFile: allowlistFile,
    clipHAProxyTimeoutValue: func(['string'], text.clipTimeout),
    parseIPList: func(['string'], text.parseIpList),
    escapeSingleQuotes: func(['string'], text.escapeSingleQuotes),
    processRewriteTarget: func(['string'], text.processRewriteTarget),
  };
}
