/** Keeps the Module objects, and the status of each ModuleConfig. */
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { writeStatus } from '../../kube/status.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum } from '../json.ts';
import { FIELD_MANAGER, MODULE_CONFIGS, MODULES, type ModuleConfig, type ModuleObject } from '../kinds.ts';
import { propertiesOf, QUIET_RUN_MS, statusOf, type Report } from './report.ts';

export interface Knowledge {
  readonly version: string;
  readonly configs: Informer<ModuleConfig>;
  /** Undefined until the modules have been decided on. */
  readonly of: (name: string) => { readonly module?: Report; readonly config: ModuleConfig['status'] } | undefined;
}

const TAG = 'module.deckhouse.io/';

export class Statuses {
  readonly modules: Informer<ModuleObject>;
  readonly #client: Client;
  readonly #knowledge: Knowledge;
  readonly #writing: WorkQueue<string>;

  constructor(client: Client, log: Logger, knowledge: Knowledge) {
    this.#client = client;
    this.#knowledge = knowledge;
    this.#writing = new WorkQueue({
      reconcile: (name, signal) => this.#write(name, signal),
      onError: (name, error) => log.warn(`cannot write the status of the module ${name}: ${messageOf(error)}`),
      concurrency: 8,
      firstRetryMs: 500,
    });
    this.modules = new Informer(client, MODULES, {
      log,
      onChange: (now, before) => this.refresh((now ?? before)?.metadata.name ?? ''),
    });
  }

  refresh(name: string): void {
    this.#writing.add(name);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.modules.run(signal), this.#writing.run(signal)]);
  }

  async #write(name: string, signal: AbortSignal): Promise<void> {
    const { configs, of } = this.#knowledge;
    const known = of(name);
    if (!known) return;
    const config = configs.get(name);
    if (config) await writeStatus(this.#client, MODULE_CONFIGS, config, known.config ?? {}, FIELD_MANAGER, signal);
    const report = of(name)?.module;
    if (!report) {
      const uid = this.modules.get(name)?.metadata.uid;
      if (uid) await this.#client.delete(MODULES, { name }, { uid }, signal);
      return;
    }
    const object = await this.#describe(name, report, signal);
    const now = performance.now();
    const status = statusOf(report, object, now, new Date());
    const written = await writeStatus(this.#client, MODULES, object, status, FIELD_MANAGER, signal);
    if (written) this.modules.observe(written);
    const quietFor = (report.progress?.since ?? -Infinity) + QUIET_RUN_MS - now;
    if (quietFor > 0) this.#writing.addAfter(name, quietFor);
  }

  async #describe(name: string, report: Report, signal: AbortSignal): Promise<ModuleObject> {
    const object = this.modules.get(name);
    const properties = propertiesOf(report, this.#knowledge.version, object?.properties);
    const tagged = Object.keys(object?.metadata.labels ?? {}).filter((label) => label.startsWith(TAG));
    const tags = (report.folder ? (report.folder.definition.tags ?? []).map((tag) => TAG + tag) : tagged).toSorted();
    if (object && checksum([object.properties, tagged.sort()]) === checksum([properties, tags])) return object;
    const wanted = { metadata: { labels: Object.fromEntries(tags.map((tag) => [tag, ''])) }, properties };
    const applied = await this.#client.apply(MODULES, { name }, wanted, { fieldManager: FIELD_MANAGER }, signal);
    this.modules.observe(applied);
    return applied;
  }
}
