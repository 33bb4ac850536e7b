/** An IngressController's status, with OpenShift's conditions. */
import { withCondition, type Condition } from '../../kube/status.ts';
import type { CanaryResult } from './canary.ts';
import { unavailablePercent } from './deployment.ts';
import { tlsProfileOf } from './environment.ts';
import { isReady, type Deployment, type IngressController, type Pod, type Service } from './kinds.ts';
import { podLabels } from './names.ts';
import type { Placement } from './placement.ts';
import { counted, type Problem } from './problem.ts';
import { selectorText } from '../../kube/selectors.ts';
import { sameShard, strategyOf, type Shard } from './shard.ts';

type Status = NonNullable<IngressController['status']>;
type Finding = Required<Pick<Condition, 'type' | 'status' | 'reason' | 'message'>>;

export interface Facts {
  readonly controller: IngressController;
  readonly wanted?: Shard;
  readonly inForce?: Shard;
  readonly placement?: Placement;
  readonly problems: readonly Problem[];
  readonly deployment?: Deployment;
  readonly pods: readonly Pod[];
  readonly loadBalancer?: Service;
  /** Until the first check of this process, the last one's result stands. */
  readonly canary?: CanaryResult;
}

const CANARY = 'CanaryChecksSucceeding';
const MAX_MESSAGE = 4096;
/** How long each may be false before the shard counts as degraded. */
const GRACE_MS = new Map(
  Object.entries({
    DeploymentAvailable: 30_000,
    DeploymentReplicasMinAvailable: 60_000,
    DeploymentReplicasAllAvailable: 3_600_000,
    LoadBalancerReady: 90_000,
  }),
);
const WHILE_WARMING = ['DeploymentAvailable', 'DeploymentReplicasMinAvailable'];

function finding(type: string, holds: boolean, reason: string, message: string): Finding {
  return { type, status: holds ? 'True' : 'False', reason, message: message.slice(0, MAX_MESSAGE) };
}

function joined(problems: readonly Problem[]): string {
  return [...new Set(problems.map(({ message }) => message))].join('; ');
}

function scheduling({ inForce, placement, deployment, pods }: Facts): Finding {
  const unscheduled = (reason: string, message: string): Finding => finding('PodsScheduled', false, reason, message);
  if (!deployment) return unscheduled('NoDeployment', 'there is no Deployment');
  const { replicas } = deployment.spec;
  const nodes = placement?.eligible.length ?? replicas;
  const shortage = `${counted(replicas, 'replica')}, but ${counted(nodes, 'eligible node')}${placement?.excluded ? ` (${placement.excluded})` : ''}`;
  if (nodes < replicas && (nodes === 0 || inForce?.type === 'HostNetwork')) {
    return unscheduled(
      'NotEnoughNodes',
      nodes > 0 ? `${shortage}: on the host's network each needs a node of its own` : shortage,
    );
  }
  const refusal = deployment.status?.conditions?.find(
    ({ type, status }) => type === 'ReplicaFailure' && status === 'True',
  );
  if (refusal) return unscheduled('PodsRefused', refusal.message ?? 'its pods cannot be created');
  const waiting = pods.flatMap(({ metadata, status }) =>
    (status?.conditions ?? [])
      .filter((each) => each.type === 'PodScheduled' && each.status === 'False')
      .map(({ message }) => `${metadata.name}: ${message}`),
  );
  if (waiting.length > 0) return unscheduled('PodsNotScheduled', waiting.sort().slice(0, 1).join());
  return finding(
    'PodsScheduled',
    true,
    'AllPodsScheduled',
    nodes < replicas ? `${shortage}: pods share nodes` : 'there is a node for each pod',
  );
}

function deploymentFindings(facts: Facts): Finding[] {
  const { deployment, inForce } = facts;
  const replicas = deployment?.spec.replicas ?? 0;
  const { availableReplicas: available = 0, updatedReplicas: updated = 0, ...status } = deployment?.status ?? {};
  const scheduled = scheduling(facts);
  const count = `${available} of ${counted(replicas, 'replica')} available${scheduled.status === 'True' ? '' : `: ${scheduled.message}`}`;
  const message = deployment ? count : scheduled.message;
  const onHost = inForce?.type === 'HostNetwork';
  // As Kubernetes counts: with no surge, one pod may always be away.
  const spare = Math.max(Math.floor((replicas * unavailablePercent(onHost, replicas)) / 100), onHost ? 1 : 0);
  const up = available > 0 && status.conditions?.find(({ type }) => type === 'Available')?.status !== 'False';
  const enough = !!deployment && available >= Math.max(replicas - spare, Math.min(replicas, 1));
  const all = !!deployment && available >= replicas;
  const unseen = (status.observedGeneration ?? 0) < (deployment?.metadata.generation ?? 0);
  const rolling = unseen || updated < replicas || (status.replicas ?? 0) > updated || available < updated;
  const progress = unseen
    ? 'the Deployment has changed'
    : `${updated} of ${counted(replicas, 'replica')} updated, ${available} available`;
  return [
    scheduled,
    finding('DeploymentAvailable', up, up ? 'DeploymentAvailable' : 'DeploymentUnavailable', message),
    finding('DeploymentReplicasMinAvailable', enough, `DeploymentMinimumReplicas${enough ? 'Met' : 'NotMet'}`, message),
    finding('DeploymentReplicasAllAvailable', all, `DeploymentReplicas${all ? '' : 'Not'}Available`, message),
    finding(
      'DeploymentRollingOut',
      rolling,
      `Deployment${rolling ? '' : 'Not'}RollingOut`,
      deployment ? progress : message,
    ),
  ];
}

