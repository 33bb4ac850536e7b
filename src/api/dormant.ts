/** Deckhouse makes one kernel rule for each pair of a `from` and a `to`, and so none where either is absent. */
import type { IPRuleSet } from './ip-rule-set.ts';
import type { Problem } from './problem.ts';

/** The rules that do nothing under Deckhouse, and come alive in a migration. */
export function dormantRules(ruleSet: IPRuleSet): Problem[] {
  return ruleSet.spec.rules.flatMap(({ priority, selectors }, index) => {
    const absent = (['from', 'to'] as const).filter((field) => !selectors[field]?.length);
    if (absent.length === 0) return [];
    const message = `rule ${priority} of IPRuleSet/${ruleSet.metadata.name} has no "${absent.join('" and no "')}": it is dormant under Deckhouse, but Fairlead installs it`;
    return [{ object: ruleSet, path: ['spec', 'rules', index], message }];
  });
}
