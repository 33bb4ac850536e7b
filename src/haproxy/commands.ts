/** Commands of HAProxy's runtime API, each with the reply that means it worked. */

export interface Command {
  readonly words: readonly string[];
  /** Absent for the many commands that say nothing when they work. */
  readonly success?: RegExp;
  /** Lines that follow the command. They may hold a key, so no message shows them. */
  readonly payload?: string;
}

export function succeeded({ success }: Command, reply: string): boolean {
  return success ? success.test(reply) : reply === '';
}

/** The text for the socket, on which every word stays one word and no word starts another command. */
export function formatCommand({ words, payload }: Command): string {
  // There is no escape for a line break, and a last word with << can announce a payload.
  if (words.some((word) => word === '' || /\p{Cc}/u.test(word)) || /^<<|<<$/.test(words.at(-1) ?? '')) {
    throw new Error(`HAProxy's socket cannot carry the command ${JSON.stringify(words)}`);
  }
  const line = words.map((word) => word.replace(/[\\ ;]/g, '\\$&')).join(' ');
  if (payload === undefined) return line;
  // A blank line ends a payload, and what came after it would be run.
  return `${line} <<\n${payload.match(/[^\r\n]+/g)?.join('\n') ?? '#'}\n`;
}

/** The server starts in maintenance. */
export function addServer(backend: string, server: string, options: readonly string[]): Command {
  return { words: ['add', 'server', `${backend}/${server}`, ...options], success: /New server registered/ };
}

/** Refused unless the server is in maintenance and has no connections. */
export function deleteServer(backend: string, server: string): Command {
  return { words: ['del', 'server', `${backend}/${server}`], success: /Server deleted/ };
}

export function setServerState(backend: string, server: string, state: 'ready' | 'drain' | 'maint'): Command {
  return { words: ['set', 'server', `${backend}/${server}`, 'state', state] };
}

export function setServerWeight(backend: string, server: string, weight: number): Command {
  return { words: ['set', 'server', `${backend}/${server}`, 'weight', String(weight)] };
}

/** An IPv6 address has no brackets. */
export function setServerAddress(backend: string, server: string, address: string, port: string): Command {
  const words = ['set', 'server', `${backend}/${server}`, 'addr', address, 'port', port];
  return { words, success: /changed from|^no need to change|^nothing changed/ };
}

/** Gives each server that has no cookie of its own one that is made from the key and its address. */
export function useDynamicCookies(backend: string, key: string): Command[] {
  return [
    { words: ['set', 'dynamic-cookie-key', 'backend', backend, key] },
    // It warns when two servers have one address.
    { words: ['enable', 'dynamic-cookie', 'backend', backend], success: /^$|equal cookies/ },
  ];
}

/** 0 lifts the limit. */
export function setServerMaxconn(backend: string, server: string, maxconn: number): Command {
  return { words: ['set', 'maxconn', 'server', `${backend}/${server}`, String(maxconn)] };
}

export function enableHealthCheck(backend: string, server: string): Command {
  return { words: ['enable', 'health', `${backend}/${server}`] };
}

/** The server stays as its last check left it, so one that was down would be down for good. */
export function disableHealthCheck(backend: string, server: string): Command {
  return { words: ['disable', 'health', `${backend}/${server}`] };
}

/** Gives it full health, which a check that is still under way cannot use up. */
export function markServerUp(backend: string, server: string): Command {
  return { words: ['set', 'server', `${backend}/${server}`, 'health', 'up'] };
}

export function addMapEntry(map: string, key: string, value: string): Command {
  return { words: ['add', 'map', map, key, value] };
}

export function setMapEntry(map: string, key: string, value: string): Command {
  return { words: ['set', 'map', map, key, value] };
}

export function deleteMapEntry(map: string, key: string): Command {
  return { words: ['del', 'map', map, key] };
}

/** Swaps a map's whole content in one step. A process numbers the versions of each map from 1. */
export function replaceMap(map: string, version: number, entries: ReadonlyMap<string, string>): Command[] {
  return [
    { words: ['prepare', 'map', map], success: new RegExp(`^New version created: ${version}$`) },
    ...[...entries].map(([key, value]) => ({ words: ['add', 'map', `@${version}`, map, key, value] })),
    { words: ['commit', 'map', `@${version}`, map] },
  ];
}

/** At 0 the frontend accepts nothing, and leaves its listening sockets to whoever shares them. */
export function setFrontendMaxconn(frontend: string, maxconn: number): Command {
  return { words: ['set', 'maxconn', 'frontend', frontend, String(maxconn)] };
}

export const SHOW_INFO: Command = { words: ['show', 'info'], success: /^Pid: \d+$/m };

/** Both replies list at least the connection that asks. */
export const SHOW_STREAMS: Command = { words: ['show', 'sess'], success: / fe=GLOBAL / };
export const SHOW_FILES: Command = { words: ['show', 'fd'], success: / fe=GLOBAL / };

/** Sets a process-wide variable to true. HAProxy 2.6 counts that as experimental. */
export function raiseFlag(variable: string): Command[] {
  return [{ words: ['experimental-mode', 'on'] }, { words: ['set', 'var', variable, 'bool(true)'] }];
}
