/** Network interfaces, and the making of VLANs. */
import { AF, NLM_F, type Reader, type Writer } from './message.ts';
import type { NetlinkSocket } from './socket.ts';

export const [RTM_NEWLINK, RTM_DELLINK, RTM_GETLINK] = [16, 17, 18];
// prettier-ignore
const IFLA = {
  NAME: 3, MTU: 4, LINK: 5, MASTER: 10, INFO: 18, ALIAS: 20, AF_SPEC: 26, EXT_MASK: 29, LINK_NETNSID: 37, PROPS: 52,
  ALT_NAME: 53,
} as const;
const [INFO_KIND, INFO_DATA, VLAN_ID, VLAN_PROTOCOL] = [1, 2, 1, 5];
const [IFINFO_SIZE, IFF_UP, IFF_LOWER_UP, SKIP_STATS] = [16, 1, 0x10000, 8];
const [INET_CONF, PROMOTE_SECONDARIES] = [1, 20];
const ETHERTYPES = { '802.1q': 0x8100, '802.1ad': 0x88a8 } as const;

export interface VlanTag {
  readonly id: number;
  readonly protocol: keyof typeof ETHERTYPES;
}

export interface Link {
  readonly index: number;
  readonly name: string;
  readonly altNames: readonly string[];
  /** Administratively, whatever the carrier. */
  readonly up: boolean;
  readonly hasCarrier: boolean;
  readonly mtu: number;
  readonly alias: string;
  /** The index of the link that this one is stacked on, if that is in the same namespace. */
  readonly parent: number | undefined;
  /** The index of the bridge, bond or VRF that it is a port of. */
  readonly master: number | undefined;
  readonly vlan: VlanTag | undefined;
  /** It only holds addresses, and no packet passes it. */
  readonly isDummy?: boolean;
}

/** The host's links, by index and by any of their names. */
export class Links {
  readonly all: readonly Link[];
  readonly #byKey = new Map<number | string, Link>();

  constructor(all: readonly Link[]) {
    this.all = all;
    for (const link of all) for (const key of [link.index, link.name, ...link.altNames]) this.#byKey.set(key, link);
  }

  get(indexOrName: number | string): Link | undefined {
    return this.#byKey.get(indexOrName);
  }

  /** A link that appeared after the list was read is named as `ip` would. */
  nameOf(index: number): string {
    return this.get(index)?.name ?? `if${index}`;
  }
}

export function decodeLink(reader: Reader, start: number, end: number): Link {
  const find = (type: number): number | undefined => reader.find(start + IFINFO_SIZE, end, type);
  const text = (at: number | undefined): string => (at === undefined ? '' : reader.text(at));
  const u32 = (at: number | undefined): number | undefined => (at === undefined ? undefined : reader.u32(at + 4));

  const altNames = [];
  const props = find(IFLA.PROPS);
  if (props !== undefined) {
    for (let at = props + 4; at < reader.end(props); at = reader.next(at)) {
      if (reader.type(at) === IFLA.ALT_NAME) altNames.push(reader.text(at));
    }
  }
  const info = find(IFLA.INFO);
  const kind = text(reader.nested(info, INFO_KIND));
  const data = kind === 'vlan' ? reader.nested(info, INFO_DATA) : undefined;
  const [id, ethertype] = [reader.nested(data, VLAN_ID), reader.nested(data, VLAN_PROTOCOL)];
  const isOuterTag = ethertype !== undefined && reader.u16(ethertype + 4, false) === ETHERTYPES['802.1ad'];
  return {
    index: reader.u32(start + 4),
    name: text(find(IFLA.NAME)),
    altNames,
    up: (reader.u32(start + 8) & IFF_UP) !== 0,
    hasCarrier: (reader.u32(start + 8) & IFF_LOWER_UP) !== 0,
    mtu: u32(find(IFLA.MTU)) ?? 0,
    alias: text(find(IFLA.ALIAS)),
    parent: find(IFLA.LINK_NETNSID) === undefined ? u32(find(IFLA.LINK)) : undefined,
    master: u32(find(IFLA.MASTER)),
    isDummy: kind === 'dummy',
    vlan: id === undefined ? undefined : { id: reader.u16(id + 4), protocol: isOuterTag ? '802.1ad' : '802.1q' },
  };
}

function writeHeader(writer: Writer, index = 0, up = false): Writer {
  const flags = up ? IFF_UP : 0;
  return writer.u32(0).u32(index).u32(flags).u32(flags);
}

export async function dumpLinks(socket: NetlinkSocket): Promise<Links> {
  const filter = (writer: Writer): Writer => writeHeader(writer).u32Attribute(IFLA.EXT_MASK, SKIP_STATS);
  return new Links(await socket.dump(RTM_GETLINK, filter, decodeLink));
}

export interface NewVlan extends VlanTag {
  readonly name: string;
  readonly parent: number;
  readonly mtu?: number;
  readonly master?: number;
}

/** The new link is down and has no alias: the kernel ignores an alias at creation. */
export function writeNewVlan(writer: Writer, vlan: NewVlan): void {
  writeHeader(writer.begin(RTM_NEWLINK, NLM_F.CREATE | NLM_F.EXCL))
    .textAttribute(IFLA.NAME, vlan.name)
    .u32Attribute(IFLA.LINK, vlan.parent)
    .u32Attribute(IFLA.MTU, vlan.mtu)
    .u32Attribute(IFLA.MASTER, vlan.master);
  const info = writer.open(IFLA.INFO);
  const data = writer.textAttribute(INFO_KIND, 'vlan').open(INFO_DATA);
  const id = writer.open(VLAN_ID);
  const protocol = writer.u16(vlan.id).close(id).open(VLAN_PROTOCOL);
  writer.u16(ETHERTYPES[vlan.protocol], false).close(protocol).close(data).close(info);
}

export function writeLinkAlias(writer: Writer, name: string, alias: string): void {
  writeHeader(writer.begin(RTM_NEWLINK, 0)).textAttribute(IFLA.NAME, name);
  // With no final NUL, as the kernel keeps every byte, and takes an empty value to clear the alias.
  const start = writer.open(IFLA.ALIAS);
  writer.hex(Buffer.from(alias).toString('hex')).close(start);
}

export function writeLinkUp(writer: Writer, name: string): void {
  writeHeader(writer.begin(RTM_NEWLINK, 0), 0, true).textAttribute(IFLA.NAME, name);
}

/** The sysctl of that name, by a way that is open where /proc/sys is read-only. */
export function writePromoteSecondaries(writer: Writer, index: number, on: boolean): void {
  writeHeader(writer.begin(RTM_NEWLINK, 0), index);
  const [spec, inet, conf] = [writer.open(IFLA.AF_SPEC), writer.open(AF[4]), writer.open(INET_CONF)];
  writer.u32Attribute(PROMOTE_SECONDARIES, Number(on)).close(conf).close(inet).close(spec);
}

export function writeDeleteLink(writer: Writer, index: number): void {
  writeHeader(writer.begin(RTM_DELLINK, 0), index);
}
