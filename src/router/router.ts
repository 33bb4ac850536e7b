/** The router: objects go into the route table, and what they change goes to the proxy. */
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from '../telemetry/log.ts';
import type { RouteChanges } from './model.ts';
import type { RouterObject } from './objects.ts';
import { startProxy } from './proxy/supervisor.ts';
import { reportTransitions } from './report.ts';
import type { RouterSettings } from './settings.ts';
import { RouteTable, type Transition } from './table.ts';

export interface Router {
  /**
   * Makes `objects` the whole desired state, in which the first route is the oldest. Resolves once it is live.
   * Rejects if HAProxy cannot be brought to it now; the router then keeps trying.
   */
  replaceAll(objects: readonly RouterObject[]): Promise<void>;
  /** Lets the requests in flight finish, within the drain timeout. HAProxy has ended when it resolves. */
  stop(): Promise<void>;
}

export interface RouterOptions {
  readonly settings: RouterSettings;
  readonly objects: readonly RouterObject[];
  readonly log: Logger;
}

function changesOf(transitions: readonly Transition[]): RouteChanges {
  const changed = transitions.filter(({ before, after }) => !isDeepStrictEqual(before?.served, after?.served));
  return new Map(changed.map(({ key, after }) => [key, after?.served]));
}

/** Resolves once the objects are served. */
export async function startRouter({ settings, objects, log }: RouterOptions): Promise<Router> {
  const table = new RouteTable(settings);
  table.replaceAll(objects);
  const initial = table.settle();
  const proxy = await startProxy(settings, changesOf(initial), log);
  reportTransitions(initial.splice(0), log);

  return {
    replaceAll(next) {
      table.replaceAll(next);
      const transitions = table.settle();
      return new Promise((resolve, reject) => {
        const onLive = (): void => {
          reportTransitions(transitions, log);
          resolve();
        };
        proxy.update(changesOf(transitions), { onLive, onSetback: reject });
      });
    },
    stop: () => proxy.stop(),
  };
}
