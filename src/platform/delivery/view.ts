/** What the cluster's objects say of a module that a source may deliver. */
import { camelName, moduleName } from '../../api/module-files.ts';
import { CORE_MODULE, GLOBAL } from '../../api/module.ts';
import { Informer } from '../../kube/informer.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { matchesAll, requirementsOf } from '../../kube/selectors.ts';
import { accessOf, type Access } from '../registry/access.ts';
import { parseVersion, type Policy } from '../releases/decide.ts';
import { MODULE_RELEASES, type ModuleRelease } from '../releases/kinds.ts';
import { Ledger } from '../releases/ledger.ts';
import type { Updating } from '../releases/self-update.ts';
import { wishOf } from '../modules/enabling.ts';
import {
  MODULE_SOURCES,
  offerIn,
  PULL_OVERRIDES,
  UPDATE_POLICIES,
  type ModuleSource,
  type PullOverride,
  type UpdatePolicy,
} from './kinds.ts';
import { LINKS } from './store.ts';

export interface Following extends Omit<Policy, 'prefix' | 'notification'> {
  readonly channel: string;
  /** Of the ModuleUpdatePolicy, if it has one. */
  readonly name?: string;
}

const LTS_STRIDE = 10;

/** Such a name is also safe as a folder's. */
export function isDeliverable(name: string): boolean {
  return moduleName.safeParse(name).success && ![LINKS, GLOBAL, CORE_MODULE].includes(name);
}

function highest(releases: readonly ModuleRelease[]): ModuleRelease | undefined {
  return releases
    .toSorted((a, b) => parseVersion(a.spec.version)?.compare(b.spec.version.replace(/^V/, 'v')) ?? 0)
    .at(-1);
}

export class View {
  readonly sources: Informer<ModuleSource>;
  readonly policies: Informer<UpdatePolicy>;
  readonly overrides: Informer<PullOverride>;
  readonly ledger: Ledger<ModuleRelease>;
  readonly #options: Updating;

  /** `onChange` gets the name of the module, if only one is concerned. */
  constructor(options: Updating, onChange: (name?: string) => void) {
    const { client, log } = options;
    const watch = <T extends KubeObject>(kind: Kind<T>, isByName = false): Informer<T> =>
      new Informer(client, kind, {
        log,
        onChange: (now, before) => onChange(isByName ? (now ?? before)?.metadata.name : undefined),
      });
    this.#options = options;
    this.sources = watch(MODULE_SOURCES);
    this.policies = watch(UPDATE_POLICIES);
    this.overrides = watch(PULL_OVERRIDES, true);
    this.ledger = new Ledger(client, log, MODULE_RELEASES, 'modules.deckhouse.io/', ({ spec }) =>
      onChange(spec.moduleName),
    );
  }

  get informers(): Pick<Informer<KubeObject>, 'run' | 'synced'>[] {
    return [this.sources, this.policies, this.overrides, this.ledger.informer];
  }

  get offered(): Set<string> {
    return new Set(this.sources.list().flatMap(({ status }) => status?.modules?.map(({ name }) => name) ?? []));
  }

  /** Every module that is offered, or has a release or an override. */
  get names(): string[] {
    const others = [
      ...this.ledger.informer.list().map(({ spec }) => spec.moduleName),
      ...this.overrides.list().map(({ metadata }) => metadata.name),
    ];
    return [...new Set([...this.offered, ...others])].filter(isDeliverable);
  }

  releasesOf(name: string): ModuleRelease[] {
    return this.ledger.informer.list().filter(({ spec }) => spec.moduleName === name);
  }

  /** The release that should run: the one on trial, the Deployed one, or after a rollback the one before. */
  deployedOf(name: string): ModuleRelease | undefined {
    const all = this.releasesOf(name).filter(({ spec }) => parseVersion(spec.version));
    const good = all.filter((each) => !this.ledger.wasRolledBack(each));
    const inPhase = (phase: string): ModuleRelease | undefined =>
      highest(good.filter(({ status }) => status?.phase === phase));
    return (
      good.find((each) => this.ledger.trialOf(each)) ??
      inPhase('Deployed') ??
      (good.length < all.length ? inPhase('Superseded') : undefined)
    );
  }

  sourcesOf(name: string): ModuleSource[] {
    return this.sources
      .list()
      .filter((source) => offerIn(source, name))
      .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  }

  sourceOfRelease({ metadata, spec }: ModuleRelease): ModuleSource | undefined {
    const name =
      metadata.labels?.source ?? metadata.ownerReferences?.find(({ kind }) => kind === MODULE_SOURCES.kind)?.name;
    const chosen = name === undefined ? this.#choose(spec.moduleName) : this.sources.get(name);
    return typeof chosen === 'string' ? undefined : chosen;
  }

  /** A text says why there is none. A second source that appears later takes nothing from the first. */
  sourceOf(name: string): ModuleSource | string {
    const [chosen, deployed] = [this.#choose(name), this.deployedOf(name)];
    return typeof chosen === 'string' && !this.#config(name)?.source && deployed
      ? (this.sourceOfRelease(deployed) ?? chosen)
      : chosen;
  }

  accessTo({ spec }: ModuleSource): Access {
    return this.#options.registry.route(accessOf(spec.registry));
  }

  followingOf(name: string, source = ''): Following {
    const named = this.#config(name)?.updatePolicy;
    const selects = ({ spec: { moduleReleaseSelector: selector } }: UpdatePolicy): boolean =>
      !!selector && matchesAll(requirementsOf(selector.labelSelector), { module: name, source });
    const policy = named
      ? this.policies.get(named)
      : this.policies
          .list()
          .filter(selects)
          .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1))[0];
    const { releaseChannel: channel = 'Stable', update } = policy?.spec ?? this.#options.engine.settings ?? {};
    const mode = update?.mode ?? (policy ? 'Auto' : 'AutoPatch');
    return {
      channel,
      mode,
      windows: update?.windows,
      stride: channel === 'LTS' ? LTS_STRIDE : 1,
      name: policy?.metadata.name,
    };
  }

  /** The policy that its config names, if there is no such. */
  lostPolicyOf(name: string): string | undefined {
    const named = this.#config(name)?.updatePolicy;
    return named && !this.policies.get(named) ? named : undefined;
  }

  isBuiltIn(name: string): boolean {
    const entry = this.#options.engine.catalogue?.modules.get(name);
    return !!entry && !entry.isDownloaded;
  }

  /** Whether its owner wants it on. */
  isWanted(name: string): boolean {
    const { plan } = this.#options.engine;
    const planned = plan?.modules.get(name);
    if (plan && planned?.plan)
      return planned.verdict.state !== 'off' || wishOf(planned.candidate, plan.circumstances).state === 'on';
    const { switches = {}, shared = {} } = plan?.circumstances ?? {};
    const key = `${camelName(name)}Enabled`;
    return this.#config(name)?.enabled ?? (switches[key] ?? shared[key] ?? planned?.isInstalled) === true;
  }

  #config(name: string): { enabled?: boolean; source?: string; updatePolicy?: string } | undefined {
    return this.#options.engine.configs.informer.get(name)?.spec;
  }

  #choose(name: string): ModuleSource | string {
    const [named, offering] = [this.#config(name)?.source, this.sourcesOf(name)];
    const [only, ...others] = named ? offering.filter(({ metadata }) => metadata.name === named) : offering;
    if (!only) return named ? `the ModuleSource ${named} does not offer it` : 'no ModuleSource offers it';
    const names = offering.map(({ metadata }) => metadata.name).join(' and ');
    return others.length > 0 ? `${names} offer it: set spec.source in its ModuleConfig` : only;
  }
}
