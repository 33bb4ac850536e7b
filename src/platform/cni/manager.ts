/** Takes a migration through its phases. All that it knows is in the objects, so it resumes after any restart. */
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { NODES } from '../../kube/kinds.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum } from '../json.ts';
import { loop, runAll } from '../loop.ts';
import { setEnabled } from '../modules/switch.ts';
import { activeOf, isPartOf, MIGRATIONS, moduleOf, NODE_MIGRATIONS } from './kinds.ts';
import { nextStep } from './phases.ts';
import { survey } from './survey.ts';

const POLL_MS = 1000;

export async function runManager(client: Client, log: Logger, signal: AbortSignal): Promise<void> {
  const work = loop(log, 'advance the', async () => {
    const migration = activeOf(migrations.list());
    if (!migration) return undefined;
    const reported = nodes.list().map(({ metadata: { name } }) => [name, parts.get(name)] as const);
    const own = reported.map(([name, part]) => [name, part && isPartOf(part, migration) ? part : undefined] as const);
    const seen = {
      ...(await survey(client, migration, signal)),
      nodes: new Map(own.sort(([a], [b]) => (a < b ? -1 : 1))),
    };
    const { status, switches } = nextStep(migration, seen, new Date());
    for (const [cni, enabled] of switches) await setEnabled(client, moduleOf(cni), enabled, true);
    if (checksum(status) === checksum(migration.status)) return POLL_MS;
    // A conflict is not retried here: the change may be an abort, which must come before the next phase.
    const body = { metadata: { resourceVersion: migration.metadata.resourceVersion }, status };
    migrations.observe(
      await client.apply(
        MIGRATIONS,
        migration.metadata,
        body,
        { fieldManager: 'fairlead-cni-migration', subresource: 'status' },
        signal,
      ),
    );
    if (status.phase !== migration.status?.phase) log.info(`${migration.metadata.name}: ${status.phase ?? ''}`);
    return 0;
  });
  const options = { log, onChange: () => work.add('migration') };
  const migrations = new Informer(client, MIGRATIONS, options);
  const parts = new Informer(client, NODE_MIGRATIONS, options);
  const nodes = new Informer(client, NODES, { log, metadataOnly: true, onChange: () => undefined });
  const informers = [migrations, parts, nodes];
  const watching = runAll(informers, signal);
  await Promise.race([Promise.all(informers.map(({ synced }) => synced)), untilAborted(signal)]);
  await Promise.all([work.run(signal), watching]);
}
