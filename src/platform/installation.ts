/** What the platform needs in a cluster before it can do anything: its namespace and its CRDs. */
import { definitionOf } from '../api/crds/definition.ts';
import { CUSTOM_KINDS } from '../api/crds/kinds.ts';
import { PLATFORM_NAMESPACE } from '../api/module.ts';
import type { Client } from '../kube/client.ts';
import { DEFINITIONS } from '../kube/crds.ts';
import { OutageLog } from '../kube/outage.ts';
import { within, WorkQueue } from '../reconcile/queue.ts';
import type { Logger } from '../telemetry/log.ts';
import { NAMESPACES } from './kinds.ts';
import { applyCrds } from './modules/crds.ts';

/** Tries until the work succeeds or the signal aborts. `task` follows "cannot". */
export async function persevere(
  task: string,
  log: Logger,
  work: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const [done, outage] = [within(signal), new OutageLog(log, task)];
  const queue = new WorkQueue<string>({
    reconcile: () => work().then(() => done.abort()),
    onError: (_, error) => outage.failed(error),
    maxRetryMs: 4000,
  });
  queue.add(task);
  await queue.run(done.signal);
  if (!signal.aborted) outage.worked();
}

export async function ensureNamespace(client: Client, signal: AbortSignal): Promise<void> {
  const metadata = { name: PLATFORM_NAMESPACE };
  if (!(await client.get(NAMESPACES, metadata, signal))) await client.create(NAMESPACES, { metadata }, signal);
}

/** Only the leader upgrades: a standby may be of another release. */
export async function ensureCrds(
  client: Client,
  version: string,
  which: 'missing' | 'all',
  signal: AbortSignal,
): Promise<void> {
  const definitions = CUSTOM_KINDS.platform.map(definitionOf);
  const isDue = await Promise.all(
    definitions.map(async ({ metadata }) => which === 'all' || !(await client.get(DEFINITIONS, metadata, signal))),
  );
  await applyCrds(
    client,
    definitions.filter((_, index) => isDue[index]),
    version,
    signal,
  );
}
