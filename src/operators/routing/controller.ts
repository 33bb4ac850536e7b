/** The static routing controller, for as long as this process leads. */
import { isDeepStrictEqual } from 'node:util';
import type { Client } from '../../kube/client.ts';
import { isConflict } from '../../kube/finalizers.ts';
import { Informer, type Dispensable } from '../../kube/informer.ts';
import type { Kind } from '../../kube/kind.ts';
import { LEASES, NODES } from '../../kube/kinds.ts';
import { AGENT_LEASE, RULE_SETS, TABLES, UPLINKS, type KindPair, type PublicObject } from '../../kube/routing.ts';
import { untilInstalled } from '../../kube/uplink-access.ts';
import { allocateWithUplinks, settledTableId, uplinkKey } from '../../node/resolve/tables.ts';
import { systemClock, untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { Agents } from './agents.ts';
import { Children } from './children.ts';
import { resolveRuleSet, resolveTable, resolveUplink } from './node-spec.ts';
import { Reconciler, type Subject, type Surroundings } from './reconciler.ts';
import { holdForUplinks } from './table-hold.ts';

export interface RoutingSettings {
  readonly tableIds: { readonly min: number; readonly max: number };
  readonly waveTimeoutMs: number;
}

interface Loop {
  readonly objects: Informer<PublicObject>;
  readonly children: Children;
  readonly informers: readonly Pick<Informer<PublicObject>, 'run' | 'synced'>[];
  /** Resolves once the kinds are listed, or are found not to be installed. */
  readonly known: Promise<unknown>;
  readonly queue: WorkQueue<string>;
  readonly addAll: () => void;
}

const OBJECTS_AT_ONCE = 8;

function settledId(object: PublicObject | undefined): number | undefined {
  return object && settledTableId(object, new Map());
}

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
  let onRefused = (): void => undefined;
  const refused = new Promise<void>((resolve) => (onRefused = resolve));
  const dispensable = (kind: Kind<unknown>): Dispensable | undefined =>
    kinds === UPLINKS ? untilInstalled(client, kind, log, onRefused) : undefined;
  const objects = new Informer(client, kinds.public, {
    log,
    dispensable: dispensable(kinds.public),
    onChange(now, before) {
      queue.add((now ?? before)?.metadata.name ?? '');
      onChange?.(now, before);
    },
  });
  const children = new Children(client, kinds, log, (owner) => queue.add(owner), dispensable(kinds.perNode));
  const reconciler = new Reconciler(around, { kinds, objects, children, resolve });
  const addAll = (): void =>
    [...objects.list().map(({ metadata }) => metadata.name), ...children.owners].forEach((name) => queue.add(name));
  const known = Promise.race([Promise.all([objects.synced, children.informer.synced]), refused]);
  return { objects, children, informers: [objects, children.informer], known, queue, addAll };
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
  const allocate = (key: string): number | undefined => {
    allocated = allocateWithUplinks(tables.objects.list(), uplinks.objects.list(), allocated, [], settings.tableIds);
    return allocated.get(key);
  };
  /** A table that has gone frees its ID for one that waits, and an ID that is taken makes an uplink give way. */
  const onIdChange = (key: (name: string) => string, now?: PublicObject, before?: PublicObject): void => {
    if (settledId(now) !== settledId(before)) uplinks.addAll();
    if (now || !before) return;
    allocated.delete(key(before.metadata.name));
    tables.addAll();
  };
  const resolveWithId: Subject['resolve'] = (table) => {
    const tableId = settledId(table) ?? allocate(table.metadata.name);
    const hold =
      tableId === undefined
        ? undefined
        : holdForUplinks(table, tableId, {
            tables: tables.children,
            uplinks: uplinks.children,
            uplink: (name) => uplinks.objects.get(name),
            labels: (name) => nodes.get(name) && (nodes.get(name)?.metadata.labels ?? {}),
            liveness: (name) => agents.liveness(name),
          });
    return hold ?? { ...resolveTable(table, tableId), tableId };
  };
  const tables: Loop = loopFor(around, TABLES, resolveWithId, (now, before) => {
    if (now?.status?.ipRoutingTableID !== before?.status?.ipRoutingTableID) ruleSets.addAll();
    onIdChange(String, now, before);
  });
  const ruleSets = loopFor(around, RULE_SETS, (rules) =>
    resolveRuleSet(rules, (name) => tables.objects.get(name)?.status?.ipRoutingTableID || undefined),
  );
  const uplinks: Loop = loopFor(
    around,
    UPLINKS,
    (uplink) => {
      const tableId = allocate(uplinkKey(uplink.metadata.name));
      return { ...resolveUplink(uplink, tableId), tableId };
    },
    (now, before) => onIdChange(uplinkKey, now, before),
  );
  const loops = [tables, ruleSets, uplinks];

  const informers = [leases, nodes, ...loops.flatMap((loop) => loop.informers)];
  const watching = informers.map((informer) => informer.run(signal));
  // Before every cache is full, a missing node or table would look like one that was deleted.
  const after = (events: Promise<unknown>[]): Promise<unknown> =>
    Promise.race([Promise.all(events), untilAborted(signal)]);
  await after([leases.synced, nodes.synced, ...loops.map(({ known }) => known)]);
  if (!signal.aborted) log.info('ready: the routing controller is leading');
  const working = loops.map(async (loop) => {
    await after(loop.informers.map(({ synced }) => synced));
    await loop.queue.run(signal);
  });
  await Promise.all([...watching, ...working]);
}
