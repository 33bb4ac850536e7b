/** Decides which settings each IngressController's routers run with. Whatever is serving comes before any edit. */
import { isTerminating, type PublicObject } from '../../kube/routing.ts';
import {
  claimOfPod,
  clashesOf,
  freeStatsPort,
  isStanding,
  type AddressesOf,
  type Claim,
  type Clash,
} from './claims.ts';
import { isReady, type IngressController, type Node, type Pod } from './kinds.ts';
import { labelValue, POD_LABEL } from './names.ts';
import { placementOf, withDefaultSelector, type Placement } from './placement.ts';
import { invalid, type Problem } from './problem.ts';
import { contentsOf, type Contents, type CopyOf, type Sources } from './references.ts';
import { readShard, replicasOf, sameShard, type Shard } from './shard.ts';

export interface Cluster extends Sources {
  readonly controllers: readonly IngressController[];
  readonly defaultDomain: string;
  readonly nodes: readonly Node[];
  /** Those that have not ended. */
  readonly pods: readonly Pod[];
  readonly uplink: (name: string) => PublicObject | undefined;
  readonly accepted: (name: string) => Shard | undefined;
  readonly copies: (name: string) => CopyOf;
  /** The nodes that its Deployment avoids now. */
  readonly avoided: (name: string) => readonly string[];
}

export interface Plan {
  readonly shard: Shard;
  readonly placement: Placement;
  readonly contents: Contents;
  /** What keeps new pods from serving. With any, the Deployment's template is left as it is. */
  readonly obstacles: readonly Problem[];
  /** Nodes that it selects, but on which another shard has its ports. */
  readonly avoid: readonly string[];
}

export interface Verdict {
  /** What the IngressController asks for, if its spec is valid. */
  readonly wanted?: Shard;
  /** For that, or else for the settings that were last rolled out. */
  readonly plan?: Plan;
  readonly replicas: number;
  readonly problems: readonly Problem[];
}

export function podsOf(name: string, pods: readonly Pod[]): Pod[] {
  return pods.filter(({ metadata }) => metadata.labels?.[POD_LABEL] === labelValue(name));
}

function addressesIn(cluster: Cluster): AddressesOf {
  return (uplink, node) => cluster.uplink(uplink)?.status?.nodes?.find(({ name }) => name === node)?.addresses ?? [];
}

function missingUplink({ uplink: name }: Shard, cluster: Cluster): Problem[] {
  const uplink = name && cluster.uplink(name);
  if (!name || (uplink && !isTerminating(uplink.metadata))) return [];
  return [{ reason: 'UplinkMissing', message: `the Uplink ${name} ${uplink ? 'is being deleted' : 'does not exist'}` }];
}

function unreadyUplink({ uplink: name }: Shard, cluster: Cluster): Problem[] {
  const uplink = name && cluster.uplink(name);
  if (!uplink) return [];
  const ready = uplink.status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return [];
  const why = ready?.message || ready?.reason || 'the routing controller has not reported on it';
  return [{ reason: 'UplinkNotReady', message: `the Uplink ${name} is not ready: ${why}` }];
}

function planFor(given: Shard, replicas: number, cluster: Cluster, copyOf?: CopyOf): Plan {
  const accepted = cluster.accepted(given.name);
  // With no pod there is nothing to disturb, and a move to another uplink replaces them all.
  const settled = accepted?.uplink === given.uplink && podsOf(given.name, cluster.pods).length > 0;
  const onUplink = cluster.uplink(given.uplink ?? '')?.spec.nodeSelector;
  const shard = withDefaultSelector(given, settled ? accepted?.defaultSelector : undefined, cluster.nodes, onUplink);
  const placement = placementOf(shard, cluster.nodes, onUplink);
  const contents = contentsOf(shard, cluster, copyOf);
  const obstacles = [...contents.problems, ...missingUplink(shard, cluster)];
  // A rollout stops a pod before the next is scheduled.
  if (replicas > 0 && placement.eligible.length === 0 && podsOf(shard.name, cluster.pods).some(isReady)) {
    obstacles.push({ reason: 'NoEligibleNodes', message: `no node can take a new pod (${placement.excluded})` });
  }
  return { shard, placement, contents, obstacles, avoid: [] };
}

function claimOf({ shard, placement: { reach, matchLabels, matchExpressions } }: Plan, cluster: Cluster): Claim[] {
  const { name, type, ports, uplink } = shard;
  // Which nodes a missing uplink has is not known. Pods that are left on them have claims of their own.
  if (type !== 'HostNetwork' || (uplink && !cluster.uplink(uplink))) return [];
  return [{ shard: labelValue(name), ports, uplink, nodes: reach, selector: { matchLabels, matchExpressions } }];
}

/** The shards that were admitted come first, and then the older. */
function precedence(a: IngressController, b: IngressController): number {
  const key = ({ metadata, status }: IngressController): string => {
    const admitted = status?.conditions?.some((each) => each.type === 'Admitted' && each.status === 'True');
    return `${admitted ? 0 : 1} ${metadata.creationTimestamp} ${metadata.name}`;
  };
  return key(a) < key(b) ? -1 : 1;
}

/** One for each rival, since a pod repeats its Deployment's claim and port 443 repeats port 80. */
function firstOfEach(clashes: readonly Clash[]): string[] {
  return clashes
    .filter((clash) => clashes.find(({ rival }) => rival === clash.rival) === clash)
    .map(({ message }) => message);
}

/** The domains and ports that are spoken for, as each IngressController in turn gets its share. */
class Admission {
  readonly #cluster: Cluster;
  readonly #inForce = new Map<string, Plan>();
  readonly #domains = new Map<string, string>();
  readonly #claims: Claim[];
  /** Ports that specs name, which an allocation must not take from under them. */
  readonly #named: number[] = [];

