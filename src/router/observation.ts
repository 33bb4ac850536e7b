/** What a running proxy shows of itself, by route and never by pool slot. */
import type { ServedRoute, Server } from './model.ts';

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
  /** An address of the HTTP port, to connect to from this host. */
  readonly httpAddress: { readonly host: string; readonly port: number };
  /** Whether HAProxy answers on its socket. */
  responds(): Promise<boolean>;
  /** Rejects if HAProxy does not answer. It holds up no change. */
  read(maxServers: number): Promise<Reading>;
}

/** The HTTP port answers this path with 200, whatever the host. */
export const HEALTH_PATH = '/_______internal_router_healthz';
