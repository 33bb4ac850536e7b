/** Sends each downloaded module's documentation to the builders, as modules and builders come, change and go. */
import { access } from 'node:fs/promises';
import path from 'node:path';
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import { Informer } from '../../kube/informer.ts';
import { LEASES, type Lease } from '../../kube/kinds.ts';
import { timestamp, writeStatus } from '../../kube/status.ts';
import { untilAborted, type WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER, FINALIZERS } from '../kinds.ts';
import { loop, runAll } from '../loop.ts';
import type { Downloaded } from '../modules/catalogue.ts';
import { readFolder, tarOf } from '../registry/pack.ts';
import { DOCUMENTATIONS, type Documentation } from './kinds.ts';

const BUILDER_LABEL = 'deckhouse.io/documentation-builder-sync';
const OWN_LABEL = 'fairlead.io/delivered';
const [RETRY_MS, CALL_TIMEOUT_MS] = [10_000, 120_000];

type Rendering = NonNullable<NonNullable<Documentation['status']>['conditions']>[number];

function isLive({ spec: { holderIdentity, renewTime, leaseDurationSeconds } }: Lease): boolean {
  return !!holderIdentity && !(Date.parse(renewTime ?? '') + (leaseDurationSeconds ?? 0) * 1000 < Date.now());
}

function addressOf({ spec }: Lease): string {
  return `http://${spec.holderIdentity ?? ''}`;
}

async function call(method: string, url: string, signal: AbortSignal, body?: Buffer): Promise<void> {
  const options = { method, body, headers: body && { 'content-type': 'application/tar' }, redirect: 'manual' } as const;
  const response = await fetch(url, {
    ...options,
    signal: AbortSignal.any([signal, AbortSignal.timeout(CALL_TIMEOUT_MS)]),
  }).catch((error: unknown) => {
    throw new Error(`${method} ${url}: ${messageOf((error as Error).cause ?? error)}`, { cause: error });
  });
  await response.body?.cancel();
  if (!response.ok && !(method === 'DELETE' && response.status === 404))
    throw new Error(`${method} ${url} answered ${response.status}`);
}

export class Documenter {
  readonly #client: Client;
  readonly #root: string;
  readonly #objects: Informer<Documentation>;
  readonly #builders: Informer<Lease>;
  readonly #work: WorkQueue<string>;
  readonly #retryAt = new Map<string, { readonly inputs: string; readonly time: number }>();

