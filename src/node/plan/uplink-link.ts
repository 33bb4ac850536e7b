/** Which interface an uplink is on. */
import { createHash } from 'node:crypto';
import type { Link, Links } from '../../netlink/links.ts';
import type { DesiredUplink, DesiredVlan } from '../model.ts';
import { ownsLink, type Owner } from '../ownership.ts';
import { toVlan } from './vlans.ts';

const MAX_NAME_BYTES = 15;

/** `eth1.30`. Where that is too long, a hash stands for the interface, since long names differ at either end. */
export function vlanName(parent: string, id: number): string {
  const plain = `${parent}.${id}`;
  if (Buffer.byteLength(plain) <= MAX_NAME_BYTES) return plain;
  return `up${createHash('sha256').update(parent).digest('hex').slice(0, 8)}.${id}`;
}

export interface Site {
  readonly dev: string;
  /** The VLAN, if it is the uplink's to make and keep. */
  readonly vlan?: DesiredVlan;
  /** The link whose state decides whether packets pass. Absent if the plan is yet to make it. */
  readonly carrier: Link | undefined;
}

/** Nothing if the interface is missing. `declared` are the VLANs of other resources. */
export function siteOf(
  { interface: name, vlanId: id, origin }: DesiredUplink,
  links: Links,
  declared: readonly DesiredVlan[],
  owner: Owner,
): Site | undefined {
  const realName = (any: string): string => links.get(any)?.name ?? any;
  const isDeclared = (dev: string): boolean => declared.some((vlan) => vlan.name === dev);
  const [link, parent] = [links.get(name), realName(name)];
  if (!link && !isDeclared(name)) return undefined;
  const carrier = isDeclared(parent) ? undefined : link;
  if (id === undefined) {
    // A VLAN of ours that nothing declares any more would be deleted from under the uplink.
    const own = carrier && ownsLink(owner, carrier) ? toVlan(carrier, links) : undefined;
    const isRenamed = declared.some((vlan) => realName(vlan.parent) === own?.parent && vlan.id === own.id);
    if (!own || isRenamed) return { dev: parent, carrier };
    return { dev: parent, vlan: { ...own, origin }, carrier: links.get(own.parent) };
  }

  const hasTag = (tag: Link['vlan']): boolean => tag?.id === id && tag.protocol === '802.1q';
  const shared = declared.find((vlan) => realName(vlan.parent) === parent && hasTag(vlan));
  if (shared) return { dev: shared.name, carrier };
  const found = links.all.find((each) => link !== undefined && each.parent === link.index && hasTag(each.vlan));
  if (found && !ownsLink(owner, found)) return { dev: found.name, carrier: link?.up ? found : link };
  const dev = found && !isDeclared(found.name) ? found.name : vlanName(parent, id);
  return { dev, vlan: { name: dev, parent, id, protocol: '802.1q', origin }, carrier };
}
