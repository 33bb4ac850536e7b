/** The agent's Lease: while it is renewed, a rollout waits for this node's answer. */
import type { Client } from '../../kube/client.ts';
import { LEASES } from '../../kube/kinds.ts';
import { microTime } from '../../kube/lease.ts';
import { AGENT_LEASE, nodeLabelValue } from '../../kube/routing.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';

export const FIELD_MANAGER = 'fairlead-agent';
const TIMEOUT_MS = 3000;

/** A stop deletes the Lease, so that no wave waits for an agent that is known to be away. */
export async function keepLease(
  client: Client,
  node: string,
  log: Logger,
  signal: AbortSignal,
  onFirst: () => void,
): Promise<void> {
  const ref = { name: `fairlead-agent-${nodeLabelValue(node)}`, namespace: client.namespace };
  let state: 'new' | 'renewed' | 'failing' = 'new';
  const queue: WorkQueue<'lease'> = new WorkQueue({
    async reconcile() {
      const renewTime = microTime();
      const spec = { holderIdentity: node, leaseDurationSeconds: AGENT_LEASE.durationSeconds, renewTime };
      const lease = { metadata: { labels: { [AGENT_LEASE.label]: 'routing' } }, spec };
      await client.apply(LEASES, ref, lease, { fieldManager: FIELD_MANAGER }, AbortSignal.timeout(TIMEOUT_MS));
      if (state !== 'renewed') onFirst();
      state = 'renewed';
      queue.addAfter('lease', AGENT_LEASE.renewMs);
    },
    onError(_, error) {
      if (state !== 'failing') log.warn(`cannot renew the Lease ${ref.namespace}/${ref.name}: ${messageOf(error)}`);
      state = 'failing';
    },
    firstRetryMs: 500,
    maxRetryMs: 4000,
  });
  queue.add('lease');
  await queue.run(signal);
  await client.delete(LEASES, ref, {}, AbortSignal.timeout(TIMEOUT_MS)).catch(() => undefined);
}
