/** From a public object to the spec that each of its nodes gets. */
import { sift } from '../../api/entries.ts';
import { ruleEntry } from '../../api/ip-rule-set.ts';
import { routeEntry } from '../../api/routing-table.ts';
import { uplinkSpec } from '../../api/uplink.ts';
import { shortHash, type NodeSpec, type PublicObject } from '../../kube/routing.ts';

export interface Resolved {
  /** Absent when there is nothing to put on a node. */
  readonly spec: NodeSpec | undefined;
  readonly problems: readonly string[];
  /**
   * Why the spec cannot be used at all, so that the nodes keep what they have: it is wrong in itself, another object
   * has its table, or that one is leaving it.
   */
  readonly held?: 'invalid' | 'taken' | 'waiting';
}

const NO_TABLE_ID = 'no table ID is free: set ipRoutingTableID, or widen the range';

export function resolveTable({ spec }: PublicObject, id: number | undefined): Resolved {
  if (id === undefined) return { spec: undefined, problems: [NO_TABLE_ID] };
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

/** The part that all nodes share. Each gets its own addresses besides. */
export function resolveUplink({ spec }: PublicObject, id: number | undefined): Resolved {
  const { error } = uplinkSpec.safeParse(spec);
  const problems = error?.issues.map(({ path, message }) => `${path.join('.')} ${message}`) ?? [];
  if (id === undefined) problems.push(NO_TABLE_ID);
  if (problems.length > 0) return { spec: undefined, problems, held: 'invalid' };
  return {
    spec: { ipRoutingTableID: id, interface: spec.interface, vlan: spec.vlan, gateways: spec.gateways },
    problems,
  };
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Worked out from the spec itself, so that Deckhouse's objects are recognised as they stand. It is the same for all nodes. */
export function revisionOf({ ipRoutingTableID, routes, rules, interface: dev, vlan, gateways }: NodeSpec): string {
  return shortHash(JSON.stringify({ ipRoutingTableID, routes, rules, dev, vlan, gateways }, sortKeys));
}
