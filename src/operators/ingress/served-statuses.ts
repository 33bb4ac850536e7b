/** Takes a deleted shard out of the statuses of the Routes and Ingresses that it served. */
import * as z from 'zod';
import { hasStatus, unlessGone } from '../../kube/api-error.ts';
import { metadata, parseObject, type Kind, type KubeObject, type Ref } from '../../kube/kind.ts';
import { ListWatch } from '../../kube/list-watch.ts';
import { canonicalHostname, MANAGER } from './names.ts';
import type { Context } from './rollout.ts';

const AT_ONCE = 16;

/** Loose, since what other routers wrote is written back. */
const entries = z
  .object({
    ingress: z.array(z.looseObject({ routerName: z.unknown().optional(), hostname: z.unknown().optional() })).nullish(),
  })
  .nullish();
const route = z.object({ metadata, status: entries });
const ingress = z.object({ metadata, status: z.object({ loadBalancer: entries }).nullish() });

const ROUTES = {
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  plural: 'routes',
  namespaced: true,
  schema: route,
};
const INGRESSES = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  plural: 'ingresses',
  namespaced: true,
  schema: ingress,
};

function without(list: z.infer<typeof entries>, field: 'routerName' | 'hostname', value: string): object | undefined {
  const rest = list?.ingress?.filter((entry) => entry[field] !== value);
  return rest?.length === list?.ingress?.length ? undefined : { ingress: rest };
}

/** `cleared` gives the new status, if it differs. */
async function clearAll<T extends KubeObject>(
  { client, log }: Context,
  kind: Kind<T>,
  cleared: (object: T) => object | undefined,
  signal: AbortSignal,
): Promise<void> {
  const clear = async (ref: Ref): Promise<void> => {
    const object = await client.get(kind, ref, signal);
    const status = object && cleared(object);
    if (!status) return;
    const patch = { metadata: { resourceVersion: object.metadata.resourceVersion }, status };
    await client.patch(kind, ref, patch, { subresource: 'status', fieldManager: MANAGER }, signal).catch(unlessGone);
  };
  const refs: Ref[] = [];
  try {
    await new ListWatch(client, kind, {}).list((raw) => {
      if (cleared(parseObject(kind, raw))) refs.push({ name: raw.metadata.name, namespace: raw.metadata.namespace });
    }, signal);
    while (refs.length > 0) await Promise.all(refs.splice(0, AT_ONCE).map(clear));
  } catch (error) {
    if (hasStatus(error, 403))
      log.warn(`a deleted shard stays in the statuses of ${kind.plural}, which the operator may not change`);
    else unlessGone(error);
  }
}

export async function clearStatuses(
  context: Context,
  shard: string,
  domain: string | undefined,
  signal: AbortSignal,
): Promise<void> {
  await clearAll(context, ROUTES, ({ status }) => without(status, 'routerName', shard), signal);
  if (!domain) return;
  const cleared = ({ status }: z.infer<typeof ingress>): object | undefined => {
    const loadBalancer = without(status?.loadBalancer, 'hostname', canonicalHostname(shard, domain));
    return loadBalancer && { loadBalancer };
  };
  await clearAll(context, INGRESSES, cleared, signal);
}
