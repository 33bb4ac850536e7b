/** Deckhouse's IPRuleSet. */
import * as z from 'zod';
import { boolean, cidr, integer, interfaceName, matching, objectMeta, stringMap, U32_MAX } from './fields.ts';
import { familyOfText } from './gateway.ts';
import type { FieldPath } from './problem.ts';
import { DECKHOUSE_API_VERSION } from './routing-table.ts';

export interface RangeSpec {
  readonly start: number;
  readonly end?: number | undefined;
}

/** The values that the kernel accepts in a range. The format allows a little more, which is cut to fit. */
export const KERNEL_RANGES = {
  sportRange: { start: 1, end: 65534 },
  dportRange: { start: 1, end: 65534 },
  uidRange: { start: 0, end: U32_MAX - 1 },
} as const;

function range(max: number, kernel: { start: number; end: number }): z.ZodType<RangeSpec> {
  return z.strictObject({ start: integer(0, max), end: integer(0, max).optional() }).check(({ value, issues }) => {
    const { start, end = start } = value;
    const report = (path: string[], message: string): number =>
      issues.push({ code: 'custom', path, message, input: value });
    if (start > end) report(['end'], `${end} is below start ${start}`);
    else if (start > kernel.end || end < kernel.start) {
      report(['start'], `${start} cannot be matched: the kernel takes ${kernel.start} to ${kernel.end}`);
    }
  });
}

const selectorFields = z.strictObject({
  not: boolean().optional(),
  from: z.array(cidr()).optional(),
  to: z.array(cidr()).optional(),
  tos: matching(/^0[xX][0-9a-fA-F]{1,2}$/, 'hexadecimal, such as 0x10').optional(),
  fwMark: matching(
    /^0[xX][0-9a-fA-F]{1,8}(\/0[xX][0-9a-fA-F]{1,8})?$/,
    'hexadecimal, such as 0x2a or 0x2a/0xff',
  ).optional(),
  iif: interfaceName().optional(),
  oif: interfaceName().optional(),
  ipProto: integer(0, 255).optional(),
  sportRange: range(65535, KERNEL_RANGES.sportRange).optional(),
  dportRange: range(65535, KERNEL_RANGES.dportRange).optional(),
  uidRange: range(U32_MAX, KERNEL_RANGES.uidRange).optional(),
});

export type SelectorsSpec = z.infer<typeof selectorFields>;

/** One kernel rule is made for each pair of a `from` and a `to`, so a short text could ask for millions. */
export const MAX_PAIRS = 10_000;

function checkSelectors(selectors: SelectorsSpec, report: (path: FieldPath, message: string) => void): void {
  const { not, from = [], to = [], tos, ...others } = selectors;
  if (from.length + to.length === 0 && [tos, ...Object.values<unknown>(others)].every((value) => value === undefined)) {
    report([], 'needs at least one selector besides not');
  }
  if (not && (from.length > 1 || to.length > 1)) {
    report(
      ['not'],
      'cannot be used with several prefixes: each would get its own rule, and together they match everything',
    );
  }
  if (from.length * to.length > MAX_PAIRS) {
    report([], `makes ${from.length * to.length} rules, one for each pair of from and to: the limit is ${MAX_PAIRS}`);
  }
  for (const [field, prefixes, otherField, partners] of [
    ['from', from, 'to', to],
    ['to', to, 'from', from],
  ] as const) {
    const families = new Set(partners.map(familyOfText));
    prefixes.forEach((prefix, index) => {
      const family = familyOfText(prefix);
      if (families.size === 0 || families.has(family)) return;
      report([field, index], `${prefix} is IPv${family}, but ${otherField} has no IPv${family} prefix`);
    });
  }
  const prefixes = [...from, ...to];
  const onlyIpv6 = prefixes.length > 0 && prefixes.every((prefix) => familyOfText(prefix) === 6);
  const usable = onlyIpv6 ? 0xfc : 0x1c;
  if (tos !== undefined && (Number(tos) & ~usable) !== 0) {
    report(
      ['tos'],
      `${tos} cannot be matched: an IPv${onlyIpv6 ? 6 : 4} rule may use only the bits 0x${usable.toString(16)}`,
    );
  }
}

export const ruleEntry = z.strictObject({
  priority: integer(0, U32_MAX),
  selectors: selectorFields.check(({ value, issues }) =>
    checkSelectors(value, (path, message) => issues.push({ code: 'custom', path: [...path], message, input: value })),
  ),
  actions: z.strictObject({
    lookup: z
      .strictObject({ ipRoutingTableID: integer(1, U32_MAX).optional(), routingTableName: z.string().optional() })
      .refine(
        (lookup) => (lookup.ipRoutingTableID === undefined) !== (lookup.routingTableName === undefined),
        'needs exactly one of ipRoutingTableID and routingTableName',
      ),
  }),
});

export type RuleSpec = z.infer<typeof ruleEntry>;

export const ipRuleSetSchema = z.strictObject({
  apiVersion: z.literal(DECKHOUSE_API_VERSION),
  kind: z.literal('IPRuleSet'),
  metadata: objectMeta,
  spec: z.strictObject({
    nodeSelector: stringMap(),
    rules: z
      .array(ruleEntry)
      .min(1, 'must list at least one rule: to remove them all, remove the IPRuleSet or run cleanup'),
  }),
  status: z.unknown().optional(),
});

export type IPRuleSet = z.infer<typeof ipRuleSetSchema>;
