/** The router: objects go into the route table, and what they change goes to the proxy. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from '../telemetry/log.ts';
import { Registry } from '../telemetry/metrics.ts';
import { followMaterials } from './materials.ts';
import type { Materials } from './model.ts';
import type { RouterObject } from './objects.ts';
import { startProxy, type Supervisor } from './proxy/supervisor.ts';
import { reportTransitions } from './report.ts';
import type { RouterSettings } from './settings.ts';
import { serveStats, type ReviewToken } from './stats/server.ts';
import { RouteTable } from './table.ts';
import type { Transition } from './verdict.ts';

export interface RouterOptions {
  readonly settings: RouterSettings;
  readonly log: Logger;
  /** Called in order, and only once the proxy serves what the transitions say. */
  readonly onLive?: (transitions: readonly Transition[]) => void;
  readonly reviewToken?: ReviewToken;
}

export class Router {
  /** Reads the router's own files, and opens the stats port. Objects may then be given, and `start` serves them. */
  static async open(options: RouterOptions): Promise<Router>;

  /** Adds an object, or replaces the one with its key. Its metadata gives its age. */
  upsert(object: RouterObject): void;

  /** `key` is the object's `keyOf`. */
  remove(key: string): void;

  /**
   * Makes `objects` the whole desired state, in which the first route is the oldest. Once started, it resolves when
   * that is live, and rejects if HAProxy cannot be brought to it now; the router then keeps trying.
   */
  replaceAll(objects: readonly RouterObject[]): Promise<void>;

  /** Resolves once the objects so far are served. */
  start(): Promise<void>;

  /** Turns unready, serves on for the shutdown delay, and drains. It also ends a router that never started. */
  stop(): Promise<void>;
}
