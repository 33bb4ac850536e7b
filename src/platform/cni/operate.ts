/** What an operator does to a migration. A refusal is an InvalidInput, and nothing has changed then. */
import type { Cni } from '../../api/cni-migration.ts';
import { hasStatus, type Client } from '../../kube/client.ts';
import { isConflict } from '../../kube/finalizers.ts';
import { listAll } from '../../kube/list-watch.ts';
import { invalid } from '../documents.ts';
import { ABORT, activeOf, conditionOf, isPastReturn, MIGRATIONS, NODE_MIGRATIONS, type Migration } from './kinds.ts';
import { currentOf, refusalOf } from './phases.ts';
import { surveyModules } from './survey.ts';

export function listMigrations(client: Client): Promise<Migration[]> {
  return listAll(client, MIGRATIONS).catch((error: unknown) => {
    throw hasStatus(error, 404) ? new Error('this cluster does not run the platform', { cause: error }) : error;
  });
}

/** Gives the plugin that runs now. */
export async function checkSwitch(client: Client, target: Cni): Promise<Cni> {
  const [existing] = await listMigrations(client);
  if (existing)
    throw invalid(
      'error',
      `the migration ${existing.metadata.name} exists: follow it with fairlead cni-migration watch, or remove it with cleanup`,
    );
  const seen = await surveyModules(client);
  const current = currentOf(seen);
  if (typeof current !== 'string') throw invalid('error', current.error);
  const refusal = refusalOf(target, current, seen.modules);
  if (refusal) throw invalid('error', refusal);
  return current;
}

export function createMigration(client: Client, targetCNI: Cni, now: Date): Promise<Migration> {
  const name = `cni-migration-${now.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-')}`;
  return client.create(MIGRATIONS, { metadata: { name }, spec: { targetCNI } });
}

export async function abortMigration(client: Client): Promise<Migration> {
  const migration = activeOf(await listMigrations(client));
  if (!migration) throw invalid('error', 'no migration is under way');
  if (isPastReturn(migration))
    throw invalid(
      'error',
      'the nodes have lost the old plugin, so the migration can only go on. Once it has ended, switch back',
    );
  // With the version as its precondition, either this write or the manager's next phase comes first.
  const metadata = { resourceVersion: migration.metadata.resourceVersion, annotations: { [ABORT]: 'true' } };
  return client.patch(MIGRATIONS, migration.metadata, { metadata }).catch((error: unknown) => {
    if (isConflict(error)) return abortMigration(client);
    throw error;
  });
}

/** Gives the number of migrations. */
export async function deleteMigrations(client: Client, force: boolean): Promise<number> {
  const migrations = await listMigrations(client);
  const active = activeOf(migrations);
  if (active && conditionOf(active, 'TargetCNIEnabled') && !force)
    throw invalid(
      'error',
      `${active.metadata.name} is under way, and would leave the cluster between two plugins: let it end, abort it, or add --force`,
    );
  for (const { metadata } of migrations) await client.delete(MIGRATIONS, metadata);
  for (const { metadata } of await listAll(client, NODE_MIGRATIONS)) await client.delete(NODE_MIGRATIONS, metadata);
  return migrations.length;
}
