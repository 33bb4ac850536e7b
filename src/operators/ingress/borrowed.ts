/** A generated Secret may be named as a default certificate, by its own shard or by another. */
import { isTerminating } from '../../kube/routing.ts';
import { labelValue, namesOf, ownerOf, POD_LABEL, ROUTER_NAMESPACE } from './names.ts';
import type { Problem } from './problem.ts';
import { readShard, type Shard } from './shard.ts';
import type { World } from './world.ts';

/** The Secrets that other shards ask for, run with, or still mount. */
export function secretsOfOthers(world: World, shard: string): string[] {
  const named = world.controllers.informer
    .list()
    .filter(({ metadata }) => metadata.name !== shard && !isTerminating(metadata))
    .flatMap((other) => [readShard(other, '').shard, world.accepted(other.metadata.name)])
    .flatMap((other) => other?.spec.defaultCertificate?.name ?? []);
  const mounted = world.livePods
    .filter(({ metadata }) => metadata.labels?.[POD_LABEL] !== labelValue(shard))
    .flatMap(({ spec }) => spec.volumes ?? [])
    .flatMap(({ secret }) => secret?.secretName ?? []);
  return [...named, ...mounted];
}

/** Whether the shard's wildcard certificate is to be made and renewed. A user's own Secret may have its name. */
export function needsWildcard(world: World, { name, spec }: Shard): boolean {
  const named = spec.defaultCertificate?.name;
  if (!named) return true;
  const { certificate } = namesOf(name);
  return (
    [named, ...secretsOfOthers(world, name)].includes(certificate) &&
    world.secrets.foreign(name, certificate).length === 0
  );
}

export function orphanedCertificate(world: World, { spec }: Shard): Problem[] {
  const name = spec.defaultCertificate?.name ?? '';
  const secret = world.secrets.watch.get(name);
  const owner = secret && ownerOf(secret.metadata);
  if (!owner || world.controllers.get(owner) || !Object.values(namesOf(owner)).includes(name)) return [];
  const message = `spec.defaultCertificate: the Secret ${ROUTER_NAMESPACE}/${name} is no longer renewed, since the IngressController ${owner} has gone: name another`;
  return [{ reason: 'CertificateOrphaned', message }];
}
