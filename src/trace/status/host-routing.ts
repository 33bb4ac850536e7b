/** The status of one host's kernel routing: the files against the kernel, and what the guard is doing. */
import { formatIp } from '../../api/ip.ts';
import { describeCounts, describeEntry, plural } from '../../node/describe.ts';
import type { Change } from '../../node/model.ts';
import { groupBy } from '../../node/plan/group-by.ts';
import { describeSkipped } from '../../node/resolve/host.ts';
import type { Proposal } from '../../node/target.ts';
import { stateAmong, type Concern, type Parts, type RoutingRow } from './model.ts';

export interface HostFacts {
  readonly proposal: Proposal;
  /** Undefined if that cannot be found out. */
  readonly daemonRuns: boolean | undefined;
  readonly unconfirmed?: { readonly startedAt: string; readonly onTrial: boolean } | undefined;
  /** When the change to what the files now say was made, if it was rolled back. */
  readonly rolledBackAt?: string | undefined;
  /** A command line for this owner, and for these files if it takes any. */
  readonly command: (name: 'plan' | 'apply' | 'run' | 'confirm' | 'rollback') => string;
}

const MISSING = { add: 'is missing', replace: 'differs', delete: 'is still there' } as const;

function guardConcerns({ unconfirmed, rolledBackAt, proposal, daemonRuns, command }: HostFacts): Concern[] {
  const subjectAt = (time: string): string => `the change of ${time.slice(0, 19).replace('T', ' ')} UTC`;
  if (unconfirmed) {
    const subject = subjectAt(unconfirmed.startedAt);
    if (!unconfirmed.onTrial)
      return [{ severity: 'pending', code: 'unconfirmed', subject, message: 'it is being made, or was interrupted' }];
    const remedy = `${command('confirm')} keeps it, and ${command('rollback')} undoes it now`;
    return [{ severity: 'pending', code: 'on-trial', subject, message: 'it is on trial, and will be undone', remedy }];
  }
  if (rolledBackAt === undefined || proposal.plan.changes.length === 0) return [];
  return [
    {
      severity: 'problem',
      code: 'rolled-back',
      subject: subjectAt(rolledBackAt),
      message: `it was rolled back${daemonRuns ? ', and is not tried again until the files change' : ''}`,
      remedy: `correct the files${daemonRuns ? '' : `, then run ${command('apply')}`}`,
    },
  ];
}

function difference(subject: string, changes: readonly Change[], { daemonRuns, command }: HostFacts): Concern[] {
  const [first] = changes;
  if (!first) return [];
  const rest = changes.length > 1 ? ` (in all, ${describeCounts(changes, false)})` : '';
  const then = daemonRuns ? "the daemon's log says why it has not followed" : `${command('apply')} makes them`;
  return [
    {
      severity: 'problem',
      code: 'differs',
      subject,
      message: `${describeEntry(first)} ${MISSING[first.action]}${rest}`,
      remedy: `${command('plan')} lists the changes, and ${then}`,
    },
  ];
}

function rowsOf({ target: { desired }, uplinks }: Proposal): Omit<RoutingRow, 'state'>[] {
  const originOf = ({ origin }: { readonly origin: string }): string => origin;
  const [routes, rules] = [groupBy(desired.routes.all, originOf), groupBy(desired.rules, originOf)];
  const vlans = groupBy(desired.vlans, originOf);
  const others = [...new Set([...routes.keys(), ...rules.keys(), ...vlans.keys()])].map((resource) => {
    const tables = new Set(routes.get(resource)?.map(({ table }) => table));
    const counts = Object.entries({ VLAN: vlans, route: routes, rule: rules }).flatMap(([noun, entries]) =>
      entries.has(resource) ? plural(entries.get(resource)?.length ?? 0, noun) : [],
    );
    return { resource, table: tables.size === 1 ? [...tables][0] : undefined, holds: counts.join(', ') };
  });
  return [
    ...uplinks.map(({ uplink: { origin, table, gateways }, dev, addresses }) => ({
      resource: origin,
      table,
      holds: `${addresses.map(formatIp).join(', ') || 'no address'} on ${dev} via ${gateways.map(formatIp).join(', ')}`,
    })),
    ...others,
  ];
}

export function hostRouting(facts: HostFacts): Partial<Parts> {
  const { proposal } = facts;
  const { plan, skipped, uplinks } = proposal;
  const guard = guardConcerns(facts);
  const isHeld = guard.some(({ code }) => code === 'rolled-back');
  const concerns = [
    ...guard,
    ...plan.conflicts.map((conflict): Concern => ({
      severity: 'problem',
      code: 'conflict',
      subject: conflict.origin ?? 'the kernel',
      message: conflict.kind === 'uplink' ? conflict.reason : `${describeEntry(conflict)}: ${conflict.reason}`,
    })),
    ...[...groupBy(plan.changes, ({ origin }) => origin ?? 'the kernel')]
      .flatMap(([subject, changes]) => difference(subject, changes, facts))
      .map((concern) => (isHeld ? { ...concern, remedy: undefined } : concern)),
    ...uplinks.flatMap(({ uplink: { origin: subject }, warnings }) =>
      warnings.map((message): Concern => ({ severity: 'warning', code: 'node-warning', subject, message })),
    ),
  ];
  const bySubject = groupBy(concerns, ({ subject }) => subject);
  return {
    concerns,
    routing: [
      ...rowsOf(proposal).map((row) => ({ ...row, state: stateAmong(bySubject.get(row.resource) ?? []) })),
      ...skipped.map((each): RoutingRow => {
        const resource = each.declaration.origin;
        return { resource, state: 'skipped', holds: describeSkipped(each).slice(`${resource} is `.length) };
      }),
    ],
  };
}
