/** Half a file is often valid YAML, and would read as "remove the rest". These are the ways to tell. */
import { closeSync, constants, openSync } from 'node:fs';
import { constants as os } from 'node:os';
import koffi from 'koffi';

const fcntl = koffi.load(null).func('int fcntl(int, int, ...)') as (
  fd: number,
  command: number,
  type: 'int',
  value: number,
) => number;
const [F_SETSIG, F_SETLEASE, F_RDLCK] = [10, 1024, 0];

/**
 * The kernel refuses a read lease while anyone has the file open for writing. It also refuses one on someone else's
 * file without CAP_LEASE, and on some file systems: there the answer is no.
 */
export function isOpenForWriting(file: string): boolean {
  let fd;
  try {
    fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return false; // Reading it will say why.
  }
  // A writer that arrives during the lease causes a signal, and the usual SIGIO would end this process.
  fcntl(fd, F_SETSIG, 'int', os.signals.SIGURG);
  const refused = fcntl(fd, F_SETLEASE, 'int', F_RDLCK) < 0 && koffi.errno() === os.errno.EAGAIN;
  closeSync(fd);
  return refused;
}

/** Whether the text is the earlier one, broken off in the middle of a line. */
export function isCutShort(text: string, earlier: string): boolean {
  if (text.length >= earlier.length || !/[^\r\n]/.test(text.slice(-1)) || !earlier.startsWith(text)) return false;
  return /^[ \t]*\S[^\n]*\n/.test(earlier.slice(text.length));
}
