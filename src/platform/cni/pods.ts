/** A node's pods in a migration: they are marked while the old plugin runs, and restarted under the new one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessGone } from '../../kube/api-error.ts';
import { hasStatus, type Client } from '../../kube/client.ts';
import { collectionPath, keyOf } from '../../kube/kind.ts';
import { listAll } from '../../kube/list-watch.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { EFFECTIVE_CNI, PODS, type Pod } from './kinds.ts';

export interface Restarting {
  readonly batchSize: number;
  /** How long a pod may refuse its eviction, or take to go. */
  readonly evictionTimeoutMs: number;
}

const POLL_MS = 500;

/** Those that run on the pod network. */
export async function podsOn(client: Client, node: string, signal: AbortSignal): Promise<Pod[]> {
  const pods = await listAll(client, PODS, { fieldSelector: `spec.nodeName=${node}` }, signal);
  return pods.filter(
    ({ spec, status }) => !spec.hostNetwork && status?.phase !== 'Succeeded' && status?.phase !== 'Failed',
  );
}

export async function markPods(client: Client, node: string, cni: string, signal: AbortSignal): Promise<void> {
  const unmarked = (await podsOn(client, node, signal)).filter(
    ({ metadata }) => metadata.annotations?.[EFFECTIVE_CNI] !== cni,
  );
  for (const { metadata } of unmarked)
    await client
      .patch(PODS, metadata, { metadata: { annotations: { [EFFECTIVE_CNI]: cni } } }, {}, signal)
      .catch(unlessGone);
}

/** Resolves once the pod has gone, or has been told to and has had its time. */
async function restart(
  client: Client,
  log: Logger,
  { metadata }: Pod,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<void> {
  const { name, namespace, uid } = metadata;
  const body = {
    apiVersion: 'policy/v1',
    kind: 'Eviction',
    metadata: { name, namespace },
    deleteOptions: { preconditions: { uid } },
  };
  const limited = AbortSignal.any([signal, AbortSignal.timeout(timeoutMs)]);
  let refusal = 'a disruption budget forbids it';
  while (!limited.aborted) {
    const pod = await client.get(PODS, metadata, signal);
    if (pod?.metadata.uid !== uid) return;
    if (!pod.metadata.deletionTimestamp) {
      const call = {
        method: 'POST',
        path: `${collectionPath(PODS, namespace)}/${name}/eviction`,
        body,
        lane: 'objects',
        signal: limited,
      } as const;
      await client.transport.json(call).catch((error: unknown) => limited.aborted || (refusal = messageOf(error)));
    }
    await sleep(POLL_MS, undefined, { signal });
  }
  signal.throwIfAborted();
  const pod = await client.get(PODS, metadata, signal);
  if (pod?.metadata.uid !== uid || pod.metadata.deletionTimestamp) return;
  log.warn(`deleting the pod ${keyOf(metadata)}, which could not be evicted within ${timeoutMs / 1000} s: ${refusal}`);
  await client.delete(PODS, metadata, { uid }, signal).catch((error: unknown) => {
    if (!hasStatus(error, 409)) throw error;
  });
}

/** Restarts one batch, and gives the number of pods that were left before it. */
export async function restartBatch(
  client: Client,
  log: Logger,
  node: string,
  cni: string,
  options: Restarting,
  signal: AbortSignal,
): Promise<number> {
  const isDue = ({ metadata }: Pod): boolean =>
    metadata.annotations?.[EFFECTIVE_CNI] === cni && !metadata.deletionTimestamp;
  const left = (await podsOn(client, node, signal)).filter(isDue);
  // The cluster's own pods go first, since the others need its DNS.
  const rank = ({ metadata }: Pod): number => Number(!/^(kube-system|d8-.*)$/.test(metadata.namespace ?? ''));
  const batch = left.sort((a, b) => rank(a) - rank(b)).slice(0, options.batchSize);
  await Promise.all(batch.map((pod) => restart(client, log, pod, options.evictionTimeoutMs, signal)));
  return left.length;
}
