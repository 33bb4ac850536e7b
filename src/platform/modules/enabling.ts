/** Which modules are on, and in which order. It does no I/O of its own. */
import { ALLOW_DISABLING, CORE_MODULE, type Bundle } from '../../api/module.ts';
import { valueAt, type JsonObject } from '../json.ts';
import type { ModuleFolder } from './folder.ts';
import { moduleRequirement, platformSatisfies, satisfies } from './versions.ts';

export type Described = Pick<
  ModuleFolder,
  'key' | 'definition' | 'weight' | 'defaults' | 'hasEnabledScript' | 'origin'
>;

export interface Candidate {
  readonly name: string;
  /** A text says why the folder cannot be read. */
  readonly folder: Described | string;
  /** Its exclusiveGroup, as it was while its folder could be read. */
  readonly lastGroup?: string;
  /** It runs, or has left something in the cluster. */
  readonly installed: boolean;
  /** Its ModuleConfig's word. */
  readonly enabled?: boolean;
  /** Why its settings cannot be used. */
  readonly badSettings?: string;
  readonly allowsDisabling: boolean;
  readonly inMaintenance: boolean;
}

export interface Circumstances {
  /** Undefined while it is unknown, and then the bundle changes nothing. */
  readonly bundle: Bundle | undefined;
  /** The keys `<module>Enabled`: of the shared files, and of global hooks' patches. */
  readonly shared: JsonObject;
  readonly switches: JsonObject;
  readonly global: JsonObject;
  readonly allowsExperimental: boolean;
}

/** A held module is neither started nor removed. It counts as on. */
export interface Verdict {
  readonly state: 'on' | 'off' | 'held';
  readonly reason: string;
  readonly message: string;
  /** It is not where its owner wants it, and the owner must act. */
  readonly isFault?: boolean;
}

/** What an `enabled` script says. With no `enabled` it has failed, or has not ended yet. */
export interface ScriptAnswer {
  readonly enabled?: boolean;
  readonly message: string;
  readonly failed?: boolean;
}

export type AskScript = (name: string, enabledBefore: readonly string[]) => Promise<ScriptAnswer>;

const verdict = (state: Verdict['state'], reason: string, message: string): Verdict => ({ state, reason, message });

function describedOf({ folder }: Candidate): Described | undefined {
  return typeof folder === 'string' ? undefined : folder;
}

export function dependenciesOf(folder: Pick<Described, 'definition'> | undefined): string[] {
  return Object.keys(folder?.definition.requirements?.modules ?? {}).filter((name) => name !== CORE_MODULE);
}

/** What turning the module off would do, if that takes the annotation. */
export function guardOf(name: string, folder: Pick<Described, 'definition'> | undefined): string | undefined {
  const { confirmation, message } = folder?.definition.disable ?? {};
  if (!confirmation && !name.startsWith('cni-')) return undefined;
  const how = `to turn ${name} off, annotate its ModuleConfig with ${ALLOW_DISABLING}=true`;
  return message ? `${how}. ${message.trim()}` : how;
}

/** Critical modules first, then by weight; but each after those that it needs. */
export function ordered(candidates: readonly Candidate[]): Candidate[] {
  const rank = (each: Candidate): number => {
    const folder = describedOf(each);
    return folder ? folder.weight + (folder.definition.critical ? 0 : 2 ** 32) : -1;
  };
  const sorted = candidates.toSorted((a, b) => rank(a) - rank(b) || (a.name < b.name ? -1 : 1));
  const left = new Map(sorted.map((each) => [each.name, each]));
  const visit = (name: string): Candidate[] => {
    const candidate = left.get(name);
    left.delete(name);
    return candidate ? [...dependenciesOf(describedOf(candidate)).sort().flatMap(visit), candidate] : [];
  };
  return sorted.flatMap(({ name }) => visit(name));
}

function editionOf(
  { definition }: Described,
  global: JsonObject,
): { available?: boolean; enabledInBundles?: string[] } {
  const editions = definition.accessibility?.editions ?? {};
  return editions[String(global.deckhouseEdition).toLowerCase()] ?? editions._default ?? {};
}

/** What the owner asks for. */
export function wishOf(candidate: Candidate, { bundle, shared, switches, global }: Circumstances): Verdict {
  const folder = describedOf(candidate);
  const key = `${folder?.key ?? ''}Enabled`;
  const inBundle = bundle && folder && editionOf(folder, global).enabledInBundles?.includes(bundle);
  const sayings = [
    ['ModuleConfig', 'its ModuleConfig', candidate.enabled],
    ['GlobalHook', 'a global hook', switches[key]],
    ['ModuleValues', 'its values.yaml', folder?.defaults[key]],
    ['Bundle', `the bundle ${bundle ?? 'that was in force'}`, bundle ? (shared[key] ?? inBundle) : candidate.installed],
  ] as const;
  for (const [reason, who, said] of sayings) {
    const word = typeof said === 'string' ? said.toLowerCase() : said;
    if (word === true || word === 'true') return verdict('on', reason, `turned on by ${who}`);
    if (word === false || word === 'false') return verdict('off', reason, `turned off by ${who}`);
  }
  return verdict('off', 'Default', 'nothing turns it on');
}

