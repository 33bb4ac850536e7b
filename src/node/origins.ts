/** The kernel does not know which resource asked for an entry, so that is remembered by table, rule and VLAN. */
import type { Change, DesiredState, Entry, Plan } from './model.ts';

const OR = ' or ';

/** A table that resources share is remembered under all their names. */
export function namesResource(origin: string, name: string): boolean {
  return origin.split(OR).includes(name);
}

function originKey({ kind, entry }: Entry): string {
  switch (kind) {
    case 'vlan':
      return `vlan ${entry.name}`;
    case 'address':
      return `vlan ${entry.dev}`;
    case 'route':
      return `table ${entry.table}`;
    case 'rule':
      return `rules to ${entry.table}`;
  }
}

export function originsOf({ vlans, routes, rules }: DesiredState): Map<string, string> {
  const origins = new Map<string, Set<string>>();
  const note = (entry: Entry, origin: string): unknown => {
    const key = originKey(entry);
    return origins.set(key, (origins.get(key) ?? new Set<string>()).add(origin));
  };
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
  const changes = plan.changes.map((change) =>
    isOrphan(change) ? { ...change, origin: origins.get(originKey(change)) } : change,
  );
  return { ...plan, changes };
}
