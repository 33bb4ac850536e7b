/** The maps that lead from a request to a route. HAProxy looks up `host + path + "?"`, and takes the longest prefix. */
import type { ServedRoute } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { mapValue, type Placement } from './fields.ts';
import { LiveMap, type Bid, type Edits } from './live-map.ts';
import { MAPS, TERMINATORS } from './names.ts';

/** The prefix `/a` takes `/a` itself and all below `/a/`, but not `/ab`. */
export function keysOf({ host, path, match }: Pick<ServedRoute, 'host' | 'path' | 'match'>): string[] {
  if (match === 'exact') return [`${host}${path}?`];
  return path.endsWith('/') ? [host + path] : [`${host}${path}?`, `${host}${path}/`];
}

/** `/a/` beats `/a` for the key that they share, and the exact `/a` beats the prefix. */
export function rankOf({ path, match }: Pick<ServedRoute, 'path' | 'match'>): number {
  return match === 'fallback' ? 0 : path.length + Number(match === 'exact');
}

export class Matching {
  readonly #settings: RouterSettings;
  readonly #hosts = new LiveMap(MAPS.hosts);
  readonly #plain = new LiveMap(MAPS.plain);
  readonly #https = new LiveMap(MAPS.https);
  readonly #sni = new LiveMap(MAPS.sni);
  readonly #routes = new LiveMap(MAPS.routes);

  constructor(settings: RouterSettings) {
    this.#settings = settings;
  }

  /** Each comes before those that lead to it. */
  get maps(): LiveMap[] {
    return [this.#hosts, this.#plain, this.#https, this.#sni, this.#routes];
  }

  add(route: ServedRoute, placement: Placement): void {
    for (const [map, key, bid] of this.#bidsOf(route, placement)) map.bid(key, placement.key, bid);
  }

  remove(route: ServedRoute, placement: Placement): void {
    for (const [map, key] of this.#bidsOf(route, placement)) map.bid(key, placement.key, undefined);
  }

  flush(): Edits {
    const edits = this.maps.map((map) => map.flush());
    return {
      writes: edits.flatMap(({ writes }) => writes),
      deletions: edits.reverse().flatMap(({ deletions }) => deletions),
    };
  }

  #bidsOf(route: ServedRoute, placement: Placement): [LiveMap, string, Bid][] {
    const { host, termination, http, notFound, presents, namespace } = route;
    const served = { rank: rankOf(route), value: mapValue(route, placement, this.#settings) };
    const overHttp =
      http === 'forward'
        ? served
        : { rank: served.rank, value: mapValue(route, { ...placement, target: http }, this.#settings) };

    const bids: [LiveMap, string, Bid][] = [];
    for (const key of keysOf(route)) {
      bids.push([this.#routes, key, overHttp]);
      if (http === 'forward') bids.push([this.#plain, key, served]);
      if (termination === 'edge' || termination === 'reencrypt') bids.push([this.#https, key, served]);
    }
    if (host === '') return bids;
    bids.push([this.#hosts, host, notFound ? { rank: 0, value: `${namespace}|404` } : { rank: 1, value: namespace }]);
    if (termination === 'passthrough') bids.push([this.#sni, host, served]);
    else if (termination) {
      const { backend } = TERMINATORS[presents ? (host.startsWith('*') ? 'wildcard' : 'exact') : 'default'];
      bids.push([this.#sni, host, { rank: presents ? 1 : 0, value: backend }]);
    }
    return bids;
  }
}
