/** Finds the HAProxy program, and makes sure that it is new enough. */
import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';

/** Packages install HAProxy here, which is not in the PATH of most users. */
const SYSTEM_FOLDERS = ['/usr/local/sbin', '/usr/sbin', '/sbin'];
const ADVICE = 'install the package haproxy, version 2.6 or later, or give the path of such a program';

export interface Binary {
  /** Absolute. */
  readonly path: string;
  readonly version: string;
  /** 206 for any 2.6. */
  readonly branch: number;
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export async function findBinary(name: string): Promise<Binary> {
  const folders = name.includes('/') ? ['.'] : [...(process.env.PATH?.split(':') ?? []), ...SYSTEM_FOLDERS];
  const file = folders.map((folder) => path.resolve(folder, name)).find(isExecutable);
  if (file === undefined) throw new Error(`HAProxy is missing, as there is no program "${name}": ${ADVICE}`);

  const { stdout } = await promisify(execFile)(file, ['-v'], { timeout: 10_000 }).catch((cause: unknown) => {
    throw new Error(`"${file} -v" failed, so that is no working HAProxy: ${ADVICE}`, { cause });
  });
  const [, version, major, minor] = /^HA-?Proxy version ((\d+)\.(\d+)\S*)/m.exec(stdout) ?? [];
  if (version === undefined) throw new Error(`${file} is not HAProxy: ${ADVICE}`);
  const branch = Number(major) * 100 + Number(minor);
  if (branch < 206) {
    throw new Error(`HAProxy ${version} at ${file} is too old: ${ADVICE}`);
  }
  return { path: file, version, branch };
}
