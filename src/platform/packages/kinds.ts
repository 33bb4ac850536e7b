import * as z from 'zod';
import { DECKHOUSE_API_VERSION } from '../../api/module.ts';
import * as schemas from '../../api/package.ts';
import { clusterKind, metadata, namespacedKind, type Kind } from '../../kube/kind.ts';
import { condition } from '../../kube/status.ts';
import { checksum } from '../json.ts';

const repository = z.object({ metadata, spec: schemas.repositorySpec, status: schemas.repositoryStatus.optional() });
const operation = z.object({ metadata, spec: schemas.operationSpec, status: schemas.operationStatus.optional() });
const whole = z.object({ metadata, status: schemas.packageStatus.optional() });
const version = z.object({
  metadata,
  spec: schemas.packageVersionSpec,
  status: schemas.packageVersionStatus.optional(),
});
const application = z.object({
  metadata,
  spec: schemas.applicationSpec,
  status: z
    .object({
      observedGeneration: z.int().optional(),
      version: z.string().optional(),
      conditions: z.array(condition).optional(),
    })
    .optional(),
});

export type PackageRepository = z.infer<typeof repository>;
export type Operation = z.infer<typeof operation>;
export type Package = z.infer<typeof whole>;
export type PackageVersion = z.infer<typeof version>;
export type Application = z.infer<typeof application>;

export const REPOSITORIES = clusterKind(DECKHOUSE_API_VERSION, 'PackageRepository', repository);
export const OPERATIONS = clusterKind(DECKHOUSE_API_VERSION, 'PackageRepositoryOperation', operation);
export const APPLICATIONS = namespacedKind(DECKHOUSE_API_VERSION, 'Application', application);

export function packageKind(type: schemas.PackageType): Kind<Package> {
  return clusterKind(DECKHOUSE_API_VERSION, `${type}Package`, whole);
}

export function versionKind(type: schemas.PackageType): Kind<PackageVersion> {
  return clusterKind(DECKHOUSE_API_VERSION, `${type}PackageVersion`, version);
}

export function versionName({ packageRepositoryName, packageName, packageVersion }: PackageVersion['spec']): string {
  const name = `${packageRepositoryName}-${packageName}-${packageVersion}`.toLowerCase();
  return name.length > 253 ? `${packageName}-${checksum(name)}` : name;
}
