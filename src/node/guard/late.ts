/**
 * Repairs need no guard, except for one kind: an entry that could not go in with its change, say because its link was
 * down, was never probed. When its time comes, it is guarded by itself.
 */
import { entryKey } from '../describe.ts';
import type { Host, Outcome, Survey } from '../host.ts';
import type { Change } from '../model.ts';
import { guardedChange, type Rollback } from './guard.ts';
import { PATIENCE_MS, tryProbes, type Probe } from './probe.ts';

export function lateFingerprint({ record }: Host): string {
  return `late ${record.confirmed ?? ''}`;
}

/** `held` is the reason why the late entries were rolled back before, if they were. */
export async function repair(
  host: Host,
  survey: Survey,
  probes: readonly Probe[],
  held: string | undefined,
): Promise<{ outcome: Outcome; rollback?: Rollback }> {
  const unproven = new Set(probes.length > 0 ? host.record.unproven : []);
  const isLate = (change: Change): boolean =>
    unproven.has(entryKey(change)) ||
    // The key of an uplink is its origin.
    (change.action !== 'delete' && unproven.has(change.origin ?? '')) ||
    (change.needs !== undefined && isLate(change.needs));
  const late = unproven.size === 0 ? [] : survey.plan.changes.filter(isLate);
  if (late.length === 0) return { outcome: await host.execute(survey) };

  const only = (changes: readonly Change[]): Survey => ({ ...survey, plan: { ...survey.plan, changes } });
  const first = await host.execute(only(survey.plan.changes.filter((change) => !isLate(change))));
  const without = (reason: string): Outcome => ({
    ...first,
    conflicts: [
      ...first.conflicts,
      ...late.map((change) => ({ ...change, reason: `it went in late, and was rolled back: ${reason}` })),
    ],
  });
  if (held !== undefined) return { outcome: without(held) };

  const { passed } = await tryProbes(probes, PATIENCE_MS.before);
  const fresh = await host.survey(survey.target);
  const lateNow = { ...fresh, plan: { ...fresh.plan, changes: fresh.plan.changes.filter(isLate) } };
  if (lateNow.plan.changes.length === 0) return { outcome: first };
  const verdict = await guardedChange(host, lateNow, {
    probes: passed,
    fingerprint: lateFingerprint(host),
    isRepair: true,
  });
  if ('rollback' in verdict) return { outcome: without(verdict.rollback.reason), rollback: verdict.rollback };
  const { applied, refused, conflicts, uplinks } = verdict.kept;
  for (const change of applied) unproven.delete(entryKey(change));
  for (const { uplink } of uplinks) {
    if (![...conflicts, ...refused].some(({ origin }) => origin === uplink.origin)) unproven.delete(uplink.origin);
  }
  await host.remember({ unproven: [...unproven] });
  return {
    outcome: { ...first, uplinks, applied: [...first.applied, ...applied], refused: [...first.refused, ...refused] },
  };
}
