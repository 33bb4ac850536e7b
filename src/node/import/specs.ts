/** A kernel entry as a manifest has it, with defaults left out, and what keeps one from being written exactly. */
import type * as z from 'zod';
import { U32_MAX } from '../../api/fields.ts';
import { defaultPrefix, familyOf, formatIp, formatPrefix } from '../../api/ip.ts';
import { ruleEntry, type RangeSpec, type RuleSpec, type SelectorsSpec } from '../../api/ip-rule-set.ts';
import { routeEntry, type NextHopSpec, type RouteSpec } from '../../api/routing-table.ts';
import { LOOKUP, SCOPES, type NextHop, type Range, type Route, type Rule } from '../../netlink/entries.ts';
import { DEFAULT_METRIC, hex } from '../describe.ts';
import { hasGateway } from '../plan/routes.ts';

const REFUSING_TYPES = ['blackhole', 'unreachable', 'prohibit', 'throw'] as const;

function hopSpec({ gateway, dev, onLink, weight }: NextHop): NextHopSpec {
  return {
    gateway: gateway === undefined ? undefined : formatIp(gateway),
    dev,
    onLink: onLink || undefined,
    weight: weight === 1 ? undefined : weight,
  };
}

export function routeSpec(route: Route): RouteSpec {
  const hops = route.nextHops.map(hopSpec);
  const only = hops.length === 1 ? hops[0] : undefined;
  return {
    destination: formatPrefix(route),
    type: REFUSING_TYPES.find((type) => type === route.type),
    gateway: only?.gateway,
    dev: only?.dev,
    onLink: only?.onLink,
    source: route.source === undefined ? undefined : formatIp(route.source),
    metric: route.metric === DEFAULT_METRIC[familyOf(route.address)] ? undefined : route.metric,
    mtu: route.mtu,
    nextHops: hops.length > 1 ? hops : undefined,
  };
}

function rangeSpec(range: Range | undefined): RangeSpec | undefined {
  return range && { start: range.start, end: range.end === range.start ? undefined : range.end };
}

/** With no prefix a rule would be written for both families, so it gets its own family's `/0`. */
export function selectorsSpec(rule: Rule): SelectorsSpec {
  const { mark, to, from = to ? undefined : defaultPrefix(rule.family) } = rule;
  return {
    not: rule.not,
    from: from && [formatPrefix(from)],
    to: to && [formatPrefix(to)],
    iif: rule.iif,
    oif: rule.oif,
    fwMark: mark && (mark.mask === U32_MAX ? hex(mark.value) : `${hex(mark.value)}/${hex(mark.mask)}`),
    tos: rule.tos === undefined ? undefined : hex(rule.tos),
    ipProto: rule.ipProto,
    sportRange: rangeSpec(rule.sport),
    dportRange: rangeSpec(rule.dport),
    uidRange: rangeSpec(rule.uid),
  };
}

/** Only the field is named, so that like entries are counted together. */
function refusedField(schema: z.ZodType, spec: RouteSpec | RuleSpec): string | undefined {
  const issue = schema.safeParse(spec).error?.issues[0];
  return issue && `such a value of ${issue.path.findLast((key) => typeof key === 'string') ?? 'gateway'}`;
}

/** What the route has that a RoutingTable cannot say. */
export function routeExcess(route: Route): string | undefined {
  const { type, rare, nextHops, address } = route;
  if (type !== 'unicast' && !REFUSING_TYPES.some((each) => each === type)) return `the type ${type}`;
  if (rare?.from) return 'a source prefix';
  if (rare?.tos) return "a route's tos";
  if (rare?.otherMetrics) return 'a locked mtu, advmss, initcwnd or the like';
  if (rare?.extra) return 'a nexthop object, an expiry or a preference';
  if (nextHops.some(({ extra }) => extra !== undefined)) return 'a realm or an encapsulation';
  if (nextHops.some(({ gateway = address }) => familyOf(gateway) !== familyOf(address)))
    return 'a gateway of the other family';
  const onTheLink = familyOf(address) === 4 && type === 'unicast' && !hasGateway(route);
  if (route.scope !== (onTheLink ? SCOPES.link : SCOPES.global)) return 'an unusual scope';
  return refusedField(routeEntry, routeSpec(route));
}

/** What the rule has that an IPRuleSet cannot say. */
export function ruleExcess(rule: Rule): string | undefined {
  if (rule.action !== LOOKUP) return 'an action other than lookup';
  if (rule.suppressPrefixLength !== undefined) return 'suppress_prefixlength';
  if (rule.extra !== undefined) return 'l3mdev, a realm, dscp or the like';
  if (rule.uid?.end === U32_MAX) return 'such a value of uidRange';
  const actions = { lookup: { ipRoutingTableID: rule.table } };
  return refusedField(ruleEntry, { priority: rule.priority, selectors: selectorsSpec(rule), actions });
}
