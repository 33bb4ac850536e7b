/** The ingress operator, for as long as this process leads. */
import type { Client } from '../../kube/client.ts';
import { isConflict } from '../../kube/finalizers.ts';
import { isTerminating } from '../../kube/routing.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { podsOf } from './admission.ts';
import { runCanary, targetsOf, type CanaryResult, type Probe } from './canary.ts';
import { INGRESS_CONTROLLERS, type IngressController } from './kinds.ts';
import { OPERATOR_NAMESPACE } from './names.ts';
import { FOR_CONTROLLERS, provide } from './prerequisites.ts';
import { Reconciler, type ShardSettings } from './reconciler.ts';
import { Removal } from './removal.ts';
import { Watch } from './watch.ts';
import { SELDOM_MS, World } from './world.ts';

export interface IngressSettings extends ShardSettings {
  readonly probe: Probe;
}

/** As on OpenShift, only this one is checked. */
const CANARY_SHARD = 'default';
const CANARY_EVERY_MS = { passing: 60_000, failing: 10_000 };
const REMOVAL_POLL_MS = 1000;
const RESYNC_MS = 60_000;

/** Waits until IngressControllers can be read. An install for routing alone stays here, and never asks for the Lease. */
export async function untilInstalled(
  client: Client,
  log: Logger,
  level: 'info' | 'warn',
  signal: AbortSignal,
): Promise<void> {
  const listed = new AbortController();
  const watch: Watch<IngressController> = new Watch(client, INGRESS_CONTROLLERS, {
    log,
    namespace: OPERATOR_NAMESPACE,
    maxRetryMs: SELDOM_MS,
    onChange: () => undefined,
    onAccess() {
      if (!watch.refusal) return listed.abort();
      const need =
        watch.refusal === 'forbidden'
          ? `the right to read IngressControllers in ${OPERATOR_NAMESPACE}`
          : 'the IngressController CRD';
      log[level](`the ingress operator is idle until it has ${need}`);
    },
  });
  await watch.informer.run(AbortSignal.any([signal, listed.signal]));
}

export async function runIngressOperator(
  client: Client,
  log: Logger,
  settings: IngressSettings,
  signal: AbortSignal,
): Promise<void> {
  const queueOf = (reconcile: (name: string) => Promise<void>): WorkQueue<string> =>
    new WorkQueue({
      reconcile,
      onError: (name, error) =>
        log[isConflict(error) ? 'debug' : 'error'](`IngressController/${name}: ${messageOf(error)}`),
      maxRetryMs: 10_000,
    });

  // Shards share ports and domains, so a change of anything may bear on each of them.
  const changes = queueOf(() => {
    const names = world.shardNames;
    for (const name of names) shards.add(name);
    for (const name of removing.keys()) if (!names.has(name)) removing.delete(name);
    // Time alone changes which pods count.
    reconciler.forget();
    changes.addAfter('*', RESYNC_MS);
    return Promise.resolve();
  });
  const world: World = new World(client, log, () => {
    reconciler.forget();
    changes.add('*');
  });
  const context = { client, log, world };
  const reconciler = new Reconciler(context, settings);

  // One at a time, so that each sees the ports that the last one took.
  const shards: WorkQueue<string> = queueOf(async (name) => {
    const controller = world.controllers.get(name);
    if (!controller || isTerminating(controller.metadata)) return removals.add(name);
    removing.delete(name);
    if (name === CANARY_SHARD && checked !== JSON.stringify(targets())) canaries.add(name);
    shards.addAfter(name, await reconciler.reconcile(controller, name === CANARY_SHARD ? canary : undefined, signal));
  });

  const removing = new Map<string, Removal>();
  const removals: WorkQueue<string> = queueOf(async (name) => {
    if (!world.shardNames.has(name)) return;
    const removal = removing.get(name) ?? new Removal(context, name);
    removing.set(name, removal);
    if (!(await removal.advance(signal))) removals.addAfter(name, REMOVAL_POLL_MS);
  });

  let canary: CanaryResult | undefined;
  let checked = '';
  const targets = (): ReturnType<typeof targetsOf> =>
    targetsOf(podsOf(CANARY_SHARD, world.livePods), (name) => world.uplinks.get(name));
  const canaries: WorkQueue<string> = queueOf(async (name) => {
    checked = JSON.stringify(targets());
    canary = await runCanary(targets(), settings.probe);
    if (world.controllers.get(name)) shards.add(name);
    canaries.addAfter(name, CANARY_EVERY_MS[canary.status === 'False' ? 'failing' : 'passing']);
  });

  const watching = world.watches.map(({ informer }) => informer.run(signal));
  // Without its namespace nobody could create the first IngressController.
  await provide(client, log, FOR_CONTROLLERS, signal).catch((error: unknown) => log.debug(messageOf(error)));
  await Promise.race([Promise.all(world.watches.map(({ settled }) => settled)), untilAborted(signal)]);
  if (!signal.aborted) log.info('ready: the ingress operator is leading');
  await Promise.all([...watching, ...[changes, shards, removals, canaries].map((queue) => queue.run(signal))]);
}
