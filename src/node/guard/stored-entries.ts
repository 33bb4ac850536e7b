/** Entries as JSON. Routes that differ only in their destination share one record, so a million stay small. */
import * as z from 'zod';
import { ipAddress } from '../../api/fields.ts';
import { formatIp, formatPrefix } from '../../api/ip.ts';
import { ROUTE_TYPES, type NextHop, type Route } from '../../netlink/entries.ts';
import { eachOf, type Steps } from '../../reconcile/steps.ts';
import { toIp, toPrefix } from '../resolve/declaration.ts';
import type { Entries } from './snapshot.ts';

const ip = z.codec(ipAddress(), z.union([z.number(), z.bigint()]), { decode: toIp, encode: formatIp });
const prefix = z.object({ address: ip, length: z.int() });
const range = z.object({ start: z.int(), end: z.int() });
const [optionalInt, optionalText] = [z.int().optional(), z.string().optional()];

const routeShape = z.object({
  origin: optionalText,
  table: z.int(),
  metric: z.int(),
  type: z.enum(ROUTE_TYPES),
  scope: z.int(),
  protocol: z.int(),
  source: ip.optional(),
  mtu: optionalInt,
  nextHops: z
    .array(
      z.object({
        gateway: ip.optional(),
        dev: optionalText,
        weight: z.int(),
        onLink: z.boolean(),
        extra: optionalText,
      }),
    )
    .readonly(),
  rare: z.object({ tos: z.int(), from: prefix.optional(), otherMetrics: optionalText, extra: optionalText }).optional(),
});

const rule = z.object({
  origin: optionalText,
  anyPriority: z.boolean().optional(),
  family: z.literal([4, 6]),
  priority: z.int(),
  action: z.int(),
  table: z.int(),
  protocol: z.int(),
  not: z.boolean().optional(),
  from: prefix.optional(),
  to: prefix.optional(),
  tos: optionalInt,
  mark: z.object({ value: z.int(), mask: z.int() }).optional(),
  iif: optionalText,
  oif: optionalText,
  ipProto: optionalInt,
  sport: range.optional(),
  dport: range.optional(),
  uid: range.optional(),
  goto: optionalInt,
  suppressPrefixLength: optionalInt,
  extra: optionalText,
});

const vlan = z.object({
  origin: optionalText,
  name: z.string(),
  parent: z.string(),
  id: z.int(),
  protocol: z.enum(['802.1q', '802.1ad']),
  mtu: optionalInt,
  master: optionalText,
});

export const storedAddress = prefix.extend({
  origin: optionalText,
  dev: z.string(),
  scope: z.int(),
  flags: z.int(),
  protocol: optionalInt,
  extra: z.string(),
});

export const storedUplinks = z
  .array(
    z.object({
      origin: z.string(),
      interface: z.string(),
      vlanId: optionalInt,
      table: z.int(),
      gateways: z.array(ip).readonly(),
      addresses: z.array(prefix).readonly().optional(),
    }),
  )
  .readonly();

/** `destinations` is separated by spaces, and `shapeOf` gives for each the index of the rest of its route. */
export const storedEntries = z.object({
  vlans: z.array(vlan).readonly(),
  addresses: z.array(storedAddress).readonly().optional(),
  rules: z.array(rule).readonly(),
  routes: z.object({ shapes: z.array(routeShape), destinations: z.string(), shapeOf: z.array(z.int()) }),
});

function hopKey({ gateway, dev, weight, onLink, extra }: NextHop): string {
  return [typeof gateway, gateway, dev, weight, onLink, extra].join('/');
}

type AnyRoute = Route & { readonly origin?: string };

function shapeKey({ origin, table, metric, type, scope, protocol, source, mtu, nextHops, rare }: AnyRoute): string {
  const unusual = rare && [rare.tos, rare.from?.address, rare.from?.length, rare.otherMetrics, rare.extra].join('/');
  return [
    origin,
    table,
    metric,
    type,
    scope,
    protocol,
    typeof source,
    source,
    mtu,
    unusual,
    ...nextHops.map(hopKey),
  ].join(' ');
}

/** A short cut for the usual case, where neighbours in a list share their very list of next hops. */
function plainlyAlike(a: AnyRoute, b: AnyRoute): boolean {
  const sameWay = a.nextHops === b.nextHops && a.type === b.type && a.source === b.source && a.mtu === b.mtu;
  return (
    sameWay &&
    a.table === b.table &&
    a.metric === b.metric &&
    a.scope === b.scope &&
    a.protocol === b.protocol &&
    a.rare === b.rare &&
    a.origin === b.origin
  );
}

export function* entriesToJson({ vlans, addresses, rules, routes }: Entries): Steps<z.input<typeof storedEntries>> {
  const indexes = new Map<string, number>();
  const [shapes, shapeOf, joined, loose]: [Route[], number[], string[], string[]] = [[], [], [], []];
  let last: { route: Route; index: number } | undefined;
  yield* eachOf(routes, (route) => {
    if (!last || !plainlyAlike(last.route, route)) {
      const key = shapeKey(route);
      last = { route, index: indexes.get(key) ?? shapes.push(route) - 1 };
      indexes.set(key, last.index);
    }
    shapeOf.push(last.index);
    // Joined as they come, since a million small strings would keep the garbage collector busy.
    if (loose.push(formatPrefix(route)) === 1000) joined.push(loose.splice(0).join(' '));
  });
  const encoded = z.encode(storedEntries, {
    vlans,
    addresses: addresses.length > 0 ? addresses : undefined,
    rules,
    routes: { shapes, destinations: '', shapeOf: [] },
  });
  return { ...encoded, routes: { ...encoded.routes, destinations: [...joined, ...loose].join(' '), shapeOf } };
}

export function entriesFromJson({
  vlans,
  addresses = [],
  rules,
  routes: { shapes, destinations, shapeOf },
}: z.output<typeof storedEntries>): Entries {
  const prefixes = destinations.split(' ');
  const routes = shapeOf.map((index, position): Route => {
    const shape = shapes[index];
    if (!shape) throw new Error('the journal is damaged: a route has no shape');
    return { ...shape, ...toPrefix(prefixes[position] ?? '') };
  });
  return { vlans, addresses, rules, routes };
}
