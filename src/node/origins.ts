/** The kernel does not know which resource asked for an entry, so that is remembered by table, rule, address and VLAN. */
import { formatIp, type Ip } from '../api/ip.ts';
import { UPLINK_PRIORITIES, type Change, type DesiredState, type Entry, type Plan } from './model.ts';
import { vlanName } from './plan/uplink-link.ts';

const OR = ' or ';

/** A table that resources share is remembered under all their names. */
export function namesResource(origin: string, name: string): boolean {
  return origin.split(OR).includes(name);
}

function addressKey(address: Ip): string {
  return `address ${formatIp(address)}`;
}

function originKey({ kind, entry }: Entry): string {
  switch (kind) {
    case 'vlan':
      return `vlan ${entry.name}`;
    case 'address':
      return addressKey(entry.address);
    case 'route':
      return `table ${entry.table}`;
    case 'rule':
      return `rules to ${entry.table}`;
  }
}

export function originsOf({ uplinks, vlans, routes, rules }: DesiredState): Map<string, string> {
  const origins = new Map<string, Set<string>>();
  const noteKey = (key: string, origin: string): unknown =>
    origins.set(key, (origins.get(key) ?? new Set<string>()).add(origin));
  const note = (entry: Entry, origin: string): unknown => noteKey(originKey(entry), origin);
  for (const { origin, table, vlanId, interface: parent, addresses = [] } of uplinks) {
    const vlan = vlanId === undefined ? [] : [`vlan ${vlanName(parent, vlanId)}`];
    const held = addresses.map(({ address }) => addressKey(address));
    for (const key of [`table ${table}`, `rules to ${table}`, ...vlan, ...held]) noteKey(key, origin);
  }
  for (const entry of vlans) note({ kind: 'vlan', entry }, entry.origin);
  for (const entry of rules) note({ kind: 'rule', entry }, entry.origin);
  routes.all.forEach((entry, index) => {
    const before = routes.all[Math.max(index - 1, 0)];
    if (index === 0 || before?.table !== entry.table || before.origin !== entry.origin)
      note({ kind: 'route', entry }, entry.origin);
  });
  return new Map([...origins].map(([key, names]) => [key, [...names].join(OR)]));
}

/** The resource behind a change, also when the entry has left the input. */
export function withOrigins(plan: Plan, origins: ReadonlyMap<string, string>): Plan {
  const isOrphan = ({ action, origin }: Change): boolean => action === 'delete' && origin === undefined;
  if (!plan.changes.some(isOrphan)) return plan;
  // Of an uplink's two rules for an address, only the second names its table.
  const telling = (change: Change): Change => {
    if (change.kind !== 'rule' || change.entry.priority !== UPLINK_PRIORITIES.main) return change;
    const isSecond = ({ kind, entry }: Change): boolean =>
      kind === 'rule' && entry.priority === UPLINK_PRIORITIES.own && entry.from?.address === change.entry.from?.address;
    return plan.changes.find(isSecond) ?? change;
  };
  const changes = plan.changes.map((change) =>
    isOrphan(change) ? { ...change, origin: origins.get(originKey(telling(change))) } : change,
  );
  return { ...plan, changes };
}
