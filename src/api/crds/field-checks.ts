/**
 * The checks of `fields.ts`, as the API server makes them. It refuses a CRD in which one CEL rule could cost over ten
 * million, counting every list and text as full. So texts have a `maxLength`, and patterns, which are free, stand in
 * for CEL where a value can occur a million times.
 */
import type { CelRule, Checks } from './openapi.ts';

const OCTET = '(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])';

/** CEL for whether an address or prefix is IPv6. */
export function isIpv6(text: string): string {
  return `${text}.contains(':')`;
}

/** CEL for whether a boolean field is there and true. */
export function isTrue(field: string): string {
  return `(has(${field}) && ${field})`;
}

/** CEL for a field's value, or `fallback` where it is absent. The cost estimator loses its bounds in `orValue`. */
export function valueOr(field: string, fallback: string): string {
  return `(has(${field}) ? ${field} : ${fallback})`;
}

/** CEL for a test of a list's first items, for where a test of them all would cost too much. */
export function forFirst(count: number, list: string, index: string, test: string): string {
  const indices = Array.from({ length: count }, (_, each) => each).join(',');
  return `[${indices}].all(${index}, ${index} >= size(${list}) || ${test})`;
}

/** The server's `ipv4` format lets leading zeros through, and CEL's `isIP` refuses IPv4 that is mapped into IPv6. */
export const ADDRESS: Checks = {
  maxLength: 45,
  anyOf: [{ format: 'ipv4', pattern: `^(${OCTET}\\.){3}${OCTET}$` }, { format: 'ipv6' }],
};

const PREFIX_MESSAGE = 'must be a prefix with no host bits set, such as 192.0.2.0/24, 0.0.0.0/0 or 2001:db8::/32';

/** The cheapest form, for lists within lists. Text that is no prefix fails in `cidr`, which says why. */
export const LISTED_PREFIX: Checks = {
  maxLength: 43,
  rules: [{ rule: 'cidr(self) == cidr(self).masked()', message: PREFIX_MESSAGE }],
};

/** CEL refuses `::ffff:0:0/96`, which hosts do route. With a group's top bit cleared, host bits stay host bits. */
const UNMAPPED = "self.lowerAscii().replace('ffff:', '7fff:')";

export const PREFIX: Checks = {
  maxLength: 49,
  rules: [{ rule: `isCIDR(${UNMAPPED}) && cidr(${UNMAPPED}) == cidr(${UNMAPPED}).masked()`, message: PREFIX_MESSAGE }],
};

/** `maxLength` counts characters, so `fitsInterfaceName` has to count the bytes. */
export const INTERFACE_CHARACTERS: Checks = {
  maxLength: 15,
  pattern: String.raw`^[^\p{Z}\p{Cc}\x{FEFF}\\/]+$`,
  not: { enum: ['.', '..'] },
};

export function fitsInterfaceName(text: string): string {
  return `size(bytes(${text})) <= 15`;
}

export const INTERFACE_NAME: Checks = {
  ...INTERFACE_CHARACTERS,
  rules: [{ rule: fitsInterfaceName('self'), message: 'must be an interface name of at most 15 bytes' }],
};

export const IMMUTABLE: CelRule = { rule: 'self == oldSelf', message: 'cannot be changed' };