  constructor(client: Client, log: Logger, root: string) {
    this.#client = client;
    this.#root = root;
    // A builder builds the whole site each time, so the calls go one after another.
    this.#work = loop(log, 'send the documentation of', (name, signal) => this.#reconcile(name, signal), 1);
    this.#objects = new Informer(client, DOCUMENTATIONS, {
      log,
      onChange: (now) => now && this.#work.add(now.metadata.name),
    });
    this.#builders = new Informer(client, LEASES, {
      ...{ namespace: PLATFORM_NAMESPACE, labelSelector: BUILDER_LABEL, log },
      onChange: (now, before) => {
        const isRenewal =
          now &&
          before &&
          now.metadata.uid === before.metadata.uid &&
          addressOf(now) === addressOf(before) &&
          isLive(before);
        if (!isRenewal) for (const { metadata } of this.#objects.list()) this.#work.add(metadata.name);
      },
    });
  }

  get synced(): Promise<unknown> {
    return Promise.all([this.#objects.synced, this.#builders.synced]);
  }

  get names(): string[] {
    return this.#objects.list().map(({ metadata }) => metadata.name);
  }

  /** Keeps the module's object. With no download, it deletes the one that it has made. */
  async describe(name: string, download: Downloaded | undefined, signal: AbortSignal): Promise<void> {
    const object = this.#objects.get(name);
    if (object?.metadata.deletionTimestamp) return;
    if (!download) {
      if (object?.metadata.labels?.[OWN_LABEL]) await this.#client.delete(DOCUMENTATIONS, { name }, {}, signal);
      return;
    }
    const spec = {
      version: download.origin.version,
      checksum: download.digest,
      path: `/${path.relative(this.#root, download.dir)}`,
    };
    const wanted = { metadata: { labels: { [OWN_LABEL]: 'true' } }, spec };
    if (checksum(object?.spec) !== checksum(spec))
      this.#objects.observe(
        await this.#client.apply(DOCUMENTATIONS, { name }, wanted, { fieldManager: FIELD_MANAGER }, signal),
      );
  }

  async run(signal: AbortSignal): Promise<void> {
    const watching = runAll([this.#objects, this.#builders], signal);
    await Promise.race([this.synced, untilAborted(signal)]);
    await Promise.all([this.#work.run(signal), watching]);
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<number | undefined> {
    const found = this.#objects.get(name);
    if (!found) return void this.#retryAt.delete(name);
    const builders = this.#builders.list().filter(isLive);
    const inputs = checksum([
      found.spec,
      found.metadata.deletionTimestamp,
      builders.map((each) => [each.metadata.uid, addressOf(each)]),
    ]);
    const retry = this.#retryAt.get(name);
    if (retry?.inputs === inputs && Date.now() < retry.time) return retry.time - Date.now();

    const isLeaving = !!found.metadata.deletionTimestamp;
    const object = isLeaving
      ? found
      : await setFinalizer(this.#client, DOCUMENTATIONS, found, FINALIZERS.documentation, true);
    if (!object) return undefined;
    const conditions: Rendering[] = [];
    for (const builder of builders) conditions.push(await this.#send(object, builder, signal));
    const done = conditions.filter(({ type }) => type === 'Rendered').length;
    if (done < conditions.length) this.#retryAt.set(name, { inputs, time: Date.now() + RETRY_MS });
    if (isLeaving && done === conditions.length)
      return setFinalizer(this.#client, DOCUMENTATIONS, object, FINALIZERS.documentation, false).then(() => undefined);
    const result = done === 0 ? 'Error' : done < conditions.length ? 'Partially' : 'Rendered';
    const written = await writeStatus(
      this.#client,
      DOCUMENTATIONS,
      object,
      conditions.length > 0 ? { result, conditions } : {},
      FIELD_MANAGER,
      signal,
    );
    if (written) this.#objects.observe(written);
    return done < conditions.length ? RETRY_MS : undefined;
  }

  async #send({ metadata, spec, status }: Documentation, builder: Lease, signal: AbortSignal): Promise<Rendering> {
    const [address, { version }] = [addressOf(builder), spec];
    const before = status?.conditions?.find((each) => each.address === address);
    const isSame = before?.version === version && before.checksum === spec.checksum;
    // A builder that has restarted makes a new Lease, and has lost what it had.
    const message = `The builder with the Lease ${builder.metadata.uid} has it`;
    if (isSame && before.message === message && !metadata.deletionTimestamp) return before;
    let outcome: Pick<Rendering, 'type' | 'message'> = { type: 'Rendered', message };
    try {
      const url = `${address}/api/v1/doc/${metadata.name}`;
      if (metadata.deletionTimestamp) await call('DELETE', url, signal);
      else
        await call(
          'POST',
          `${url}/${encodeURIComponent(version)}`,
          signal,
          await this.#pack(spec.path ?? `modules/${metadata.name}`),
        );
      await call('POST', `${address}/api/v1/build`, signal);
    } catch (error) {
      signal.throwIfAborted();
      outcome = { type: 'Error', message: messageOf(error) };
    }
    const since = isSame && before.type === outcome.type ? before.lastTransitionTime : timestamp(new Date());
    return { ...outcome, address, version, checksum: spec.checksum, lastTransitionTime: since };
  }

  async #pack(folder: string): Promise<Buffer> {
    const dir = path.join(this.#root, folder);
    if (!dir.startsWith(`${this.#root}/`)) throw new Error('spec.path must lie within the downloaded folder');
    await access(dir).catch(() => Promise.reject(new Error(`${folder} is not downloaded`)));
    return tarOf(await readFolder(dir, (name) => !/^(docs|crds|openapi)(\/|$)/.test(name)));
  }
}
