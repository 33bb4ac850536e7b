/** The checks of `routing-table.ts` that span several fields or routes, as the API server makes them. */
import { fitsInterfaceName, forFirst, isIpv6, isTrue, valueOr } from './field-checks.ts';
import type { CelRule, Checks, OpenApi } from './openapi.ts';

/** Leaves a rule a cost of 1,000 for each route, and 7 for each next hop. */
export const MAX_ROUTES = 10_000;
/** How many of a route's next hops are checked for repeats, and for the bytes in their dev. */
const READ_HOPS = 8;
/** A bad gateway is refused in any next hop, by an `anyOf`. In this many, a CEL rule also says why. */
const WORDED_HOPS = 4;
/** How many of a table's routes are compared with each other. */
const COMPARED_ROUTES = 64;

const ZERO = '^[0:.]+$';
const NEEDS_DEV = '(?i)^(fe[89ab][^:]:|[0:.]+$)';
const NEEDS_DEV_MESSAGE = 'a gateway that is link-local or all zeros needs a dev too';
const IPV6_ROUTE = isIpv6('self.destination');
const NOT_UNICAST = "has(self.type) && self.type != 'unicast'";

function reachable(hop: string): string {
  return `has(${hop}.dev) || !has(${hop}.gateway) || !${hop}.gateway.matches('${NEEDS_DEV}')`;
}

function inFamily(address: string): string {
  return `!has(${address}) || ${isIpv6(address)} == ${IPV6_ROUTE}`;
}

function hasNone(fields: readonly string[]): string {
  return fields.map((field) => `!has(self.${field})`).join(' && ');
}

function sameField(a: string, b: string, field: string): string {
  return `(has(${a}.${field}) ? has(${b}.${field}) && ${a}.${field} == ${b}.${field} : !has(${b}.${field}))`;
}

const ON_LINK: CelRule = {
  rule: 'has(self.gateway) && has(self.dev) || !has(self.onLink) || !self.onLink',
  message: 'needs both a gateway and a dev',
  fieldPath: '.onLink',
};

export const NEXT_HOP_CHECKS: Checks = {
  anyOf: [{ required: ['dev'] }, { properties: { gateway: { not: { pattern: NEEDS_DEV } } } }],
  rules: [{ rule: 'has(self.gateway) || has(self.dev)', message: 'needs a gateway, a dev or both' }, ON_LINK],
};

/** One rule for each next hop, since together they would cost more than a rule may. */
function isNoRepeat(index: number): CelRule {
  const same = ['gateway', 'dev'].map((field) => sameField(`self[${index}]`, 'self[i]', field)).join(' && ');
  return {
    rule: `size(self) <= ${index} || ${forFirst(index, 'self', 'i', `!(${same})`)}`,
    message: `nextHops[${index}] repeats an earlier next hop: give that one a greater weight`,
  };
}

export const NEXT_HOPS_CHECKS: Checks = {
  rules: [
    {
      rule: forFirst(WORDED_HOPS, 'self', 'i', reachable('self[i]')),
      message: NEEDS_DEV_MESSAGE,
    },
    {
      rule: forFirst(READ_HOPS, 'self', 'i', `!has(self[i].dev) || ${fitsInterfaceName('self[i].dev')}`),
      message: 'each dev must be an interface name of at most 15 bytes',
    },
    ...Array.from({ length: READ_HOPS - 1 }, (_, index) => isNoRepeat(index + 1)),
  ],
};

function allOfFamily(pattern: string): OpenApi {
  return { properties: { destination: { pattern }, nextHops: { items: { properties: { gateway: { pattern } } } } } };
}

const FAMILY_MESSAGE = 'must be of the same family as the destination, IPv4 or IPv6';

