/** Changes as JSON, for `-o json` and the HTTP API. The fields are named as in the manifests. */
import { formatIp, formatPrefix } from '../api/ip.ts';
import { SCOPES, type NextHop, type Route, type Rule } from '../netlink/entries.ts';
import { describeEntry, hex, nameIn } from './describe.ts';
import type { Outcome } from './host.ts';
import type { Change, Obstacle, Plan, Subject, UplinkState } from './model.ts';
import { describeSkipped, type Skipped } from './resolve/host.ts';

function optional<T, U>(value: T | undefined, format: (value: T) => U): U | undefined {
  return value === undefined ? undefined : format(value);
}

function hopJson({ gateway, dev, onLink }: NextHop): object {
  return { gateway: optional(gateway, formatIp), dev, onLink: onLink || undefined };
}

function routeJson(route: Route): object {
  const { table, metric, type, mtu, protocol, nextHops } = route;
  const hops =
    nextHops.length > 1
      ? { nextHops: nextHops.map((hop) => ({ ...hopJson(hop), weight: hop.weight })) }
      : optional(nextHops[0], hopJson);
  const source = optional(route.source, formatIp);
  return {
    destination: formatPrefix(route),
    ...hops,
    table,
    metric,
    type,
    source,
    mtu,
    scope: nameIn(SCOPES, route.scope),
    protocol,
  };
}

function ruleJson(rule: Rule): object {
  const { family, priority, table, not, iif, oif, ipProto, protocol } = rule;
  return {
    family: `IPv${family}`,
    priority,
    not,
    from: optional(rule.from, formatPrefix),
    to: optional(rule.to, formatPrefix),
    tos: optional(rule.tos, hex),
    fwMark: optional(rule.mark, ({ value, mask }) => `${hex(value)}/${hex(mask)}`),
    iif,
    oif,
    ipProto,
    sportRange: rule.sport,
    dportRange: rule.dport,
    uidRange: rule.uid,
    table,
    suppressPrefixLength: rule.suppressPrefixLength,
    protocol,
  };
}

function fieldsOf({ kind, entry }: Subject): object {
  switch (kind) {
    case 'uplink':
      return { interface: entry.interface, vlan: entry.vlanId };
    case 'vlan':
      return { name: entry.name, link: entry.parent, id: entry.id, protocol: entry.protocol };
    case 'address':
      return { address: formatPrefix(entry), dev: entry.dev };
    case 'route':
      return routeJson(entry);
    case 'rule':
      return ruleJson(entry);
  }
}

function changeJson(change: Change): object {
  const { action, kind, origin: resource, cause } = change;
  const previous = change.kind === 'route' ? optional(change.previous, routeJson) : undefined;
  return { action, kind, resource, cause, text: describeEntry(change), ...fieldsOf(change), previous };
}

export function obstacleJson(obstacle: Obstacle): object {
  const { kind, origin: resource, reason } = obstacle;
  return { kind, resource, reason, text: describeEntry(obstacle), ...fieldsOf(obstacle) };
}

export function skippedJson(skipped: Skipped): object {
  return { resource: skipped.declaration.origin, reason: describeSkipped(skipped) };
}

/** Nothing where there are none. */
export function uplinksJson(uplinks: readonly UplinkState[]): object[] | undefined {
  if (uplinks.length === 0) return undefined;
  return uplinks.map(({ uplink: { origin: resource, table }, dev, addresses, warnings }) => ({
    resource,
    dev,
    table,
    addresses: addresses.map(formatIp),
    warnings,
  }));
}

export function planJson({ changes, conflicts }: Plan): Record<string, unknown> {
  return { changes: changes.map(changeJson), conflicts: conflicts.map(obstacleJson) };
}

export function outcomeJson({ applied, conflicts, refused, uplinks }: Outcome): Record<string, unknown> {
  return {
    ...planJson({ changes: applied, conflicts }),
    refused: refused.map(obstacleJson),
    uplinks: uplinksJson(uplinks),
  };
}