function publishingFindings({ loadBalancer }: Facts, shard: Shard | undefined): Finding[] {
  const managed = shard?.type === 'LoadBalancerService';
  const addresses = loadBalancer?.status?.loadBalancer?.ingress?.map(({ ip, hostname }) => ip ?? hostname).join(', ');
  const ready = !!addresses;
  const state = ready ? `the load balancer is at ${addresses}` : 'the LoadBalancer Service has no address yet';
  const dns = `Fairlead manages no DNS: point *.${shard?.domain ?? 'DOMAIN'} at ${managed ? 'the load balancer' : 'the routers'}`;
  return [
    managed
      ? finding('LoadBalancerManaged', true, 'WantedByEndpointPublishingStrategy', 'the strategy has a load balancer')
      : finding(
          'LoadBalancerManaged',
          false,
          'EndpointPublishingStrategyExcludesManagedLoadBalancer',
          'the strategy has no load balancer',
        ),
    ...(managed
      ? [finding('LoadBalancerReady', ready, ready ? 'LoadBalancerProvisioned' : 'LoadBalancerPending', state)]
      : []),
    managed && !ready
      ? finding('LoadBalancerProgressing', true, 'LoadBalancerPending', state)
      : finding('LoadBalancerProgressing', false, 'LoadBalancerNotProgressing', 'no load balancer is waited for'),
    finding('DNSManaged', false, 'UnmanagedDNS', dns),
    { type: 'DNSReady', status: 'Unknown', reason: 'UnmanagedDNS', message: dns },
  ];
}

/** `againInMs` is when a grace period ends. */
export function statusOf(facts: Facts, now: Date): { status: Status; againInMs: number } {
  const { controller, wanted, inForce, problems, deployment, canary } = facts;
  const old = controller.status;
  const shard = inForce ?? wanted;
  const kept =
    inForce && deployment && !sameShard(wanted, inForce) ? '; the routers keep their last good settings' : '';
  const refusals = problems.filter(({ reason }) => reason === 'Invalid');
  const findings = [
    refusals.length > 0
      ? finding('Admitted', false, 'Invalid', joined(refusals) + kept)
      : finding('Admitted', true, 'Valid', 'the spec is valid'),
    ...deploymentFindings(facts),
    ...publishingFindings(facts, shard),
    ...(canary ? [{ type: CANARY, ...canary }] : []),
  ];
  const stamped = (wish: Finding): Condition[] =>
    withCondition(old?.conditions, wish, now).filter(({ type }) => type === wish.type);
  const conditions = findings.flatMap(stamped);

  const scaledToNone = deployment?.spec.replicas === 0;
  // A ready pod serves, but counts as available only after minReadySeconds.
  const warming = facts.pods.filter(isReady).length > (deployment?.status?.availableReplicas ?? 0);
  const isExcused = (type: string): boolean => scaledToNone || (warming && WHILE_WARMING.includes(type));
  const graces = conditions.flatMap(({ type, status, reason = type, message = '', lastTransitionTime = '' }) => {
    const grace = status === 'False' && deployment && !isExcused(type) ? GRACE_MS.get(type) : undefined;
    return grace ? [{ reason, message, leftMs: Date.parse(lastTransitionTime) + grace - now.getTime() }] : [];
  });
  const troubles = [...problems, ...graces.filter(({ leftMs }) => leftMs <= 0)];
  const among = (status: string, ...types: string[]): Finding | undefined =>
    findings.find((each) => types.includes(each.type) && each.status === status);
  const down = among('False', 'DeploymentAvailable', 'LoadBalancerReady');
  const moving = among('True', 'DeploymentRollingOut', 'LoadBalancerProgressing');
  const summary = [
    finding('Available', !down, down?.reason ?? 'AsExpected', down?.message ?? 'the routers serve'),
    finding('Progressing', !!moving, moving?.reason ?? 'AsExpected', moving?.message ?? 'nothing is rolling out'),
    finding(
      'Degraded',
      troubles.length > 0,
      troubles[0]?.reason ?? 'AsExpected',
      troubles.length > 0 ? joined(troubles) + kept : '',
    ),
  ];
  const lastCanary = canary ? [] : (old?.conditions?.filter(({ type }) => type === CANARY) ?? []);
  const status = {
    observedGeneration: controller.metadata.generation,
    availableReplicas: deployment?.status?.availableReplicas ?? 0,
    selector: selectorText({ matchLabels: podLabels(controller.metadata.name) }),
    domain: shard?.domain ?? old?.domain,
    endpointPublishingStrategy: shard ? strategyOf(shard) : old?.endpointPublishingStrategy,
    tlsProfile: shard && tlsProfileOf(shard.spec),
    routeSelector: shard?.spec.routeSelector,
    namespaceSelector: shard?.spec.namespaceSelector,
    conditions: [...conditions, ...lastCanary, ...summary.flatMap(stamped)],
  };
  return { status, againInMs: Math.min(...graces.flatMap(({ leftMs }) => (leftMs > 0 ? [leftMs] : []))) };
}
