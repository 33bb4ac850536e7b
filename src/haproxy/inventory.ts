/** The runtime API's commands that tell what a process has loaded, and what it is using. */
import { SHOW_INFO, type Command } from './commands.ts';

export interface ListedMap {
  readonly name: string;
  /** The last that `prepare map` has given out. */
  readonly version: number;
}

/** With fractions of a second. */
export const SHOW_EXACT_INFO: Command = { ...SHOW_INFO, words: ['show', 'info', 'float'] };
export const SHOW_CONFIG_FILES: Command = { words: ['show', 'env', 'HAPROXY_CFGFILES'], success: /^HAPROXY_CFGFILES=/ };
export const SHOW_MAPS: Command = { words: ['show', 'map'], success: /^# id / };
/** A name on each line. */
export const SHOW_CRT_LISTS: Command = { words: ['show', 'ssl', 'crt-list'], success: /^/ };

export function configFiles(reply: string): string[] {
  return reply.slice(reply.indexOf('=') + 1).split(';');
}

export function listedMaps(reply: string): ListedMap[] {
  const rows = reply.matchAll(/^-?\d+ \((.*?)\) pattern loaded .* next_ver=(\d+)/gm);
  return Array.from(rows, ([, name = '', version]) => ({ name, version: Number(version) }));
}

export function showServerConnections(backend: string): Command {
  return { words: ['show', 'servers', 'conn', backend], success: /^# bkname/ };
}

/** The names of those that have a connection in use, from the reply to `showServerConnections`. */
export function busyServers(reply: string): Set<string> {
  return new Set(Array.from(reply.matchAll(/^[^#/]+\/(\S+) \S+ \S+ \d+ - \d+ [1-9]/gm), ([, name = '']) => name));
}

/** 206 for any 2.6, from the fields of `show info`. */
export function branchOf(info: Readonly<Record<string, string>>): number {
  const [major = 0, minor = 0] = (info.Version ?? '').split(/\D/).map(Number);
  return major * 100 + minor;
}

/** From the reply to `SHOW_EXACT_INFO`. Old versions do not tell it. */
export function startTimeOf({ Start_time_sec: seconds }: Readonly<Record<string, string>>): Date | undefined {
  return seconds?.includes('.') ? new Date(Number(seconds) * 1000) : undefined;
}
