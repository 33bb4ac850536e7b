/** Everything that the operator watches. */
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import type { Kind, KubeObject } from '../../kube/kind.ts';
import { UPLINKS, type PublicObject } from '../../kube/routing.ts';
import type { Logger } from '../../telemetry/log.ts';
import * as kinds from './kinds.ts';
import { CONFIG_MAPS, SECRETS, type WithData } from '../../kube/kinds.ts';
import type { Deployment, IngressController, Node, Pod, Service, WithSpec } from './kinds.ts';
import {
  CA_SECRET,
  CONFIG_NAMESPACE,
  namesOf,
  OPERATOR_NAMESPACE,
  ownerOf,
  POD_LABEL,
  ROUTER_NAMESPACE,
} from './names.ts';
import { Owned } from './owned.ts';
import type { Problem } from './problem.ts';
import { acceptedIn, type Shard } from './shard.ts';
import { Watch, type WatchOptions } from './watch.ts';

/** For what most clusters never have. */
export const SELDOM_MS = 10_000;
/** Well past a router's shutdown delay and drain. */
const MAX_STOP_MS = 300_000;

type AnyWatch = Pick<Watch<KubeObject>, 'kind' | 'namespace' | 'settled' | 'refusal'> & {
  readonly informer: Pick<Watch<KubeObject>['informer'], 'run' | 'list'>;
};

export class World {
  readonly controllers: Watch<IngressController>;
  readonly nodes: Watch<Node>;
  readonly pods: Watch<Pod>;
  readonly authority: Watch<WithData>;
  readonly uplinks: Watch<PublicObject>;
  readonly openShiftConfig: Watch<WithData>;
  readonly deployments: Owned<Deployment>;
  readonly services: Owned<Service>;
  readonly secrets: Owned<WithData>;
  readonly configMaps: Owned<WithData>;
  readonly budgets: Owned<WithSpec>;
  readonly classes: Owned<WithSpec>;
  readonly monitors: Owned<WithSpec>;
  readonly watches: AnyWatch[] = [];

  constructor(client: Client, log: Logger, changed: () => void) {
    const watch = <T extends KubeObject>(kind: Kind<T>, options: Partial<WatchOptions<T>> = {}): Watch<T> => {
      const namespace = kind.namespaced ? ROUTER_NAMESPACE : undefined;
      const made = new Watch(client, kind, { log, namespace, onChange: changed, onAccess: changed, ...options });
      this.watches.push(made);
      return made;
    };
    // A kubelet writes its Node every few minutes, with nothing new.
    const essence = (node?: Node): unknown[] => [node?.metadata.name, node?.metadata.labels, node?.spec, node?.status];
    this.controllers = watch(kinds.INGRESS_CONTROLLERS, { namespace: OPERATOR_NAMESPACE });
    this.nodes = watch(kinds.NODES, {
      onChange: (now, before) => (isDeepStrictEqual(essence(now), essence(before)) ? undefined : changed()),
    });
    this.pods = watch(kinds.PODS, { labelSelector: POD_LABEL });
    this.authority = watch(SECRETS, {
      namespace: OPERATOR_NAMESPACE,
      fieldSelector: `metadata.name=${CA_SECRET}`,
    });
    this.uplinks = watch(UPLINKS.public);
    this.openShiftConfig = watch(CONFIG_MAPS, { namespace: CONFIG_NAMESPACE, maxRetryMs: SELDOM_MS });
    this.deployments = new Owned(client, log, watch(kinds.DEPLOYMENTS));
    this.services = new Owned(client, log, watch(kinds.SERVICES));
    this.secrets = new Owned(client, log, watch(SECRETS));
    this.configMaps = new Owned(client, log, watch(CONFIG_MAPS));
    this.budgets = new Owned(client, log, watch(kinds.BUDGETS));
    this.classes = new Owned(client, log, watch(kinds.INGRESS_CLASSES));
    this.monitors = new Owned(client, log, watch(kinds.MONITORS, { maxRetryMs: SELDOM_MS }));
  }

  /** An evicted pod stays in the API but holds nothing, and so does one that is being deleted from a dead node. */
  get livePods(): Pod[] {
    const hasEnded = (pod: Pod): boolean =>
      ['Failed', 'Succeeded'].includes(pod.status?.phase ?? '') || kinds.stoppingForMs(pod, Date.now()) > MAX_STOP_MS;
    return this.pods.informer.list().filter((pod) => !hasEnded(pod));
  }

  /** Without these the picture is not whole, and nothing may be written. */
  get blindSpots(): Problem[] {
    const dispensable: AnyWatch[] = [this.uplinks, this.openShiftConfig, this.monitors.watch];
    const refused = this.watches.filter((watch) => watch.refusal && !dispensable.includes(watch));
    const what = refused.map(({ kind, namespace }) => kind.plural + (namespace ? ` in ${namespace}` : '')).join(', ');
    return what ? [{ reason: 'Forbidden', message: `the operator may not list and watch ${what}` }] : [];
  }

  /** Every IngressController, and every one that has left objects behind. */
  get shardNames(): Set<string> {
    const owned = [
      this.deployments,
      this.services,
      this.secrets,
      this.configMaps,
      this.budgets,
      this.classes,
      this.monitors,
    ];
    return new Set([
      ...this.controllers.informer.list().map(({ metadata }) => metadata.name),
      ...owned.flatMap(({ watch }) =>
        watch.informer.list().flatMap(({ metadata }) => {
          const owner = ownerOf(metadata);
          // Someone's copy of an object has our marks, but not our name.
          return owner && Object.values(namesOf(owner)).includes(metadata.name) ? [owner] : [];
        }),
      ),
    ]);
  }

  deploymentOf(shard: string): Deployment | undefined {
    return this.deployments.of(shard, namesOf(shard).deployment);
  }

  accepted(shard: string): Shard | undefined {
    const service = this.services.watch.get(namesOf(shard).internalService);
    return acceptedIn(this.deploymentOf(shard), shard) ?? acceptedIn(service, shard);
  }
}
