/**
 * The fields that schemas are made of. Manifests reach a schema with every scalar as text, and the field decides
 * what it is: `table: "100"` and `table: 100` are the same number, and the label `version: 1.10` keeps its zero.
 * Real numbers and booleans, as an API server sends them, pass as they are.
 */
import * as z from 'zod';
import { formatPrefix, maskIp, networkOf, parseIp, parsePrefix } from './ip.ts';

export const U32_MAX = 0xffff_ffff;

const BOOLEANS = new Map([
  ...['true', 'yes', 'on', 'y'].map((word) => [word, true] as const),
  ...['false', 'no', 'off', 'n'].map((word) => [word, false] as const),
]);

/** A value as an error message shows it: short, and on one line. */
export function quote(value: unknown): string {
  if (Array.isArray(value)) return 'a list';
  if (typeof value === 'object' && value !== null) return 'a mapping';
  // A key that is indented wrongly becomes part of the value above it.
  const text = String(value).replace(/(PRIVATE KEY-----).+/s, '$1…');
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** The message for a value that is there but wrong. An absent one gets the common message for a missing field. */
export function expected(what: string): (issue: { readonly input?: unknown }) => string | undefined {
  return ({ input }) => (input === undefined ? undefined : `must be ${what}, not ${quote(input)}`);
}

/** Decimal or `0x` hexadecimal. A leading zero stays text, and so fails: YAML 1.1 reads `010` as 8, YAML 1.2 as 10. */
function toInteger(value: unknown): unknown {
  return typeof value === 'string' && /^(?:[-+]?(?:0|[1-9]\d*)(?:\.0+)?|0x[\da-f]+)$/i.test(value)
    ? Number(value)
    : value;
}

export function integer(min: number, max: number): z.ZodType<number> {
  const error = (issue: { readonly input?: unknown }): string | undefined => {
    const zero = typeof issue.input === 'string' && /^0\d+$/.test(issue.input) ? ' with no leading zero' : '';
    return expected(`a whole number from ${min} to ${max}${zero}`)(issue);
  };
  return z.preprocess(toInteger, z.int({ error, abort: true }).min(min, { error }).max(max, { error }));
}

/** Also YAML 1.1's `yes`, `no`, `on` and `off`, which Kubernetes and ipruler both read. */
export function boolean(): z.ZodType<boolean> {
  return z.preprocess(
    (value) => (typeof value === 'string' ? (BOOLEANS.get(value.toLowerCase()) ?? value) : value),
    z.boolean({ error: expected('true or false') }),
  );
}

/** One of some words, in any letter case. The result is spelt as in `words`. */
export function oneOf<const Word extends string>(words: readonly [Word, ...Word[]]): z.ZodType<Word> {
  const spelling = new Map(words.map((word) => [word.toLowerCase(), word]));
  return z.preprocess(
    (value) => (typeof value === 'string' ? (spelling.get(value.toLowerCase()) ?? value) : value),
    z.enum(words, { error: expected(`one of ${words.join(', ')}`) }),
  );
}

export function matching(pattern: RegExp, what: string): z.ZodString {
  return z.string().regex(pattern, { error: expected(what) });
}

/** Text that `problemOf` has nothing against. */
export function checkedText(problemOf: (text: string) => string | undefined): z.ZodString {
  return z.string().check(({ value, issues }) => {
    const message = problemOf(value);
    if (message !== undefined) issues.push({ code: 'custom', message, input: value });
  });
}

export function ipAddress(): z.ZodString {
  return checkedText((text) => (parseIp(text) === undefined ? `must be an IP address, not ${quote(text)}` : undefined));
}

/** A network in CIDR notation. Host bits are refused, since they are as often a wrong length as a wrong address. */
export function cidr(): z.ZodString {
  return checkedText((text) => {
    const prefix = parsePrefix(text);
    if (!prefix) return `must be a prefix such as 192.0.2.0/24, 0.0.0.0/0 or 2001:db8::/32, not ${quote(text)}`;
    if (!text.includes('/')) return `needs a prefix length: write ${formatPrefix(prefix)} for this one address`;
    if (maskIp(prefix.address, prefix.length) === prefix.address) return undefined;
    return `${text} has host bits set: the network is ${formatPrefix(networkOf(prefix))}`;
  });
}

export function interfaceName(): z.ZodString {
  return checkedText((text) =>
    /^[^\s\\/\p{Cc}]+$/u.test(text) && Buffer.byteLength(text) <= 15 && text !== '.' && text !== '..'
      ? undefined
      : `must be an interface name of 1 to 15 bytes with no spaces or slashes, not ${quote(text)}`,
  );
}

export function stringMap(): z.ZodRecord<z.ZodString, z.ZodString> {
  return z.record(z.string(), z.string());
}

/** Fields that every Kubernetes object may carry, as `kubectl get -o yaml` prints them. */
export const objectMeta = z.strictObject({
  name: matching(
    /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/,
    'a name of at most 253 lower-case letters, digits, dashes and dots',
  ),
  namespace: matching(
    /^([a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?)?$/,
    'at most 63 lower-case letters, digits and dashes',
  ).optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: integer(0, Number.MAX_SAFE_INTEGER).optional(),
  creationTimestamp: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  deletionGracePeriodSeconds: z.unknown().optional(),
  generateName: z.string().optional(),
  selfLink: z.string().optional(),
  labels: stringMap().optional(),
  annotations: stringMap().optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.unknown().optional(),
  managedFields: z.unknown().optional(),
});

export type ObjectMeta = z.infer<typeof objectMeta>;
