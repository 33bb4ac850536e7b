/** The forms that annotations' values take. */
import { quote } from '../../api/fields.ts';
import { formatPrefix, networkOf, parsePrefix, type Prefix } from '../../api/ip.ts';
import { DNS_NAME } from '../admission.ts';

export interface Form<Value> {
  /** Reads on from "must be". */
  readonly expected: string;
  /** Gets the text without its outer whitespace, and gives undefined if it is malformed. */
  read(text: string): Value | undefined;
}

const INT_MAX = 2_147_483_647;
const MAX_REWRITE_LENGTH = 1024;
const MAX_ALLOWLIST_ITEMS = 4096;
const MICROSECONDS = new Map(Object.entries({ us: 1, ms: 1e3, s: 1e6, m: 6e7, h: 3.6e9, d: 8.64e10 }));

export function word<const Word extends string>(words: readonly Word[]): Form<Word> {
  return {
    expected: `one of ${words.join(', ')}`,
    read: (text) => words.find((each) => each.toLowerCase() === text.toLowerCase()),
  };
}

export function count(min: number): Form<number> {
  return {
    expected: `a whole number from ${min} to ${INT_MAX}`,
    read: (text) =>
      /^\+?\d+$/.test(text) && Number(text) >= min && Number(text) <= INT_MAX ? Number(text) : undefined,
  };
}

export const SWITCH: Form<boolean> = {
  expected: 'true or false',
  read: (text) => (/^(?:1|t|true)$/i.test(text) ? true : /^(?:0|f|false)$/i.test(text) ? false : undefined),
};

/** In whole milliseconds. */
export const TIME: Form<number> = {
  expected: 'a whole number above 0 with one of the units us, ms, s, m, h and d, such as 90s',
  read(text) {
    const [, amount, unit = 'ms'] = /^([1-9]\d*)([a-z]+)?$/.exec(text.toLowerCase()) ?? [];
    const factor = MICROSECONDS.get(unit);
    return amount && factor ? Math.min(Math.ceil((Number(amount) * factor) / 1000), INT_MAX) : undefined;
  },
};

export const COOKIE_NAME: Form<string> = {
  expected: 'at most 256 letters, digits, _ and -',
  read: (text) => (/^[-\w]{1,256}$/.test(text) ? text : undefined),
};

export const SERVER_NAME: Form<string> = {
  expected: 'a DNS name',
  read: (text) => (DNS_NAME.test(text.toLowerCase()) ? text.toLowerCase() : undefined),
};

export const HSTS: Form<string> = {
  expected: 'max-age=SECONDS, with ;includeSubDomains and ;preload if wanted',
  read(text) {
    const directives = new Set(text.split(';').map((directive) => directive.trim().toLowerCase()));
    directives.delete('');
    const flags = ['includeSubDomains', 'preload'].filter((flag) => directives.delete(flag.toLowerCase()));
    const seconds = /^max-age\s*=\s*("?)(\d{1,20})\1$/.exec([...directives].join(';'))?.[2];
    return seconds === undefined ? undefined : [`max-age=${BigInt(seconds)}`, ...flags].join(';');
  },
};

function percentEncoded(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** What RFC 3986 does not allow in a path is percent-encoded. */
export const REWRITE_TARGET: Form<string> = {
  expected: `a path that starts with /, of at most ${MAX_REWRITE_LENGTH} characters once it is percent-encoded`,
  read(text) {
    if (!text.startsWith('/') || text.length > MAX_REWRITE_LENGTH) return undefined;
    const path = text.replace(/%(?![\da-fA-F]{2})|[^-\w.~!$&'()*+,;=:@/%]+/g, percentEncoded);
    return path.length > MAX_REWRITE_LENGTH ? undefined : path;
  },
};

/** A client that comes over IPv4 is seen as IPv4, also on an IPv6 socket. */
function unmapped(prefix: Prefix): Prefix {
  const { address, length } = prefix;
  if (typeof address === 'number' || address >> 32n !== 0xffffn || length < 96) return prefix;
  return { address: Number(address & 0xffff_ffffn), length: length - 96 };
}

/** Unlike the forms above it is never absent: a slip must not open a route to everyone. */
export function readAllowlist(text: string): { prefixes: Prefix[]; problem?: string } {
  const items = text.trim().split(/\s+/, MAX_ALLOWLIST_ITEMS + 1);
  if (items.length > MAX_ALLOWLIST_ITEMS) {
    return { prefixes: [], problem: `is over the limit of ${MAX_ALLOWLIST_ITEMS} items, so it admits nobody` };
  }
  const networks = new Map<string, Prefix>();
  const bad: string[] = [];
  for (const item of items) {
    const prefix = parsePrefix(item);
    const network = prefix && networkOf(unmapped(prefix));
    if (network) networks.set(formatPrefix(network), network);
    else bad.push(item);
  }
  const prefixes = [...networks.values()];
  if (bad.length === 0) return { prefixes };
  const shown = bad.slice(0, 3).map(quote).join(', ') + (bad.length > 3 ? ` and ${bad.length - 3} more` : '');
  const outcome = prefixes.length > 0 ? 'only its other items are admitted' : 'it admits nobody';
  return { prefixes, problem: `must be IP addresses and prefixes with spaces between them, not ${shown}: ${outcome}` };
}
