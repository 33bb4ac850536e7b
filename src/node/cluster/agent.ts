/** `MODE=kubernetes`: the agent follows its own node's objects, and answers in their status. */
import { formatIp } from '../../api/ip.ts';
import { ANNOTATIONS } from '../../api/rollout.ts';
import type { Client } from '../../kube/client.ts';
import { isConflict, setFinalizer } from '../../kube/finalizers.ts';
import { Informer } from '../../kube/informer.ts';
import {
  isTerminating,
  NODE_FINALIZER,
  NODE_NAME_LABEL,
  nodeLabelValue,
  ownerName,
  REASONS,
  RULE_SETS,
  TABLES,
  turnText,
  UPLINKS,
  type Answer,
} from '../../kube/routing.ts';
import { withCondition, writeStatus } from '../../kube/status.ts';
import { untilInstalled } from '../../kube/uplink-access.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Daemon } from '../keeper/daemon.ts';
import { isSharedTable } from '../kernel/read.ts';
import type { UplinkState } from '../model.ts';
import { uplinkKey } from '../resolve/tables.ts';
import { Enforcer, keyOf, type Assigned } from './enforcer.ts';
import { FIELD_MANAGER, keepLease } from './heartbeat.ts';

/** Well within a wave's time, and no burden from a thousand nodes of a cluster that has no Uplink CRD. */
const UPLINK_RETRY_MS = 10_000;

const REASON_FOR = {
  ready: REASONS.ready,
  failed: REASONS.failed,
  'rolled-back': REASONS.rolledBack,
  none: REASONS.pending,
};

/** The controller cannot see the hosts' own tables when it picks an ID. */
async function withTableCheck({ steward }: Daemon, { object }: Assigned, answer: Answer): Promise<Answer> {
  const table = object.metadata.annotations?.[ANNOTATIONS.allocated] ? object.spec.ipRoutingTableID : undefined;
  if (answer.is !== 'ready' || table === undefined) return answer;
  const shared = await steward.exclusively(() => isSharedTable(steward.host.socket, table, steward.host.record));
  const message = `the allocated table ${table} is already used on this host: set ipRoutingTableID, or another range for the controller`;
  return shared ? { is: 'failed', message } : answer;
}

function uplinkOf({ reporter }: Daemon, { kinds, object }: Assigned): UplinkState | undefined {
  const origin = uplinkKey(ownerName(object) ?? object.metadata.name);
  return kinds === UPLINKS ? reporter.uplinks.find(({ uplink }) => uplink.origin === origin) : undefined;
}

async function writeAnswer(
  client: Client,
  { kinds, object }: Assigned,
  answer: Answer,
  uplink: UplinkState | undefined,
): Promise<Assigned['object'] | undefined> {
  const { is } = answer;
  const message = [answer.message, ...(uplink?.warnings ?? [])].filter(Boolean).join('; ');
  const ready = { type: 'Ready', status: is === 'ready' ? 'True' : 'False', reason: REASON_FOR[is], message } as const;
  const status = {
    observedGeneration: object.metadata.generation,
    observedRollout: turnText(object),
    conditions: withCondition(object.status?.conditions, ready, new Date()),
    ...kinds.asApplied(is === 'ready' ? object.spec : kinds.lastApplied(object)),
    addresses: uplink?.addresses.map(formatIp),
  };
  return writeStatus(client, kinds.perNode, object, status, FIELD_MANAGER);
}

export async function runClusterAgent(daemon: Daemon, client: Client, node: string): Promise<void> {
  const { steward, reporter, log, signal } = daemon;
  const enforcer = new Enforcer(daemon);
  const labelSelector = `${NODE_NAME_LABEL}=${nodeLabelValue(node)}`;
  const options = { log, labelSelector, onChange: (): void => kernel.add('objects') };
  let uplinksRefused = false;
  const uplinks = new Informer(client, UPLINKS.perNode, {
    ...options,
    maxRetryMs: UPLINK_RETRY_MS,
    dispensable: untilInstalled(client, UPLINKS.perNode, log, () => {
      uplinksRefused = true;
      kernel.add('objects');
    }),
  });
  const watched = [
    ...[TABLES, RULE_SETS].map((kinds) => ({ kinds, informer: new Informer(client, kinds.perNode, options) })),
    { kinds: UPLINKS, informer: uplinks },
  ];
  const assigned = (): Assigned[] =>
    watched.flatMap(({ kinds, informer }) =>
      informer
        .list()
        .filter(({ spec }) => spec.nodeName === node)
        .map((object) => ({ kinds, object })),
    );
  const answerAll = (): void => assigned().forEach((each) => answers.add(keyOf(each)));

  const started = { resumed: false, converged: false, leased: false, announced: false };
  const announce = (): void => {
    if (started.announced || !started.converged || !started.leased) return;
    started.announced = true;
    log.info(`ready: following the objects of node ${node}`);
  };

  const kernel: WorkQueue<'objects'> = new WorkQueue({
    reconcile: () =>
      steward.exclusively(async () => {
        if (!started.resumed) await enforcer.resume();
        started.resumed = true;
        // Before the caches are full, a missing object would look like one that was deleted.
        if (!watched.every(({ informer }) => informer.hasSynced || (informer === uplinks && uplinksRefused))) return;
        const unreadable = watched.flatMap(({ informer }) => informer.unreadable());
        if (unreadable.length > 0) throw new Error(`nothing is changed while ${unreadable.join(', ')} cannot be read`);
        await enforcer.converge(assigned(), uplinks.hasSynced).finally(answerAll);
        started.converged = true;
        announce();
      }),
    onError: (_, error) => reporter.failed(error),
    firstRetryMs: 1000,
  });

  const answers: WorkQueue<string> = new WorkQueue({
    async reconcile(key) {
      const { kinds, informer } = watched.find((each) => key.startsWith(`${each.kinds.perNode.kind}/`)) ?? {};
      const object = informer?.get(key.slice(key.indexOf('/') + 1));
      if (!kinds || !informer || !object) return;
      const answer = enforcer.answerFor({ kinds, object }, reporter.obstacles);
      if (answer.is === 'none') return;
      if (answer.is === 'ready' && isTerminating(object.metadata)) {
        await setFinalizer(client, kinds.perNode, object, NODE_FINALIZER, false);
        return;
      }
      const written = await writeAnswer(
        client,
        { kinds, object },
        await withTableCheck(daemon, { kinds, object }, answer),
        uplinkOf(daemon, { kinds, object }),
      );
      if (written) informer.observe(written);
    },
    onError: (key, error) => log[isConflict(error) ? 'debug' : 'warn'](`cannot answer in ${key}: ${messageOf(error)}`),
    concurrency: 4,
    maxRetryMs: 5000,
  });

  reporter.onObstructed = answerAll;
  reporter.onKeeping = () => kernel.add('objects');
  kernel.add('objects');
  for (const { informer } of watched) void informer.synced.then(() => kernel.add('objects'));
  const leased = (): void => {
    started.leased = true;
    announce();
  };
  await Promise.all([
    kernel.run(signal),
    answers.run(signal),
    keepLease(client, node, log, signal, leased),
    ...watched.map(({ informer }) => informer.run(signal)),
  ]);
}
