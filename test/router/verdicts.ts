/** What a fresh route table makes of some objects, with no proxy. */
import { DEFAULT_SETTINGS } from '../../src/router/settings.ts';
import { RouteTable } from '../../src/router/table.ts';

/** `policy`, `shard` and `defaults` are merged into the default ones. */
export function tableWith({ policy, shard, defaults, ...rest }: Record<string, object | boolean> = {}) {
  return new RouteTable({
    ...DEFAULT_SETTINGS,
    ...rest,
    policy: { ...DEFAULT_SETTINGS.policy, ...policy },
    shard: { ...DEFAULT_SETTINGS.shard, ...shard },
    defaults: { ...DEFAULT_SETTINGS.defaults, ...defaults },
  });
}

export function verdictsOf(objects: object[], settings = {}) {
  const table = tableWith(settings);
  table.replaceAll(objects.flat());
  return table.settle().transitions.flatMap(({ after }) => after ?? []);
}

/** Of the first Route or Ingress. */
export const verdictOf = (objects: object[], settings = {}) => verdictsOf(objects, settings)[0];
