/** The checks of `ip-rule-set.ts` that span several fields, as the API server makes them. */
import { MAX_PAIRS } from '../ip-rule-set.ts';
import { isIpv6, isTrue, valueOr } from './field-checks.ts';
import type { CelRule, Checks } from './openapi.ts';

/** The product of these two is about as many prefixes as the cost limit lets one CEL rule parse. */
export const MAX_RULES = 1000;
export const MAX_PREFIXES = 200;

export function rangeChecks(kernel: { readonly start: number; readonly end: number }): Checks {
  return {
    rules: [
      { rule: '!has(self.end) || self.start <= self.end', message: 'must not be below start', fieldPath: '.end' },
      {
        rule: `self.start <= ${kernel.end} && ${valueOr('self.end', 'self.start')} >= ${kernel.start}`,
        message: `cannot be matched: the kernel takes ${kernel.start} to ${kernel.end}`,
      },
    ],
  };
}

const [FROM_COUNT, TO_COUNT] = ['(has(self.from) ? size(self.from) : 0)', '(has(self.to) ? size(self.to) : 0)'];
const OTHER_SELECTORS = ['tos', 'fwMark', 'iif', 'oif', 'ipProto', 'sportRange', 'dportRange', 'uidRange'];

function onBothSidesOrNeither(family: string, test: string): CelRule {
  return {
    rule: `${FROM_COUNT} * ${TO_COUNT} == 0 || self.from.exists(p, ${test}) == self.to.exists(p, ${test})`,
    message: `from and to must both have an ${family} prefix, or neither`,
  };
}

const ONLY_IPV6 = [
  `${FROM_COUNT} + ${TO_COUNT} > 0`,
  ...['self.from', 'self.to'].map((list) => `(!has(${list}) || ${list}.all(p, ${isIpv6('p')}))`),
].join(' && ');

export const SELECTORS_CHECKS: Checks = {
  rules: [
    {
      rule: [`${FROM_COUNT} + ${TO_COUNT} > 0`, ...OTHER_SELECTORS.map((field) => `has(self.${field})`)].join(' || '),
      message: 'needs at least one selector besides not',
    },
    {
      rule: `!${isTrue('self.not')} || ${FROM_COUNT} <= 1 && ${TO_COUNT} <= 1`,
      message: 'cannot be used with several prefixes: each would get its own rule, and together they match everything',
      fieldPath: '.not',
    },
    {
      rule: `${FROM_COUNT} * ${TO_COUNT} <= ${MAX_PAIRS}`,
      message: `makes one rule for each pair of from and to: the limit is ${MAX_PAIRS}`,
    },
    onBothSidesOrNeither('IPv4', `!${isIpv6('p')}`),
    onBothSidesOrNeither('IPv6', isIpv6('p')),
    {
      rule: `!has(self.tos) || self.tos.matches('[048cC]$') && (self.tos.matches('[xX][01]?.$') || ${ONLY_IPV6})`,
      message: 'cannot be matched: an IPv4 rule may use only the bits 0x1c, and an IPv6 rule 0xfc',
      fieldPath: '.tos',
    },
  ],
};

export const LOOKUP_CHECKS: Checks = {
  rules: [
    {
      rule: 'has(self.ipRoutingTableID) != has(self.routingTableName)',
      message: 'needs exactly one of ipRoutingTableID and routingTableName',
    },
  ],
};
