/** Updates the platform itself, and goes back if the new release does not become ready. */
import { CORE_MODULE, PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import type { Informer } from '../../kube/informer.ts';
import { untilAborted, type WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { HANDLER, isOwn } from '../deployments.ts';
import type { Engine } from '../engine/engine.ts';
import { checksum, valueAt } from '../json.ts';
import { DEPLOYMENTS, FIELD_MANAGER, type Deployment } from '../kinds.ts';
import { loop } from '../loop.ts';
import { IN_CLUSTER, type RegistryMode } from '../registry/mode.ts';
import { Repository } from '../registry/repository.ts';
import { repositoryOf } from '../values/facts.ts';
import { parseVersion } from './decide.ts';
import { PLATFORM_RELEASES, type PlatformRelease } from './kinds.ts';
import { Ledger, type Prepared, type Trial } from './ledger.ts';
import { foreignImage, FROM_CHANNEL, isOwnImage, OWN_LABEL, pollPlatformChannel } from './platform-channel.ts';
import { unmetByPlatform } from './requirements.ts';
import { imageOf, imagePatch, rolloutOf, SET_BY } from './rollout.ts';

export interface Updating {
  readonly client: Client;
  readonly log: Logger;
  readonly workDir: string;
  readonly engine: Engine;
  readonly registry: RegistryMode;
  readonly scanIntervalMs: number;
  /** How long a release has to become ready. */
  readonly updateTimeoutMs: number;
}

export interface SelfUpdateOptions extends Updating {
  readonly deployments: Informer<Deployment>;
  readonly offered: () => ReadonlySet<string>;
  /** This process's own. Empty outside a pod. */
  readonly podImage: string;
}

const [CHANNEL, RELEASES] = ['channel', 'releases'];
const TRIAL_POLL_MS = 1000;
const IMAGE_CHECK_MS = 10_000;

function tagOf({ spec }: PlatformRelease): string {
  return `v${parseVersion(spec.version)?.version ?? ''}`;
}

export class SelfUpdate {
  readonly #options: SelfUpdateOptions;
  readonly #ledger: Ledger<PlatformRelease>;
  readonly #work: WorkQueue<string>;
  #polled: string | undefined;

  constructor(options: SelfUpdateOptions) {
    const { client, log } = options;
    this.#options = options;
    this.#ledger = new Ledger(client, log, PLATFORM_RELEASES, 'release.deckhouse.io/', () => this.wake());
    this.#work = loop(log, "follow the platform's", (key, signal) =>
      key === CHANNEL ? this.#poll(signal) : this.#reconcile(signal),
    );
  }

  wake(): void {
    this.#work.add(RELEASES);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { informer } = this.#ledger;
    const watching = informer.run(signal);
    await Promise.race([Promise.all([informer.synced, this.#options.deployments.synced]), untilAborted(signal)]);
    this.wake();
    await Promise.all([this.#work.run(signal), watching]);
  }

  #deployment(name = CORE_MODULE): Deployment | undefined {
    return this.#options.deployments.get(name, PLATFORM_NAMESPACE);
  }

  get #running(): string | undefined {
    const version = this.#options.engine.global?.published?.values.deckhouseVersion;
    return typeof version === 'string' ? version : undefined;
  }

  /** The running version, unless the Deployment has been told of a later release and this process is what is left. */
  #current(running: string): string {
    const deployment = this.#deployment();
    const ahead = this.#ledger.informer.list().find((release) => {
      if (this.#ledger.wasRolledBack(release)) return false;
      const isSet =
        release.status?.phase === 'Deployed' && !!deployment && imageOf(deployment).endsWith(`:${tagOf(release)}`);
      return (isSet || !!this.#ledger.trialOf(release)) && parseVersion(release.spec.version)?.compare(running) === 1;
    });
    return ahead?.spec.version ?? running;
  }

  async #poll(signal: AbortSignal): Promise<number | undefined> {
    const { engine, registry, workDir, scanIntervalMs } = this.#options;
    const [channel, running, { plan }] = [engine.settings?.releaseChannel, this.#running, engine];
    if (!channel || !running || !parseVersion(running) || !plan) return undefined;
    await pollPlatformChannel(this.#ledger, {
      ...{ root: Repository.open(registry.platformRoot(), signal), channel, workDir, enabledModules: plan.enabled },
      current: this.#current(running),
      clusterUuid: String(valueAt(plan.circumstances.global, 'discovery', 'clusterUUID')),
    });
    return scanIntervalMs;
  }

  async #reconcile(signal: AbortSignal): Promise<number | undefined> {
    const { engine, registry, offered } = this.#options;
    const ledger = this.#ledger;
    // It comes first, so that a release whose modules never start still goes back.
    const trying = ledger.informer.list().find((release) => ledger.trialOf(release));
    const trial = trying && ledger.trialOf(trying);
    if (trial && (await this.#watchOver(trying, trial))) return 0;
    const [running, { settings, plan }, again] = [this.#running, engine, trial && TRIAL_POLL_MS];
    if (!running || !settings || !plan) return again;
    if (!trial) await this.#leaveInClusterRegistry();

    const polled = checksum([settings.releaseChannel, running, registry.mark]);
    if (polled !== this.#polled) this.#work.add(CHANNEL);
    this.#polled = polled;
    const releases = ledger.informer.list();
    const number = parseVersion(running);
    if (!settings.releaseChannel && releases.length === 0) return undefined;
    const current = number && this.#current(running);
    const isCurrent = ({ spec }: PlatformRelease): boolean =>
      !!current && parseVersion(spec.version)?.compare(current) === 0;
    // This process is of a release that has been rolled back, and is about to be replaced.
    if (releases.some((each) => isCurrent(each) && ledger.wasRolledBack(each)) && this.#isBeingReplaced()) return again;
    if (number && !releases.some(isCurrent))
      await ledger.create({
        metadata: { name: `v${number.version}`.toLowerCase() },
        spec: { version: `v${number.version}` },
      });
    const isAbove = ({ spec }: PlatformRelease): boolean =>
      !!current && parseVersion(spec.version)?.compare(current) === 1;
    for (const release of releases.filter(
      (each) => each.status?.phase === 'Deployed' && isAbove(each) && !ledger.has(each, 'suspended'),
    ))
      await ledger.markRolledBack(release, `${running} runs in its place`);

    const { mode = 'AutoPatch', windows, disruptionApprovalMode } = settings.update ?? {};
    const unknown = number ? undefined : `Waits for the running version to be a number: it is ${running}`;
    const waitMs = await ledger.advance(
      {
        ...{ settings, current, releases: () => ledger.informer.list() },
        policy: { mode, windows, asksForDisruptions: disruptionApprovalMode === 'Manual' },
        hold: unknown ?? (trying && `Waits for ${trying.metadata.name} to become ready`),
        circumstances: [this.#deployment()?.metadata.resourceVersion, registry.mark],
        details: ({ spec }) => ({ unmet: unmetByPlatform(spec, plan, offered()), disruptions: spec.disruptions }),
        prepare: (release) => this.#prepare(release, signal),
      },
      signal,
    );
    return Math.min(waitMs, again ?? Infinity);
  }

  #isBeingReplaced(): boolean {
    const [{ podImage }, deployment] = [this.#options, this.#deployment()];
    return !!podImage && !!deployment && imageOf(deployment) !== podImage;
  }

  async #prepare(release: PlatformRelease, signal: AbortSignal): Promise<Prepared> {
    const [deployment, title] = [this.#deployment(), `the Deployment ${PLATFORM_NAMESPACE}/${CORE_MODULE}`];
    if (!deployment) throw new Error(`${title} does not exist`);
    if (!isOwn(deployment)) throw new Error(`${title} is not Fairlead's: it lacks the label ${OWN_LABEL}=fairlead`);
    const { registry } = this.#options;
    const [from, tag, home] = [imageOf(deployment), tagOf(release), registry.imageRepository()];
    const isFromChannel = !!release.metadata.annotations?.[FROM_CHANNEL];
    if (home || isFromChannel) {
      const limited = AbortSignal.any([signal, AbortSignal.timeout(IMAGE_CHECK_MS)]);
      const root = Repository.open(registry.platformRoot(), limited);
      // A release that was made by hand may name a registry that only the nodes can reach. The trial guards that one.
      const isFairlead = await isOwnImage(root, tag).catch((error: unknown) => {
        if (isFromChannel) throw error;
        return true;
      });
      if (isFairlead === undefined && !this.#ledger.has(release, 'force'))
        throw new Error(`${root.title} has no ${tag}`);
      // Deckhouse may have left its own releases and its registry's Secret behind.
      if (isFairlead === false && !isFromChannel) throw foreignImage(`${root.title}:${tag}`);
    }
    return { from, to: `${home ?? repositoryOf(from)}:${tag}` };
  }

  /** True once the trial is over. */
  async #watchOver(release: PlatformRelease, { since, from = '', to = '' }: Trial): Promise<boolean> {
    const { engine, podImage, updateTimeoutMs } = this.#options;
    const [ledger, deployment, mark] = [this.#ledger, this.#deployment(), `${release.metadata.name}@${since}`];
    const goBack = async (why: string): Promise<true> => {
      const marked = ledger.wasRolledBack(release) ? release : await ledger.markRolledBack(release, why, false);
      if (deployment && imageOf(deployment) === to) await this.#setImage(deployment, from, mark);
      await ledger.closeTrial(marked);
      return true;
    };
    if (ledger.wasRolledBack(release) || !deployment || !isOwn(deployment)) return goBack('its Deployment has gone');
    if (deployment.metadata.annotations?.[SET_BY] !== mark)
      return this.#setImage(deployment, to, mark).then(() => false);
    if (imageOf(deployment) !== to) return goBack('somebody has set another image');

    // The old pod sees its successor ready as a standby, which does not yet show that it can lead.
    const isNew = podImage === to || parseVersion(this.#running)?.compare(release.spec.version) === 0;
    const rollout = rolloutOf(deployment);
    if (isNew ? engine.isReady : !podImage && rollout === 'done') {
      if (release.status?.phase !== 'Deployed') return false;
      await this.#setImage(this.#deployment(HANDLER), to, mark);
      return ledger.endTrial(release).then(() => true);
    }
    if (rollout === 'stalled') return goBack('its pods did not become ready');
    return Date.now() > since + updateTimeoutMs && goBack(`it was not ready within ${updateTimeoutMs / 1000} s`);
  }

  /** In the mode Unmanaged, nodes must be able to pull the platform once the registry module has gone. */
  async #leaveInClusterRegistry(): Promise<void> {
    const home = this.#options.registry.imageRepository();
    for (const deployment of [this.#deployment(), this.#deployment(HANDLER)]) {
      const image = deployment ? imageOf(deployment) : '';
      if (home && home !== IN_CLUSTER && repositoryOf(image) === IN_CLUSTER)
        await this.#setImage(deployment, image.replace(IN_CLUSTER, home), 'registry');
    }
  }

  async #setImage(deployment: Deployment | undefined, image: string, mark: string): Promise<void> {
    if (!deployment || !isOwn(deployment)) return;
    const { client, deployments } = this.#options;
    const options = { type: 'strategic-merge', fieldManager: FIELD_MANAGER } as const;
    deployments.observe(
      await client.patch(DEPLOYMENTS, deployment.metadata, imagePatch(deployment, image, mark), options),
    );
  }
}
