/** A proxy as a router sees it. It shows itself by route, and never by pool slot. */
import type { Logger } from '../telemetry/log.ts';
import type { Materials, ServedRoute, Server } from './model.ts';
import type { Instance } from './proxy/instance.ts';
import type { ProxyMetrics } from './proxy/metrics.ts';
import type { Settlement } from './verdict.ts';

/**
 * By the column names of HAProxy's `show stat`. A column that is empty there is absent. Totals go on across reloads and
 * moves, and start at 0 with their route or server. `up` is 1 or 0, and stands for `status`.
 */
export type Figures = Readonly<Record<string, number | undefined>>;

export interface RouteFigures {
  readonly route: ServedRoute;
  readonly figures: Figures;
  /** Empty when there are more servers in all than were asked for. */
  readonly servers: readonly { readonly server: Server; readonly figures: Figures }[];
}

export interface Reading {
  /** The fields of `show info`. */
  readonly info: Readonly<Record<string, string | undefined>>;
  readonly frontends: ReadonlyMap<string, Figures>;
  /** The backends that serve no route, such as `be_sni`. */
  readonly otherBackends: ReadonlyMap<string, Figures>;
  readonly routes: readonly RouteFigures[];
  readonly serverCount: number;
  readonly unreadableRows: number;
}

export interface ProxyView {
  /** By key, as desired. */
  readonly routes: ReadonlyMap<string, ServedRoute>;
  /** Those that its ports are open on now. */
  readonly addresses: readonly string[];
  /** Whether HAProxy answers on its socket. */
  responds(): Promise<boolean>;
  /** Rejects if HAProxy does not answer, and is undefined for another proxy. It holds up no change. */
  read(maxServers: number): Promise<Reading | undefined>;
  /** Why it is unready, though it may answer. */
  readonly fault?: string | undefined;
}

/** What a router drives: the built-in HAProxy, or whatever the user's template configures. */
export interface Proxy extends ProxyView {
  readonly hasStarted: boolean;
  /** Whether the HTTPS port is open. Absent for a template, which alone knows. */
  readonly hasHttps?: boolean;
  /** The process that takes new requests. Absent for a template, whose maps and backends are its own. */
  serving?(): Promise<Instance>;
  start(): Promise<void>;
  accept(settlement: Settlement): void;
  setMaterials(materials: Materials): void;
  /** Absent for a proxy that cannot follow an uplink. */
  setAddresses?(addresses: readonly string[]): void;
  /** Whether it may not yet serve the route as desired. */
  isPending(key: string): boolean;
  stop(): Promise<void>;
}

export interface ProxyContext {
  readonly materials: Materials;
  readonly metrics: ProxyMetrics;
  readonly log: Logger;
  /** Called with the keys of the routes whose changes the proxy has taken. */
  readonly onProgress: (applied: readonly string[]) => void;
  /** Called when a reload that a change waits for fails. More attempts follow. */
  readonly onSetback: (error: unknown) => void;
}

/** The HTTP port answers this path with 200, whatever the host. */
export const HEALTH_PATH = '/_______internal_router_healthz';
