import { parseIp, parsePrefix, type Ip, type Prefix } from '../../api/ip.ts';
import type { IPRuleSet } from '../../api/ip-rule-set.ts';
import type { IprulerConfig } from '../../api/ipruler.ts';
import type { FieldPath } from '../../api/problem.ts';
import type { RoutingTable } from '../../api/routing-table.ts';
import type { Uplink } from '../../api/uplink.ts';
import type { NextHop } from '../../netlink/entries.ts';
import type { DesiredRoute, DesiredRule, DesiredUplink, DesiredVlan } from '../model.ts';

export type HostResource = RoutingTable | IPRuleSet | Uplink | IprulerConfig;
export type Selector = Readonly<Record<string, string>>;
/** Whether two selectors are known to meet on a node. */
export type Together = (a: Selector, b: Selector) => boolean;

/** What one resource asks of the nodes that it selects. */
export interface Declaration {
  readonly resource: HostResource;
  readonly origin: string;
  readonly selector: Selector;
  /** Routes and VLANs are in the resource's own order, so an index here is an index there. */
  readonly routes: readonly DesiredRoute[];
  readonly vlans: readonly DesiredVlan[];
  readonly rules: readonly DesiredRule[];
  readonly hardSync: readonly number[];
  readonly uplink?: DesiredUplink;
}

export interface Reporter {
  error(resource: HostResource, path: FieldPath, message: string, missing?: string): void;
  warn(resource: HostResource, path: FieldPath, message: string): void;
}

export function isHostResource<T extends { readonly kind: string }>(resource: T): resource is T & HostResource {
  return ['RoutingTable', 'IPRuleSet', 'Uplink', 'IprulerConfig'].includes(resource.kind);
}

function passedSchema<T>(value: T | undefined, text: string): T {
  if (value === undefined) throw new Error(`${text} passed its schema, but is no address`);
  return value;
}

export function toIp(text: string): Ip {
  return passedSchema(parseIp(text), text);
}

export function toPrefix(text: string): Prefix {
  return passedSchema(parsePrefix(text), text);
}

/** A gateway of all zeros is how the kernel says "none". */
export function toHop(gateway: string | undefined, dev: string | undefined, onLink = false, weight = 1): NextHop {
  const address = (gateway === undefined ? undefined : toIp(gateway)) || undefined;
  return { gateway: address, dev, weight, onLink: onLink && address !== undefined, extra: undefined };
}

/** Big tables have few gateways, so routes share their list of one next hop. */
export function singleHops(): (gateway?: string, dev?: string, onLink?: boolean) => readonly NextHop[] {
  const byGateway = new Map<string | undefined, Map<string | undefined, (readonly NextHop[])[]>>();
  return (gateway, dev, onLink = false) => {
    let byDev = byGateway.get(gateway);
    if (!byDev) byGateway.set(gateway, (byDev = new Map<string | undefined, (readonly NextHop[])[]>()));
    let byOnLink = byDev.get(dev);
    if (!byOnLink) byDev.set(dev, (byOnLink = []));
    return (byOnLink[Number(onLink)] ??= [toHop(gateway, dev, onLink)]);
  };
}
