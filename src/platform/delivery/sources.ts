/** Scans each ModuleSource into its status, and holds its deletion while one of its releases is deployed. */
import type { OfferedModule } from '../../api/release.ts';
import { setFinalizer } from '../../kube/finalizers.ts';
import { Slots } from '../../kube/slots.ts';
import { timestamp, writeStatus } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER, FINALIZERS } from '../kinds.ts';
import { channelTag, lookInto, readAnnouncement } from '../registry/metadata.ts';
import { Repository } from '../registry/repository.ts';
import type { Updating } from '../releases/self-update.ts';
import { MODULE_SOURCES, offerIn, type ModuleSource } from './kinds.ts';
import { isDeliverable, type View } from './view.ts';

const FORCE = 'modules.deckhouse.io/force-delete';
const [AT_ONCE, RETRY_MS, MAX_MODULES] = [4, 10_000, 1000];

export class Sources {
  readonly #options: Updating;
  readonly #view: View;
  readonly #scans = new Map<string, { readonly inputs: string; readonly dueAt: number }>();

  constructor(options: Updating, view: View) {
    this.#options = options;
    this.#view = view;
  }

  async reconcile(name: string, signal: AbortSignal): Promise<number | undefined> {
    const { client, engine, scanIntervalMs } = this.#options;
    const view = this.#view;
    const source = view.sources.get(name);
    if (!source) return void this.#scans.delete(name);
    const { deletionTimestamp, annotations } = source.metadata;
    const own = view.ledger.informer.list().filter((each) => view.sourceOfRelease(each) === source);
    const held = own.filter(({ status }) => status?.phase === 'Deployed').map(({ metadata }) => metadata.name);
    const holds = held.length > 0 && !(deletionTimestamp && annotations?.[FORCE] === 'true');
    if (!(holds && deletionTimestamp)) {
      const written = await setFinalizer(client, MODULE_SOURCES, source, FINALIZERS.source, holds);
      if (written) view.sources.observe(written);
    }
    if (deletionTimestamp) {
      const message = `It stays while ${held.join(', ')} is deployed: disable the module and delete its release, or annotate this with ${FORCE}=true`;
      return holds ? this.#report(source, { phase: 'Terminating', message }, signal) : undefined;
    }
    if (!engine.settings) return undefined;

    const before = this.#scans.get(name);
    if (before?.inputs === this.#inputsOf(source, source.status?.modules) && Date.now() < before.dueAt)
      return before.dueAt - Date.now();
    const { modules = source.status?.modules, problem } = await this.#scan(source, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return { modules: undefined, problem: messageOf(error) };
    });
    const waitMs = problem ? Math.min(RETRY_MS, scanIntervalMs) : scanIntervalMs;
    const found = !problem && { syncTime: timestamp(new Date()) };
    await this.#report(
      source,
      { ...found, phase: 'Active', message: problem ?? '', modules, modulesCount: modules?.length },
      signal,
    );
    this.#scans.set(name, { inputs: this.#inputsOf(source, modules), dueAt: Date.now() + waitMs });
    return waitMs;
  }

  /** A change to any annotation asks for a scan too. */
  #inputsOf({ metadata, spec }: ModuleSource, modules: readonly OfferedModule[] = []): string {
    const followed = modules.map(({ name }) => this.#described(name, metadata.name));
    return checksum([metadata.uid, metadata.annotations, spec, this.#options.registry.mark, followed]);
  }

  #described(name: string, source: string): OfferedModule & { channel: string; isWanted: boolean } {
    const { channel, name: policy } = this.#view.followingOf(name, source);
    return {
      name,
      channel,
      policy,
      overridden: this.#view.overrides.get(name) && true,
      isWanted: this.#view.isWanted(name),
    };
  }

  async #scan(source: ModuleSource, signal: AbortSignal): Promise<{ modules: OfferedModule[]; problem?: string }> {
    const root = Repository.open(this.#view.accessTo(source), signal);
    const names = (await root.tags()).filter(isDeliverable);
    if (names.length > MAX_MODULES) throw new Error(`${root.title} has over the limit of ${MAX_MODULES} modules`);
    const slots = new Slots(AT_ONCE);
    const look = async (name: string): Promise<OfferedModule> => {
      const { channel, policy, overridden } = this.#described(name, source.metadata.name);
      const [repository, known] = [root.child(`${name}/release`), offerIn(source, name)];
      await slots.take(signal);
      try {
        const image = await repository.image(channelTag(channel));
        const read = async (): Promise<string> =>
          (await lookInto(repository, image, this.#options.workDir, readAnnouncement)).version;
        const version = (known?.checksum === image.digest && known.version) || (await read());
        return { name, policy, overridden, version, checksum: image.digest };
      } catch (error) {
        return { name, policy, overridden, error: messageOf(error).slice(0, 500) };
      } finally {
        slots.release();
      }
    };
    return { modules: await Promise.all(names.map(look)) };
  }

  async #report(source: ModuleSource, change: ModuleSource['status'], signal: AbortSignal): Promise<undefined> {
    signal.throwIfAborted();
    const latest = this.#view.sources.get(source.metadata.name) ?? source;
    if (change?.message && change.message !== latest.status?.message)
      this.#options.log.warn(`the ModuleSource ${source.metadata.name}: ${change.message}`);
    const written = await writeStatus(
      this.#options.client,
      MODULE_SOURCES,
      latest,
      { ...latest.status, ...change },
      FIELD_MANAGER,
      signal,
    );
    if (written) this.#view.sources.observe(written);
  }
}
