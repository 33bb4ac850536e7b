/**
 * The kernel can only add a rule behind those of its priority, and delete the first that fits. So a rule that is in
 * the wrong place, or in the way of a deletion, is moved: a copy is added, and then the original is deleted.
 */
import type { Rule } from '../../netlink/entries.ts';
import { describeRule } from '../describe.ts';
import { UPLINK_PRIORITIES } from '../model.ts';
import type { Cause, Change, DesiredRule, DesiredState, KernelState, Obstacle } from '../model.ts';
import { hardSyncTakesRule, hasNoDaemon, inheritsRule, type Policy } from '../ownership.ts';
import { groupBy } from './group-by.ts';
import { compete, deleteAlsoFits, ruleKey } from './rule-matching.ts';

export interface RulePlan {
  readonly additions: Change[];
  readonly deletions: Change[];
  readonly conflicts: Obstacle[];
}

interface Wanted {
  readonly entry: Rule;
  /** Absent for a rule that is no longer declared, but not pruned. */
  readonly origin?: string;
  /** The copy that stays in the kernel, or else the change that adds one. */
  kept?: Rule;
  addition?: Change;
}

type Doomed = Map<Rule, { readonly cause?: Cause; readonly origin?: string; readonly successor?: Wanted }>;

type OrderTest = (earlier: Rule, later: Rule) => boolean;

function tier({ family, priority }: Rule): string {
  return `${family} ${priority}`;
}

function addition({ entry, origin }: Wanted, cause?: Cause): Change {
  return { kind: 'rule', action: 'add', entry, origin, cause };
}

/** Pairs each desired rule with its copy in the kernel, and dooms the rules that have to go. */
function match(kernel: KernelState, desired: DesiredState, policy: Policy, doomed: Doomed): Wanted[] {
  const owned = (rule: Rule): boolean => rule.protocol === policy.owner.id;
  const synced = (rule: Rule): boolean => policy.prune && hardSyncTakesRule(rule, desired, policy);
  const inherited = (rule: Rule): boolean => inheritsRule(policy.owner, rule);
  const adoptable = (rule: Rule): boolean =>
    inherited(rule) || (!rule.extra && ((policy.adopt && hasNoDaemon(rule)) || synced(rule)));
  const unclaimed = new Set(kernel.rules);
  const byKey = groupBy(kernel.rules, ruleKey);

  const claim = (rule: DesiredRule): Wanted => {
    const equal = (byKey.get(ruleKey(rule)) ?? []).filter(
      (other) =>
        unclaimed.has(other) &&
        (rule.anyPriority || other.priority === rule.priority) &&
        (owned(other) || adoptable(other)),
    );
    const kept = equal.find(owned);
    const wanted: Wanted = {
      entry: { ...rule, priority: (kept ?? equal[0] ?? rule).priority },
      origin: rule.origin,
      kept,
    };
    if (!kept) wanted.addition = addition(wanted, equal.length > 0 ? 'adopt' : undefined);
    for (const other of equal) {
      unclaimed.delete(other);
      if (other !== kept)
        doomed.set(other, { cause: owned(other) ? 'duplicate' : 'adopt', origin: rule.origin, successor: wanted });
    }
    return wanted;
  };

  // A rule that names no family is written for both, as far as the kernel has them.
  const rules = desired.rules.filter((rule) => kernel.hasIpv6 || rule.family === 4 || rule.from || rule.to);
  const withPriority = new Map(rules.filter((rule) => !rule.anyPriority).map((rule) => [rule, claim(rule)]));
  const wanted = rules.map((rule) => withPriority.get(rule) ?? claim(rule));
  for (const rule of unclaimed) {
    if ((owned(rule) || inherited(rule)) && policy.prune) doomed.set(rule, {});
    else if (owned(rule)) wanted.push({ entry: rule, kept: rule });
    else if (synced(rule)) doomed.set(rule, { cause: 'hard-sync', origin: desired.hardSync.get(rule.table) });
  }
  return wanted;
}

