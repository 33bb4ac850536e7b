/** What the router would have against some objects, without starting it. */
import { quote } from '../api/fields.ts';
import { classOf, INGRESS_CONTROLLERS } from '../api/ingress.ts';
import type { Problem } from '../api/problem.ts';
import { SERVICE_NAME_LABEL } from './endpoints.ts';
import { membershipAmong } from './membership.ts';
import type { Authority } from './model.ts';
import { isRouteSource, keyOf, type RouterObject } from './objects.ts';
import { RouteTable, type TableSettings } from './table.ts';

/** The objects that a router with these settings passes over, each with the reason. */
function passedOver(objects: readonly RouterObject[], { shard }: Pick<TableSettings, 'shard'>): Problem[] {
  const membership = membershipAmong(objects, shard);
  return objects.flatMap((object): Problem[] => {
    const skip = (path: string[], why: string): Problem[] => [{ object, path, message: `${keyOf(object)} ${why}` }];
    if (object.kind === 'EndpointSlice') {
      if (!object.metadata.labels?.[SERVICE_NAME_LABEL]) {
        return skip(['metadata'], `belongs to no Service: give it the label ${SERVICE_NAME_LABEL}`);
      }
      return object.addressType === 'FQDN' ? skip(['addressType'], 'is not used: it lists no IP addresses') : [];
    }
    if (!isRouteSource(object) || membership.owns(object)) return [];
    if (object.kind === 'Route' || !membership.inShard(object)) {
      return skip(['metadata'], "is skipped: it is outside this router's selectors");
    }
    const wanted = `IngressClass ${quote(classOf(object))} with the controller ${INGRESS_CONTROLLERS.join(' or ')}`;
    return skip(['spec', 'ingressClassName'], `is skipped: there is no ${wanted}`);
  });
}

/** Errors for the routes that admission refuses, and warnings for those that may not do what was meant. */
export function checkRoutes(
  objects: readonly RouterObject[],
  settings: TableSettings,
  destinationCa?: Authority,
): { errors: Problem[]; warnings: Problem[] } {
  const table = new RouteTable(settings);
  table.setDestinationCa(destinationCa);
  table.replaceAll(objects);
  const verdicts = table.settle().transitions.flatMap(({ after }) => after ?? []);
  const errors = verdicts.flatMap(({ object, routes }) =>
    routes.flatMap(({ key, refusal }) =>
      refusal
        ? { object, path: refusal.field ?? [], message: `${key} is refused (${refusal.reason}): ${refusal.message}` }
        : [],
    ),
  );
  return { errors, warnings: [...verdicts.flatMap(({ warnings }) => warnings), ...passedOver(objects, settings)] };
}
