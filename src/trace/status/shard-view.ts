/** A cluster's shards and Routes, and what one router of each shard says. */
import * as z from 'zod';
import { routerSummary, type RouterSummary } from '../../api/findings/router.ts';
import { hasStatus } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { metadata, type Kind } from '../../kube/kind.ts';
import { LEASES, type Lease } from '../../kube/kinds.ts';
import { groupBy } from '../../node/plan/group-by.ts';
import { INGRESS_CONTROLLERS, type IngressController } from '../../operators/ingress/kinds.ts';
import { OPERATOR_NAMESPACE, POD_LABEL } from '../../operators/ingress/names.ts';
import { ROUTES } from '../../router/cluster/kinds.ts';
import { readEntries } from '../../router/cluster/route-status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { askPod, findPods, type Pod } from '../pods.ts';
import { openAnywhere, type Listing, type Open } from './reading.ts';

const PODS_TRIED = 2;

/** The spec is not kept: it may hold a private key. */
const route = z.object({ metadata, status: z.unknown().optional().transform(readEntries) });

export type RouteStatus = z.infer<typeof route>;

const ROUTE_STATUSES: Kind<RouteStatus> = { ...ROUTES, schema: route };

export interface ShardView {
  readonly now: number;
  readonly controllers: Listing<IngressController>;
  readonly leader: Listing<Lease>;
  readonly routes: Listing<RouteStatus>;
}

export interface Routers {
  readonly summaries: readonly RouterSummary[];
  /** The shards that have a running pod, by their pods' label. */
  readonly labels: readonly string[];
  readonly failures: readonly string[];
  readonly forbidden?: boolean;
}

export async function openShards(open: Open): Promise<() => ShardView> {
  const [controllers, leader, routes] = await Promise.all([
    open(INGRESS_CONTROLLERS, { namespace: OPERATOR_NAMESPACE }),
    openAnywhere(open, LEASES, { fieldSelector: 'metadata.name=fairlead-ingress' }, OPERATOR_NAMESPACE),
    open(ROUTE_STATUSES),
  ]);
  return () => ({ now: Date.now(), controllers: controllers(), leader: leader(), routes: routes() });
}

/** Pods that the operator did not make are of one shard if they have one owner. */
function shardKey({ metadata: { labels, ownerReferences, uid } }: Pod): string {
  return labels?.[POD_LABEL] ?? ownerReferences?.[0]?.uid ?? uid;
}

/** Gives the last failure if none answers. */
async function askOne(client: Client, pods: readonly Pod[]): Promise<RouterSummary | string> {
  let failure = '';
  const staying = pods.toSorted(
    (a, b) => Number(!b.metadata.deletionTimestamp) - Number(!a.metadata.deletionTimestamp),
  );
  for (const pod of staying.slice(0, PODS_TRIED)) {
    try {
      return await askPod(client, pod, 'router', {}, routerSummary);
    } catch (error) {
      failure = messageOf(error);
    }
  }
  return failure;
}

export async function askRouters(client: Client, node: string | undefined): Promise<Routers> {
  const pods = await findPods(client, 'router', node).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
  });
  if (!pods) return { summaries: [], labels: [], failures: [], forbidden: true };
  const shards = groupBy(pods, shardKey);
  const answers = await Promise.all([...shards.values()].map((each) => askOne(client, each)));
  const summaries = answers.filter((answer) => typeof answer !== 'string');
  return {
    summaries: [...new Map(summaries.map((summary) => [summary.router.name, summary])).values()],
    labels: [...shards.keys()],
    failures: answers.filter((answer) => typeof answer === 'string'),
  };
}
