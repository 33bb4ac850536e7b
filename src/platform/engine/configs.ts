/** What is in force of each ModuleConfig. While one is invalid, the last valid spec is, across restarts too. */
import * as z from 'zod';
import {
  DECKHOUSE_API_VERSION,
  moduleConfigSpec,
  PLATFORM_NAMESPACE,
  type ModuleConfigSpec,
} from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { SECRETS, secretText, type WithData } from '../../kube/kinds.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum, parseJsonStream, type JsonObject } from '../json.ts';
import { FIELD_MANAGER, MODULE_CONFIGS, type ModuleConfig } from '../kinds.ts';
import { loop, runAll } from '../loop.ts';
import { checkSettings, convertSettings, warningsOf, type SettingsFormat } from '../values/settings.ts';

export interface InForce {
  readonly enabled?: boolean;
  /** Undefined if the config is invalid, and what the module was installed with is unknown. */
  readonly settings: JsonObject | undefined;
  /** For the config's status. */
  readonly message: string;
  readonly isInvalid: boolean;
  readonly version: number;
}

const LABEL = 'fairlead.io/accepted-config';
const DOUBT_MS = 30_000;
const RECORD_VERSION = 1;
const record = z.object({ version: z.literal(RECORD_VERSION), uid: z.string(), spec: moduleConfigSpec });

function secretName(config: string): string {
  return `accepted-config.${config}`;
}

async function settingsOf(format: SettingsFormat, spec: ModuleConfigSpec, signal: AbortSignal): Promise<JsonObject> {
  const settings = await convertSettings(format, spec, signal);
  checkSettings(format, settings);
  return settings;
}

export class Configs {
  readonly informer: Informer<ModuleConfig>;
  readonly synced: Promise<unknown>;
  readonly #client: Client;
  readonly #records: Informer<WithData>;
  readonly #accepted = new Map<string, z.infer<typeof record>>();
  readonly #resolved = new Map<string, { format: SettingsFormat; inputs: string; inForce: InForce }>();
  readonly #saving: WorkQueue<string>;
  readonly #doubts: WorkQueue<string>;

  constructor(client: Client, log: Logger, onChange: () => void) {
    this.#client = client;
    this.informer = new Informer(client, MODULE_CONFIGS, { log, onChange });
    const selection = { namespace: PLATFORM_NAMESPACE, labelSelector: LABEL };
    this.#records = new Informer(client, SECRETS, { ...selection, log, onChange: () => undefined });
    this.#saving = new WorkQueue({
      reconcile: (name, signal) => this.#save(name, signal),
      onError: (name, error) => log.warn(`cannot record the valid ModuleConfig ${name}: ${messageOf(error)}`),
      firstRetryMs: 1000,
    });
    this.#doubts = loop(
      log,
      'judge again',
      (name) => (this.#resolved.delete(name), onChange(), Promise.resolve(undefined)),
    );
    this.synced = Promise.all([this.informer.synced, this.#records.synced]);
  }

  async run(signal: AbortSignal): Promise<void> {
    await runAll([this.informer, this.#records, this.#saving, this.#doubts], signal);
  }

  async resolve(name: string, format: SettingsFormat, isInstalled: boolean, signal: AbortSignal): Promise<InForce> {
    const config = this.informer.get(name);
    const inputs = checksum([config?.metadata.uid, config?.spec]);
    const known = this.#resolved.get(name);
    if (known?.format === format && known.inputs === inputs) return known.inForce;
    const judged = config ? await this.#judge(config, format, isInstalled, signal) : { settings: {}, message: '' };
    const inForce = { isInvalid: false, ...judged, version: format.version };
    this.#resolved.set(name, { format, inputs, inForce });
    // jq may have failed for want of time or memory.
    if (inForce.isInvalid && config?.spec.version !== format.version) this.#doubts.addAfter(name, DOUBT_MS);
    return inForce;
  }

  async #judge(
    config: ModuleConfig,
    format: SettingsFormat,
    isInstalled: boolean,
    signal: AbortSignal,
  ): Promise<Omit<InForce, 'version'>> {
    const { spec } = config;
    let problem: string;
    try {
      const settings = await settingsOf(format, spec, signal);
      this.#accept(config, spec);
      return { enabled: spec.enabled, settings, message: warningsOf(format, spec).join('; '), isInvalid: false };
    } catch (error) {
      signal.throwIfAborted();
      problem = messageOf(error);
    }
    const stored = this.#lastAccepted(config);
    const before = stored ?? (isInstalled ? undefined : {});
    if (before && !stored) this.#accept(config, before);
    const settings = before && (await settingsOf(format, before, signal).catch(() => undefined));
    // Turning a module off needs no valid settings.
    if (spec.enabled === false) return { enabled: false, settings, message: '', isInvalid: false };
    const instead = settings && Object.keys(before).length > 0 ? ', and its last valid spec stays in force' : '';
    const enabled = settings ? before.enabled : spec.enabled;
    return { enabled, settings, message: `Error: ${problem}. This config is ignored${instead}`, isInvalid: true };
  }

  #stored(name: string): z.infer<typeof record> | undefined {
    const text = secretText(this.#records.get(secretName(name), PLATFORM_NAMESPACE), 'record');
    return record.safeParse(parseJsonStream(text)?.[0]).data;
  }

  #lastAccepted({ metadata: { name, uid } }: ModuleConfig): ModuleConfigSpec | undefined {
    const last = this.#accepted.get(name) ?? this.#stored(name);
    return last?.uid === uid ? last.spec : undefined;
  }

  #accept({ metadata: { name, uid } }: ModuleConfig, spec: ModuleConfigSpec): void {
    this.#accepted.set(name, { version: RECORD_VERSION, uid, spec });
    this.#saving.add(name);
  }

  /** It is a Secret because settings may be, and it goes with its ModuleConfig. */
  async #save(name: string, signal: AbortSignal): Promise<void> {
    const accepted = this.#accepted.get(name);
    if (!accepted || checksum(accepted) === checksum(this.#stored(name))) return;
    const owner = { apiVersion: DECKHOUSE_API_VERSION, kind: MODULE_CONFIGS.kind, name, uid: accepted.uid };
    const secret = {
      metadata: { labels: { [LABEL]: '' }, ownerReferences: [owner] },
      data: { record: Buffer.from(JSON.stringify(accepted)).toString('base64') },
    };
    const ref = { name: secretName(name), namespace: PLATFORM_NAMESPACE };
    this.#records.observe(await this.#client.apply(SECRETS, ref, secret, { fieldManager: FIELD_MANAGER }, signal));
  }
}
