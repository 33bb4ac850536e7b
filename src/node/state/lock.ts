/**
 * Keeps two writers with one owner ID apart. It takes two locks, both of which the kernel frees when the process ends:
 * a file in the state folder, and a socket name in the network namespace for writers whose state folders differ.
 */
import { closeSync, constants, ftruncateSync, mkdirSync, openSync, readFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import koffi from 'koffi';
import * as libc from '../../netlink/libc.ts';
import { Writer } from '../../netlink/message.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { ownerFolder } from './record.ts';

const self = koffi.load(null);
const flock = self.func('int flock(int, int)') as libc.Call<[number, number]>;
const listen = self.func('int listen(int, int)') as libc.Call<[number, number]>;
const connect = self.func('int connect(int, void *, uint32_t)') as libc.Call<[number, Buffer, number]>;
const getsockopt = self.func('int getsockopt(int, int, int, void *, void *)') as libc.Call<
  [number, number, number, Uint32Array, Uint32Array]
>;
const [AF_UNIX, SOCK_STREAM_NONBLOCK_CLOEXEC, LOCK_EX_NB] = [1, 1 | 0o4000 | 0o2000000, 2 | 4];
const [SOL_SOCKET, SO_PEERCRED] = [1, process.arch === 'ppc64' ? 21 : 17];

export class OwnerBusy extends Error {
  constructor(ownerId: number, pid: number) {
    const holder = pid > 0 ? `process ${pid}` : 'another process';
    super(
      `owner ID ${ownerId} is locked: Fairlead is already running with it, as ${holder}. Stop that, or use another --owner-id`,
    );
  }
}

/** The descriptor that holds the lock, or nothing if another process does. */
export function tryLock(file: string): number | undefined {
  const fd = openSync(file, constants.O_RDWR | constants.O_CREAT, 0o600);
  if (flock(fd, LOCK_EX_NB) === 0) return fd;
  closeSync(fd);
  return undefined;
}

function lockFile(stateDir: string, ownerId: number): number {
  const file = path.join(ownerFolder(stateDir, ownerId), 'lock');
  let fd;
  try {
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o755 });
    fd = tryLock(file);
  } catch (error) {
    throw new Error(`cannot use the state folder ${stateDir} (${messageOf(error)}): choose another with --state-dir`, {
      cause: error,
    });
  }
  if (fd === undefined) throw new OwnerBusy(ownerId, Number(readFileSync(file, 'utf8')));
  try {
    ftruncateSync(fd, writeSync(fd, `${process.pid}\n`, 0));
  } catch {
    // The process ID only improves a message, so a full disk must not stop the start.
  }
  return fd;
}

/** Anyone may take an abstract name, so only root's or our own user's hold on it counts. */
function lockNamespace(ownerId: number): number {
  const address = Buffer.concat([new Writer().u16(AF_UNIX).take(), Buffer.from(`\0fairlead/owner/${ownerId}`)]);
  const fd = libc.checked(libc.socket(AF_UNIX, SOCK_STREAM_NONBLOCK_CLOEXEC, 0), 'lock');
  if (libc.bind(fd, address, address.length) === 0) {
    listen(fd, 4096);
    return fd;
  }
  const credentials = new Uint32Array(3);
  const known =
    connect(fd, address, address.length) === 0 &&
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, credentials, Uint32Array.of(12)) === 0;
  const [pid = 0, uid] = credentials;
  if (!known || (uid !== 0 && uid !== process.geteuid?.())) return fd;
  libc.close(fd);
  throw new OwnerBusy(ownerId, pid);
}

/** Returns how to let go. */
export function lockOwner(stateDir: string, ownerId: number): () => void {
  const file = lockFile(stateDir, ownerId);
  try {
    const name = lockNamespace(ownerId);
    return () => {
      libc.close(name);
      closeSync(file);
    };
  } catch (error) {
    closeSync(file);
    throw error;
  }
}
