/** Brings one living IngressController to its desired state, and reports on it. */
import { setFinalizer } from '../../kube/finalizers.ts';
import { writeStatus } from '../../kube/status.ts';
import { admitAll, podsOf, type Verdict } from './admission.ts';
import type { CanaryResult } from './canary.ts';
import { avoidedBy, type Workload } from './deployment.ts';
import { INGRESS_CONTROLLERS, type IngressController } from './kinds.ts';
import { FINALIZER, MANAGER, namesOf } from './names.ts';
import { FOR_ROUTERS, provide } from './prerequisites.ts';
import type { Problem } from './problem.ts';
import type { RouterChecks } from './references.ts';
import { NO_IMAGE, Rollout, type Context } from './rollout.ts';
import { statusOf } from './status.ts';

export interface ShardSettings {
  /** The image may be empty. */
  readonly workload: Workload;
  /** For an IngressController that names none. It may be empty. */
  readonly domain: string;
  readonly checks: RouterChecks;
}

/** Prerequisites are not watched, since that would take rights to every role. */
const LOOK_AGAIN_MS = { whole: 60_000, lacking: 5000 };

export class Reconciler {
  readonly #context: Context;
  readonly #settings: ShardSettings;
  #verdicts: Map<string, Verdict> | undefined;
  #missing: { readonly problems: readonly Problem[]; readonly until: number } = { problems: [], until: 0 };

  constructor(context: Context, settings: ShardSettings) {
    this.#context = context;
    this.#settings = settings;
  }

  /** Call it when anything in the caches has changed. */
  forget(): void {
    this.#verdicts = undefined;
  }

  /** Gives the time after which to call again. */
  async reconcile(seen: IngressController, canary: CanaryResult | undefined, signal: AbortSignal): Promise<number> {
    const { client, world } = this.#context;
    const { name } = seen.metadata;
    const { workload, checks } = this.#settings;
    const blocking = [...(workload.image ? await this.#prerequisites(signal) : []), ...world.blindSpots];
    const marked = await setFinalizer(client, INGRESS_CONTROLLERS, seen, FINALIZER, true);
    if (marked) world.controllers.informer.observe(marked);
    const controller = world.controllers.get(name);
    const verdict = this.#verdictOn(name);
    if (!marked || !controller || !verdict) return LOOK_AGAIN_MS.whole;

    const { wanted, plan, replicas } = verdict;
    const rollout = new Rollout(this.#context, name, signal);
    if (plan && blocking.length === 0) await rollout.run(plan, replicas, workload, checks);
    const problems = [
      ...verdict.problems,
      ...(workload.image ? [] : [NO_IMAGE]),
      ...blocking,
      ...rollout.problems,
      ...this.#uplinkAccess(verdict),
    ];
    const facts = {
      controller,
      wanted,
      inForce: world.accepted(name),
      placement: plan?.placement,
      problems,
      deployment: world.deploymentOf(name),
      pods: podsOf(name, world.livePods),
      loadBalancer: world.services.of(name, namesOf(name).loadBalancer),
      canary,
    };
    const { status, againInMs } = statusOf(facts, new Date());
    const written = await writeStatus(client, INGRESS_CONTROLLERS, controller, status, MANAGER, signal);
    if (written) {
      world.controllers.informer.observe(written);
      this.#logChange(controller, written);
    }
    return Math.min(
      againInMs,
      rollout.againInMs,
      this.#missing.problems.length > 0 ? LOOK_AGAIN_MS.lacking : LOOK_AGAIN_MS.whole,
    );
  }

  #verdictOn(name: string): Verdict | undefined {
    const { world } = this.#context;
    this.#verdicts ??= admitAll({
      controllers: world.controllers.informer.list(),
      defaultDomain: this.#settings.domain,
      checks: this.#settings.checks,
      nodes: world.nodes.informer.list(),
      pods: world.livePods,
      uplink: (uplink) => world.uplinks.get(uplink),
      secret: (secret) => world.secrets.watch.get(secret),
      configMap: (configMap) => world.configMaps.watch.get(configMap) ?? world.openShiftConfig.get(configMap),
      accepted: (shard) => world.accepted(shard),
      copies: (shard) => (part) => world.configMaps.of(shard, namesOf(shard)[part]),
      avoided: (shard) => avoidedBy(world.deploymentOf(shard)),
    });
    return this.#verdicts.get(name);
  }

  #uplinkAccess({ problems }: Verdict): Problem[] {
    const { refusal } = this.#context.world.uplinks;
    if (!refusal || !problems.some(({ reason }) => reason === 'UplinkMissing')) return [];
    const message =
      refusal === 'forbidden' ? 'the operator may not list and watch uplinks' : 'the Uplink CRD is not installed';
    return [{ reason: 'UplinkMissing', message }];
  }

  async #prerequisites(signal: AbortSignal): Promise<readonly Problem[]> {
    if (performance.now() < this.#missing.until) return this.#missing.problems;
    const began = performance.now();
    const problems = await provide(this.#context.client, this.#context.log, FOR_ROUTERS, signal);
    this.#missing = { problems, until: began + LOOK_AGAIN_MS[problems.length > 0 ? 'lacking' : 'whole'] - 100 };
    return problems;
  }

  #logChange(before: IngressController, now: IngressController): void {
    const trouble = ({ status }: IngressController): string =>
      status?.conditions?.find(({ type }) => type === 'Degraded')?.message ?? '';
    if (trouble(now) === trouble(before)) return;
    const subject = `IngressController/${now.metadata.name}`;
    if (trouble(now)) this.#context.log.warn(`${subject} is degraded: ${trouble(now)}`);
    else this.#context.log.info(`${subject} is no longer degraded`);
  }
}
