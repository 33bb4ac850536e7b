/** A cluster's status, once or as it changes. It only reads. */
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../../api/fields.ts';
import { didYouMean } from '../../api/near-miss.ts';
import type { Client } from '../../kube/client.ts';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import type { Logger } from '../../telemetry/log.ts';
import { routingStatus } from './cluster-routing.ts';
import { shardStatus } from './cluster-shards.ts';
import { statusOf, type Look, type Status } from './model.ts';
import { openOnce, openWatched, type Open } from './reading.ts';
import { openRouting, type RoutingView } from './routing-view.ts';
import { askRouters, openShards, type Routers, type ShardView } from './shard-view.ts';
import { plural } from '../../node/describe.ts';

const REDRAW_MS = 100;
/** Neither a Lease's running out nor a router's summary is an event. */
const RECHECK_MS = 5000;
/** A table fails until the uplink that it needs is there, and the node's two answers come one after the other. */
const SECOND_LOOK_MS = 1000;

export interface ClusterView {
  readonly server: string;
  readonly routing: RoutingView;
  readonly shards: ShardView;
}

/** A watch goes on while a rollout moves. Then it ends at once if one has failed, and else when nothing is pending. */
export function judgeCluster({ server, routing, shards }: ClusterView, routers: Routers, node?: string): Look {
  const { nodes } = routing;
  const scope = node === undefined ? (typeof nodes === 'string' ? '' : plural(nodes.length, 'node')) : `node ${node}`;
  const { moving, ...routed } = routingStatus(routing, node);
  const title = [`Cluster ${server}`, scope].filter(Boolean).join(', ');
  const status = statusOf(title, [routed, shardStatus(shards, routers, node !== undefined)]);
  const failed = status.routing.some(({ state }) => state === 'failed' || state === 'halted');
  const pending = status.concerns.some(({ severity }) => severity === 'pending');
  return { status, final: !moving && (failed || !pending) };
}

/** A misspelt node, or a caller who sees nothing, must not be told that all is well. */
function requireSomething({ routing: { nodes, families }, shards }: ClusterView, node: string | undefined): void {
  const listings = [...families.map(({ objects }) => objects), shards.controllers, shards.routes];
  if (listings.includes('forbidden') && listings.every((listing) => typeof listing === 'string'))
    throw new Error('you may list none of routingtables, iprulesets, uplinks, ingresscontrollers and routes');
  if (node === undefined || typeof nodes === 'string') return;
  const names = nodes.map(({ metadata }) => metadata.name);
  if (names.includes(node)) return;
  const message = `the cluster has no node named ${quote(node)}${didYouMean(node, names)}`;
  throw new InvalidInput([{ file: '--node', message }]);
}

async function openCluster({ address }: Client, open: Open, node: string | undefined): Promise<() => ClusterView> {
  const [routing, shards] = await Promise.all([openRouting(open), openShards(open)]);
  const view = (): ClusterView => ({ server: `${address.host}:${address.port}`, routing: routing(), shards: shards() });
  requireSomething(view(), node);
  return view;
}

export async function clusterStatus(client: Client, node: string | undefined): Promise<Status> {
  // The pods come first: while a slow one is waited for, the Leases that were read would run out.
  const routers = await askRouters(client, node);
  const view = await openCluster(client, openOnce(client), node);
  return judgeCluster(view(), routers, node).status;
}

/** It goes on until the caller leaves the loop. */
export async function* watchCluster(client: Client, node: string | undefined, log: Logger): AsyncGenerator<Look> {
  const stop = new AbortController();
  let changed = new AbortController();
  try {
    let routers = await askRouters(client, node);
    let askedAt = performance.now();
    const view = await openCluster(
      client,
      openWatched(client, log, () => changed.abort(), stop.signal),
      node,
    );
    for (let failedBefore = false; ;) {
      changed = new AbortController();
      let look = judgeCluster(view(), routers, node);
      if (look.final || performance.now() - askedAt >= RECHECK_MS) {
        // The informers report an outage, and outlast it.
        routers = await askRouters(client, node).catch(() => routers);
        askedAt = performance.now();
        look = judgeCluster(view(), routers, node);
      }
      const fails: boolean = look.final && !look.status.inForce;
      yield fails && !failedBefore ? { ...look, final: false } : look;
      failedBefore = fails;
      if (fails) await sleep(SECOND_LOOK_MS);
      else await sleep(RECHECK_MS, undefined, { signal: changed.signal }).catch(() => sleep(REDRAW_MS));
    }
  } finally {
    stop.abort();
  }
}
