/** Starts each PackageRepository's scans, as operations, and carries those out one after another. */
import { randomBytes } from 'node:crypto';
import { parseDuration } from '../../api/duration.ts';
import { Informer } from '../../kube/informer.ts';
import { timestamp, writeStatus } from '../../kube/status.ts';
import type { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { loop } from '../loop.ts';
import { accessOf, type Access } from '../registry/access.ts';
import { Repository } from '../registry/repository.ts';
import type { Updating } from '../releases/self-update.ts';
import { OPERATIONS, REPOSITORIES, type Operation, type PackageRepository } from './kinds.ts';
import { scanRepository, type Scan } from './scan.ts';

/** On an operation that the controller has made: the spec that it was made for. */
const MADE_FOR = 'fairlead.io/repository';
const [INTERVAL_MS, TIMEOUT_MS, RETRY_MS, LEAST_MS] = [6 * 3_600_000, 300_000, 30_000, 1000];
const OPERATIONS_KEPT = 10;

function isOver({ status }: Operation): boolean {
  return status?.phase === 'Completed' || status?.phase === 'Failed';
}

export class Repositories {
  readonly informer: Informer<PackageRepository>;
  readonly operations: Informer<Operation>;
  readonly work: WorkQueue<string>;
  readonly #options: Updating;
  readonly #catalogues: Scan['catalogues'];

  constructor(options: Updating, catalogues: Scan['catalogues'], onChange: () => void) {
    const { client, log } = options;
    this.#options = options;
    this.#catalogues = catalogues;
    this.work = loop(log, 'scan the PackageRepository', (name, signal) => this.#reconcile(name, signal));
    this.informer = new Informer(client, REPOSITORIES, {
      log,
      onChange: (now, before) => {
        this.work.add((now ?? before)?.metadata.name ?? '');
        if (now?.metadata.generation !== before?.metadata.generation) onChange();
      },
    });
    this.operations = new Informer(client, OPERATIONS, {
      log,
      onChange: (now) => now && this.work.add(now.spec.packageRepositoryName),
    });
  }

  accessTo({ spec }: PackageRepository): Access {
    return this.#options.registry.route(accessOf(spec.registry));
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<number | undefined> {
    const { client } = this.#options;
    const repository = this.informer.get(name);
    const since = ({ metadata, status }: Operation): string =>
      status?.completionTime ?? metadata.creationTimestamp ?? '';
    const all = this.operations
      .list()
      .filter(({ spec }) => spec.packageRepositoryName === name)
      .sort((a, b) => since(a).localeCompare(since(b)));
    const next = all.find((each) => !isOver(each));
    if (next) return this.#perform(next, repository, signal).then(() => 0);
    for (const { metadata } of all.slice(0, -OPERATIONS_KEPT)) await client.delete(OPERATIONS, metadata, {}, signal);
    if (!repository || repository.metadata.deletionTimestamp) return undefined;

    const { uid, generation } = repository.metadata;
    const madeFor = checksum([uid, generation]);
    const last = all.findLast(({ metadata }) => metadata.annotations?.[MADE_FOR] === madeFor);
    const intervalMs = Math.max(parseDuration(repository.spec.scanInterval ?? '') || INTERVAL_MS, LEAST_MS);
    const waitMs = last
      ? Date.parse(since(last)) +
        (last.status?.phase === 'Failed' ? Math.min(RETRY_MS, intervalMs) : intervalMs) -
        Date.now()
      : 0;
    if (waitMs > 0) return waitMs;
    const metadata = {
      name: `${name.slice(0, 200)}-scan-${randomBytes(4).toString('hex')}`,
      annotations: { [MADE_FOR]: madeFor },
      ownerReferences: [{ apiVersion: REPOSITORIES.apiVersion, kind: REPOSITORIES.kind, name, uid }],
    };
    const spec = { packageRepositoryName: name, type: 'Update', update: { fullScan: !last } };
    this.operations.observe(await client.create(OPERATIONS, { metadata, spec }, signal));
    return 0;
  }

  async #perform(operation: Operation, repository: PackageRepository | undefined, signal: AbortSignal): Promise<void> {
    const { client, workDir } = this.#options;
    const startTime = timestamp(new Date());
    const report = async (status: Operation['status']): Promise<void> => {
      const latest = this.operations.get(operation.metadata.name) ?? operation;
      const written = await writeStatus(client, OPERATIONS, latest, { startTime, ...status }, FIELD_MANAGER, signal);
      if (written) this.operations.observe(written);
    };
    await report({ phase: 'Processing' });
    const { fullScan: isFull = false, timeout = '' } = operation.spec.update ?? {};
    const limitMs = Math.min(parseDuration(timeout) || TIMEOUT_MS, 2 ** 31 - 1);
    const limited = AbortSignal.any([signal, AbortSignal.timeout(Math.ceil(limitMs))]);
    const scan = async (): ReturnType<typeof scanRepository> => {
      if (!repository) throw new Error('the PackageRepository does not exist');
      const root = Repository.open(this.accessTo(repository), limited);
      return scanRepository({ repository, root, catalogues: this.#catalogues, isFull, workDir }, limited);
    };
    const found = await scan().catch((error: unknown) =>
      limited.aborted ? `it did not end within ${limitMs / 1000} s` : messageOf(error),
    );
    signal.throwIfAborted();
    const completionTime = timestamp(new Date());
    if (repository) {
      const outcome =
        typeof found === 'string'
          ? { phase: 'Error', message: found }
          : {
              ...{
                phase: 'Active',
                syncTime: completionTime,
                packages: found.processed,
                packagesCount: found.processed.length,
              },
              message: found.failed
                .map(({ name, error = '' }) => `${name}: ${error}`)
                .join('\n')
                .slice(0, 2000),
            };
      await writeStatus(client, REPOSITORIES, repository, { ...repository.status, ...outcome }, FIELD_MANAGER, signal);
    }
    await report(
      typeof found === 'string'
        ? { phase: 'Failed', message: found, completionTime }
        : { phase: 'Completed', packages: found, completionTime },
    );
  }
}
