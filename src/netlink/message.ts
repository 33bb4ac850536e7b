/** Netlink's framing: messages, and the attributes in them. Numbers are in the host's byte order. */
import { endianness } from 'node:os';

/** An IPv4 address is a number and an IPv6 address a bigint. */
export type Ip = number | bigint;
export type Family = 4 | 6;

export const HEADER_SIZE = 16;
export const NLM_F = { REQUEST: 1, ACK: 4, DUMP: 0x300, REPLACE: 0x100, EXCL: 0x200, CREATE: 0x400, APPEND: 0x800 };
export const AF = { 4: 2, 6: 10 } as const;

const LITTLE = endianness() === 'LE';
const ATTRIBUTE_TYPE_MASK = 0x3fff;

function align(size: number): number {
  return (size + 3) & ~3;
}

export function addressFamily(address: Ip): number {
  return typeof address === 'number' ? AF[4] : AF[6];
}

/** Builds messages one after another in a buffer that grows as needed. */
export class Writer {
  #bytes = Buffer.alloc(64);
  #view = new DataView(this.#bytes.buffer, this.#bytes.byteOffset);
  #length = 0;
  #message = 0;
  #count = 0;

  /** How many messages there are. Each has its index as its sequence number. */
  get count(): number {
    return this.#count;
  }

  /** Starts a request. It lasts until the next one starts. */
  begin(type: number, flags: number): this {
    this.#endMessage();
    this.#message = this.#length;
    return this.u32(0)
      .u16(type)
      .u16(flags | NLM_F.REQUEST)
      .u32(this.#count++)
      .u32(0);
  }

  /** Gives all messages, the last with `lastFlags` added, and starts afresh. The bytes are good until the next write. */
  take(lastFlags = 0): Buffer {
    this.#endMessage();
    if (lastFlags)
      this.#view.setUint16(this.#message + 6, this.#view.getUint16(this.#message + 6, LITTLE) | lastFlags, LITTLE);
    const bytes = this.#bytes.subarray(0, this.#length);
    this.#length = this.#count = 0;
    return bytes;
  }

  u8(value: number): this {
    const at = this.#reserve(1);
    this.#view.setUint8(at, value);
    return this;
  }

  u16(value: number, little = LITTLE): this {
    const at = this.#reserve(2);
    this.#view.setUint16(at, value, little);
    return this;
  }

  u32(value: number, little = LITTLE): this {
    const at = this.#reserve(4);
    this.#view.setUint32(at, value, little);
    return this;
  }

  ip(address: Ip): this {
    if (typeof address === 'number') return this.u32(address, false);
    const at = this.#reserve(16);
    this.#view.setBigUint64(at, address >> 64n);
    this.#view.setBigUint64(at + 8, address);
    return this;
  }

  /** Bytes that `Reader.hex` kept. */
  hex(hex: string | undefined): this {
    if (hex === undefined) return this;
    const at = this.#reserve(hex.length / 2);
    this.#bytes.write(hex, at, 'hex');
    return this;
  }

  /** Starts an attribute, or anything else that begins with its own 16-bit length. Pass the result to `close`. */
  open(type?: number): number {
    const start = this.#length;
    this.u16(0);
    if (type !== undefined) this.u16(type);
    return start;
  }

  close(start: number): this {
    this.#view.setUint16(start, this.#length - start, LITTLE);
    while (this.#length % 4 !== 0) this.u8(0);
    return this;
  }

  // Each of these writes nothing for `undefined`.

  u8Attribute(type: number, value: number | undefined): this {
    return value === undefined ? this : this.u16(5).u16(type).u8(value).u8(0).u16(0);
  }

  u32Attribute(type: number, value: number | undefined): this {
    return value === undefined ? this : this.u16(8).u16(type).u32(value);
  }

  ipAttribute(type: number, address: Ip | undefined): this {
    return address === undefined
      ? this
      : this.u16(typeof address === 'number' ? 8 : 20)
          .u16(type)
          .ip(address);
  }

  textAttribute(type: number, text: string | undefined): this {
    if (text === undefined) return this;
    const start = this.open(type);
    return this.hex(Buffer.from(`${text}\0`).toString('hex')).close(start);
  }

  #endMessage(): void {
    if (this.#count > 0) this.#view.setUint32(this.#message, this.#length - this.#message, LITTLE);
  }

  #reserve(size: number): number {
    const at = this.#length;
    this.#length += size;
    if (this.#length > this.#bytes.length) {
      this.#bytes = Buffer.concat([this.#bytes], this.#length * 2);
      this.#view = new DataView(this.#bytes.buffer, this.#bytes.byteOffset);
    }
    return at;
  }
}

/**
 * Reads a receive buffer in place, by offset, since a dump may hold a million messages. To walk attributes:
 * `for (let at = start; at < end; at = reader.next(at))`, where the value is at `at + 4`.
 */
export class Reader {
  readonly bytes: Buffer;
  readonly #view: DataView;

  constructor(bytes: Buffer) {
    this.bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  u8(at: number): number {
    return this.#view.getUint8(at);
  }

  u16(at: number, little = LITTLE): number {
    return this.#view.getUint16(at, little);
  }

  u32(at: number): number {
    return this.#view.getUint32(at, LITTLE);
  }

  ip(at: number, family: number): Ip {
    if (family === AF[4]) return this.#view.getUint32(at);
    return (this.#view.getBigUint64(at) << 64n) | this.#view.getBigUint64(at + 8);
  }

  type(attribute: number): number {
    return this.u16(attribute + 2) & ATTRIBUTE_TYPE_MASK;
  }

  end(attribute: number): number {
    return attribute + this.u16(attribute);
  }

  next(attribute: number): number {
    return attribute + align(Math.max(this.u16(attribute), 4));
  }

  text(attribute: number): string {
    return this.bytes.toString('utf8', attribute + 4, this.end(attribute) - 1);
  }

  /** The whole attribute, to be sent back as it came. */
  hex(attribute: number): string {
    return this.bytes
      .toString('hex', attribute, this.end(attribute))
      .padEnd((this.next(attribute) - attribute) * 2, '0');
  }

  find(start: number, end: number, type: number): number | undefined {
    for (let at = start; at < end; at = this.next(at)) if (this.type(at) === type) return at;
    return undefined;
  }

  /** An attribute inside another. */
  nested(attribute: number | undefined, type: number): number | undefined {
    return attribute === undefined ? undefined : this.find(attribute + 4, this.end(attribute), type);
  }

  /** Calls back for each message in the first `size` bytes, with the bounds of its payload. */
  messages(size: number, visit: (type: number, start: number, end: number, flags: number) => void): void {
    for (let at = 0; at + HEADER_SIZE <= size; at += align(Math.max(this.u32(at), HEADER_SIZE))) {
      visit(this.u16(at + 4), at + HEADER_SIZE, at + this.u32(at), this.u16(at + 6));
    }
  }
}

/** Turns one message's payload into a value, or into `undefined` to leave it out. */
export type Decoder<T> = (reader: Reader, start: number, end: number) => T | undefined;

/** How a realm reads in the `extra` of a next hop or a rule: the attribute has the same number in both. */
export function realmAttribute(realm: number): string {
  const FLOW = 11;
  return new Writer().u32Attribute(FLOW, realm).take().toString('hex');
}
