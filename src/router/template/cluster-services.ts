/** The ServicesGetter of a real cluster. */
import { connect, hasStatus } from '../../kube/client.ts';
import { parseObject } from '../../kube/kind.ts';
import { ListWatch, type RawObject, type WatchEvent } from '../../kube/list-watch.ts';
import { SERVICES } from '../cluster/kinds.ts';
import type { ServicesGetter } from './service-lookup.ts';
import type { Service } from './types.ts';

/** The server ends a healthy watch only after many seconds. */
const MIN_WATCH_MS = 1000;

/** One that cannot be read has no address, so that an older version of it is not used. */
function serviceOf(raw: RawObject): Service {
  const { object, metadata } = parseObject(SERVICES, raw);
  return object ?? { metadata };
}

/**
 * It finds the cluster by `KUBECONFIG`, else the pod's service account, else `~/.kube/config`, and rejects if there is
 * none. The account must be allowed to list and watch Services.
 */
export async function newClusterServicesGetter(
  env: Readonly<Record<string, string | undefined>> = process.env,
): Promise<ServicesGetter> {
  const client = await connect(env);
  return {
    async list(namespace, signal) {
      const items: Service[] = [];
      const source = new ListWatch(client, SERVICES, { namespace });
      const resourceVersion = await source.list((raw) => items.push(serviceOf(raw)), signal);
      return { metadata: { resourceVersion }, items };
    },

    async watch(namespace, resourceVersion, onEvent, signal) {
      const source = new ListWatch(client, SERVICES, { namespace });
      let version = resourceVersion;
      const handle = (event: WatchEvent): void => {
        version = event.object.metadata.resourceVersion;
        if (event.type !== 'BOOKMARK') onEvent(event.type, serviceOf(event.object));
      };
      try {
        for (let began = -Infinity; performance.now() - began >= MIN_WATCH_MS;) {
          began = performance.now();
          await source.watch(version, handle, signal);
        }
      } catch (error) {
        // The server no longer has that version, which the next list puts right.
        if (!hasStatus(error, 410)) throw error;
      }
    },
  };
}
