/** The system calls that Node has no binding for. */
import { constants } from 'node:os';
import koffi from 'koffi';

export type Call<Args extends unknown[]> = (...args: Args) => number;

const self = koffi.load(null);

export const socket = self.func('int socket(int, int, int)') as Call<[number, number, number]>;
export const bind = self.func('int bind(int, void *, uint32_t)') as Call<[number, Buffer, number]>;
export const getsockname = self.func('int getsockname(int, void *, void *)') as Call<[number, Buffer, Uint32Array]>;
const sendFunction = self.func('long send(int, void *, size_t, int)');
export const send = sendFunction as Call<[number, Buffer, number, number]>;
export const recv = self.func('long recv(int, void *, size_t, int)') as Call<[number, Buffer, number, number]>;
export const close = self.func('int close(int)') as Call<[number]>;

const setsockopt = self.func('int setsockopt(int, int, int, void *, uint32_t)') as Call<
  [number, number, number, ArrayBufferView, number]
>;
const strerror = self.func('const char *strerror(int)') as (errno: number) => string;

export const { errno: ERRNO } = constants;

/** A refusal by the kernel, with its own words for it where it gave any. */
export class KernelError extends Error {
  readonly errno: number;

  constructor(errno: number, reason?: string) {
    super(reason ?? strerror(errno));
    this.errno = errno;
  }
}

export function lastErrno(): number {
  return koffi.errno();
}

export function checked(result: number, call: string): number {
  if (result >= 0) return result;
  const errno = lastErrno();
  throw new KernelError(errno, `netlink ${call}: ${strerror(errno)}`);
}

/** `send` on another thread. Its errno stays there. */
export function sendAside(fd: number, bytes: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    sendFunction.async(fd, bytes, bytes.length, 0, (error: unknown, sent: number) => {
      if (error || sent < 0) reject(new Error('netlink send failed', { cause: error }));
      else resolve();
    });
  });
}

export function setOption(fd: number, level: number, name: number, value: number): number {
  return setsockopt(fd, level, name, Int32Array.of(value), 4);
}

/** Attaches a classic BPF program. `struct sock_fprog` holds a pointer, so koffi has to lay it out. */
export function attachFilter(fd: number, program: Buffer): void {
  const [SOL_SOCKET, SO_ATTACH_FILTER] = [1, 26];
  const header = koffi.struct({ len: 'uint16_t', filter: 'void *' });
  const attach = self.func('setsockopt', 'int', ['int', 'int', 'int', koffi.pointer(header), 'uint32_t']) as Call<
    [number, number, number, object, number]
  >;
  const value = { len: program.length / 8, filter: program };
  checked(attach(fd, SOL_SOCKET, SO_ATTACH_FILTER, value, koffi.sizeof(header)), 'filter');
}

/** Calls back from the event loop whenever the descriptor is readable or has an error. Returns how to stop. */
export function whenReadable(fd: number, callback: () => void): () => void {
  let pending: NodeJS.Immediate | undefined;
  // koffi calls from outside Node's callback scope, where promises would not settle: hence the immediate.
  // libuv stops polling at an error, which an overflow is: hence the new start each time.
  const wake = (): void => {
    handle.stop();
    pending = setImmediate(() => {
      handle.start(wake);
      callback();
    });
  };
  const handle = koffi.node.poll(fd, wake);
  return () => {
    clearImmediate(pending);
    handle.close();
  };
}
