/** Routes and rules as the resources that a person would have written. */
import { MAX_PAIRS, type IPRuleSet, type RuleSpec, type SelectorsSpec } from '../../api/ip-rule-set.ts';
import { DECKHOUSE_API_VERSION as apiVersion, type RoutingTable } from '../../api/routing-table.ts';
import type { Route, Rule } from '../../netlink/entries.ts';
import { groupBy } from '../plan/group-by.ts';
import { ruleKey } from '../plan/rule-matching.ts';
import { HOSTNAME_LABEL } from '../resolve/node.ts';
import { routeSpec, selectorsSpec } from './specs.ts';

type Lookup = RuleSpec['actions']['lookup'];

function slug(text: string): string {
  return (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join('-').slice(0, 100).replace(/-$/, '');
}

/** Names start with the node's, so that in a cluster one node's import does not overwrite another's. */
function resourceNames(node: string, ids: readonly number[], known: ReadonlyMap<number, string>): Map<number, string> {
  const names = new Map<number, string>();
  const used = new Set<string>();
  for (const id of ids) {
    let name = `${node}-${slug(known.get(id) ?? '') || `table-${id}`}`;
    while (used.has(name)) name += `-${id}`;
    used.add(name);
    names.set(id, name);
  }
  return names;
}

/** One priority's rules in one list that keeps each family's order. A rule that both have is there once. */
function joinFamilies(tier: readonly Rule[]): { table: number; selectors: SelectorsSpec }[] {
  const unique = [...groupBy(tier, ruleKey).values()].flatMap((copies) => copies.slice(0, 1));
  const single = (rule: Rule): { table: number; selectors: SelectorsSpec } => ({
    table: rule.table,
    selectors: selectorsSpec(rule),
  });
  const ipv6 = unique.filter(({ family }) => family === 6);
  const joined = unique
    .filter(({ family }) => family === 4)
    .flatMap((rule) => {
      const selectors = { ...selectorsSpec(rule), from: undefined };
      const standsAlone = Object.entries(selectors).some(([field, value]) => field !== 'not' && value !== undefined);
      const key = !rule.from && !rule.to && standsAlone ? ruleKey({ ...rule, family: 6 }) : undefined;
      const twin = key === undefined ? -1 : ipv6.findIndex((other) => ruleKey(other) === key);
      if (twin < 0) return [single(rule)];
      const earlier = ipv6.splice(0, twin + 1).slice(0, -1);
      return [...earlier.map(single), { table: rule.table, selectors }];
    });
  return joined.concat(ipv6.map(single));
}

/** Neighbours that differ only in one prefix become one rule with a list. */
function foldPrefixes(rules: readonly RuleSpec[], field: 'from' | 'to'): RuleSpec[] {
  const rest = (rule: RuleSpec): string => JSON.stringify({ ...rule, selectors: { ...rule.selectors, [field]: 0 } });
  const folded: RuleSpec[] = [];
  for (const rule of rules) {
    const last = folded.at(-1);
    const [list, more] = [last?.selectors[field], rule.selectors[field]];
    const partners = rule.selectors[field === 'from' ? 'to' : 'from']?.length ?? 1;
    const fits = last && list && more && partners === 1 && list.length < MAX_PAIRS && !rule.selectors.not;
    if (fits && rest(last) === rest(rule)) list.push(...more);
    else folded.push(rule);
  }
  return folded;
}

function ruleSpecs(rules: readonly Rule[], lookup: (table: number) => Lookup): RuleSpec[] {
  const specs = [...groupBy(rules, ({ priority }) => priority)]
    .sort(([a], [b]) => a - b)
    .flatMap(([priority, tier]) =>
      joinFamilies(tier).map(({ table, selectors }) => ({ priority, selectors, actions: { lookup: lookup(table) } })),
    );
  return foldPrefixes(foldPrefixes(specs, 'from'), 'to');
}

function byDestination(a: Route, b: Route): number {
  if (typeof a.address !== typeof b.address) return typeof a.address === 'number' ? -1 : 1;
  return a.address === b.address ? a.length - b.length || a.metric - b.metric : a.address < b.address ? -1 : 1;
}

export function toManifests(
  { routes, rules }: { readonly routes: readonly Route[]; readonly rules: readonly Rule[] },
  hostname: string,
  tableNames: ReadonlyMap<number, string>,
): (RoutingTable | IPRuleSet)[] {
  const nodeSelector = { [HOSTNAME_LABEL]: hostname };
  const node = slug(hostname) || 'node';
  const byTable = groupBy(routes, ({ table }) => table);
  const ids = [...byTable.keys()].sort((a, b) => a - b);
  const names = resourceNames(node, ids, tableNames);
  const tables = [...names].map(([id, name]): RoutingTable => {
    const specs = (byTable.get(id) ?? []).toSorted(byDestination).map(routeSpec);
    const spec = { ipRoutingTableID: id, nodeSelector, routes: specs };
    return { apiVersion, kind: 'RoutingTable', metadata: { name }, spec };
  });
  if (rules.length === 0) return tables;
  const lookup = (id: number): Lookup =>
    names.has(id) ? { routingTableName: names.get(id) } : { ipRoutingTableID: id };
  const spec = { nodeSelector, rules: ruleSpecs(rules, lookup) };
  return [...tables, { apiVersion, kind: 'IPRuleSet', metadata: { name: `${node}-rules` }, spec }];
}
