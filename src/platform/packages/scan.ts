/** One scan of a PackageRepository. A package that cannot be read fails alone. */
import { moduleName } from '../../api/module-files.ts';
import type { PackageType } from '../../api/package.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { lookInto } from '../registry/metadata.ts';
import type { Repository } from '../registry/repository.ts';
import { unlessMissing } from '../registry/session.ts';
import { MODULE_LIMITS } from '../registry/unpack.ts';
import { parseVersion } from '../releases/decide.ts';
import { readBundle, type Bundle } from './bundle.ts';
import type { PackageCatalogue } from './catalogue.ts';
import { REPOSITORIES, versionName, type Operation, type PackageRepository, type PackageVersion } from './kinds.ts';

export interface Scan {
  readonly repository: PackageRepository;
  readonly root: Repository;
  readonly catalogues: Readonly<Record<PackageType, PackageCatalogue>>;
  readonly isFull: boolean;
  readonly workDir: string;
}

export type Found = Required<NonNullable<NonNullable<Operation['status']>['packages']>>;

function statusOf({ definition, settingsSchema, valuesSchema }: Bundle): PackageVersion['status'] {
  const { descriptions, description = descriptions, category, stage, requirements } = definition;
  return {
    packageMetadata: { description, category, stage, requirements },
    packageSchemas: { settingsSchema, valuesSchema },
  };
}

async function scanVersion(scan: Scan, spec: PackageVersion['spec'], signal: AbortSignal): Promise<PackageType> {
  const { repository, root, catalogues, isFull, workDir } = scan;
  const isKnown = (type: PackageType): boolean =>
    !!catalogues[type].versions.get(versionName(spec))?.status?.packageMetadata;
  const knownAs = (['Application', 'Module'] as const).find(isKnown);
  if (knownAs && !isFull) return knownAs;
  const read = async (from: Repository): Promise<Bundle | undefined> => {
    const image = await from.image(spec.packageVersion).catch(unlessMissing);
    return image && lookInto(from, image, workDir, readBundle, MODULE_LIMITS);
  };
  const described = await read(root.child(`${spec.packageName}/version`));
  // The small image seldom has the schemas.
  const whole = described?.settingsSchema ? undefined : await read(root.child(spec.packageName));
  const bundle = whole
    ? { ...whole, definition: described?.definition.name ? described.definition : whole.definition }
    : described;
  if (!bundle) throw new Error('it has no image');
  const { type } = bundle.definition;
  const { name, uid } = repository.metadata;
  await catalogues[type].record(
    spec,
    statusOf(bundle),
    { apiVersion: REPOSITORIES.apiVersion, kind: REPOSITORIES.kind, name, uid },
    signal,
  );
  return type;
}

export async function scanRepository(scan: Scan, signal: AbortSignal): Promise<Found> {
  const { root, catalogues } = scan;
  const packageRepositoryName = scan.repository.metadata.name;
  const names = (await root.tags()).filter((name) => moduleName.safeParse(name).success);
  const found: Found = { discovered: names.map((name) => ({ name })), processed: [], failed: [], total: names.length };
  const tagsOf = new Map<string, string[]>();
  for (const packageName of names) {
    const errors: string[] = [];
    const fail =
      (what: string) =>
      (error: unknown): undefined => (signal.throwIfAborted(), void errors.push(what + messageOf(error)));
    const listed = async (path: string): Promise<string[]> =>
      (await root.child(path).tags().catch(unlessMissing)) ?? [];
    const tags = await Promise.all([`${packageName}/version`, packageName].map(listed)).catch(fail(''));
    const versions = [...new Set(tags?.flat())].filter((tag) => parseVersion(tag));
    if (tags) tagsOf.set(packageName, versions);
    if (tags && versions.length === 0) errors.push('it has no version');
    let type: PackageType | undefined;
    for (const packageVersion of versions)
      type =
        (await scanVersion(scan, { packageRepositoryName, packageName, packageVersion }, signal).catch(
          fail(`${packageVersion}: `),
        )) ?? type;
    if (type) found.processed.push({ name: packageName, type });
    if (errors.length > 0) found.failed.push({ name: packageName, error: errors.join('; ').slice(0, 1000) });
  }
  const stays = ({ packageName, packageVersion }: PackageVersion['spec']): boolean =>
    names.includes(packageName) && (tagsOf.get(packageName)?.includes(packageVersion) ?? true);
  for (const catalogue of Object.values(catalogues)) await catalogue.forget(packageRepositoryName, stays, signal);
  return found;
}
