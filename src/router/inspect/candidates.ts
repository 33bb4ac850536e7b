/** Every route that any object asks for, whether it is served, refused, or another router's. */
import type { RequestFinding } from '../../api/findings/router.ts';
import { claimedHost, type Refusal, type ServedRoute } from '../model.ts';
import { namespaceOf, type RouteSource } from '../objects.ts';
import type { AdmissionPolicy } from '../settings.ts';
import { TERMINATION_ANNOTATION } from '../sources/annotations.ts';
import { effectiveHost } from '../sources/from-route.ts';
import { placesOf, tlsEntries } from '../sources/ingress-places.ts';
import type { RouteTable } from '../table.ts';

export type Place = Pick<NonNullable<RequestFinding['route']>, 'kind' | 'namespace' | 'name' | 'host' | 'path'>;

type Asked = Pick<ServedRoute, 'host' | 'path' | 'match'> & { readonly takes: Record<'http' | 'https', boolean> };

export interface Candidate extends Asked {
  readonly object: RouteSource;
  /** Absent for another router's. */
  readonly key?: string;
  readonly refusal?: Refusal | undefined;
}

export function placeOf({
  object: { kind, metadata },
  host,
  path,
}: Pick<Candidate, 'object' | 'host' | 'path'>): Place {
  return { kind, namespace: namespaceOf(metadata), name: metadata.name, host, path };
}

/** A full reading would parse its certificates. */
function askedBy(object: RouteSource, policy: AdmissionPolicy): Asked[] {
  if ('malformed' in object)
    return [{ host: object.host, path: '/', match: 'prefix', takes: { http: true, https: true } }];
  if (object.kind === 'Ingress') {
    const entryFor = tlsEntries(object);
    const terminates = object.metadata.annotations?.[TERMINATION_ANNOTATION];
    return placesOf(object).map(({ host, path, match }) => {
      return { host, path, match, takes: { http: true, https: Boolean(terminates ?? entryFor(host)) } };
    });
  }
  const { path, tls, wildcardPolicy } = object.spec;
  const host = effectiveHost(object.metadata, object.spec, policy);
  const takes = { http: !tls || (tls.insecureEdgeTerminationPolicy ?? 'None') !== 'None', https: Boolean(tls) };
  const wildcard = wildcardPolicy === 'Subdomain';
  return host ? [{ host: claimedHost({ host, wildcard }), path: path || '/', match: 'prefix', takes }] : [];
}

/** Those whose host passes `wanted`. */
export function candidatesIn(
  table: RouteTable,
  policy: AdmissionPolicy,
  wanted: (host: string) => boolean,
): Candidate[] {
  const candidates: Candidate[] = [];
  for (const [source, { object, routes }] of table.verdicts) {
    routes.forEach((outcome, index) => {
      const { key, path, refusal } = outcome;
      const host = claimedHost(outcome);
      const model = wanted(host) && refusal?.reason !== 'NoHostValue' && table.modelsOf(source)[index];
      if (!model) return;
      const takes = { http: model.http !== 'ignore', https: model.termination !== undefined };
      candidates.push({ object, key, refusal, host, path, match: model.match, takes });
    });
  }
  for (const object of table.outsiders()) {
    for (const asked of askedBy(object, policy)) if (wanted(asked.host)) candidates.push({ ...asked, object });
  }
  return candidates;
}
