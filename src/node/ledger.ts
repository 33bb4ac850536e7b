/** Keeps the list of the owner's unmarked routes in step with a plan. Each function returns the same set if nothing changes. */
import type { Change, DesiredState, KernelState, Obstacle, Plan } from './model.ts';
import { ledgerLine, needsLedger, ownsRoute, type Owner } from './ownership.ts';

/** To be saved before the first write, so that a crash at any point leaks nothing. */
export function ledgerBefore(owner: Owner, plan: Plan, { links }: KernelState): ReadonlySet<string> {
  let ledger: Set<string> | undefined;
  for (const { kind, action, entry } of plan.changes) {
    if (kind !== 'route' || action === 'delete' || !needsLedger(owner, entry)) continue;
    const line = ledgerLine(entry, links);
    if (!owner.ledger.has(line)) (ledger ??= new Set(owner.ledger)).add(line);
  }
  return ledger ?? owner.ledger;
}

/** A line stays while its route is desired, so that a link flap needs no write, or while it is still in the kernel. */
export function ledgerAfter(
  owner: Owner,
  desired: DesiredState,
  before: KernelState,
  applied: readonly Change[],
): ReadonlySet<string> {
  if (owner.ledger.size === 0) return owner.ledger;
  const { links } = before;
  const unwanted = new Set(owner.ledger);
  for (const route of desired.routes.all) if (needsLedger(owner, route)) unwanted.delete(ledgerLine(route, links));
  if (unwanted.size === 0) return owner.ledger;
  const gone = new Set(
    applied.map((change) => change.kind === 'route' && (change.action === 'delete' ? change.entry : change.previous)),
  );
  for (const route of before.routes)
    if (!gone.has(route) && ownsRoute(owner, route, links)) unwanted.delete(ledgerLine(route, links));
  return unwanted.size === 0 ? owner.ledger : new Set([...owner.ledger].filter((line) => !unwanted.has(line)));
}

/** A route that the kernel refused was never ours, and someone may yet add the same one by hand. */
export function withoutRefused(
  ledger: ReadonlySet<string>,
  earlier: ReadonlySet<string>,
  refused: readonly Obstacle[],
  { links }: KernelState,
): ReadonlySet<string> {
  if (ledger === earlier || refused.length === 0) return ledger;
  const never = new Set(refused.map(({ kind, entry }) => kind === 'route' && ledgerLine(entry, links)));
  return new Set([...ledger].filter((line) => earlier.has(line) || !never.has(line)));
}