/** Moves as few rules of one tier as it takes. A move dooms the original, which can call for further moves. */
function arrange(wanted: readonly Wanted[], present: readonly Rule[], doomed: Doomed, orderMatters: OrderTest): void {
  const positions = new Map(present.map((rule, index) => [rule, index]));
  const rank = (rule: Rule | undefined): number => (rule ? (positions.get(rule) ?? Infinity) : Infinity);
  const going = present.filter((rule) => doomed.has(rule));
  for (let checked = -1; checked < going.length;) {
    checked = going.length;
    let rearmost = -1;
    wanted.forEach((each, index) => {
      const { kept } = each;
      const at = rank(kept);
      const overtakes = (): boolean =>
        wanted.some((other, i) => i < index && orderMatters(other.entry, each.entry) && rank(other.kept) > at);
      const misplaced = each.origin !== undefined && rearmost > at && overtakes();
      if (kept && (misplaced || going.some((rule) => deleteAlsoFits(rule, kept) && rank(rule) > at))) {
        doomed.set(kept, { cause: 'reorder', origin: each.origin, successor: each });
        going.push(kept);
        each.kept = undefined;
        each.addition = addition(each, 'reorder');
      }
      rearmost = Math.max(rearmost, rank(each.kept));
    });
  }
}

/** Spares the rules whose deletion would hit someone else's rule instead. */
function spareShadowed(present: readonly Rule[], doomed: Doomed, policy: Policy): Obstacle[] {
  const staying: Rule[] = [];
  const conflicts: Obstacle[] = [];
  for (const rule of present) {
    if (rule.protocol === policy.owner.id) continue;
    const fate = doomed.get(rule);
    const shadow = fate && staying.find((other) => deleteAlsoFits(rule, other));
    if (!fate || shadow) staying.push(rule);
    if (!shadow) continue;
    doomed.delete(rule);
    if (fate.cause !== 'hard-sync') continue;
    const reason = `it is left in place, since the kernel would delete ${describeRule(shadow)} instead`;
    conflicts.push({ kind: 'rule', entry: rule, origin: fate.origin, reason });
  }
  return conflicts;
}

/** Without its rule for the main table, an uplink's other rule would send packets for pods to the gateway. */
function inOrderOfDeletion(rules: readonly Rule[]): Rule[] {
  const goesLast = ({ priority }: Rule): number => Number(priority === UPLINK_PRIORITIES.main);
  return rules.toSorted((a, b) => goesLast(a) - goesLast(b));
}

/**
 * Adopted rules' copies are behind all the originals, so deleting the first original would let the second overtake it
 * for a moment. They go from the back, but after any earlier rule that the request would hit instead.
 */
function fromTheBack(going: readonly Rule[], doomed: Doomed): readonly Rule[] {
  const byTable = groupBy(going, ({ table }) => table);
  if (byTable.size < 2 || !going.some((rule) => doomed.get(rule)?.cause === 'adopt')) return going;
  const ordered = new Set<Rule>();
  const visit = (rule: Rule): void => {
    if (ordered.has(rule)) return;
    const alike = byTable.get(rule.table) ?? [];
    for (const earlier of alike.slice(0, alike.indexOf(rule))) if (deleteAlsoFits(rule, earlier)) visit(earlier);
    ordered.add(rule);
  };
  going.toReversed().forEach(visit);
  return [...ordered];
}

/** All additions come before the deletions. Those of one priority are in an order in which each hits the rule it means. */
export function planRules(
  kernel: KernelState,
  desired: DesiredState,
  policy: Policy,
  orderMatters: OrderTest = compete,
): RulePlan {
  const doomed: Doomed = new Map();
  const wanted = match(kernel, desired, policy, doomed);
  const present = groupBy(kernel.rules, tier);
  const conflicts = [...present.values()].flatMap((rules) => spareShadowed(rules, doomed, policy));
  for (const [key, group] of groupBy(wanted, ({ entry }) => tier(entry)))
    arrange(group, present.get(key) ?? [], doomed, orderMatters);
  const going = [...present.values()].flatMap((rules) =>
    fromTheBack(
      rules.filter((rule) => doomed.has(rule)),
      doomed,
    ),
  );
  return {
    additions: wanted.flatMap((each) => each.addition ?? []),
    deletions: inOrderOfDeletion(going).map((entry): Change => {
      const { origin, cause, successor } = doomed.get(entry) ?? {};
      return { kind: 'rule', action: 'delete', entry, origin, cause, needs: successor?.addition };
    }),
    conflicts,
  };
}
