/** Where in its object each part of a route was asked for, so that a message can point there. */
import type { FieldPath } from '../../api/problem.ts';
import type { Refusal, RouteModel } from '../model.ts';
import type { RouteSource } from '../objects.ts';

type Part = Refusal['about'] | 'port';

function fieldInIngress({ field }: RouteModel, part: Part): FieldPath {
  const isRule = field[1] === 'rules';
  switch (part) {
    case 'host':
    case 'wildcard':
      return isRule ? [...field.slice(0, 3), 'host'] : field;
    case 'path':
      return [...field, 'path'];
    case 'tls':
      return ['spec', 'tls'];
    case 'spec':
      return isRule ? [...field, 'backend'] : field;
    case 'port':
      return [...field, ...(isRule ? ['backend'] : []), 'service', 'port'];
  }
}

export function fieldOf(object: RouteSource, route: RouteModel, part: Part): FieldPath {
  if (object.kind === 'Ingress') return fieldInIngress(route, part);
  if ('malformed' in object) return ['spec'];
  switch (part) {
    case 'host':
      return object.spec.host ? ['spec', 'host'] : object.spec.subdomain ? ['spec', 'subdomain'] : ['spec'];
    case 'wildcard':
      return ['spec', 'wildcardPolicy'];
    case 'path':
    case 'tls':
      return ['spec', part];
    case 'spec':
      return ['spec'];
    case 'port':
      return ['spec', 'port', 'targetPort'];
  }
}

/** Of the name of the route's Service at `index`. */
export function serviceFieldOf(object: RouteSource, route: RouteModel, index: number): FieldPath {
  if (object.kind === 'Ingress') return [...fieldInIngress(route, 'spec'), 'service', 'name'];
  return index === 0 ? ['spec', 'to', 'name'] : ['spec', 'alternateBackends', index - 1, 'name'];
}
