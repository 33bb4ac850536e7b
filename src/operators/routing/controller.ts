/** The static routing controller, for as long as this process leads. */
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import { isConflict } from '../../kube/finalizers.ts';
import { Informer } from '../../kube/informer.ts';
import { LEASES, NODES } from '../../kube/kinds.ts';
import { AGENT_LEASE, RULE_SETS, TABLES, type KindPair, type PublicObject } from '../../kube/routing.ts';
import { allocateTables } from '../../node/resolve/tables.ts';
import { systemClock, untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { Agents } from './agents.ts';
import { Children } from './children.ts';
import { resolveRuleSet, resolveTable } from './node-spec.ts';
import { Reconciler, type Subject, type Surroundings } from './reconciler.ts';

export interface RoutingSettings {
  readonly tableIds: { readonly min: number; readonly max: number };
  readonly waveTimeoutMs: number;
}

interface Loop {
  readonly objects: Informer<PublicObject>;
  readonly informers: readonly Pick<Informer<PublicObject>, 'run' | 'synced'>[];
  readonly queue: WorkQueue<string>;
  readonly addAll: () => void;
}

const OBJECTS_AT_ONCE = 8;

function loopFor(
  around: Surroundings,
  kinds: KindPair,
  resolve: Subject['resolve'],
  onChange?: (now?: PublicObject, before?: PublicObject) => void,
): Loop {
  const { client, log } = around;
  const queue: WorkQueue<string> = new WorkQueue({
    async reconcile(name, signal) {
      const againInMs = await reconciler.reconcile(name, signal);
      if (againInMs !== undefined) queue.addAfter(name, againInMs);
    },
    onError: (name, error) =>
      log[isConflict(error) ? 'debug' : 'error'](`${kinds.public.kind}/${name}: ${messageOf(error)}`),
    concurrency: OBJECTS_AT_ONCE,
    maxRetryMs: 10_000,
  });
  const objects = new Informer(client, kinds.public, {
    log,
    onChange(now, before) {
      queue.add((now ?? before)?.metadata.name ?? '');
      onChange?.(now, before);
    },
  });
  const children = new Children(client, kinds, log, (owner) => queue.add(owner));
  const reconciler = new Reconciler(around, { kinds, objects, children, resolve });
  const addAll = (): void =>
    [...objects.list().map(({ metadata }) => metadata.name), ...children.owners].forEach((name) => queue.add(name));
  return { objects, informers: [objects, children.informer], queue, addAll };
}

export async function runRoutingController(
  client: Client,
  log: Logger,
  settings: RoutingSettings,
  signal: AbortSignal,
): Promise<void> {
  const agents = new Agents(systemClock);
  let listed = false;
  const leases = new Informer(client, LEASES, {
    log,
    namespace: client.namespace,
    labelSelector: AGENT_LEASE.label,
    onChange(now, before) {
      if (!now) return agents.stopped(before?.spec.holderIdentity ?? '');
      const ago = listed ? 0 : Math.max(Date.now() - Date.parse(now.spec.renewTime ?? ''), 0);
      agents.renewed(now.spec.holderIdentity ?? '', ago);
    },
  });
  void leases.synced.then(() => (listed = true));
  const nodes = new Informer(client, NODES, {
    log,
    metadataOnly: true,
    onChange(now, before) {
      if (now && before && isDeepStrictEqual(now.metadata.labels, before.metadata.labels)) return;
      for (const loop of loops) loop.addAll();
    },
  });
  const around = { client, log, clock: systemClock, nodes, agents, waveTimeoutMs: settings.waveTimeoutMs };

  // Holds the IDs that are handed out until their statuses are written.
  let allocated = new Map<string, number>();
  const tableIdOf = ({ metadata, spec, status }: PublicObject): number | undefined => {
    const settled = spec.ipRoutingTableID ?? status?.ipRoutingTableID;
    if (settled) return settled;
    allocated = allocateTables(tables.objects.list(), allocated, [], settings.tableIds);
    return allocated.get(metadata.name);
  };
  const resolveWithId: Subject['resolve'] = (table) => {
    const tableId = tableIdOf(table);
    return { ...resolveTable(table, tableId), tableId };
  };
  const tables: Loop = loopFor(around, TABLES, resolveWithId, (now, before) => {
    if (now?.status?.ipRoutingTableID !== before?.status?.ipRoutingTableID) ruleSets.addAll();
    if (now || !before) return;
    allocated.delete(before.metadata.name);
    tables.addAll(); // One of them may be waiting for a free ID.
  });
  const ruleSets = loopFor(around, RULE_SETS, (rules) =>
    resolveRuleSet(rules, (name) => tables.objects.get(name)?.status?.ipRoutingTableID || undefined),
  );
  const loops = [tables, ruleSets];

  const informers = [leases, nodes, ...loops.flatMap((loop) => loop.informers)];
  const watching = informers.map((informer) => informer.run(signal));
  // Before every cache is full, a missing node or table would look like one that was deleted.
  await Promise.race([Promise.all(informers.map(({ synced }) => synced)), untilAborted(signal)]);
  if (!signal.aborted) log.info('ready: the routing controller is leading');
  await Promise.all([...watching, ...loops.map(({ queue }) => queue.run(signal))]);
}
