/**
 * From uplinks to VLANs, addresses, routes and rules. That depends on the host's links and addresses, so each pass does
 * it afresh: a new DHCP lease is drift, and no change of the desired state.
 */
import { bitsOf, defaultPrefix, familyOf, formatIp, type Ip, type Prefix } from '../../api/ip.ts';
import { outsideSubnets } from '../../api/uplink.ts';
import { ADDRESS_FLAGS, LOOKUP, SCOPES, TABLES, type HeldAddress } from '../../netlink/entries.ts';
import { eachOf, type Steps } from '../../reconcile/steps.ts';
import { DEFAULT_METRIC } from '../describe.ts';
import { UPLINK_PRIORITIES } from '../model.ts';
import type { DesiredAddress, DesiredRoute, DesiredRule, DesiredState, DesiredUplink } from '../model.ts';
import type { DesiredVlan, KernelState, Obstacle, UplinkState } from '../model.ts';
import { ownsAddress, ownsLink, type Owner } from '../ownership.ts';
import { RouteIndex } from '../route-index.ts';
import { siteOf, type Site } from './uplink-link.ts';
import { toVlan } from './vlans.ts';

type Surroundings = Pick<KernelState, 'links' | 'addresses' | 'rules'>;

export interface Expansion {
  /** With the uplinks' entries among the others. */
  readonly desired: DesiredState;
  readonly uplinks: readonly UplinkState[];
  readonly conflicts: readonly Obstacle[];
}

interface Parts {
  readonly dev: string;
  readonly vlans: DesiredVlan[];
  readonly addresses: DesiredAddress[];
  /** Those that get a default route. */
  readonly gateways: Ip[];
  /** Those that get rules. */
  readonly sources: Ip[];
  readonly answersOn: Ip[];
  readonly problems: string[];
  readonly warnings: string[];
}

function noParts(dev: string): Parts {
  return { dev, vlans: [], addresses: [], gateways: [], sources: [], answersOn: [], problems: [], warnings: [] };
}

function defaultRoute({ table, origin }: DesiredUplink, gateway: Ip, dev: string, protocol: number): DesiredRoute {
  const family = familyOf(gateway);
  const nextHops = [{ gateway, dev, weight: 1, onLink: false }];
  const metric = DEFAULT_METRIC[family];
  return { ...defaultPrefix(family), table, metric, type: 'unicast', scope: SCOPES.global, protocol, nextHops, origin };
}

/** In this order, so that packets for pods and neighbours never meet the second rule alone. */
function sourceRules({ table, origin }: DesiredUplink, address: Ip, protocol: number): DesiredRule[] {
  const from = { address, length: bitsOf(address) };
  const common = { family: familyOf(address), from, action: LOOKUP, protocol, origin };
  return [
    { ...common, priority: UPLINK_PRIORITIES.main, table: TABLES.main, suppressPrefixLength: 0 },
    { ...common, priority: UPLINK_PRIORITIES.own, table },
  ];
}

/** `theirs` are the addresses that others have put on the interface. */
function newAddress(
  prefix: Prefix,
  dev: string,
  theirs: readonly HeldAddress[],
  owner: Owner,
): Omit<DesiredAddress, 'origin'> {
  // IPv6 prefers its newest address as a source, and the node's own connections must not come to rest on ours.
  const yields = theirs.some(({ address }) => familyOf(address) === 6) ? ADDRESS_FLAGS.deprecated : 0;
  const flags = familyOf(prefix.address) === 6 ? ADDRESS_FLAGS.noDad | yields : 0;
  return { ...prefix, dev, scope: SCOPES.global, flags, protocol: owner.id, extra: '' };
}

function place(uplink: DesiredUplink, { dev, vlan, carrier }: Site, host: Surroundings, owner: Owner): Parts {
  const parts = { ...noParts(dev), vlans: vlan ? [vlan] : [] };
  const { problems, warnings } = parts;
  const others = host.addresses.filter((held) => !ownsAddress(owner, held));
  const theirs = others.filter((held) => held.dev === dev && held.scope === SCOPES.global);
  const hasGateway = ({ address }: Prefix): boolean => uplink.gateways.some((each) => typeof each === typeof address);

  const declared = uplink.addresses?.filter(({ address }) => {
    const isHere = host.addresses.some((held) => held.dev === dev && held.address === address);
    const rival = isHere ? undefined : others.find((held) => held.address === address);
    if (rival) problems.push(`${formatIp(address)} is already on ${rival.dev}`);
    return !rival;
  });
  for (const prefix of declared ?? [])
    parts.addresses.push({ ...newAddress(prefix, dev, theirs, owner), origin: uplink.origin });
  const prefixes = declared ?? theirs.filter(hasGateway);
  const isFleeting = (address: Ip): boolean => theirs.some((held) => held.address === address && held.temporary);
  parts.answersOn.push(...new Set(prefixes.map(({ address }) => address).filter((address) => !isFleeting(address))));

  if (carrier && !carrier.up) problems.push(`${carrier.name} is down`);
  else if (carrier && !carrier.hasCarrier) problems.push(`${carrier.name} has no carrier`);
  if (!declared && prefixes.length === 0) {
    const families = uplink.gateways.map((gateway) => `IPv${familyOf(gateway)}`).join(' or ');
    problems.push(`${dev} has no ${families} address, and the Uplink gives this node none`);
  }
  for (const gateway of prefixes.length > 0 ? uplink.gateways : []) {
    const alike = prefixes.filter(({ address }) => typeof address === typeof gateway);
    const outside = outsideSubnets(gateway, alike);
    const named = `gateway ${formatIp(gateway)}`;
    if (alike.length === 0)
      warnings.push(`${named} is unused: this node has no IPv${familyOf(gateway)} address for it`);
    else if (alike.some(({ address }) => address === gateway)) problems.push(`${named} is this node's own address`);
    else if (outside !== undefined) problems.push(`${named} ${outside}`);
    else {
      if (carrier?.up ?? true) parts.gateways.push(gateway);
      parts.sources.push(...new Set(alike.map(({ address }) => address)));
    }
  }
  return parts;
}