export const ROUTE_CHECKS: Checks = {
  anyOf: [allOfFamily('^[^:]*$'), allOfFamily(':')],
  rules: [
    {
      rule: `!(${NOT_UNICAST}) || ${hasNone(['gateway', 'dev', 'onLink', 'nextHops', 'source', 'mtu'])}`,
      message: 'only a unicast route can have a gateway, dev, onLink, nextHops, source or mtu',
      fieldPath: '.type',
    },
    {
      rule: `has(self.gateway) || has(self.dev) || has(self.nextHops) || ${NOT_UNICAST}`,
      message: 'needs a gateway, a dev or both',
    },
    { rule: inFamily('self.gateway'), message: FAMILY_MESSAGE, fieldPath: '.gateway' },
    { rule: inFamily('self.source'), message: FAMILY_MESSAGE, fieldPath: '.source' },
    { rule: reachable('self'), message: NEEDS_DEV_MESSAGE, fieldPath: '.gateway' },
    ON_LINK,
    {
      rule: `!has(self.mtu) || self.mtu >= 1280 || !${IPV6_ROUTE}`,
      message: 'must be at least 1280 for IPv6',
      fieldPath: '.mtu',
    },
    {
      rule: `!has(self.nextHops) || ${hasNone(['gateway', 'dev', 'onLink'])}`,
      message: 'gateway, dev and onLink cannot stand beside nextHops: move them into a next hop',
    },
    {
      rule: `!has(self.nextHops) || ${forFirst(WORDED_HOPS, 'self.nextHops', 'i', inFamily('self.nextHops[i].gateway'))}`,
      message: `each gateway ${FAMILY_MESSAGE}`,
      fieldPath: '.nextHops',
    },
    {
      rule: `!has(self.nextHops) || size(self.nextHops) == 1 || !${IPV6_ROUTE} || self.nextHops.all(hop, has(hop.gateway))`,
      message: 'each needs a gateway: the kernel spreads IPv6 traffic only over gateways',
      fieldPath: '.nextHops',
    },
  ],
};

/** An IPv6 address has many spellings, and all zeros is the same as none. In doubt, two addresses are the same. */
function sameAddress(a: string, b: string): string {
  const isNone = (address: string): string => `(!has(${address}) || ${address}.matches('${ZERO}'))`;
  return `(has(${a}) && has(${b}) ? !isIP(${a}) || !isIP(${b}) || ip(${a}) == ip(${b}) : ${isNone(a)} && ${isNone(b)})`;
}

/** True of every two routes that `validate` lets stand together. It does not look inside lists of next hops. */
function agree(a: string, b: string): string {
  const same = (of: (route: string) => string): string => `${of(a)} == ${of(b)}`;
  const sameHop = [
    sameField(a, b, 'dev'),
    sameAddress(`${a}.gateway`, `${b}.gateway`),
    `(${same((route) => isTrue(`${route}.onLink`))} || !has(${a}.gateway) || ${a}.gateway.matches('${ZERO}'))`,
  ];
  const sameTarget = [
    same((route) => valueOr(`${route}.type`, "'unicast'")),
    same((route) => `(has(${route}.nextHops) ? size(${route}.nextHops) : 1)`),
    sameField(a, b, 'mtu'),
    sameAddress(`${a}.source`, `${b}.source`),
    `(has(${a}.nextHops) || has(${b}.nextHops) || ${sameHop.join(' && ')})`,
  ];
  const sameMetric = same((route) => valueOr(`${route}.metric`, '0'));
  return `${a}.destination != ${b}.destination || !(${sameMetric}) || ${sameTarget.join(' && ')}`;
}

export const ROUTES_CHECKS: Checks = {
  maxItems: MAX_ROUTES,
  rules: [
    {
      rule: forFirst(
        COMPARED_ROUTES,
        'self',
        'i',
        forFirst(COMPARED_ROUTES, 'self', 'j', `j >= i || ${agree('self[i]', 'self[j]')}`),
      ),
      message: 'two routes for one destination contradict each other: give them different metrics, or use nextHops',
    },
  ],
};
