/** From what an object asks for, and what admission made of it, to its verdict. */
import { isDeepStrictEqual } from 'node:util';
import type { Refusal, RouteModel, ServedRoute } from './model.ts';
import type { RouteSource } from './objects.ts';
import { serveRoute } from './serve.ts';
import type { ServiceLookup } from './services.ts';
import { fieldOf } from './sources/fields.ts';
import { NONE, type SourceReading } from './sources/reading.ts';
import type { RouteOutcome, Transition, Verdict } from './verdict.ts';
import { remarksOn } from './warnings.ts';

export interface Court {
  readonly refusalOf: (route: RouteModel) => Refusal | undefined;
  readonly services: ServiceLookup;
}

/** A route that is served as it was `before` keeps that very object, so `===` tells what has changed. */
export function verdictOn(
  source: { readonly key: string; readonly object: RouteSource },
  reading: SourceReading,
  before: Verdict | undefined,
  court: Court,
): Verdict {
  const { object } = source;
  const earlier = before && new Map(before.routes.map(({ key, served }) => [key, served]));
  const remarks = [...reading.remarks];
  const routes = reading.routes.map((route): RouteOutcome => {
    const { key, host, wildcard, path } = route;
    const refusal = court.refusalOf(route);
    if (refusal) {
      const field = fieldOf(object, route, refusal.about);
      return { key, host, wildcard, path, refusal: { ...refusal, field }, served: undefined };
    }
    const serviceNamed = court.services.bind(undefined, route.namespace);
    for (const remark of remarksOn(object, route, serviceNamed)) remarks.push(remark);
    const [old, served] = [earlier?.get(key), serveRoute(route, serviceNamed)];
    return { key, host, wildcard, path, refusal, served: old && isDeepStrictEqual(old, served) ? old : served };
  });
  if (remarks.length === 0) return { object, routes, warnings: NONE };
  // The paths of an Ingress often share a Service, and with it a warning.
  const distinct = [...new Map(remarks.toReversed().map((remark) => [remark.message, remark])).values()].reverse();
  const warnings = distinct.map((remark) => ({ ...remark, object, message: `${source.key} ${remark.message}` }));
  return { object, routes, warnings };
}

/** The same verdict, on a newer copy of its object. */
export function restated({ routes, warnings }: Verdict, object: RouteSource): Verdict {
  return { object, routes, warnings: warnings.length > 0 ? warnings.map((each) => ({ ...each, object })) : NONE };
}

export function addChanges({ before, after }: Transition, changes: Map<string, ServedRoute | undefined>): void {
  if (before?.routes === after?.routes) return;
  for (const { key, served } of before?.routes ?? NONE) if (served) changes.set(key, undefined);
  const unchanged = before && new Set(before.routes.map(({ served }) => served));
  for (const { key, served } of after?.routes ?? NONE) {
    if (served && unchanged?.has(served)) changes.delete(key);
    else if (served) changes.set(key, served);
  }
}
