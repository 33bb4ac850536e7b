/** A CA that all replicas share through a Secret. Deleting the Secret makes a new one. */
import { PLATFORM_NAMESPACE } from '../api/module.ts';
import { hasStatus, type Client } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { SECRETS, type WithData } from '../kube/kinds.ts';
import { OutageLog } from '../kube/outage.ts';
import { authorityIn, dataOf, renewedAuthority, TLS_SECRET, type Held } from '../kube/tls-secrets.ts';
import { untilAborted, WorkQueue } from '../reconcile/queue.ts';
import type { Logger } from '../telemetry/log.ts';

const CHECK_EVERY_MS = 3_600_000;

/** Calls `use` with the CA at the start, at each change and every hour, until the signal aborts. */
export async function keepAuthority(
  client: Client,
  name: string,
  log: Logger,
  use: (authority: Held) => Promise<void> | void,
  signal: AbortSignal,
): Promise<void> {
  const ref = { name, namespace: PLATFORM_NAMESPACE };
  const outage = new OutageLog(log, `keep the CA in the Secret ${ref.namespace}/${name}`);
  const write = ({ resourceVersion }: Partial<WithData['metadata']>, data: object): Promise<WithData> =>
    resourceVersion
      ? client.patch(SECRETS, ref, { metadata: { resourceVersion }, data }, {}, signal)
      : client.create(SECRETS, { metadata: ref, ...TLS_SECRET, data }, signal);
  const queue: WorkQueue<string> = new WorkQueue({
    reconcile: async () => {
      const secret = secrets.get(name, ref.namespace);
      const stored = authorityIn(secret);
      const authority = await renewedAuthority(name, stored, Date.now());
      if (authority !== stored) secrets.observe(await write(secret?.metadata ?? {}, dataOf(authority)));
      await use(authority);
      outage.worked();
      queue.addAfter(name, CHECK_EVERY_MS);
    },
    // After a conflict, the watch brings what another replica wrote.
    onError: (_, error) => hasStatus(error, 409) || outage.failed(error),
    maxRetryMs: 5000,
  });
  const selection = { namespace: ref.namespace, fieldSelector: `metadata.name=${name}` };
  const secrets = new Informer(client, SECRETS, { ...selection, log, onChange: () => queue.add(name) });
  const watching = secrets.run(signal);
  await Promise.race([secrets.synced, untilAborted(signal)]);
  queue.add(name);
  await Promise.all([queue.run(signal), watching]);
}
