/** The packages and versions that scans have found, and who uses them. */
import type { PackageType } from '../../api/package.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import type { OwnerReference } from '../../kube/kind.ts';
import { writeStatus } from '../../kube/status.ts';
import type { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { loop } from '../loop.ts';
import { packageKind, versionKind, versionName, type Application, type Package, type PackageVersion } from './kinds.ts';

export interface CatalogueOptions {
  readonly client: Client;
  readonly log: Logger;
  readonly applications: () => readonly Application[];
  readonly hasRepository: (name: string) => boolean;
  readonly onChange: () => void;
}

export function wishOf({ spec }: Application): { name: string; version: string; repository?: string } {
  return {
    name: spec.packageName,
    version: spec.packageVersion ?? spec.version ?? '',
    repository: spec.packageRepositoryName || spec.packageRepository,
  };
}

/** Of one type of package. */
export class PackageCatalogue {
  readonly packages: Informer<Package>;
  readonly versions: Informer<PackageVersion>;
  readonly work: WorkQueue<string>;
  readonly #type: PackageType;
  readonly #options: CatalogueOptions;

  constructor(type: PackageType, options: CatalogueOptions) {
    const { client, log, onChange } = options;
    this.#type = type;
    this.#options = options;
    this.work = loop(log, 'describe the package', (name, signal) => this.#reconcile(name, signal));
    this.packages = new Informer(client, packageKind(type), {
      log,
      onChange: (now) => now && this.work.add(now.metadata.name),
    });
    this.versions = new Informer(client, versionKind(type), {
      log,
      onChange: (now, before) => {
        this.work.add((now ?? before)?.spec.packageName ?? '');
        if (!now || !before) onChange();
      },
    });
  }

  /** `1.2.3` finds the tag `v1.2.3` too. */
  find({ name, version, repository }: ReturnType<typeof wishOf>): PackageVersion[] {
    const bare = (text: string): string => text.trim().replace(/^v/i, '');
    return this.versions
      .list()
      .filter(
        ({ spec }) =>
          spec.packageName === name &&
          bare(spec.packageVersion) === bare(version) &&
          spec.packageRepositoryName === (repository ?? spec.packageRepositoryName),
      );
  }

  async record(
    spec: PackageVersion['spec'],
    status: PackageVersion['status'],
    owner: OwnerReference,
    signal: AbortSignal,
  ): Promise<void> {
    const [{ client }, kind, name] = [this.#options, versionKind(this.#type), versionName(spec)];
    const known = this.versions.get(name);
    if (known && checksum(known.spec) !== checksum(spec))
      throw new Error(`the name ${name} belongs to another repository's package`);
    const object =
      known ??
      (await client.apply(
        kind,
        { name },
        { metadata: { ownerReferences: [owner] }, spec },
        { fieldManager: FIELD_MANAGER },
        signal,
      ));
    this.versions.observe(
      (await writeStatus(client, kind, object, { ...object.status, ...status }, FIELD_MANAGER, signal)) ?? object,
    );
  }

  /** Deletes a repository's versions that it no longer has, unless one is in use. */
  async forget(
    repository: string,
    stays: (spec: PackageVersion['spec']) => boolean,
    signal: AbortSignal,
  ): Promise<void> {
    for (const { metadata, spec, status } of this.versions.list())
      if (spec.packageRepositoryName === repository && !stays(spec) && !status?.usedByCount)
        await this.#options.client.delete(versionKind(this.#type), metadata, {}, signal);
  }

  wake(): void {
    for (const { spec } of this.versions.list()) this.work.add(spec.packageName);
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<undefined> {
    const { client, applications, hasRepository } = this.#options;
    const [kind, versions] = [
      packageKind(this.#type),
      this.versions.list().filter(({ spec }) => spec.packageName === name),
    ];
    const users = this.#type === 'Application' ? applications().filter(({ spec }) => spec.packageName === name) : [];
    for (const version of versions) {
      const usedBy = users
        .filter((each) => this.find(wishOf(each)).includes(version))
        .map(({ metadata }) => ({ namespace: metadata.namespace ?? '', name: metadata.name }))
        .sort((a, b) => `${a.namespace}/${a.name}`.localeCompare(`${b.namespace}/${b.name}`));
      if (!hasRepository(version.spec.packageRepositoryName))
        await client.delete(versionKind(this.#type), version.metadata, {}, signal);
      // Until the scan has written the metadata, a write from here would take its place.
      else if (version.status?.packageMetadata)
        await writeStatus(
          client,
          versionKind(this.#type),
          version,
          { ...version.status, usedBy, usedByCount: usedBy.length },
          FIELD_MANAGER,
          signal,
        );
    }
    const known = this.packages.get(name);
    if (versions.length === 0) return known && client.delete(kind, { name }, {}, signal).then(() => undefined);
    const object = known ?? (await client.apply(kind, { name }, {}, { fieldManager: FIELD_MANAGER }, signal));
    const availableRepositories = [...new Set(versions.map(({ spec }) => spec.packageRepositoryName))].sort();
    await writeStatus(
      client,
      kind,
      object,
      { availableRepositories, usedByCount: users.length },
      FIELD_MANAGER,
      signal,
    );
  }
}
