/** HAProxy's server state file: the only way to start a server with a health check that is declared, but off. */

export interface UncheckedServer {
  readonly backend: string;
  readonly name: string;
  readonly id: number;
  readonly address: string;
  readonly port: number;
  readonly weight: number;
}

const FORMAT_VERSION = 1;
/** Operational state, then administrative state. */
const UP_AND_READY = '2 0';
/** Status, result, health and state: not yet run, in full health, and declared but not enabled. */
const CHECK_OFF = '1 0 4 2';

/** The columns are those of `show servers state`. HAProxy finds the backend by its name, so its ID is left 0. */
function lineOf({ backend, name, id, address, port, weight }: UncheckedServer): string {
  const state = `${UP_AND_READY} ${weight} ${weight} 0 ${CHECK_OFF}`;
  return `0 ${backend} ${id} ${name} ${address} ${state} 0 0 1 - ${port} - 0 0 - - 0\n`;
}

export function renderServerState(servers: readonly UncheckedServer[]): string {
  return `${FORMAT_VERSION}\n${servers.map(lineOf).join('')}`;
}
