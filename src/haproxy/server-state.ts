/** HAProxy's server state file. It carries health across a reload, and starts a declared check switched off. */
import type { Command } from './commands.ts';

export type Health = 'unchecked' | 'up' | 'down';

export interface ServerState {
  readonly backend: string;
  readonly name: string;
  readonly id: number;
  readonly address: string;
  readonly port: number;
  readonly weight: number;
  readonly health: Health;
  /** The file overrides what the configuration says. */
  readonly tls: boolean;
}

export const SHOW_SERVERS_STATE: Command = { words: ['show', 'servers', 'state'], success: /^1\n# be_id / };

const FORMAT_VERSION = 1;

/** The operational state; then the check's status (not yet run), result, health and state (2 declared, 4 enabled). */
const COLUMNS: Readonly<Record<Health, readonly [string, string]>> = {
  unchecked: ['2', '1 0 4 2'],
  up: ['2', '1 0 4 6'],
  down: ['0', '1 0 0 6'],
};

/** The columns are those of `show servers state`. HAProxy finds the backend by its name, so its ID is left 0. */
function lineOf({ backend, name, id, address, port, weight, health, tls }: ServerState): string {
  const [state, check] = COLUMNS[health];
  return `0 ${backend} ${id} ${name} ${address} ${state} 0 ${weight} ${weight} 0 ${check} 0 0 1 - ${port} - ${Number(tls)} 0 - - 0\n`;
}

export function renderServerState(servers: readonly ServerState[]): string {
  return `${FORMAT_VERSION}\n${servers.map(lineOf).join('')}`;
}

/** `backend/server` of those that are down, and not for maintenance, from the reply to `SHOW_SERVERS_STATE`. */
export function failedServers(reply: string): Set<string> {
  const rows = reply.matchAll(/^\d+ (\S+) \d+ (\S+) \S+ 0 0 /gm);
  return new Set(Array.from(rows, ([, backend = '', name = '']) => `${backend}/${name}`));
}
