/** IP addresses and prefixes, between text and numbers. */

/** An IPv4 address is a number and an IPv6 address a bigint, so `===` compares them and `typeof` gives the family. */
export type Ip = number | bigint;
export type Family = 4 | 6;

export interface Prefix {
  readonly address: Ip;
  readonly length: number;
}

const DOT = 0x2e;
const ZERO = 0x30;

export function familyOf(address: Ip): Family {
  return typeof address === 'number' ? 4 : 6;
}

export function bitsOf(address: Ip): 32 | 128 {
  return typeof address === 'number' ? 32 : 128;
}

export function defaultPrefix(family: Family): Prefix {
  return { address: family === 4 ? 0 : 0n, length: 0 };
}

/** Leading zeros are refused: some programs read `010` as 8, and others as 10. */
function parseIpv4(text: string, end: number): number | undefined {
  let address = 0;
  let octet = -1;
  let dots = 0;
  for (let i = 0; i < end; i++) {
    const code = text.charCodeAt(i);
    if (code === DOT) {
      if (octet < 0) return undefined;
      address = address * 256 + octet;
      octet = -1;
      dots++;
    } else {
      const digit = code - ZERO;
      if (digit < 0 || digit > 9 || octet === 0) return undefined;
      octet = octet < 0 ? digit : octet * 10 + digit;
      if (octet > 255) return undefined;
    }
  }
  return dots === 3 && octet >= 0 ? address * 256 + octet : undefined;
}

function parseIpv6(text: string): bigint | undefined {
  let hex = text;
  if (text.includes('.')) {
    const start = text.lastIndexOf(':') + 1;
    const tail = parseIpv4(text.slice(start), text.length - start);
    if (tail === undefined) return undefined;
    hex = `${text.slice(0, start)}${(tail >>> 16).toString(16)}:${(tail & 0xffff).toString(16)}`;
  }
  const [left = [], right, excess] = hex.split('::').map((half) => (half === '' ? [] : half.split(':')));
  const missing = 8 - left.length - (right?.length ?? 0);
  if (excess || (right ? missing < 1 : missing !== 0)) return undefined;
  const groups = [...left, ...Array<string>(missing).fill('0'), ...(right ?? [])];
  if (!groups.every((group) => /^[0-9a-f]{1,4}$/i.test(group))) return undefined;
  return BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`);
}

export function parseIp(text: string): Ip | undefined {
  return parseIpv4(text, text.length) ?? (text.includes(':') ? parseIpv6(text) : undefined);
}

/** An address as a socket reports it: IPv4 may be mapped into IPv6, and a link-local one has its zone. */
export function parsePeerAddress(text: string): Ip | undefined {
  return parseIp(text.replace(/%.*/, '').replace(/^::ffff:(?=\d+\.)/i, ''));
}

/** Reads `address/length`, or a bare address as a prefix of full length. Host bits are kept. */
export function parsePrefix(text: string): Prefix | undefined {
  const slash = text.indexOf('/');
  const end = slash < 0 ? text.length : slash;
  const address = parseIpv4(text, end) ?? parseIp(text.slice(0, end));
  if (address === undefined) return undefined;
  if (slash < 0) return { address, length: bitsOf(address) };
  let length = slash + 1 < text.length ? 0 : Infinity;
  for (let i = slash + 1; i < text.length; i++) {
    const digit = text.charCodeAt(i) - ZERO;
    length = digit >= 0 && digit <= 9 ? length * 10 + digit : Infinity;
  }
  return length <= bitsOf(address) ? { address, length } : undefined;
}

/** The address with all but its first `length` bits cleared. */
export function maskIp(address: Ip, length: number): Ip {
  if (typeof address === 'number') return length === 0 ? 0 : (address & (-1 << (32 - length))) >>> 0;
  const hostBits = BigInt(128 - length);
  return (address >> hostBits) << hostBits;
}

export function networkOf({ address, length }: Prefix): Prefix {
  return { address: maskIp(address, length), length };
}

export function contains(prefix: Prefix, address: Ip): boolean {
  return maskIp(address, Math.min(prefix.length, bitsOf(address))) === maskIp(prefix.address, prefix.length);
}

export function isIpv6LinkLocal(address: Ip): boolean {
  return typeof address === 'bigint' && address >> 118n === 0x3fan;
}

/** The canonical text: for IPv6 that of RFC 5952. */
export function formatIp(address: Ip): string {
  if (typeof address === 'number') {
    return `${address >>> 24}.${(address >>> 16) & 255}.${(address >>> 8) & 255}.${address & 255}`;
  }
  const groups = address
    .toString(16)
    .padStart(32, '0')
    .replace(/.{4}(?!$)/g, '$&:');
  return new URL(`http://[${groups}]`).hostname.slice(1, -1);
}

export function formatPrefix({ address, length }: Prefix): string {
  return `${formatIp(address)}/${length}`;
}

/** As in a URL: an IPv6 address is in brackets before a port. */
export function joinPort(host: string, port: number | undefined): string {
  return port === undefined ? host : `${host.includes(':') ? `[${host}]` : host}:${port}`;
}
