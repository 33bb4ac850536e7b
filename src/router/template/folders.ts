/** Where the files go that templates refer to, but do not write. */
import path from 'node:path';
import { ownCertificateOf } from './maps.ts';
import type { Dialect, ServiceAliasConfig } from './types.ts';

export interface Folders {
  readonly certs: string;
  readonly cacerts: string;
  readonly allowlists: string;
}

export function foldersOf(workingDir: string, dialect: Dialect): Folders {
  const within = (name: string): string => path.join(workingDir, dialect === 'old' ? '' : 'router', name);
  return { certs: within('certs'), cacerts: within('cacerts'), allowlists: within('allowlists') };
}

export function pemFile(folder: string, id: string): string {
  return path.join(folder, `${id}.pem`);
}

/** By path. A chain already has the CA certificates that its leaf needs. */
export function certificateFiles(
  aliases: ReadonlyMap<string, ServiceAliasConfig>,
  folders: Folders,
): Map<string, string> {
  const files = new Map<string, string>();
  for (const [id, alias] of aliases) {
    const [own, trusted] = [ownCertificateOf(alias), alias.certificates[`${alias.host}_pod`]];
    if (own) files.set(pemFile(folders.certs, id), `${own.privateKey.trimEnd()}\n${own.contents}`);
    if (trusted) files.set(pemFile(folders.cacerts, id), trusted.contents);
  }
  return files;
}
