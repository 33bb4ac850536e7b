/** Follows a request through the maps, as the rules of `proxy/config/lookup.ts` and `route-rules.ts` do. */
import type { RequestFinding, RequestQuestion } from '../../api/findings/router.ts';
import { bitsOf, parseIp, parsePeerAddress } from '../../api/ip.ts';
import type { MapEntry, ServerStatus } from '../../haproxy/lookups.ts';
import { hexPrefixes } from '../proxy/allowlists.ts';
import { fieldIn } from '../proxy/fields.ts';
import type { Layout, Placed } from '../proxy/layout.ts';
import { MAPS, SLOT_PREFIX, TERMINATORS } from '../proxy/names.ts';
import type { RouterSettings } from '../settings.ts';
import type { Leaf } from './certificate.ts';

/** The running HAProxy, or the one that the route table calls for. */
export interface Side {
  /** It says whose each entry, backend and server is. */
  readonly layout: Layout;
  match(map: string, text: string): Promise<MapEntry | undefined>;
  servers(backend: string): Promise<ServerStatus[]>;
  /** That of a host's entry in a list of certificates. */
  listed(list: string, host: string): Promise<Leaf | undefined>;
  defaultLeaf(): Promise<Leaf>;
}

export interface Decision {
  readonly outcome: RequestFinding['outcome'];
  readonly leaf?: Leaf | undefined;
  /** The value of the entry that matched. */
  readonly value?: string;
  readonly placed?: Placed | undefined;
  readonly rewritten?: string | undefined;
  readonly servers?: readonly ServerStatus[];
}

interface Found extends MapEntry {
  readonly map: string;
}

/** A request's parts, as the rules cut them. */
export interface Target {
  readonly host: string;
  readonly wildcard: string;
  readonly path: string;
  readonly query: string;
}

export function targetOf(question: RequestQuestion): Target {
  const host = question.host.replace(/:.*|\.$/, '');
  const path = question.path.replace(/\?.*/, '');
  return { host, wildcard: host.replace(/^[^.]+/, '*'), path, query: question.path.slice(path.length) };
}

async function firstMatch(side: Side, map: string, texts: readonly string[]): Promise<Found | undefined> {
  for (const text of texts) {
    const entry = text ? await side.match(map, text) : undefined;
    if (entry) return { ...entry, map };
  }
  return undefined;
}

/** A client sends no SNI for an address. */
async function bySni(side: Side, { host, wildcard }: Target): Promise<Found | undefined> {
  if (host.startsWith('[') || parseIp(host) !== undefined) return undefined;
  const own = await firstMatch(side, MAPS.sni, [host]);
  if (own && own.value !== TERMINATORS.default.backend) return own;
  const over = await firstMatch(side, MAPS.sni, [wildcard]);
  return !own || over?.value === TERMINATORS.wildcard.backend ? over : own;
}

/** Undefined if the handshake is refused. */
async function leafAt(side: Side, backend: string, target: Target, strictSni: boolean): Promise<Leaf | undefined> {
  const { exact, wildcard } = TERMINATORS;
  if (backend === exact.backend || backend === wildcard.backend) {
    const [list, host] = backend === exact.backend ? [exact.list, target.host] : [wildcard.list, target.wildcard];
    const leaf = await side.listed(list, host);
    if (leaf || strictSni) return leaf;
  }
  return side.defaultLeaf();
}

function rewrite(value: string, { path, query }: Target): string | undefined {
  const decoded = (name: 'rewriteFrom' | 'rewriteTo'): string => Buffer.from(fieldIn(value, name), 'base64').toString();
  const to = decoded('rewriteTo');
  if (!to) return undefined;
  const rest = path.slice(decoded('rewriteFrom').length - 1);
  return (rest ? to.replace(/\/$/, '') + rest : to) + query;
}

/** With no client to ask about, only a list that admits nobody refuses. */
async function admits(side: Side, list: string, client: string | undefined, placed?: Placed): Promise<boolean> {
  if (!list) return true;
  const address = parsePeerAddress(client ?? '');
  if (address === undefined) return placed?.route.traffic.allowlist?.length !== 0;
  return Boolean(await side.match(MAPS.allow, `${list}/${hexPrefixes({ address, length: bitsOf(address) }).join()}`));
}

async function follow(side: Side, { map, key, value }: Found, question: RequestQuestion): Promise<Decision> {
  const backend = fieldIn(value, 'target');
  if (backend === 'redirect' && question.scheme === 'http') {
    const location = `https://${question.host}${question.path}`;
    return { outcome: { is: 'redirect', status: 302, location }, value, placed: side.layout.placedAt(map, key) };
  }
  const placed = side.layout.placedIn(backend);
  const servers = backend ? await side.servers(backend) : [];
  if (!placed && servers.length === 0) return { outcome: { is: 'no-route', status: 503 }, value };
  const is = (await admits(side, fieldIn(value, 'allowlist'), question.client, placed)) ? 'forward' : 'denied';
  return { outcome: { is }, value, placed, servers, rewritten: rewrite(value, targetOf(question)) };
}

async function overHttp(side: Side, question: RequestQuestion, settings: RouterSettings): Promise<Decision> {
  const { host, wildcard, path } = targetOf(question);
  const texts = [host, wildcard, ''].map((each) => `${each}${path}?`);
  let found = await firstMatch(side, question.scheme === 'http' ? MAPS.routes : MAPS.https, texts);
  if (found && fieldIn(found.value, 'target') === 'ignore') found = await firstMatch(side, MAPS.plain, texts);

  const owner = (await firstMatch(side, MAPS.hosts, [host, wildcard]))?.value;
  const namespace = found && settings.policy.namespaceOwnershipCheck && fieldIn(found.value, 'namespace');
  const isForeign = namespace && owner !== undefined && owner.split('|')[0] !== namespace;
  if (found && !isForeign) return follow(side, found, question);
  return { outcome: { is: 'no-route', status: owner?.endsWith('|404') ? 404 : settings.noRouteStatus } };
}

export async function decide(side: Side, question: RequestQuestion, settings: RouterSettings): Promise<Decision> {
  if (question.scheme === 'http') return overHttp(side, question, settings);
  const target = targetOf(question);
  const named = await bySni(side, target);
  if (named?.value.startsWith(SLOT_PREFIX)) return follow(side, named, question);
  const { strictSni } = settings.tls;
  const leaf = await leafAt(
    side,
    named?.value ?? TERMINATORS[strictSni ? 'exact' : 'default'].backend,
    target,
    strictSni,
  );
  if (leaf) return { ...(await overHttp(side, question, settings)), leaf };
  const message = `the router has strict SNI, and no route with TLS has the name ${question.host}`;
  return { outcome: { is: 'no-handshake', message } };
}
