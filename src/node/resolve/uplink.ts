import { familyOfText } from '../../api/gateway.ts';
import { didYouMean } from '../../api/near-miss.ts';
import type { FieldPath } from '../../api/problem.ts';
import { addressesFor, type Uplink } from '../../api/uplink.ts';
import type { DesiredUplink } from '../model.ts';
import { toIp, toPrefix, type Declaration, type Reporter, type Together } from './declaration.ts';
import { uplinkKey } from './tables.ts';

/** With no node, it has no addresses. */
export function declareUplink(resource: Uplink, table: number, node: string | undefined): Declaration {
  const { spec, metadata } = resource;
  const origin = uplinkKey(metadata.name);
  const uplink: DesiredUplink = {
    origin,
    interface: spec.interface,
    vlanId: spec.vlan?.id,
    table,
    gateways: spec.gateways.map(toIp),
    addresses: node === undefined ? undefined : addressesFor(spec, node)?.map(toPrefix),
  };
  return { resource, origin, selector: spec.nodeSelector, uplink, routes: [], vlans: [], rules: [], hardSync: [] };
}

export function warnOfUplink(resource: Uplink, node: string | undefined, reporter: Reporter): void {
  const { addresses = {}, gateways } = resource.spec;
  const names = Object.keys(addresses);
  if (node && names.length > 0 && !addressesFor(resource.spec, node)) {
    const message = `addresses has no node ${node}, so this one answers on those that its interface has`;
    reporter.warn(resource, ['spec', 'addresses'], message + didYouMean(node, names));
  }
  for (const [name, list] of Object.entries(addresses)) {
    list.forEach((address, index) => {
      const family = familyOfText(address);
      if (gateways.some((gateway) => familyOfText(gateway) === family)) return;
      const message = `there is no IPv${family} gateway, so replies from ${address} follow the main table`;
      reporter.warn(resource, ['spec', 'addresses', name, index], message);
    });
  }
}

type Clash = readonly [FieldPath, string];

function addressClash({ spec }: Uplink, earlier: Uplink): Clash | undefined {
  for (const [node, list] of Object.entries(spec.addresses ?? {})) {
    const taken = addressesFor(earlier.spec, node.toLowerCase())?.map((text) => toPrefix(text).address) ?? [];
    const index = list.findIndex((text) => taken.includes(toPrefix(text).address));
    if (index >= 0) return [['spec', 'addresses', node, index], `already has the address ${list[index] ?? ''}`];
  }
  return undefined;
}

function clash(uplink: DesiredUplink, earlier: DesiredUplink): Clash | undefined {
  if (uplink.interface === earlier.interface && uplink.vlanId === earlier.vlanId) {
    const where = `${uplink.vlanId === undefined ? '' : `VLAN ${uplink.vlanId} of `}${uplink.interface}`;
    return [['spec', 'interface'], `is already on ${where}: an interface takes one Uplink, with all its addresses`];
  }
  if (uplink.table !== earlier.table) return undefined;
  return [['spec', 'ipRoutingTableID'], `already has table ${uplink.table}: each Uplink needs its own`];
}

/** Of two uplinks that cannot both be, the later is left out. */
export function mergeUplinks(
  declarations: readonly Declaration[],
  together: Together,
  reporter: Reporter,
): DesiredUplink[] {
  const merged: { readonly uplink: DesiredUplink; readonly resource: Uplink }[] = [];
  for (const { uplink, resource, selector } of declarations) {
    if (!uplink || resource.kind !== 'Uplink') continue;
    const clashes = merged.flatMap((earlier): Clash[] => {
      const meets = together(earlier.resource.spec.nodeSelector, selector);
      const found = meets ? (clash(uplink, earlier.uplink) ?? addressClash(resource, earlier.resource)) : undefined;
      return found ? [[found[0], `${earlier.uplink.origin} ${found[1]}`]] : [];
    });
    for (const [path, message] of clashes) reporter.error(resource, path, message);
    if (clashes.length === 0) merged.push({ uplink, resource });

    const sharer = declarations.find(
      (other) => together(other.selector, selector) && other.routes.some(({ table }) => table === uplink.table),
    );
    if (!sharer) continue;
    const message = `${sharer.origin} has routes in table ${uplink.table}: an Uplink needs a table of its own`;
    reporter.error(resource, ['spec', 'ipRoutingTableID'], message);
  }
  return merged.map(({ uplink }) => uplink);
}
