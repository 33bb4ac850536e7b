/** An install from before Uplinks has neither their CRDs nor the roles for them, and must go on working. */
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';
import type { Client } from './client.ts';
import type { Dispensable } from './informer.ts';
import { collectionPath, type Kind } from './kind.ts';
import { TABLES } from './routing.ts';

/** For an informer of `kind`. Both the controller and the agents may list the witness. */
export function untilInstalled(client: Client, kind: Kind<unknown>, log: Logger, onRefused: () => void): Dispensable {
  const path = collectionPath(TABLES.perNode);
  return {
    statuses: [403, 404],
    witness: (signal) => client.transport.json({ method: 'GET', path, lane: 'objects', query: { limit: '1' }, signal }),
    onRefused(error) {
      log.warn(`Uplinks wait until ${kind.plural} can be listed, which takes their CRD and role: ${messageOf(error)}`);
      onRefused();
    },
  };
}
