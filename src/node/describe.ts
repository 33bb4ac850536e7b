/** Entries in words, close to those of `ip`. */
import { familyOf, formatIp, formatPrefix } from '../api/ip.ts';
import { LOOKUP, PROTOCOLS, SCOPES, TABLES } from '../netlink/entries.ts';
import type { NextHop, Range, Route, Rule, Selectors } from '../netlink/entries.ts';
import type { Cause, Change, Obstacle, Subject, UplinkState } from './model.ts';
import { routeKey } from './route-index.ts';

export const DEFAULT_METRIC = { 4: 0, 6: 1024 } as const;

const CAUSES: Readonly<Record<Cause, string>> = {
  adopt: 'adopted',
  'hard-sync': 'hard sync',
  reorder: 'moved to keep the order',
  recreate: 'the VLAN is recreated',
  'set-up': 'set up again',
  duplicate: 'duplicate',
  restore: "someone else's, put back",
  release: 'no longer ours',
};

function words(...parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

function field<T>(name: string, value: T | undefined, format: (value: T) => string = String): string | undefined {
  return value === undefined ? undefined : `${name} ${format(value)}`;
}

export function nameIn(names: Readonly<Record<string, number>>, value: number): string {
  return Object.keys(names).find((name) => names[name] === value) ?? String(value);
}

export function hex(value: number): string {
  return `0x${value.toString(16)}`;
}

function describeRange({ start, end }: Range): string {
  return start === end ? String(start) : `${start}-${end}`;
}

function describeHop({ gateway, dev, onLink }: NextHop): string {
  return words(field('via', gateway, formatIp), field('dev', dev), onLink && 'onlink');
}

/** Where the route leads: all of it but its key. */
export function describeTarget({ type, nextHops, source, mtu, scope, protocol }: Route): string {
  const usualScope = nextHops.length > 0 && nextHops.every((hop) => hop.gateway === undefined) ? SCOPES.link : 0;
  return words(
    type !== 'unicast' && type,
    ...nextHops.map((hop) =>
      nextHops.length > 1 ? `nexthop ${describeHop(hop)} weight ${hop.weight}` : describeHop(hop),
    ),
    field('src', source, formatIp),
    field('mtu', mtu),
    scope !== usualScope && scope !== SCOPES.global && `scope ${nameIn(SCOPES, scope)}`,
    Object.values<number>(PROTOCOLS).includes(protocol) && `proto ${nameIn(PROTOCOLS, protocol)}`,
  );
}

export function describeRoute(route: Route): string {
  return words(
    formatPrefix(route),
    field('from', route.rare?.from, formatPrefix),
    describeTarget(route),
    route.metric !== DEFAULT_METRIC[familyOf(route.address)] && `metric ${route.metric}`,
    `table ${nameIn(TABLES, route.table)}`,
  );
}

export function describeSelectors(rule: Selectors): string {
  return words(
    rule.not && 'not',
    `from ${rule.from ? formatPrefix(rule.from) : 'all'}`,
    field('to', rule.to, formatPrefix),
    field('tos', rule.tos, hex),
    field('fwmark', rule.mark, ({ value, mask }) => (mask === 0xffff_ffff ? hex(value) : `${hex(value)}/${hex(mask)}`)),
    field('iif', rule.iif),
    field('oif', rule.oif),
    field('ipproto', rule.ipProto),
    field('sport', rule.sport, describeRange),
    field('dport', rule.dport, describeRange),
    field('uidrange', rule.uid, describeRange),
  );
}

export function describeRule(rule: Rule): string {
  return words(
    `${rule.priority}:`,
    describeSelectors(rule),
    rule.action === LOOKUP ? `lookup ${nameIn(TABLES, rule.table)}` : `action ${rule.action}`,
    field('suppress_prefixlength', rule.suppressPrefixLength),
    !rule.from && !rule.to && `(IPv${rule.family})`,
  );
}

export function describeEntry({ kind, entry }: Subject): string {
  switch (kind) {
    case 'uplink':
      return words('uplink on', entry.vlanId !== undefined && `VLAN ${entry.vlanId} of`, entry.interface);
    case 'vlan':
      return words(
        `vlan ${entry.name} id ${entry.id} on ${entry.parent}`,
        entry.protocol !== '802.1q' && entry.protocol,
      );
    case 'address':
      return `address ${formatPrefix(entry)} dev ${entry.dev}`;
    case 'route':
      return `route ${describeRoute(entry)}`;
    case 'rule':
      return `rule ${describeRule(entry)}`;
  }
}

/** What stays the same about an entry while it is changed. */
export function entryKey(subject: Subject): string {
  const { kind, entry } = subject;
  if (kind === 'route') return routeKey(entry);
  if (kind === 'uplink') return entry.origin;
  return kind === 'rule' ? describeRule(entry) : kind === 'vlan' ? entry.name : describeEntry(subject);
}

/** The resource behind a change, and the reason for it where that is not plain. */
export function describeWhy(change: Change): string {
  const { origin, cause, action } = change;
  if (action === 'delete' && cause === undefined) return origin ? `was in ${origin}` : 'no longer declared';
  const was =
    change.kind === 'route' && change.previous && cause !== 'adopt' && `was ${describeTarget(change.previous)}`;
  return [origin, cause && CAUSES[cause], was].filter(Boolean).join(', ');
}

export function describeObstacle(obstacle: Obstacle): string {
  return `${obstacle.origin ? `${obstacle.origin}: ` : ''}${describeEntry(obstacle)}: ${obstacle.reason}`;
}

export function describeWarnings(uplinks: readonly UplinkState[]): string[] {
  return uplinks.flatMap(({ uplink, warnings }) => warnings.map((warning) => `${uplink.origin}: ${warning}`));
}

/** `2 to add, 1 to delete`, or with `done`, `2 added, 1 deleted`. */
export function describeCounts(changes: readonly Change[], done: boolean): string {
  const counts = { add: 0, replace: 0, delete: 0 };
  for (const { action } of changes) counts[action]++;
  return (['add', 'replace', 'delete'] as const)
    .filter((action) => counts[action] > 0)
    .map((action) => `${groupDigits(counts[action])} ${done ? PAST_TENSE[action] : `to ${action}`}`)
    .join(', ');
}

export const PAST_TENSE = { add: 'added', replace: 'replaced', delete: 'deleted' } as const;

/** `toLocaleString` would load ICU's data, which costs time and memory. */
export function groupDigits(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

export function plural(count: number, noun: string): string {
  return `${groupDigits(count)} ${noun}${count === 1 ? '' : 's'}`;
}

export function shellQuote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
