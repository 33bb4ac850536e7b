/** The kernel tells what a lookup found, but not which rule led there. That follows from the rules in their order. */
import { contains, familyOf, type Prefix } from '../../api/ip.ts';
import { GOTO, LOOKUP, NOP, PROTOCOLS, TABLES, type Range, type Route, type Rule } from '../../netlink/entries.ts';
import { Reader } from '../../netlink/message.ts';
import type { Flow } from '../../netlink/route-lookup.ts';

/** The actions that end a lookup with an error. */
export const REFUSALS: Readonly<Partial<Record<number, 'blackhole' | 'unreachable' | 'prohibit'>>> = {
  6: 'blackhole',
  7: 'unreachable',
  8: 'prohibit',
};

/** Tunnel ID, VRF, DSCP and flow label. A plain packet has 0 for each. */
const RARE_SELECTORS = [12, 19, 25, 26];

function needsRarePacket({ extra = '' }: Rule): boolean {
  const reader = new Reader(Buffer.from(extra, 'hex'));
  return RARE_SELECTORS.some((type) => {
    const at = reader.find(0, reader.bytes.length, type);
    return at !== undefined && reader.bytes.subarray(at + 4, reader.end(at)).some((byte) => byte !== 0);
  });
}

/** A packet with no source yet is from 0.0.0.0 in IPv4, but in IPv6 it is in no prefix at all. */
export function isFrom(prefix: Prefix | undefined, { from, to }: Flow): boolean {
  const source = from ?? (familyOf(to) === 4 ? 0 : undefined);
  return !prefix || (source !== undefined && contains(prefix, source));
}

function selects(rule: Rule, flow: Flow & { readonly tos?: number }): boolean {
  const ranges: [Range | undefined, number][] = [
    [rule.sport, flow.sport],
    [rule.dport, flow.dport],
    [rule.uid, flow.uid],
  ];
  const matches =
    isFrom(rule.from, flow) &&
    (!rule.to || contains(rule.to, flow.to)) &&
    ranges.every(([range, value]) => !range || (range.start <= value && value <= range.end)) &&
    (rule.ipProto ?? flow.ipProto) === flow.ipProto &&
    (rule.iif ?? 'lo') === 'lo' &&
    rule.oif === undefined &&
    (!rule.tos || rule.tos === flow.tos) &&
    !(rule.mark && rule.mark.value & rule.mark.mask) &&
    !needsRarePacket(rule);
  return matches !== (rule.not ?? false);
}

/** The rules that would look the packet up or refuse it, in order, if none of their tables had a route for it. */
export function rulesMet(all: readonly Rule[], flow: Parameters<typeof selects>[1]): Rule[] {
  const rules = all.filter(({ family }) => family === familyOf(flow.to));
  const met = [];
  let resumeAt = 0;
  for (const rule of rules) {
    if (rule.priority < resumeAt || rule.action === NOP || !selects(rule, flow)) continue;
    if (rule.action === LOOKUP) met.push(rule);
    else if (rule.action !== GOTO) return [...met, rule];
    // A jump to a priority that no rule has is passed over.
    else if (rules.some(({ priority }) => priority === rule.goto)) resumeAt = rule.goto ?? 0;
  }
  return met;
}

export function suppresses({ suppressPrefixLength = -1 }: Rule, { length }: Route): boolean {
  return length <= suppressPrefixLength;
}

/** A table gives every rule the same route for one packet, so the first rule that would accept the route found it. */
export function ruleThatFound(rules: readonly Rule[], flow: Flow, route: Route): Rule | undefined {
  return rulesMet(rules, flow).find(
    (rule) => rule.action === LOOKUP && rule.table === route.table && !suppresses(rule, route),
  );
}

/** Until IPv4's rules are first changed, the local and main tables are one, and the kernel calls it main. */
export function unmerged(rules: readonly Rule[], route: Route): Route {
  const own = rules.filter(({ family }) => family === 4);
  const areUntouched = own.length === 3 && own.every(({ protocol }) => protocol === PROTOCOLS.kernel);
  const isMerged = areUntouched && familyOf(route.address) === 4 && route.table === TABLES.main;
  return isMerged && (route.type === 'local' || route.type === 'broadcast') ? { ...route, table: TABLES.local } : route;
}
