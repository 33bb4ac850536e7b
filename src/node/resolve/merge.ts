/** Joins declarations into one desired state. An entry that several ask for is there once; a contradiction is an error. */
import type { FieldPath } from '../../api/problem.ts';
import { eachOf, type Steps } from '../../reconcile/steps.ts';
import { describeEntry, describeRoute, describeRule, describeTarget } from '../describe.ts';
import type { DesiredRoute, DesiredRule, DesiredState, DesiredVlan } from '../model.ts';
import { RouteIndex } from '../route-index.ts';
import type { Declaration, Reporter, Together } from './declaration.ts';
import { mergeUplinks } from './uplink.ts';

function routePath({ resource }: Declaration, index: number): FieldPath {
  return resource.kind === 'IprulerConfig' ? ['routes', index, 'to'] : ['spec', 'routes', index, 'destination'];
}

function* mergeRoutes(
  declarations: readonly Declaration[],
  together: Together,
  reporter: Reporter,
): Steps<RouteIndex<DesiredRoute>> {
  const routes = new RouteIndex<DesiredRoute>();
  const selectors = new Map(declarations.map(({ origin, selector }) => [origin, selector]));
  const rivals = new Map<DesiredRoute, DesiredRoute[]>();
  for (const declaration of declarations) {
    yield* eachOf(declaration.routes, (route, index) => {
      const first = routes.add(route);
      if (!first) return;
      const earlier = rivals.get(first) ?? [first];
      const rival = earlier.find((other) => together(selectors.get(other.origin) ?? {}, declaration.selector));
      if (!rival) rivals.set(first, [...earlier, route]);
      else if (describeTarget(rival) !== describeTarget(route)) {
        const remedy =
          declaration.resource.kind === 'RoutingTable' ? 'give them different metrics, or use nextHops' : 'keep one';
        const message = `route ${describeRoute(route)} contradicts the one ${describeTarget(rival)} in ${rival.origin}: ${remedy}`;
        reporter.error(declaration.resource, routePath(declaration, index), message);
      }
    });
  }
  return routes;
}

function mergeRules(declarations: readonly Declaration[]): DesiredRule[] {
  const rules = new Map<string, DesiredRule>();
  for (const rule of declarations.flatMap((declaration) => declaration.rules)) {
    const text = describeRule(rule);
    if (!rules.has(text)) rules.set(text, rule);
  }
  return [...rules.values()];
}

function mergeVlans(declarations: readonly Declaration[], reporter: Reporter): DesiredVlan[] {
  const byName = new Map<string, { vlan: DesiredVlan; fail: (field: string, message: string) => void }>();
  const byTag = new Map<string, DesiredVlan>();
  for (const { resource, vlans } of declarations) {
    vlans.forEach((vlan, index) => {
      const fail = (field: string, message: string): void => reporter.error(resource, ['vlans', index, field], message);
      const tag = `${vlan.parent} ${vlan.protocol} ${vlan.id}`;
      const [namesake, twin] = [byName.get(vlan.name)?.vlan, byTag.get(tag)];
      const rival = namesake ?? twin;
      if (!rival) {
        byName.set(vlan.name, { vlan, fail });
        byTag.set(tag, vlan);
      } else if (namesake !== twin) {
        const other = describeEntry({ kind: 'vlan', entry: rival });
        fail(
          namesake ? 'name' : 'id',
          `${describeEntry({ kind: 'vlan', entry: vlan })} contradicts ${other} in ${rival.origin}`,
        );
      }
    });
  }
  const ordered = new Set<DesiredVlan>();
  for (const { vlan, fail } of byName.values()) {
    const chain = new Set<DesiredVlan>();
    let link: DesiredVlan | undefined = vlan;
    for (; link && !ordered.has(link) && !chain.has(link); link = byName.get(link.parent)?.vlan) chain.add(link);
    if (link && chain.has(link)) fail('link', `vlan ${link.name} is stacked on itself`);
    for (const each of [...chain].reverse()) ordered.add(each);
  }
  return [...ordered];
}

export function* merge(
  declarations: readonly Declaration[],
  together: Together,
  reporter: Reporter,
): Steps<DesiredState> {
  return {
    uplinks: mergeUplinks(declarations, together, reporter),
    vlans: mergeVlans(declarations, reporter),
    addresses: [],
    routes: yield* mergeRoutes(declarations, together, reporter),
    rules: mergeRules(declarations),
    hardSync: new Map(declarations.flatMap(({ hardSync, origin }) => hardSync.map((table) => [table, origin]))),
  };
}
