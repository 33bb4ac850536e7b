import type { Manifests } from '../manifests/parse.ts';
import { isHostResource } from '../node/resolve/declaration.ts';
import type { RouterObject } from '../router/objects.ts';

/** What is not for the kernel is for the router. */
export function routerObjects({ resources }: Manifests): RouterObject[] {
  return resources.filter((resource): resource is RouterObject => !isHostResource(resource));
}
