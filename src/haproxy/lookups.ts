/** The runtime API's commands that tell what a process would do with a request. None changes anything. */
import type { Command } from './commands.ts';

export interface MapEntry {
  readonly key: string;
  readonly value: string;
}

export interface ServerStatus {
  readonly name: string;
  readonly address: string;
  readonly port: number;
  readonly weight: number;
  readonly state: 'up' | 'down' | 'unchecked' | 'drain' | 'maint';
  /** Why its last check failed. */
  readonly failure: string | undefined;
}

/** Matches as the configuration's converter does. */
export function getMap(map: string, text: string): Command {
  return { words: ['get', 'map', map, text], success: /^type=\w+, case=\w+, found=/ };
}

/** HAProxy does not escape the quotes in a key. */
export function matchedEntry(reply: string): MapEntry | undefined {
  const [, key, value = ''] = /found=yes, idx=\w+, key="(.*)", value="(.*)", type="\w+"$/m.exec(reply) ?? [];
  return key === undefined ? undefined : { key, value };
}

function cellsOf(line: string): string[] {
  const cells = line.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g);
  return Array.from(cells, ([, quoted, plain = '']) => quoted?.replaceAll('""', '"') ?? plain);
}

/** A status may go on, as in `UP 1/3`, which is still up. */
function stateOf(status: string): ServerStatus['state'] {
  if (status.startsWith('UP')) return 'up';
  if (status.startsWith('MAINT')) return 'maint';
  if (/^(?:DRAIN|NOLB)/.test(status)) return 'drain';
  return status === 'no check' ? 'unchecked' : 'down';
}

/** From the reply to `showStats` for one backend's servers. A backend that does not exist has none. */
export function serverStatuses(reply: string): ServerStatus[] {
  const [header = [], ...rows] = reply.split('\n').map(cellsOf);
  return rows.map((cells) => {
    const cell = (column: string): string => cells[header.indexOf(column)] ?? '';
    const [, address = '', port = 0] = /^\[?(.*?)\]?:(\d+)$/.exec(cell('addr')) ?? [];
    const failed = /(?:CON|TOUT|RSP|STS|ERR)$/.test(cell('check_status'));
    return {
      name: cell('svname'),
      address,
      port: Number(port),
      weight: Number(cell('weight')),
      state: stateOf(cell('status')),
      failure: failed ? cell('last_chk') || cell('check_desc') : undefined,
    };
  });
}

export function showCertificateList(list: string): Command {
  return { words: ['show', 'ssl', 'crt-list', list], success: /^# / };
}

/** The file of the first entry that has this very filter. */
export function listedFile(reply: string, filter: string): string | undefined {
  const entries = reply.split('\n').map((line) => line.split(' '));
  return entries.slice(1).find((words) => words.includes(filter, 1))?.[0];
}

/** The reply has fields as `show info` does, and never the key. */
export function showCertificate(file: string): Command {
  return { words: ['show', 'ssl', 'cert', file], success: /^SHA1 FingerPrint: /m };
}
