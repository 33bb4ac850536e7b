import { familyOf } from '../../api/ip.ts';
import type { Steps } from '../../reconcile/steps.ts';
import {
  UPLINK_PRIORITIES,
  type Change,
  type DesiredState,
  type KernelState,
  type Obstacle,
  type Plan,
} from '../model.ts';
import type { Policy } from '../ownership.ts';
import { planAddresses } from './addresses.ts';
import { planRoutes } from './routes.ts';
import { planRules } from './rules.ts';
import { planVlans } from './vlans.ts';

/** An uplink's rule must not lead to a default route that is someone else's. */
function leadsAstray({ kind, entry: rule, origin }: Change, conflicts: readonly Obstacle[]): boolean {
  if (kind !== 'rule' || rule.priority !== UPLINK_PRIORITIES.own) return false;
  return conflicts.some(
    (each) => each.kind === 'route' && each.origin === origin && familyOf(each.entry.address) === rule.family,
  );
}

/**
 * The changes that turn the kernel's state into the desired one. What is new goes in before what is old comes out,
 * and a rule only ever points at a table that is already filled.
 */
export function* planHost(kernel: KernelState, desired: DesiredState, policy: Policy): Steps<Plan> {
  const vlans = planVlans(kernel, desired, policy);
  const addresses = planAddresses(kernel, desired, policy, vlans);
  const routes = yield* planRoutes(kernel, desired, policy, vlans);
  const rules = planRules(kernel, desired, policy);
  return {
    changes: routes.clearing.concat(
      vlans.writes,
      addresses.writes,
      routes.writes,
      rules.additions.filter((change) => !leadsAstray(change, routes.conflicts)),
      rules.deletions,
      routes.deletions,
      addresses.deletions,
      vlans.deletions,
    ),
    conflicts: vlans.conflicts.concat(addresses.conflicts, routes.conflicts, rules.conflicts),
  };
}
