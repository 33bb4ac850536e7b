/** A routing netlink socket. The kernel handles a request inside the `send`, so answers never need waiting for. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import * as libc from './libc.ts';
import { ERRNO, KernelError } from './libc.ts';
import { HEADER_SIZE, NLM_F, Reader, Writer, type Decoder } from './message.ts';

const AF_NETLINK = 16;
const SOCK_RAW_NONBLOCK_CLOEXEC = 3 | 0o4000 | 0o2000000;
const [SOL_SOCKET, SO_RCVBUF, SO_RCVBUFFORCE] = [1, 8, 33];
const [SOL_NETLINK, ADD_MEMBERSHIP, CAP_ACK, EXT_ACK, GET_STRICT_CHK] = [270, 1, 10, 11, 12];
const [NLMSG_ERROR, NLMSG_DONE] = [2, 3];
const [NLM_F_DUMP_INTR, NLM_F_ACK_TLVS, NLMSGERR_ATTR_MSG] = [0x10, 0x200, 1];

/** So many refusals fit in the smallest usual receive buffer, so none is ever lost. */
export const MAX_BATCH = 128;
const DUMP_ATTEMPTS = 10;
const DATAGRAMS_PER_TURN = 32;

export class NetlinkSocket {
  readonly fd = libc.checked(libc.socket(AF_NETLINK, SOCK_RAW_NONBLOCK_CLOEXEC, 0), 'socket');
  /** The kernel puts this in the events that our own requests cause. */
  readonly portId: number;
  /** Write requests here, then call `flush`, `get` or `dump`. */
  readonly writer = new Writer();
  readonly reader = new Reader(Buffer.alloc(64 * 1024));

  constructor() {
    const address = new Writer().u16(AF_NETLINK).u16(0).u32(0).u32(0).take();
    libc.checked(libc.bind(this.fd, address, address.length), 'bind');
    libc.checked(libc.getsockname(this.fd, address, Uint32Array.of(address.length)), 'getsockname');
    this.portId = new Reader(address).u32(4);
    for (const option of [CAP_ACK, EXT_ACK, GET_STRICT_CHK]) {
      libc.checked(libc.setOption(this.fd, SOL_NETLINK, option, 1), 'options (Linux 4.20 or later is needed)');
    }
  }

  /** Receives events. Going past the system's limit on the buffer takes a privilege that a container may lack. */
  subscribe(groups: readonly number[], bufferBytes: number): void {
    if (libc.setOption(this.fd, SOL_SOCKET, SO_RCVBUFFORCE, bufferBytes) < 0) {
      libc.setOption(this.fd, SOL_SOCKET, SO_RCVBUF, bufferBytes);
    }
    for (const group of groups) libc.checked(libc.setOption(this.fd, SOL_NETLINK, ADD_MEMBERSHIP, group), 'subscribe');
  }

  /** Reads one datagram into `reader`, and gives its size: 0 when there is none. Throws ENOBUFS after an overflow. */
  receive(): number {
    const size = libc.recv(this.fd, this.reader.bytes, this.reader.bytes.length, 0);
    return size < 0 && libc.lastErrno() === ERRNO.EAGAIN ? 0 : libc.checked(size, 'receive');
  }

  /** Sends up to `MAX_BATCH` messages at once, and gives the refusals by the index of their message. */
  flush(): Map<number, KernelError> {
    const last = this.writer.count - 1;
    if (last >= 0) this.#send(NLM_F.ACK);
    return this.#refusals(last);
  }

  /** `flush`, with the event loop free meanwhile. The socket must have no other use until it resolves. */
  async flushAside(): Promise<Map<number, KernelError>> {
    const last = this.writer.count - 1;
    if (last >= 0) await libc.sendAside(this.fd, this.writer.take(NLM_F.ACK));
    return this.#refusals(last);
  }

  #refusals(last: number): Map<number, KernelError> {
    const refusals = new Map<number, KernelError>();
    for (let answered = -1; answered !== last;) {
      this.#answers((type, start, end, flags) => {
        if (type !== NLMSG_ERROR) return;
        answered = this.reader.u32(start - 8);
        const error = this.#error(type, start, end, flags);
        if (error) refusals.set(answered, error);
      });
    }
    return refusals;
  }

  /** Sends one request that has one answer. */
  get<T>(decode: Decoder<T>): T | undefined {
    let result: T | undefined;
    this.#send();
    this.#answers((type, start, end, flags) => {
      if (type !== NLMSG_ERROR) result = decode(this.reader, start, end);
      else throw this.#error(type, start, end, flags) ?? new KernelError(ERRNO.ENODATA);
    });
    return result;
  }

  /** Lists what `decode` keeps. A long dump lets the event loop run; the socket must have no other use meanwhile. */
  async dump<T>(type: number, writeFilter: (writer: Writer) => void, decode: Decoder<T>): Promise<T[]> {
    for (let attempt = 0; attempt < DUMP_ATTEMPTS; attempt++) {
      const dump = { items: new Array<T>(), done: false, interrupted: false };
      writeFilter(this.writer.begin(type, NLM_F.DUMP));
      this.#send();
      for (let datagrams = 1; !dump.done; datagrams++) {
        this.#answers((answer, start, end, flags) => {
          dump.interrupted ||= (flags & NLM_F_DUMP_INTR) !== 0;
          dump.done = answer === NLMSG_DONE || answer === NLMSG_ERROR;
          const error = dump.done ? this.#error(answer, start, end, flags) : undefined;
          if (error) throw error;
          const item = dump.done ? undefined : decode(this.reader, start, end);
          if (item !== undefined) dump.items.push(item);
        });
        if (datagrams % DATAGRAMS_PER_TURN === 0) await nextTurn();
      }
      if (!dump.interrupted) return dump.items;
    }
    throw new KernelError(ERRNO.EINTR, `the kernel's list changed each of the ${DUMP_ATTEMPTS} times that it was read`);
  }

  close(): void {
    libc.close(this.fd);
  }

  #send(lastFlags = 0): void {
    const bytes = this.writer.take(lastFlags);
    libc.checked(libc.send(this.fd, bytes, bytes.length, 0), 'send');
  }

  #answers(visit: Parameters<Reader['messages']>[1]): void {
    const size = this.receive();
    if (size === 0) throw new KernelError(ERRNO.ENODATA, 'the kernel did not answer a netlink request');
    this.reader.messages(size, visit);
  }

  #error(type: number, start: number, end: number, flags: number): KernelError | undefined {
    const { reader } = this;
    const errno = -(reader.u32(start) | 0);
    if (errno <= 0) return undefined;
    // After the number comes the request's header (not at the end of a dump), then the reason.
    const attributes = start + 4 + (type === NLMSG_ERROR ? HEADER_SIZE : 0);
    const reason = flags & NLM_F_ACK_TLVS ? reader.find(attributes, end, NLMSGERR_ATTR_MSG) : undefined;
    return new KernelError(errno, reason === undefined ? undefined : reader.text(reason));
  }
}
