/** What `kubectl explain` says of a rule, and which checks go with each field. */
import { KERNEL_RANGES, type RangeSpec, type RuleSpec, type SelectorsSpec } from '../ip-rule-set.ts';
import { INTERFACE_NAME, LISTED_PREFIX } from './field-checks.ts';
import type { Described, Notes } from './openapi.ts';
import { LOOKUP_CHECKS, MAX_PREFIXES, MAX_RULES, rangeChecks, SELECTORS_CHECKS } from './rule-checks.ts';

function prefixes(side: string): Described<string[]> {
  return {
    description: `Up to ${MAX_PREFIXES} prefixes, one of which must hold the ${side} address. Absent means any.`,
    checks: { maxItems: MAX_PREFIXES },
    items: { description: 'An IPv4 or IPv6 prefix with no host bits set.', checks: LISTED_PREFIX },
  };
}

function range(field: keyof typeof KERNEL_RANGES, subject: string): Described<RangeSpec> {
  const { start, end } = KERNEL_RANGES[field];
  return {
    description: `The ${subject} to match. The kernel takes ${start} to ${end}, and a wider range is cut to fit.`,
    checks: rangeChecks(KERNEL_RANGES[field]),
    fields: {
      start: { description: 'The first value of the range.' },
      end: { description: 'The last value of the range. Without it, only start matches.' },
    },
  };
}

const SELECTORS: Described<SelectorsSpec> = {
  description:
    'What a packet must match: all that is given, and at least one field besides not. ' +
    'One kernel rule is made for each pair of a from and a to of the same family.',
  checks: SELECTORS_CHECKS,
  fields: {
    not: {
      description: 'Inverts the match. It cannot be used with several prefixes in from or in to.',
      keywords: { default: false },
    },
    from: prefixes('source'),
    to: prefixes('destination'),
    tos: {
      description: 'The type of service in hexadecimal, within the bits 0x1c for IPv4 and 0xfc for IPv6.',
      checks: { maxLength: 4 },
    },
    fwMark: { description: 'The firewall mark in hexadecimal, with an optional mask: 0x2a or 0x2a/0xff.' },
    iif: {
      description:
        "The interface that the packet came in on, which need not exist yet. lo means the node's own packets.",
      checks: INTERFACE_NAME,
    },
    oif: {
      description: 'The interface that the sending socket is bound to, which need not exist yet.',
      checks: INTERFACE_NAME,
    },
    ipProto: { description: 'The IP protocol number, such as 6 for TCP or 17 for UDP.' },
    sportRange: range('sportRange', 'source ports'),
    dportRange: range('dportRange', 'destination ports'),
    uidRange: range('uidRange', 'user IDs of local senders'),
  },
};

export const RULE_NOTES: Notes<RuleSpec> = {
  description: 'One rule: the packets that it selects are routed by its table.',
  fields: {
    priority: { description: "Lower priorities are tried first. The main table's rule has 32766." },
    selectors: SELECTORS,
    actions: {
      description: 'What to do with a packet that matches.',
      fields: {
        lookup: {
          description: 'The table to route by. Where it has no route for the packet, the next rule is tried.',
          checks: LOOKUP_CHECKS,
          fields: {
            ipRoutingTableID: { description: "The kernel's number for the table. 254 is the main table." },
            routingTableName: { description: 'The name of a RoutingTable, in place of ipRoutingTableID.' },
          },
        },
      },
    },
  },
};

export const RULES_NOTES: Described<RuleSpec[]> = {
  description: `The rules, from 1 to ${MAX_RULES}.`,
  checks: { maxItems: MAX_RULES },
  items: RULE_NOTES,
};

const { actions } = RULE_NOTES.fields;

/** On a node's object the table's name has been resolved, which leaves nothing to choose between. */
export const NODE_RULE_NOTES: Notes<RuleSpec> = {
  ...RULE_NOTES,
  fields: {
    ...RULE_NOTES.fields,
    actions: { ...actions, fields: { lookup: { ...actions.fields.lookup, checks: {} } } },
  },
};
