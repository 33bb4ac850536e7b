/** The objects that the router reads, and the keys that it knows them by. */
import type { ObjectMeta } from '../api/fields.ts';
import type { Ingress, IngressClass } from '../api/ingress.ts';
import type { Namespace } from '../api/namespace.ts';
import type { Route } from '../api/route.ts';
import type { Secret } from '../api/secret.ts';
import type { Endpoints, EndpointSlice, Service } from '../api/service.ts';

/** A Route that an API server holds, but that breaks a rule which its CRD cannot check. */
export interface MalformedRoute {
  readonly kind: 'Route';
  readonly metadata: ObjectMeta;
  /** Its `spec.host`, or empty. */
  readonly host: string;
  readonly malformed: string;
}

/** Stands for a Secret that cannot be had, and says why. A Secret that was never seen needs none. */
export interface MissingSecret {
  readonly kind: 'Secret';
  readonly metadata: ObjectMeta;
  readonly missing: { readonly deleted: boolean; readonly message: string };
}

/** An object that asks for routes. */
export type RouteSource = Route | MalformedRoute | Ingress;
export type BackendObject = Service | EndpointSlice | Endpoints;
export type RouterObject = RouteSource | BackendObject | Secret | MissingSecret | IngressClass | Namespace;

export interface ObjectName {
  readonly kind: RouterObject['kind'];
  readonly metadata: Pick<ObjectMeta, 'name' | 'namespace'>;
}

export function isRouteSource(object: RouterObject): object is RouteSource {
  return object.kind === 'Route' || object.kind === 'Ingress';
}

export function namespaceOf({ namespace }: Pick<ObjectMeta, 'namespace'>): string {
  return namespace || 'default';
}

/** `Route shop/web`, or `Namespace shop`: unique among all objects, and fit to show. */
export function keyOf({ kind, metadata }: ObjectName): string {
  const clusterWide = kind === 'Namespace' || kind === 'IngressClass';
  return `${kind} ${clusterWide ? '' : `${namespaceOf(metadata)}/`}${metadata.name}`;
}
