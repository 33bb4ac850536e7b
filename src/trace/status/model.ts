/** What `status` reports, for a host and for a cluster. It is also the JSON. */

/** A `pending` one is not in force yet, but on its way. A `warning` is in force. */
export type Severity = 'problem' | 'pending' | 'warning';

export interface Concern {
  readonly severity: Severity;
  /** Stable, for scripts. */
  readonly code: string;
  readonly subject: string;
  readonly message: string;
  readonly nodes?: readonly string[] | undefined;
  readonly remedy?: string | undefined;
}

export type State = 'in-force' | 'pending' | 'failed' | 'halted' | 'skipped';

export interface NodeRow {
  readonly name: string;
  readonly state: 'in-force' | 'pending' | 'away' | 'leaving' | 'failed' | 'rolled-back';
  readonly message?: string | undefined;
  readonly addresses?: readonly string[] | undefined;
}

/** A RoutingTable, an IPRuleSet or an Uplink. */
export interface RoutingRow {
  readonly resource: string;
  readonly state: State;
  readonly table?: number | undefined;
  /** What it holds, in words. */
  readonly holds: string;
  readonly nodes?: readonly NodeRow[] | undefined;
}

export interface ShardRow {
  readonly name: string;
  readonly state: State;
  readonly domain?: string | undefined;
  readonly replicas?: number | undefined;
  readonly listens?: readonly string[] | undefined;
  readonly served?: number | undefined;
  readonly refused?: number | undefined;
}

export interface Parts {
  readonly concerns: readonly Concern[];
  readonly routing: readonly RoutingRow[];
  readonly shards: readonly ShardRow[];
  /** What could not be looked at, and why. */
  readonly unread: readonly string[];
}

export interface Status extends Parts {
  readonly inForce: boolean;
  /** The host or the cluster, in a line. */
  readonly title: string;
}

/** One look of a watch. */
export interface Look {
  readonly status: Status;
  /** Whether there is nothing left to wait for. */
  readonly final: boolean;
}

const ORDER: readonly Severity[] = ['problem', 'pending', 'warning'];

export function statusOf(title: string, parts: readonly Partial<Parts>[]): Status {
  const concerns = parts
    .flatMap((part) => part.concerns ?? [])
    .sort((a, b) => ORDER.indexOf(a.severity) - ORDER.indexOf(b.severity));
  return {
    inForce: concerns.every(({ severity }) => severity === 'warning'),
    title,
    concerns,
    routing: parts.flatMap((part) => part.routing ?? []),
    shards: parts.flatMap((part) => part.shards ?? []),
    unread: parts.flatMap((part) => part.unread ?? []),
  };
}

export function stateAmong(concerns: readonly Concern[]): State {
  const has = (wanted: Severity): boolean => concerns.some(({ severity }) => severity === wanted);
  return has('problem') ? 'failed' : has('pending') ? 'pending' : 'in-force';
}
