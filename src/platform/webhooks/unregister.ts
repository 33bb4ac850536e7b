/** After an uninstall, a webhook with no handler behind it would refuse every request that it matches. */
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list-watch.ts';
import { configurationKind, SERVER_LABEL } from './registration.ts';

/** Gives the number of configurations. CRDs keep their conversions: without one, a write would spoil an object. */
export async function unregisterWebhooks(client: Client): Promise<number> {
  let count = 0;
  for (const kind of [configurationKind('Validating'), configurationKind('Mutating')]) {
    const found = await listAll(client, kind, { labelSelector: SERVER_LABEL, metadataOnly: true });
    await Promise.all(found.map(({ metadata }) => client.delete(kind, metadata)));
    count += found.length;
  }
  return count;
}