/** The first requirement that the platform or the cluster does not meet. */
export function unmetByCluster(
  requirements: Described['definition']['requirements'] = {},
  global: JsonObject,
): string | undefined {
  const { deckhouse, kubernetes, bootstrapped, modules = {} } = requirements;
  const [platform, cluster] = [
    String(global.deckhouseVersion),
    String(valueAt(global, 'discovery', 'kubernetesVersion')),
  ];
  const range = [deckhouse, moduleRequirement(modules[CORE_MODULE] ?? '').range].find(
    (each) => each && !platformSatisfies(platform, each),
  );
  if (range) return `it needs the platform ${range}, and this is ${platform}`;
  if (kubernetes && !satisfies(cluster, kubernetes)) return `it needs Kubernetes ${kubernetes}, and this is ${cluster}`;
  return bootstrapped && global.clusterIsBootstrapped !== true ? 'it needs a cluster that is bootstrapped' : undefined;
}

class Decision {
  readonly verdicts = new Map<string, Verdict>();
  readonly #byName: ReadonlyMap<string, Candidate>;
  readonly #circumstances: Circumstances;
  readonly #ask: AskScript;

  constructor(candidates: readonly Candidate[], circumstances: Circumstances, ask: AskScript) {
    this.#byName = new Map(candidates.map((each) => [each.name, each]));
    this.#circumstances = circumstances;
    this.#ask = ask;
  }

  async judge(candidate: Candidate): Promise<Verdict> {
    const { name, folder, installed, badSettings } = candidate;
    const wish = wishOf(candidate, this.#circumstances);
    const stuck = (reason: string, message: string, isFault = true): Verdict => ({
      ...verdict(installed ? 'held' : 'off', reason, message),
      isFault,
    });
    if (typeof folder === 'string') return stuck('FolderUnusable', folder);
    const veto = this.#vetoOf(name, folder);
    const kept = this.#keptBy(candidate);
    if (wish.state === 'off' && !kept) return wish;
    if (veto) return kept ? stuck(kept.reason, `${veto}; ${kept.message}`) : verdict('off', 'RequirementsNotMet', veto);
    if (badSettings) return stuck('SettingsInvalid', badSettings);
    if (wish.state === 'off' && kept) return { ...kept, message: `${wish.message}, but ${kept.message}` };
    if (!folder.hasEnabledScript) return wish;
    const { enabled, message, failed } = await this.#ask(name, enabledOf(this.verdicts));
    if (enabled === undefined) return stuck('EnabledScript', message, failed);
    if (enabled) return wish;
    return kept ? stuck(kept.reason, `${message}; ${kept.message}`) : verdict('off', 'EnabledScript', message);
  }

  /** What keeps an installed module from being removed. */
  #keptBy(candidate: Candidate): Verdict | undefined {
    if (!candidate.installed) return undefined;
    if (candidate.inMaintenance) return verdict('on', 'Maintenance', 'it is not removed while spec.maintenance is set');
    const guard = !candidate.allowsDisabling && guardOf(candidate.name, describedOf(candidate));
    return guard ? verdict('on', 'DisablingNotAllowed', `it stays on: ${guard}`) : undefined;
  }

  #vetoOf(name: string, folder: Described): string | undefined {
    const { global, allowsExperimental } = this.#circumstances;
    const { stage, requirements, exclusiveGroup } = folder.definition;
    if (stage === 'Experimental' && !allowsExperimental)
      return `it is experimental: set allowExperimentalModules in the ModuleConfig ${CORE_MODULE}`;
    if (editionOf(folder, global).available === false) return `the edition ${String(global.deckhouseEdition)} lacks it`;
    const rival = exclusiveGroup && this.#rivalOf(name, exclusiveGroup);
    if (rival) return `${rival} is on, and the group ${exclusiveGroup} may have only one member on`;
    const unmet = dependenciesOf(folder).map((other) => this.#unmetBy(other, requirements?.modules?.[other] ?? ''));
    return unmetByCluster(requirements, global) ?? unmet.find(Boolean);
  }

  /** A member that is installed keeps its place. */
  #rivalOf(name: string, group: string): string | undefined {
    const isNew = !this.#byName.get(name)?.installed;
    return [...this.#byName.values()].find((other) => {
      const folder = describedOf(other);
      if (other.name === name || (folder ? folder.definition.exclusiveGroup : other.lastGroup) !== group) return false;
      const decided = this.verdicts.get(other.name);
      if (decided) return decided.state !== 'off';
      return isNew && other.installed && (wishOf(other, this.#circumstances).state === 'on' || !!this.#keptBy(other));
    })?.name;
  }

  #unmetBy(name: string, requirement: string): string | undefined {
    const { range, optional } = moduleRequirement(requirement);
    const [other, decided] = [this.#byName.get(name), this.verdicts.get(name)];
    if (!other || !decided || decided.state === 'off') {
      if (optional) return undefined;
      const state = !other ? 'is not here' : decided ? 'is off' : 'needs this one in turn';
      return `it needs the module ${name}, which ${state}`;
    }
    const folder = describedOf(other);
    const version = folder?.origin?.version ?? String(this.#circumstances.global.deckhouseVersion);
    const fits = !folder || (folder.origin ? satisfies : platformSatisfies)(version, range);
    return fits ? undefined : `it needs the module ${name} ${range}, and that is ${version}`;
  }
}

/** Sorted by name. */
export function enabledOf(verdicts: ReadonlyMap<string, Verdict>): string[] {
  return [...verdicts].flatMap(([name, { state }]) => (state === 'off' ? [] : [name])).sort();
}

/** The verdicts are in the modules' order. */
export async function decide(
  candidates: readonly Candidate[],
  circumstances: Circumstances,
  ask: AskScript,
): Promise<ReadonlyMap<string, Verdict>> {
  const inOrder = ordered(candidates);
  const decision = new Decision(inOrder, circumstances, ask);
  for (const candidate of inOrder) decision.verdicts.set(candidate.name, await decision.judge(candidate));
  return decision.verdicts;
}
