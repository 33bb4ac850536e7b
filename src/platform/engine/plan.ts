/** From the folders, the configs and the global values to an order for each module. */
import { ALLOW_DISABLING } from '../../api/module.ts';
import type { PlatformSettings } from '../../api/platform-settings.ts';
import { merge, type JsonObject } from '../json.ts';
import type { Catalogue, Shared } from '../modules/catalogue.ts';
import { decide, enabledOf, type AskScript, type Candidate, type Circumstances } from '../modules/enabling.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { moduleBase } from '../modules/layers.ts';
import { Values } from '../values/values.ts';
import type { Configs, InForce } from './configs.ts';
import type { Order } from './fleet.ts';
import type { Published } from './global.ts';
import type { EnabledScripts } from './scripts.ts';

export interface Sources {
  readonly catalogue: Catalogue;
  readonly shared: Shared;
  readonly published: Published;
  /** Undefined while the ModuleConfig `deckhouse` is invalid, with no valid one before it. */
  readonly settings: PlatformSettings | undefined;
  readonly installed: ReadonlySet<string>;
  readonly lastGroupOf: (name: string) => string | undefined;
  readonly configs: Configs;
  readonly scripts: EnabledScripts;
}

export interface Planned extends Order {
  readonly candidate: Candidate;
  readonly config?: InForce;
}

export interface Plan {
  /** In the modules' order. */
  readonly modules: ReadonlyMap<string, Planned>;
  readonly enabled: readonly string[];
  readonly circumstances: Circumstances;
}

const NO_FOLDER =
  'its folder is missing, so it is left as it is: bring the folder back, or disable it and uninstall its release';

export function bundled(shared: Shared, settings: Sources['settings']): Pick<Circumstances, 'bundle' | 'shared'> {
  const bundle = settings && (settings.bundle ?? 'Default');
  return { bundle, shared: merge(shared.values, (bundle && shared.bundles[bundle]) ?? {}) };
}

export async function makePlan(sources: Sources, signal: AbortSignal): Promise<Plan> {
  const { catalogue, shared, published, settings, installed, configs, scripts } = sources;
  const consider = async (
    name: string,
  ): Promise<[string, { candidate: Candidate; folder?: ModuleFolder; config?: InForce }]> => {
    const { folder, error = NO_FOLDER } = catalogue.modules.get(name) ?? {};
    const object = configs.informer.get(name);
    const config = folder && (await configs.resolve(name, folder.settings, installed.has(name), signal));
    const candidate = {
      name,
      folder: folder ?? error,
      lastGroup: sources.lastGroupOf(name),
      installed: installed.has(name),
      enabled: config ? config.enabled : object?.spec.enabled,
      badSettings: config && !config.settings ? config.message || 'its settings are invalid' : undefined,
      allowsDisabling: object?.metadata.annotations?.[ALLOW_DISABLING] === 'true',
      inMaintenance: !!object?.spec.maintenance,
    };
    return [name, { candidate, folder, config }];
  };
  const names = new Set([...catalogue.modules.keys(), ...installed]);
  const considered = new Map(await Promise.all([...names].map(consider)));

  const circumstances = {
    ...bundled(shared, settings),
    switches: published.switches,
    global: published.values,
    // What is unknown takes nothing away.
    allowsExperimental: !settings || settings.allowExperimentalModules === true,
  };
  const globalWith = (enabledModules: readonly string[]): JsonObject => ({ ...published.values, enabledModules });
  const ask: AskScript = (name, before) => {
    const { folder, config } = considered.get(name) ?? {};
    if (!folder) throw new Error(`${name} has no folder`);
    const values = new Values(folder);
    values.configure(moduleBase(shared, folder), config?.settings ?? {});
    const VALUES_PATH = { global: globalWith(before), [folder.key]: values.current };
    const CONFIG_VALUES_PATH = { global: published.settings, [folder.key]: values.settings };
    return scripts.ask(folder, { VALUES_PATH, CONFIG_VALUES_PATH }, signal);
  };
  const verdicts = await decide(
    [...considered.values()].map(({ candidate }) => candidate),
    circumstances,
    ask,
  );

  const enabled = enabledOf(verdicts);
  const modules = new Map<string, Planned>();
  for (const [name, verdict] of verdicts) {
    const { candidate, folder, config } = considered.get(name) ?? {};
    if (!candidate) continue;
    const inputs = folder && {
      global: globalWith(enabled),
      globalSettings: published.settings,
      base: moduleBase(shared, folder),
      settings: config?.settings ?? {},
      inMaintenance: candidate.inMaintenance,
    };
    modules.set(name, {
      verdict,
      candidate,
      config,
      isInstalled: candidate.installed,
      plan: inputs && { folder, inputs },
    });
  }
  return { modules, enabled, circumstances };
}
