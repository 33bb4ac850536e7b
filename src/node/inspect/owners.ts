/** Who made a route or a rule: the mark tells the owner, and the owner's stored state the resource. */
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { formatIp, type Ip } from '../../api/ip.ts';
import { PROTOCOLS, type Route, type Rule } from '../../netlink/entries.ts';
import { describeRule, nameIn } from '../describe.ts';
import { UPLINK_PRIORITIES, type DesiredState, type KernelState } from '../model.ts';
import { OWNER_IDS, ownsRoute } from '../ownership.ts';
import { ruleKey } from '../plan/rule-matching.ts';
import { uplinkKey } from '../resolve/tables.ts';
import { loadDesired } from '../state/desired.ts';
import { loadRecord, ownerFolder, recordFromJson, type OwnerRecord } from '../state/record.ts';

const UPLINK = uplinkKey('');
const OR = ' or ';

export interface Owners {
  /** What the host was told that its name is. */
  readonly nodeName: string | undefined;
  ofRoute(route: Route): Promise<string>;
  ofRule(rule: Rule): Promise<string>;
  /** The name of the Uplink that has the address. */
  uplinkOf(address: Ip): string | undefined;
}

/** An owner whose record cannot be read is still known by its mark. */
async function loadRecords(stateDir: string): Promise<OwnerRecord[]> {
  const names = await readdir(path.dirname(ownerFolder(stateDir, 0))).catch(() => []);
  const ids = new Set([...Object.values(OWNER_IDS), ...names.map(Number).filter(Number.isInteger)]);
  return Promise.all([...ids].map((id) => loadRecord(stateDir, id).catch(() => recordFromJson(id, undefined))));
}

function stranger(protocol: number): string {
  if (protocol === PROTOCOLS.none || protocol === PROTOCOLS.boot) return 'by hand';
  return nameIn(PROTOCOLS, protocol).replace(/^\d/, 'protocol $&');
}

function namesAt(record: OwnerRecord | undefined, key: string): string[] {
  return record?.origins.get(key)?.split(OR) ?? [];
}

function isUplink(name: string): boolean {
  return name.startsWith(UPLINK);
}

export async function loadOwners(
  stateDir: string,
  { rules, links }: Pick<KernelState, 'rules' | 'links'>,
): Promise<Owners> {
  const records = await loadRecords(stateDir);
  const marking = ({ protocol }: Route | Rule): OwnerRecord | undefined => records.find(({ id }) => id === protocol);
  const uplinkRules = rules.filter(({ priority }) => priority === UPLINK_PRIORITIES.own);
  /** Of an uplink's two rules for an address, only the second names its table. */
  const uplinkByRule = (address: Ip | undefined, owner?: number): string | undefined =>
    uplinkRules
      .filter(({ from, protocol }) => from?.address === address && protocol === (owner ?? protocol))
      .flatMap((rule) => namesAt(marking(rule), `rules to ${rule.table}`))
      .find(isUplink);

  const declared = new Map<number, Promise<DesiredState | undefined>>();
  /** The record knows resources by table. Where several share one, a daemon's desired state tells them apart. */
  async function oneOf(
    { id, confirmed }: OwnerRecord,
    names: readonly string[],
    exactly: (desired: DesiredState) => string | undefined,
  ): Promise<string> {
    if (names.length <= 1) return names[0] ?? `Fairlead (owner ${id})`;
    if (!declared.has(id))
      declared.set(
        id,
        loadDesired(ownerFolder(stateDir, id), confirmed).catch(() => undefined),
      );
    const desired = await declared.get(id);
    return (desired && exactly(desired)) ?? names.join(OR);
  }

  return {
    nodeName: records.findLast(({ node }) => node)?.node?.name,
    async ofRoute(route) {
      const record = marking(route) ?? records.find((each) => ownsRoute(each, route, links));
      if (!record) return stranger(route.protocol);
      return oneOf(
        record,
        namesAt(record, `table ${route.table}`),
        ({ routes }) => routes.all[routes.indexOf(route)]?.origin,
      );
    },
    async ofRule(rule) {
      const record = marking(rule);
      if (!record) return stranger(rule.protocol);
      const isFirst = rule.priority === UPLINK_PRIORITIES.main && rule.suppressPrefixLength === 0;
      const names = namesAt(record, `rules to ${rule.table}`);
      const uplink = isFirst
        ? uplinkByRule(rule.from?.address, record.id)
        : names.find((name) => isUplink(name) && rule.priority === UPLINK_PRIORITIES.own);
      const exactly = (desired: DesiredState): string | undefined =>
        desired.rules.find((each) =>
          each.anyPriority ? ruleKey(each) === ruleKey(rule) : describeRule(each) === describeRule(rule),
        )?.origin;
      return (
        uplink ??
        oneOf(
          record,
          names.filter((name) => !isUplink(name)),
          exactly,
        )
      );
    },
    uplinkOf(address) {
      const listed = records.flatMap((record) => namesAt(record, `address ${formatIp(address)}`)).find(isUplink);
      return (listed ?? uplinkByRule(address))?.slice(UPLINK.length);
    },
  };
}
