/** Writes a shard's objects: first what its pods mount, then the Deployment, then what points at it. */
import { ApiError, hasStatus, type Client } from '../../kube/client.ts';
import type { KubeObject } from '../../kube/kind.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { podsOf, type Plan } from './admission.ts';
import { ensureAuthority, unusableAuthority } from './authority.ts';
import { needsWildcard, orphanedCertificate } from './borrowed.ts';
import { certificatesOf, serverSecret, statsSecret } from './certificates.ts';
import { desiredBudgets, desiredClass, desiredMonitor, desiredServices } from './companions.ts';
import { desiredDeployment, type Workload } from './deployment.ts';
import { DEPLOYMENTS, isReady } from './kinds.ts';
import { MANAGER, namesOf } from './names.ts';
import type { Desired, Owned } from './owned.ts';
import { hasIpv6 } from './placement.ts';
import type { Problem } from './problem.ts';
import type { RouterChecks } from './references.ts';
import type { Shard } from './shard.ts';
import type { World } from './world.ts';

export interface Context {
  readonly client: Client;
  readonly log: Logger;
  readonly world: World;
}

const RETRY_MS = 10_000;
export const NO_IMAGE: Problem = {
  reason: 'ImageMissing',
  message: "the operator does not know the routers' image: start it with FAIRLEAD_IMAGE or --image",
};

/** One pass. A write that the server refuses becomes a problem; any other failure is thrown, for a retry. */
export class Rollout {
  readonly problems: Problem[] = [];
  againInMs = Infinity;
  readonly #context: Context;
  readonly #name: string;
  readonly #signal: AbortSignal;

  constructor(context: Context, name: string, signal: AbortSignal) {
    this.#context = context;
    this.#name = name;
    this.#signal = signal;
  }

  async run(plan: Plan, replicas: number, workload: Workload, checks: RouterChecks): Promise<void> {
    const { client, world } = this.#context;
    const { deployment: name } = namesOf(this.#name);
    const ipv6 = hasIpv6(world.nodes.informer.list());
    this.problems.push(...world.deployments.foreign(this.#name, name));
    const current = world.deploymentOf(this.#name);
    if (this.problems.length > 0 || (!workload.image && !world.accepted(this.#name))) return;

    const mountable = await this.#mounts(plan, checks);
    if (mountable && workload.image && plan.obstacles.length === 0) {
      const servesOn = podsOf(this.#name, world.livePods.filter(isReady)).flatMap(({ spec }) => spec.nodeName ?? []);
      await this.#ensure(
        world.deployments,
        desiredDeployment(plan, { ...workload, replicas, ipv6, servesOn }, current),
      );
    } else if (current && current.spec.replicas !== replicas) {
      const scaled = await this.#attempt(`scale the ${world.deployments.watch.describe(name)}`, () =>
        client.patch(DEPLOYMENTS, current.metadata, { spec: { replicas } }, { fieldManager: MANAGER }, this.#signal),
      );
      if (scaled) world.deployments.watch.informer.observe(scaled);
    }
    // If the Deployment was not written, the rest must go on fitting the old one.
    const inForce = world.accepted(this.#name);
    if (inForce) await this.#companions(inForce, replicas, ipv6);
  }

  /** Whether everything that a new pod mounts is there. */
  async #mounts({ shard, contents }: Plan, checks: RouterChecks): Promise<boolean> {
    const { client, log, world } = this.#context;
    const names = namesOf(shard.name);
    const done = [await this.#ensure(world.secrets, statsSecret(shard, world.secrets.watch.get(names.stats)))];
    const authority = await this.#attempt('write the CA', () =>
      ensureAuthority(client, log, world.authority, checks, this.#signal),
    );
    const { ca, problems = [] } = authority ?? {};
    this.problems.push(...problems, ...orphanedCertificate(world, shard));
    const cannotSign = (error: unknown): undefined =>
      void this.problems.push(unusableAuthority(`cannot sign with it (${messageOf(error)})`));
    for (const [name, hosts] of certificatesOf(shard, needsWildcard(world, shard))) {
      const current = world.secrets.of(shard.name, name);
      const made = ca && (await serverSecret(name, hosts, ca, current, Date.now()).catch(cannotSign));
      done.push(made ? await this.#ensure(world.secrets, made.secret) : current !== undefined);
      if (made) this.#again(Math.min(...[made.renewAt, ca.renewAt].filter((time) => time > Date.now())) - Date.now());
    }
    for (const part of ['clientCa', 'errorPages'] as const) {
      const files = [...(contents[part] ?? [])].map(([file, bytes]) => [file, bytes.toString('base64')] as const);
      const body = { data: undefined, binaryData: Object.fromEntries(files) };
      if (files.length > 0) done.push(await this.#ensure(world.configMaps, { name: names[part], body }));
    }
    return done.every(Boolean);
  }

  async #companions(shard: Shard, replicas: number, ipv6: boolean): Promise<void> {
    const { world } = this.#context;
    const names = namesOf(shard.name);
    const services = desiredServices(shard, ipv6, (name) => world.services.watch.get(name));
    await this.#keepOnly(world.services, services, [names.nodePortService, names.loadBalancer]);
    await this.#keepOnly(world.budgets, desiredBudgets(shard, replicas), [names.deployment]);
    await this.#ensure(world.classes, desiredClass(shard));
    if (!world.monitors.watch.refusal) await this.#ensure(world.monitors, desiredMonitor(shard));

    const template = world.deploymentOf(shard.name)?.spec.template;
    if (!template) return;
    const volumes = [template, ...podsOf(shard.name, world.livePods)].flatMap(({ spec }) => spec.volumes ?? []);
    const mounted = volumes.map(({ secret, configMap }) => secret?.secretName ?? configMap?.name);
    const unused = (...candidates: string[]): string[] => candidates.filter((name) => !mounted.includes(name));
    await this.#keepOnly(world.secrets, [], needsWildcard(world, shard) ? [] : unused(names.certificate));
    await this.#keepOnly(world.configMaps, [], unused(names.clientCa, names.errorPages));
  }

  async #keepOnly<T extends KubeObject>(
    owned: Owned<T>,
    desired: readonly Desired[],
    candidates: readonly string[],
  ): Promise<void> {
    for (const each of desired) await this.#ensure(owned, each);
    for (const name of candidates.filter((candidate) => !desired.some((each) => each.name === candidate))) {
      await this.#attempt(`delete the ${owned.watch.describe(name)}`, () =>
        owned.remove(this.#name, name, this.#signal),
      );
    }
  }

  async #ensure<T extends KubeObject>(owned: Owned<T>, desired: Desired): Promise<boolean> {
    const before = this.problems.length;
    this.problems.push(...owned.foreign(this.#name, desired.name));
    await this.#attempt(`write the ${owned.watch.describe(desired.name)}`, () =>
      owned.ensure(this.#name, desired, this.#signal),
    );
    return this.problems.length === before;
  }

  async #attempt<T>(task: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      // A webhook that is down answers 500, and must not keep the status from saying so.
      if (!(error instanceof ApiError) || hasStatus(error, 0, 404, 409, 429, 503, 504)) throw error;
      this.problems.push({ reason: 'WriteRefused', message: `cannot ${task}: ${messageOf(error)}` });
      this.#again(RETRY_MS);
      return undefined;
    }
  }

  #again(ms: number): void {
    this.againInMs = Math.min(this.againInMs, ms);
  }
}
