import type { Steps } from '../../reconcile/steps.ts';
import type { DesiredState, KernelState, Plan } from '../model.ts';
import type { Policy } from '../ownership.ts';
import { planRoutes } from './routes.ts';
import { planRules } from './rules.ts';
import { planVlans } from './vlans.ts';

/**
 * The changes that turn the kernel's state into the desired one. What is new goes in before what is old comes out,
 * and a rule only ever points at a table that is already filled.
 */
export function* planHost(kernel: KernelState, desired: DesiredState, policy: Policy): Steps<Plan> {
  const vlans = planVlans(kernel, desired, policy);
  const routes = yield* planRoutes(kernel, desired, policy, vlans);
  const rules = planRules(kernel, desired, policy);
  return {
    changes: routes.clearing.concat(
      vlans.writes,
      routes.writes,
      rules.additions,
      rules.deletions,
      routes.deletions,
      vlans.deletions,
    ),
    conflicts: vlans.conflicts.concat(routes.conflicts, rules.conflicts),
  };
}
