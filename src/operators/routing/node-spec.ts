/** From a public object to the spec that each of its nodes gets. */
import { sift } from '../../api/entries.ts';
import { ruleEntry } from '../../api/ip-rule-set.ts';
import { routeEntry } from '../../api/routing-table.ts';
import { shortHash, type NodeSpec, type PublicObject } from '../../kube/routing.ts';

export interface Resolved {
  /** Absent when there is nothing to put on a node. */
  readonly spec: NodeSpec | undefined;
  readonly problems: readonly string[];
}

export function resolveTable({ spec }: PublicObject, id: number | undefined): Resolved {
  if (id === undefined)
    return { spec: undefined, problems: ['no table ID is free: set ipRoutingTableID, or widen the range'] };
  const { valid, problems } = sift(routeEntry, 'routes', spec.routes);
  return {
    spec: valid.length === 0 ? undefined : { ipRoutingTableID: id, routes: valid.map(({ original }) => original) },
    problems,
  };
}

/** A rule whose table is unknown is left out, and the others apply. */
export function resolveRuleSet({ spec }: PublicObject, tableId: (name: string) => number | undefined): Resolved {
  const { valid, problems } = sift(ruleEntry, 'rules', spec.rules);
  const rules = valid.flatMap(({ entry }) => {
    const { routingTableName = '', ipRoutingTableID = tableId(routingTableName) } = entry.actions.lookup;
    if (ipRoutingTableID !== undefined) return [{ ...entry, actions: { lookup: { ipRoutingTableID } } }];
    problems.push(
      `the rule with priority ${entry.priority} is left out: there is no RoutingTable ${routingTableName} with an ID`,
    );
    return [];
  });
  return { spec: rules.length === 0 ? undefined : { rules }, problems };
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Worked out from the spec itself, so that Deckhouse's objects are recognised as they stand. */
export function revisionOf({ ipRoutingTableID, routes, rules }: NodeSpec): string {
  return shortHash(JSON.stringify({ ipRoutingTableID, routes, rules }, sortKeys));
}
