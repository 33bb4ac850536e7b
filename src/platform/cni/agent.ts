/** One node's part in a migration. What it has done is in its CNINodeMigration, so it resumes after any restart. */
import type { Cni } from '../../api/cni-migration.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { withCondition, writeStatus } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { loop, runAll } from '../loop.ts';
import { cleanNode, removeFiles, runCiliumTool } from './clean.ts';
import { readFirewalls } from './firewall.ts';
import {
  activeOf,
  holds,
  isPartOf,
  isPastReturn,
  MIGRATIONS,
  NODE_MIGRATIONS,
  TARGET_DISABLED,
  TARGET_REMOVED,
  type Migration,
  type NodeMigration,
} from './kinds.ts';
import { markPods, restartBatch, type Restarting } from './pods.ts';

export interface AgentOptions extends Restarting {
  readonly log: Logger;
  readonly node: string;
  /** Where the host's folders are. */
  readonly root: string;
}

interface Task {
  readonly phase: string;
  readonly condition: string;
  /** Gives what is left to do, if anything is. */
  readonly work: () => Promise<string | undefined>;
}

const MARK_EVERY_MS = 5000;
const RETRY_MS = 3000;

class Agent {
  readonly #client: Client;
  readonly #options: AgentOptions;
  readonly #signal: AbortSignal;

  constructor(client: Client, options: AgentOptions, signal: AbortSignal) {
    this.#client = client;
    this.#options = options;
    this.#signal = signal;
  }

  async reconcile(migration: Migration | undefined): Promise<number | undefined> {
    const current = migration?.status?.currentCNI;
    if (!current || !holds(migration, 'EnvironmentPrepared')) return undefined;
    const part = await this.#partOf(migration);
    const task = this.#taskOf(migration, part, current);
    if (!task) return undefined;
    const outcome = await task.work().then(
      (left) => (left ? { reason: 'InProgress', message: left } : { reason: 'Success', message: undefined }),
      (error: unknown) => (
        this.#signal.throwIfAborted(),
        { reason: 'Error', message: messageOf(error).slice(0, 1000) }
      ),
    );
    const isDone = outcome.reason === 'Success';
    const wanted = { type: task.condition, status: isDone ? 'True' : 'False', ...outcome } as const;
    const status = {
      phase: isDone && task.phase === 'RestartingPods' ? 'Completed' : task.phase,
      conditions: withCondition(part.status?.conditions, wanted, new Date()),
    };
    if (await writeStatus(this.#client, NODE_MIGRATIONS, part, status, 'fairlead-cni-migration', this.#signal))
      this.#options.log[outcome.reason === 'Error' ? 'error' : 'info'](`${task.phase}: ${outcome.message ?? 'done'}`);
    return outcome.reason === 'Error' ? RETRY_MS : task.phase === 'PodsAnnotating' ? MARK_EVERY_MS : 0;
  }

  #taskOf(migration: Migration, part: NodeMigration, current: Cni): Task | undefined {
    const [client, signal, { node, root, log }] = [this.#client, this.#signal, this.#options];
    const mark = (): Promise<void> => markPods(client, node, current, signal);
    if (migration.status?.phase === 'Aborting') {
      if (!holds(migration, TARGET_DISABLED) || holds(part, TARGET_REMOVED)) return undefined;
      // The runtime takes the first config by its name, which may well be the target's.
      const work = (): Promise<undefined> => removeFiles(migration.spec.targetCNI, root).then(() => undefined);
      return { phase: 'Aborting', condition: TARGET_REMOVED, work };
    }
    if (!isPastReturn(migration)) {
      // A tool that is missing must show while the migration can still be aborted.
      const check = async (): Promise<undefined> => {
        await mark();
        if (holds(part, 'PodsAnnotated')) return undefined;
        await readFirewalls(4, signal);
        if (current === 'cilium') await runCiliumTool(root, ['--help'], signal);
      };
      return { phase: 'PodsAnnotating', condition: 'PodsAnnotated', work: check };
    }
    if (!holds(part, 'CleanupDone')) {
      // A pod may have got the old network up to the moment at which its config went.
      const work = (): Promise<undefined> =>
        cleanNode(current, root, signal)
          .then(mark)
          .then(() => undefined);
      return { phase: 'NodeCleaning', condition: 'CleanupDone', work };
    }
    if (migration.status?.phase !== 'RestartingPods' || holds(part, 'PodsRestarted')) return undefined;
    const work = async (): Promise<string | undefined> => {
      const left = await restartBatch(client, log, node, current, this.#options, signal);
      return left > 0 ? `${Math.max(left - this.#options.batchSize, 0)} pods are left` : undefined;
    };
    return { phase: 'RestartingPods', condition: 'PodsRestarted', work };
  }

  /** One that an earlier migration has left would pass for progress. */
  async #partOf(migration: Migration): Promise<NodeMigration> {
    const [client, signal, ref] = [this.#client, this.#signal, { name: this.#options.node }];
    const found = await client.get(NODE_MIGRATIONS, ref, signal);
    if (found && isPartOf(found, migration)) return found;
    if (found) await client.delete(NODE_MIGRATIONS, ref, { uid: found.metadata.uid }, signal);
    const owner = {
      apiVersion: MIGRATIONS.apiVersion,
      kind: MIGRATIONS.kind,
      name: migration.metadata.name,
      uid: migration.metadata.uid,
    };
    return client.create(NODE_MIGRATIONS, { metadata: { ...ref, ownerReferences: [owner] }, spec: {} }, signal);
  }
}

export async function runAgent(client: Client, options: AgentOptions, signal: AbortSignal): Promise<void> {
  const [agent, { log }] = [new Agent(client, options, signal), options];
  const work = loop(log, 'take part in the', () => agent.reconcile(activeOf(migrations.list())));
  const migrations: Informer<Migration> = new Informer(client, MIGRATIONS, {
    log,
    // Each node's report changes the counts, which a thousand agents need not hear of.
    onChange: (now, before) => {
      const stage = (each?: Migration): string =>
        [
          each?.metadata.uid,
          each?.status?.phase,
          holds(each, 'EnvironmentPrepared'),
          holds(each, TARGET_DISABLED),
        ].join();
      if (stage(now) !== stage(before)) work.add('migration');
    },
  });
  await runAll([migrations, work], signal);
}
