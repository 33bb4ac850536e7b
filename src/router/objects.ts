/** The objects that the router reads, and the keys that it knows them by. */
import type { ObjectMeta } from '../api/fields.ts';
import type { Route } from '../api/route.ts';
import type { Endpoints, EndpointSlice, Service } from '../api/service.ts';

export type RouterObject = Route | BackendObject;
export type BackendObject = Service | EndpointSlice | Endpoints;

export function namespaceOf({ namespace }: ObjectMeta): string {
  return namespace || 'default';
}

/** `Route shop/web`: unique among all objects, and fit to show. */
export function keyOf({ kind, metadata }: RouterObject): string {
  return `${kind} ${namespaceOf(metadata)}/${metadata.name}`;
}
