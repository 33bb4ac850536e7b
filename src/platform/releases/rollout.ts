/** The image of one of the platform's own Deployments. Pure. */
import type { JsonObject } from '../json.ts';
import type { Deployment } from '../kinds.ts';

/** The release that has set the image. The chart reads it too. */
export const SET_BY = 'fairlead.io/release';
const IMAGE_VARIABLE = 'FAIRLEAD_IMAGE';

export function imageOf({ metadata, spec }: Deployment): string {
  const { containers } = spec.template.spec;
  return (containers.find(({ name }) => name === metadata.name) ?? containers[0])?.image ?? '';
}

/** A strategic merge patch for each container that runs the main one's image. It fails if the Deployment has changed. */
export function imagePatch(deployment: Deployment, image: string, setBy: string): JsonObject {
  const { metadata, spec } = deployment;
  const changed = (containers: Deployment['spec']['template']['spec']['containers']): object[] | undefined => {
    const own = containers.filter((each) => each.image === imageOf(deployment));
    const variable = { env: [{ name: IMAGE_VARIABLE, value: image }] };
    const patches = own.map(({ name, env }) => ({
      name,
      image,
      ...(env?.some((each) => each.name === IMAGE_VARIABLE) && variable),
    }));
    return patches.length > 0 ? patches : undefined;
  };
  const { containers, initContainers } = spec.template.spec;
  return {
    metadata: { resourceVersion: metadata.resourceVersion, annotations: { [SET_BY]: setBy } },
    spec: { template: { spec: { containers: changed(containers), initContainers: changed(initContainers) } } },
  };
}

export function rolloutOf({ metadata, spec, status }: Deployment): 'done' | 'stalled' | 'under way' {
  if (status?.observedGeneration !== metadata.generation) return 'under way';
  if (status?.conditions?.some(({ reason }) => reason === 'ProgressDeadlineExceeded')) return 'stalled';
  const counts = [status?.replicas, status?.updatedReplicas, status?.readyReplicas];
  return counts.every((count) => count === (spec.replicas ?? 1)) ? 'done' : 'under way';
}
