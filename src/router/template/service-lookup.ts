/** A ServiceLookup that answers from memory, and keeps that in step through any client. */
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { namespaceOf } from '../objects.ts';
import type { EventType, KubernetesObject, Log, Service, ServiceLookup } from './types.ts';

const MAX_RETRY_MS = 4000;
/** So that a server which ends each watch at once is not flooded with lists. */
const MIN_ROUND_MS = 1000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** As an API server sends it. */
export interface ServiceList {
  readonly metadata?: { readonly resourceVersion?: string | undefined } | undefined;
  readonly items: readonly Service[];
}

/** An empty `namespace` stands for all. A call that fails is logged and repeated. */
export interface ServicesGetter {
  list(namespace: string, signal: AbortSignal): Promise<ServiceList>;
  /** Reports what happens after the list with that version, until the signal aborts. If it ends, a new list follows. */
  watch?(
    namespace: string,
    resourceVersion: string,
    onEvent: (eventType: EventType, service: Service) => void,
    signal: AbortSignal,
  ): Promise<void>;
}

export interface ListWatchServiceLookup extends ServiceLookup {
  /** Resolves once the first list is in, however long an outage lasts. It rejects if the lookup is stopped before. */
  readonly synced: Promise<void>;
  /** It goes on answering with what it has. */
  stop(): Promise<void>;
}

function idOf({ metadata }: KubernetesObject): string {
  return `${namespaceOf(metadata)}/${metadata.name}`;
}

/** It starts at once, and lists anew every `resyncMs`, unless that is 0. An empty `namespace` stands for all. */
export function newListWatchServiceLookup(
  getter: ServicesGetter,
  resyncMs: number,
  namespace = '',
  log: Pick<Log, 'warn'> = console,
): ListWatchServiceLookup {
  if (!(resyncMs >= 0)) throw new Error(`resyncMs must be 0 or more milliseconds, not ${resyncMs}`);
  const stopping = new AbortController();
  let services = new Map<string, Service>();
  let round: AbortController | undefined;
  let lastFault: string | undefined;
  let onListed: (() => void) | undefined;
  const synced = new Promise<void>((resolve, reject) => {
    onListed = resolve;
    stopping.signal.addEventListener('abort', () => reject(new Error('the lookup stopped before its first list')));
  });
  // A caller need not wait for it.
  synced.catch(() => undefined);

  /** One list and its watch. What a getter still reports after its signal has aborted is ignored. */
  async function follow(ending: AbortController): Promise<void> {
    const { signal } = ending;
    const { items, metadata } = await getter.list(namespace, signal);
    signal.throwIfAborted();
    services = new Map(items.map((service) => [idOf(service), service]));
    onListed?.();
    if (resyncMs > 0) {
      const timer = setTimeout(() => ending.abort(), Math.min(resyncMs, MAX_TIMER_MS));
      signal.addEventListener('abort', () => clearTimeout(timer));
    }
    const onEvent = (eventType: EventType, service: Service): void => {
      if (signal.aborted) return;
      if (eventType === 'DELETED') services.delete(idOf(service));
      else services.set(idOf(service), service);
    };
    const watching =
      getter.watch?.(namespace, metadata?.resourceVersion ?? '', onEvent, signal) ?? untilAborted(signal);
    await watching.catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  }

  const queue: WorkQueue<'services'> = new WorkQueue({
    async reconcile(key) {
      const [began, ending] = [performance.now(), (round = new AbortController())];
      try {
        await Promise.race([untilAborted(ending.signal), follow(ending)]);
        lastFault = undefined;
        queue.addAfter(key, ending.signal.aborted ? 0 : Math.max(0, began + MIN_ROUND_MS - performance.now()));
      } finally {
        ending.abort();
      }
    },
    onError(_, error) {
      if (messageOf(error) !== lastFault) log.warn(`cannot watch services, and will keep trying: ${messageOf(error)}`);
      lastFault = messageOf(error);
    },
    maxRetryMs: MAX_RETRY_MS,
  });
  queue.add('services');
  const running = queue.run(stopping.signal);

  return {
    synced,
    lookupService: (endpoints) => services.get(idOf(endpoints)),
    stop() {
      stopping.abort();
      round?.abort();
      return running;
    },
  };
}
