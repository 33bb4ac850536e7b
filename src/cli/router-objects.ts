import { InvalidInput } from '../manifests/diagnostic.ts';
import type { Manifests } from '../manifests/parse.ts';
import { isHostResource } from '../node/resolve/declaration.ts';
import { readAuthority } from '../router/certificates.ts';
import { readText } from '../router/files/follow.ts';
import type { Authority } from '../router/model.ts';
import { membershipAmong } from '../router/membership.ts';
import type { RouterObject } from '../router/objects.ts';
import type { Shard } from '../router/settings.ts';
import { messageOf } from '../telemetry/errors.ts';

/** What is not for the kernel is for the router. */
export function routerObjects({ resources }: Manifests): RouterObject[] {
  return resources.flatMap((resource) => (isHostResource(resource) ? [] : resource));
}

/** Whether there is anything for HAProxy to do. Another controller's Ingress must not make it take the ports. */
export function asksForRoutes(objects: readonly RouterObject[], shard: Shard): boolean {
  const membership = membershipAmong(objects, shard);
  return objects.some((object) => object.kind === 'Route' || (object.kind === 'Ingress' && membership.owns(object)));
}

export async function destinationCaIn(file: string | undefined): Promise<Authority | undefined> {
  if (!file) return undefined;
  const result = await readText(file).then(readAuthority, (error: unknown) => ({ problem: messageOf(error) }));
  if ('problem' in result) throw new InvalidInput([{ file, message: result.problem }]);
  return result;
}
