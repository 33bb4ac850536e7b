/** Judges a ModuleConfig before the API server stores it. The engine checks again, so this may fail open. */
import * as z from 'zod';
import { ALLOW_DISABLING, CORE_MODULE, GLOBAL, moduleConfigSpec, type ModuleConfigSpec } from '../api/module.ts';
import { didYouMean } from '../api/near-miss.ts';
import { platformSettings } from '../api/platform-settings.ts';
import type { Client } from '../kube/client.ts';
import { messageOf } from '../telemetry/errors.ts';
import { UPDATE_POLICIES } from './delivery/kinds.ts';
import type { Engine } from './engine/engine.ts';
import { bundled } from './engine/plan.ts';
import { checksum, type JsonObject } from './json.ts';
import type { Catalogue } from './modules/catalogue.ts';
import { guardOf, wishOf } from './modules/enabling.ts';
import { platformFormat } from './modules/folder.ts';
import type { Shelf } from './modules/shelf.ts';
import { checkSettings, convertSettings, warningsOf, type SettingsFormat } from './values/settings.ts';
import type { Admission, AdmissionAnswer, Handlers } from './webhooks/handlers.ts';

const config = z.object({
  metadata: z.object({ name: z.string(), annotations: z.record(z.string(), z.string()).optional() }),
  spec: moduleConfigSpec.default({}),
});
const review = z.object({ request: z.object({ object: config.nullish(), oldObject: config.nullish() }) });

type Config = z.infer<typeof config>;

const SPEC = {
  name: 'module-configs.deckhouse.fairlead.io',
  failurePolicy: 'Ignore',
  rules: [
    {
      apiGroups: ['deckhouse.io'],
      apiVersions: ['*'],
      resources: ['moduleconfigs'],
      operations: ['CREATE', 'UPDATE', 'DELETE'],
    },
  ],
} satisfies Admission['spec'];

export class ConfigAdmission {
  readonly #client: Client;
  readonly #shelf: Shelf;
  readonly #engine: Engine;
  readonly #coreFormat = platformFormat();

  constructor(client: Client, shelf: Shelf, engine: Engine) {
    this.#client = client;
    this.#shelf = shelf;
    this.#engine = engine;
  }

  get handlers(): Handlers {
    const answer = (asked: JsonObject, signal: AbortSignal): Promise<AdmissionAnswer> => {
      const { object, oldObject } = review.parse(asked).request;
      return this.#judge(object ?? undefined, oldObject ?? undefined, signal).then(
        (warnings) => ({ allowed: true, warnings }),
        (error: unknown) => ({ allowed: false, message: messageOf(error) }),
      );
    };
    return { admissions: [{ type: 'Validating', spec: SPEC, review: answer }], conversions: [] };
  }

  /** Gives the warnings, and throws a refusal. */
  async #judge(now: Config | undefined, before: Config | undefined, signal: AbortSignal): Promise<string[]> {
    const latest = now ?? before;
    // A label or a finalizer can always be changed.
    if (!latest || checksum(now?.spec) === checksum(before?.spec)) return [];
    this.#checkDisabling(latest, now?.spec.enabled, before?.spec.enabled);
    if (!now) return [];
    const { name } = now.metadata;
    const catalogue = await this.#shelf.refresh();
    const format = this.#formatOf(name, catalogue);
    const warnings = await this.#checkDelivery(name, now.spec, before?.spec, signal);
    if (typeof format === 'string') return [format, ...warnings];
    return [...(await this.#checkSettings(name, format, now.spec, before?.spec, signal)), ...warnings];
  }

  /** A text says why there is none. */
  #formatOf(name: string, catalogue: Catalogue | undefined): SettingsFormat | string {
    if (name === CORE_MODULE) return this.#coreFormat;
    const unchecked = (why = 'the modules cannot be read'): string => `the settings are not checked yet: ${why}`;
    if (!catalogue) return unchecked();
    const { shared, modules } = catalogue;
    if (name === GLOBAL) return typeof shared === 'string' ? unchecked(shared) : shared.global.settings;
    const unknown = `no module named ${name} is installed${didYouMean(name, [...modules.keys()])}`;
    return modules.get(name)?.folder?.settings ?? unchecked(modules.get(name)?.error ?? unknown);
  }

  async #checkSettings(
    name: string,
    format: SettingsFormat,
    spec: ModuleConfigSpec,
    old: ModuleConfigSpec | undefined,
    signal: AbortSignal,
  ): Promise<string[]> {
    const isOff = spec.enabled === false;
    if (isOff && old && checksum([old.version, old.settings]) === checksum([spec.version, spec.settings])) return [];
    const settings = await convertSettings(format, spec, signal);
    const warnings = warningsOf(format, spec);
    if (isOff) return warnings;
    checkSettings(format, settings, old && (await convertSettings(format, old, signal).catch(() => undefined)));
    const byHooks = await this.#engine.fleet.runners.get(name)?.checkSettings(settings, signal);
    return [...warnings, ...(byHooks ?? []), ...(name === CORE_MODULE ? this.#keptDespite(settings) : [])];
  }

  #checkDisabling({ metadata }: Config, enabled: boolean | undefined, was: boolean | undefined): void {
    const { plan } = this.#engine;
    const { candidate, plan: order } = plan?.modules.get(metadata.name) ?? {};
    if (!plan || !candidate?.installed || enabled === was || metadata.annotations?.[ALLOW_DISABLING] === 'true') return;
    const guard = guardOf(metadata.name, order?.folder);
    if (guard && wishOf({ ...candidate, enabled }, plan.circumstances).state === 'off') throw new Error(guard);
  }

  /** The modules that a change of bundle would turn off, and cannot. */
  #keptDespite(settings: JsonObject): string[] {
    const [{ plan }, shared] = [this.#engine, this.#shelf.catalogue?.shared];
    if (!plan || typeof shared !== 'object') return [];
    const circumstances = { ...plan.circumstances, ...bundled(shared, platformSettings.parse(settings)) };
    return [...plan.modules].flatMap(([name, { candidate, plan: order }]) => {
      const guard = candidate.installed && !candidate.allowsDisabling && guardOf(name, order?.folder);
      return guard && wishOf(candidate, circumstances).state === 'off' ? [`${name} stays on: ${guard}`] : [];
    });
  }

  async #checkDelivery(
    name: string,
    { source, updatePolicy }: ModuleConfigSpec,
    old: ModuleConfigSpec | undefined,
    signal: AbortSignal,
  ): Promise<string[]> {
    const properties = this.#engine.moduleObject(name)?.properties;
    const offered = [...new Set([properties?.source ?? [], properties?.availableSources ?? []].flat())];
    if (properties && source && source !== old?.source && !offered.includes(source))
      throw new Error(`spec.source ${source} does not offer ${name}: use ${offered.join(' or ') || 'none'}`);
    const find = (policy: string): Promise<unknown> => this.#client.get(UPDATE_POLICIES, { name: policy }, signal);
    const isKnown = !updatePolicy || (await find(updatePolicy).catch(() => true));
    return isKnown ? [] : [`there is no ModuleUpdatePolicy ${updatePolicy}, so the platform's settings apply`];
  }
}
