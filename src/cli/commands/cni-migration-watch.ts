import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { PHASES } from '../../api/cni-migration.ts';
import type { Client } from '../../kube/client.ts';
import {
  activeOf,
  conditionOf,
  holds,
  isOver,
  MIGRATIONS,
  TARGET_DISABLED,
  type Migration,
} from '../../platform/cni/kinds.ts';
import { listMigrations } from '../../platform/cni/operate.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { addExamples } from '../options.ts';
import { paintFor, printLines, startProgress } from '../terminal.ts';

const POLL_MS = 500;

/** All that has happened so far, and what it waits for now. */
function linesOf(migration: Migration): string[] {
  const paint = paintFor(process.stdout);
  const phases = Object.entries(PHASES).flatMap(([phase, type], index, all) => {
    const { status, reason, message = '' } = conditionOf(migration, type) ?? {};
    const title = `${index + 1}/${all.length} ${phase}`;
    if (status === 'True') return `${paint('green', '✓')} ${title}`;
    return status && message !== 'Waits for its turn'
      ? `${reason === 'Error' ? paint('red', '✗') : paint('yellow', '…')} ${title}: ${message}`
      : [];
  });
  const failures = migration.status?.failedSummary?.map(({ node, reason }) => `${node}: ${reason}`) ?? [];
  const undetected = conditionOf(migration, 'CurrentCNIDetectionFailed')?.message ?? [];
  const state = migration.status ? [] : ['… The manager has not started yet'];
  const aborting = conditionOf(migration, TARGET_DISABLED)?.message;
  if (aborting) phases.push(`${paint('yellow', '…')} Aborting: ${aborting}`);
  return [...state, ...phases, ...[undetected, failures].flat().map((line) => `${paint('red', '✗')} ${line}`)];
}

async function follow(client: Client): Promise<void> {
  const all = await listMigrations(client);
  let migration = activeOf(all) ?? all.at(-1);
  const [name, printed, progress] = [migration?.metadata.name, new Set<string>(), startProgress()];
  if (!name) throw new Error('there is no migration');
  const print = (lines: readonly string[]): void => {
    const fresh = lines.filter((line) => !printed.has(line) && printed.add(line));
    if (fresh.length > 0) progress.clear();
    printLines(process.stdout, fresh);
  };
  for (; migration && (print(linesOf(migration)), !isOver(migration)); await sleep(POLL_MS)) {
    const { phase = '', nodesSucceeded = 0, nodesTotal } = migration.status ?? {};
    if (nodesTotal) progress.show(`${phase}, nodes`, nodesSucceeded, nodesTotal);
    const before: Migration = migration;
    // The API server may be out of reach for a while, if this runs on the pod network.
    migration = await client
      .get(MIGRATIONS, { name })
      .catch((error: unknown) => (print([`… ${messageOf(error)}`]), before));
  }
  progress.clear();
  if (!holds(migration, 'Succeeded')) throw new Error(`${name} was ${migration ? 'aborted' : 'deleted'}`);
  print([`The cluster runs ${migration?.spec.targetCNI ?? ''}.`]);
}

export function define(command: Command): void {
  command.description(
    'Follows the migration to its end, and exits with 1 unless it succeeds. Stopping this does not stop it.',
  );
  addClusterFlags(command);
  addExamples(command, ['fairlead cni-migration watch']);
  command.action((flags: ClusterFlags) => withCluster(flags, follow));
}
