import { quote } from '../../api/fields.ts';
import { familyOf, type Family, type Prefix } from '../../api/ip.ts';
import { KERNEL_RANGES, type IPRuleSet, type SelectorsSpec } from '../../api/ip-rule-set.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { LOOKUP, type Range, type Selectors } from '../../netlink/entries.ts';
import type { DesiredRule } from '../model.ts';
import { toPrefix, type Declaration, type Reporter } from './declaration.ts';

type RangeField = keyof typeof KERNEL_RANGES;

function toRange(
  spec: SelectorsSpec,
  field: RangeField,
  warn: (field: RangeField, message: string) => void,
): Range | undefined {
  if (!spec[field]) return undefined;
  const { start, end = start } = spec[field];
  const range = { start: Math.max(start, KERNEL_RANGES[field].start), end: Math.min(end, KERNEL_RANGES[field].end) };
  if (range.start !== start || range.end !== end) {
    warn(field, `${field} is cut to ${range.start}-${range.end}, since the kernel cannot match more`);
  }
  return range;
}

function toMark(text: string | undefined): Selectors['mark'] {
  if (text === undefined) return undefined;
  const [value = 0, mask = 0xffff_ffff] = text.split('/').map(Number);
  return value === 0 && mask === 0 ? undefined : { value, mask };
}

/** An absent list matches every address, of both families. So does a `/0`, of one, and the kernel stores it as absent. */
function prefixesOf(list: readonly string[] | undefined, family: Family): (Prefix | undefined)[] {
  if (!list?.length) return [undefined];
  const prefixes = list.map(toPrefix).filter(({ address }) => familyOf(address) === family);
  return prefixes.map((prefix) => (prefix.length === 0 ? undefined : prefix));
}

/** A rule whose table name is unknown is reported and left out. */
export function declareRuleSet(
  resource: IPRuleSet,
  tables: ReadonlyMap<string, number>,
  mark: number,
  reporter: Reporter,
): Declaration {
  const origin = `IPRuleSet/${resource.metadata.name}`;
  const rules = resource.spec.rules.flatMap(({ priority, selectors: spec, actions: { lookup } }, index) => {
    const { routingTableName: name = '' } = lookup;
    const table = lookup.ipRoutingTableID ?? tables.get(name);
    if (table === undefined) {
      const message = `there is no RoutingTable named ${quote(name)}${didYouMean(name, tables.keys())}`;
      reporter.error(resource, ['spec', 'rules', index, 'actions', 'lookup', 'routingTableName'], message, name);
      return [];
    }
    const warn = (field: string, message: string): void =>
      reporter.warn(resource, ['spec', 'rules', index, 'selectors', field], message);
    // To the kernel, a zero in these is no selector at all.
    const selectors: Selectors = {
      not: spec.not || undefined,
      tos: Number(spec.tos) || undefined,
      mark: toMark(spec.fwMark),
      iif: spec.iif,
      oif: spec.oif,
      ipProto: spec.ipProto || undefined,
      sport: toRange(spec, 'sportRange', warn),
      dport: toRange(spec, 'dportRange', warn),
      uid: toRange(spec, 'uidRange', warn),
    };
    return ([4, 6] as const).flatMap((family) => {
      const destinations = prefixesOf(spec.to, family);
      return prefixesOf(spec.from, family).flatMap((from) =>
        destinations.map((to): DesiredRule => ({
          ...selectors,
          from,
          to,
          family,
          priority,
          action: LOOKUP,
          table,
          protocol: mark,
          origin,
        })),
      );
    });
  });
  return { resource, origin, selector: resource.spec.nodeSelector, routes: [], vlans: [], rules, hardSync: [] };
}
