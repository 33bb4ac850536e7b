/** The runtime API's commands for certificates, CA files and certificate lists. */
import type { Command } from './commands.ts';

export type StoreKind = 'cert' | 'ca-file';

/**
 * A failed commit leaves its transaction open, and HAProxy would put the next file into it, whatever that is named.
 * So each commit is followed by an abort, which after a good one finds nothing to do.
 */
export function replaceStored(kind: StoreKind, name: string, pem: string): Command[] {
  return [
    { words: ['set', 'ssl', kind, name], payload: pem, success: /^transaction created/i },
    { words: ['commit', 'ssl', kind, name], success: /Success!$/ },
    { words: ['abort', 'ssl', kind, name], success: /^No ongoing transaction/ },
  ];
}

export function addStored(kind: StoreKind, name: string, pem: string): Command[] {
  return [{ words: ['new', 'ssl', kind, name], success: /^New / }, ...replaceStored(kind, name, pem)];
}

export function deleteStored(kind: StoreKind, name: string): Command {
  return { words: ['del', 'ssl', kind, name], success: /deleted!$/ };
}

/** The entry gets the number after the highest that the list has had. */
export function addListEntry(list: string, line: string): Command {
  return { words: ['add', 'ssl', 'crt-list', list], payload: line, success: /Success!$/ };
}

export function deleteListEntry(list: string, certificate: string, lineNumber: number): Command {
  return { words: ['del', 'ssl', 'crt-list', list, `${certificate}:${lineNumber}`], success: /deleted in crtlist/ };
}
