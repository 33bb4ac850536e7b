/** What the router would have against some objects, without starting it. */
import type { Problem } from '../api/problem.ts';
import { SERVICE_NAME_LABEL } from './endpoints.ts';
import { refusedField } from './from-route.ts';
import { keyOf, type RouterObject } from './objects.ts';
import type { AdmissionPolicy } from './settings.ts';
import { RouteTable } from './table.ts';

/** Errors for the routes that admission refuses, and warnings for those that may not do what was meant. */
export function checkRoutes(
  objects: readonly RouterObject[],
  policy: AdmissionPolicy,
): { errors: Problem[]; warnings: Problem[] } {
  const errors: Problem[] = [];
  const warnings: Problem[] = [];
  const table = new RouteTable({ policy, allowLoopbackEndpoints: true });
  table.replaceAll(objects);
  for (const { key, after } of table.settle()) {
    if (!after) continue;
    const { object, refusal } = after;
    for (const warning of after.warnings) warnings.push(warning);
    if (!refusal) continue;
    const message = `${key} is refused (${refusal.reason}): ${refusal.message}`;
    errors.push({ object, path: refusedField(object, refusal), message });
  }
  for (const object of objects) {
    if (object.kind !== 'EndpointSlice') continue;
    if (!object.metadata.labels?.[SERVICE_NAME_LABEL]) {
      const message = `${keyOf(object)} belongs to no Service: give it the label ${SERVICE_NAME_LABEL}`;
      warnings.push({ object, path: ['metadata'], message });
    } else if (object.addressType === 'FQDN') {
      warnings.push({
        object,
        path: ['addressType'],
        message: `${keyOf(object)} is not used: it lists no IP addresses`,
      });
    }
  }
  return { errors, warnings };
}