function rulesTo(table: number, host: Surroundings, owner: Owner): Surroundings['rules'] {
  return host.rules.filter(
    (rule) => rule.protocol === owner.id && rule.priority === UPLINK_PRIORITIES.own && rule.table === table,
  );
}

/** A misspelt interface must not take a working uplink away, so what it has on the host stays. */
function leaveInPlace(uplink: DesiredUplink, host: Surroundings, owner: Owner): Parts {
  const { origin, table } = uplink;
  const rules = rulesTo(table, host, owner);
  const hasRule = (address: Ip): boolean => rules.some(({ from }) => from?.address === address);
  const isListed = (address: Ip): boolean => uplink.addresses?.some((each) => each.address === address) ?? false;
  const held = host.addresses.filter(
    (each) => hasRule(each.address) || (isListed(each.address) && ownsAddress(owner, each)),
  );
  const links = host.links.all.filter((link) => ownsLink(owner, link) && held.some(({ dev }) => dev === link.name));
  const answersOn = [...new Set(held.map(({ address }) => address))];
  const sources = answersOn.filter(hasRule);
  return {
    ...noParts(uplink.interface),
    vlans: links.map((link) => ({ ...toVlan(link, host.links), origin })),
    addresses: held.filter((each) => ownsAddress(owner, each)).map((each) => ({ ...each, origin })),
    // The route planner leaves a route alone while the interface of its successor is missing.
    gateways: uplink.gateways.filter((gateway) => sources.some((source) => typeof source === typeof gateway)),
    sources,
    answersOn,
    problems: [`there is no interface ${uplink.interface}`],
  };
}

/** Whether the host already has a rule of this uplink's for an address of the interface. */
function isInForceOn(dev: string, { table }: DesiredUplink, host: Surroundings, owner: Owner): boolean {
  return rulesTo(table, host, owner).some(({ from }) =>
    host.addresses.some((held) => held.dev === dev && held.address === from?.address),
  );
}

export function* expandUplinks(declared: DesiredState, host: Surroundings, owner: Owner): Steps<Expansion> {
  if (declared.uplinks.length === 0) return { desired: declared, uplinks: [], conflicts: [] };
  const routes = new RouteIndex<DesiredRoute>();
  yield* eachOf(declared.routes.all, (route) => void routes.add(route));
  const [vlans, addresses, rules] = [[...declared.vlans], [...declared.addresses], [...declared.rules]];
  const uplinks: UplinkState[] = [];
  const conflicts: Obstacle[] = [];

  const partsOf = (uplink: DesiredUplink): Parts => {
    const site = siteOf(uplink, host.links, vlans, owner);
    if (!site) return leaveInPlace(uplink, host, owner);
    // One interface can go by several names, and a VLAN by its name or by its tag.
    const claimants = declared.uplinks.filter((each) => siteOf(each, host.links, vlans, owner)?.dev === site.dev);
    const holder = claimants.find((each) => isInForceOn(site.dev, each, host, owner)) ?? claimants[0] ?? uplink;
    if (holder === uplink) return place(uplink, site, host, owner);
    return { ...noParts(site.dev), problems: [`${holder.origin} is already on ${site.dev}`] };
  };
  for (const uplink of declared.uplinks) {
    const { dev, problems, warnings, answersOn, ...parts } = partsOf(uplink);
    vlans.push(...parts.vlans.filter(({ name }) => !vlans.some((vlan) => vlan.name === name)));
    addresses.push(...parts.addresses);
    let { sources } = parts;
    for (const gateway of parts.gateways) {
      const taken = routes.add(defaultRoute(uplink, gateway, dev, owner.id));
      if (!taken) continue;
      problems.push(`${taken.origin} has the default route of table ${uplink.table}`);
      sources = sources.filter((source) => typeof source !== typeof gateway);
    }
    rules.push(...sources.flatMap((source) => sourceRules(uplink, source, owner.id)));
    uplinks.push({ uplink, dev, addresses: answersOn, warnings });
    conflicts.push(
      ...problems.map((reason): Obstacle => ({ kind: 'uplink', entry: uplink, origin: uplink.origin, reason })),
    );
  }
  return { desired: { ...declared, vlans, addresses, routes, rules }, uplinks, conflicts };
}