  constructor(cluster: Cluster, controllers: readonly IngressController[]) {
    this.#cluster = cluster;
    for (const controller of controllers) {
      const { name } = controller.metadata;
      const accepted = cluster.accepted(name);
      const replicas = replicasOf(controller, cluster.nodes.length);
      if (accepted) this.#inForce.set(name, planFor(accepted, replicas, cluster, cluster.copies(name)));
      const domain = controller.status?.domain || accepted?.domain;
      if (domain && !this.#domains.has(domain)) this.#domains.set(domain, name);
      this.#named.push(...Object.values(readShard(controller, '').shard?.ports ?? {}));
    }
    const ofPlans = [...this.#inForce.values()].flatMap((plan) => claimOf(plan, cluster));
    this.#claims = [...ofPlans, ...cluster.pods.flatMap(claimOfPod)];
  }

  judge(controller: IngressController): Verdict {
    const verdict = this.#choose(controller);
    const { plan, replicas } = verdict;
    if (!plan) return verdict;
    const unsaid = (plan.contents.covered ?? []).filter(
      ({ message }) => !verdict.problems.some((each) => each.message === message),
    );
    const problems = [...verdict.problems, ...unsaid];
    return { ...verdict, problems, plan: { ...plan, avoid: this.#nodesToAvoid(plan, replicas) } };
  }

  /**
   * A node's new label can bring two shards together with no edit to hold back. A pod that waits for the ports would
   * get them at the other's next rollout, so a shard that lacks pods gives such a node up, until the clash ends.
   */
  #nodesToAvoid(plan: Plan, replicas: number): string[] {
    const { name } = plan.shard;
    const serving = this.#cluster.pods.filter(isReady);
    const lacksPods = podsOf(name, serving).length < replicas;
    const avoided = this.#cluster.avoided(name);
    const servesOn = (rival: string, node: string): boolean =>
      serving.some(({ metadata, spec }) => metadata.labels?.[POD_LABEL] === rival && spec.nodeName === node);
    const nodes = this.#clashes(plan).flatMap(({ rival, nodes: shared }) =>
      shared.filter((node) => avoided.includes(node) || (lacksPods && servesOn(rival, node))),
    );
    return [...new Set(nodes)].sort();
  }

  #choose(controller: IngressController): Verdict {
    const cluster = this.#cluster;
    const { name } = controller.metadata;
    const replicas = replicasOf(controller, cluster.nodes.length);
    const inForce = this.#inForce.get(name);
    const standing = inForce ? this.#clashes(inForce) : [];
    const { shard, problems, ignored } = readShard(controller, cluster.defaultDomain, inForce?.shard);
    const warnings = [...ignored, ...firstOfEach(standing).map((message) => ({ reason: 'PortClash', message }))];
    if (!shard || problems.length > 0) return { plan: inForce, replicas, problems: [...problems, ...warnings] };

    const plan = this.#withStatsPort(planFor(shard, replicas, cluster), controller, standing);
    const holder = this.#domains.get(shard.domain) ?? name;
    const unready = unreadyUplink(shard, cluster);
    const clashes = this.#clashes(plan).filter((clash) => !isStanding(clash, standing));
    const holding = [
      ...(holder === name ? [] : [invalid(`the domain ${shard.domain} is taken by the IngressController ${holder}`)]),
      ...firstOfEach(clashes).map(invalid),
      ...plan.obstacles,
      ...(inForce && inForce.shard.uplink !== shard.uplink ? unready : []),
    ];
    const wanted = holding.some(({ reason }) => reason === 'Invalid') ? undefined : plan.shard;
    const all = [...new Set([...holding, ...unready, ...warnings])];
    if (wanted) this.#domains.set(shard.domain, name);
    if (holding.length > 0) return { wanted, plan: inForce, replicas, problems: all };
    if (!sameShard(plan.shard, inForce?.shard)) this.#claims.push(...claimOf(plan, cluster));
    return { wanted, plan, replicas, problems: all };
  }

  #clashes(plan: Plan): Clash[] {
    return claimOf(plan, this.#cluster).flatMap((claim) => clashesOf(claim, this.#claims, addressesIn(this.#cluster)));
  }

  /** A shard keeps the port that it has, which load balancers check, unless an edit takes it where that is in use. */
  #withStatsPort(plan: Plan, { status }: IngressController, standing: readonly Clash[]): Plan {
    const { name, uplink, ports, spec } = plan.shard;
    if (!uplink || spec.endpointPublishingStrategy?.hostNetwork?.statsPort) return plan;
    const on = (stats: number): Plan => ({ ...plan, shard: { ...plan.shard, ports: { ...ports, stats } } });
    const had =
      this.#inForce.get(name)?.shard.ports.stats ?? status?.endpointPublishingStrategy?.hostNetwork?.statsPort;
    if (had && had !== ports.http && had !== ports.https) {
      if (this.#clashes(on(had)).every((clash) => clash.port !== had || isStanding(clash, standing))) return on(had);
    }
    const rivals = this.#claims.filter(({ shard }) => shard !== labelValue(name));
    return on(freeStatsPort([...this.#named, ...rivals.flatMap((claim) => Object.values(claim.ports))]));
  }
}

/** By name. One that is being deleted gets no verdict, but keeps what it has until it has gone. */
export function admitAll(cluster: Cluster): Map<string, Verdict> {
  const controllers = cluster.controllers.toSorted(precedence);
  const admission = new Admission(cluster, controllers);
  const living = controllers.filter(({ metadata }) => !isTerminating(metadata));
  return new Map(living.map((controller) => [controller.metadata.name, admission.judge(controller)]));
}
