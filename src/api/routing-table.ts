/** Deckhouse's RoutingTable, with Fairlead's optional additions to a route. */
import * as z from 'zod';
import { boolean, cidr, integer, interfaceName, ipAddress, objectMeta, oneOf, stringMap, U32_MAX } from './fields.ts';
import { familyOfText, gatewayProblem } from './gateway.ts';
import type { FieldPath } from './problem.ts';

export const DECKHOUSE_API_VERSION = 'network.deckhouse.io/v1alpha1';

const hopFields = {
  gateway: ipAddress().optional(),
  dev: interfaceName().optional(),
  onLink: boolean().optional(),
};

const nextHop = z.strictObject({ ...hopFields, weight: integer(1, 256).optional() });

const routeFields = z.strictObject({
  destination: cidr(),
  ...hopFields,
  type: oneOf(['unicast', 'blackhole', 'unreachable', 'prohibit', 'throw']).optional(),
  metric: integer(0, U32_MAX).optional(),
  source: ipAddress().optional(),
  mtu: integer(68, 65520).optional(),
  nextHops: z.array(nextHop).min(1, 'must list at least one next hop').max(128, 'may list at most 128').optional(),
});

export type NextHopSpec = z.infer<typeof nextHop>;
export type RouteSpec = z.infer<typeof routeFields>;
type Report = (path: FieldPath, message: string) => void;

function checkHop({ gateway, dev, onLink }: NextHopSpec, destination: string, report: Report): void {
  const problem = gateway === undefined ? undefined : gatewayProblem(gateway, dev, destination);
  if (problem !== undefined) report(['gateway'], problem);
  if (gateway === undefined && dev === undefined) report([], 'needs a gateway, a dev or both');
  else if (onLink && (gateway === undefined || dev === undefined)) report(['onLink'], 'needs both a gateway and a dev');
}

function checkNextHops(route: RouteSpec, hops: readonly NextHopSpec[], report: Report): void {
  for (const field of ['gateway', 'dev', 'onLink'] as const) {
    if (route[field] !== undefined) report([field], 'cannot stand beside nextHops: move it into a next hop');
  }
  hops.forEach((hop, index) => {
    const reportHop: Report = (path, message) => report(['nextHops', index, ...path], message);
    checkHop(hop, route.destination, reportHop);
    if (
      hops.length > 1 &&
      hop.gateway === undefined &&
      hop.dev !== undefined &&
      familyOfText(route.destination) === 6
    ) {
      reportHop([], 'needs a gateway: the kernel spreads IPv6 traffic only over gateways');
    }
    if (hops.findIndex((other) => other.gateway === hop.gateway && other.dev === hop.dev) < index) {
      reportHop([], 'repeats an earlier next hop: give that one a greater weight');
    }
  });
}

function checkRoute(route: RouteSpec, report: Report): void {
  const { destination, type = 'unicast', source, mtu } = route;
  if (type !== 'unicast') {
    for (const field of ['gateway', 'dev', 'onLink', 'nextHops', 'source', 'mtu'] as const) {
      if (route[field] !== undefined) report([field], `has no meaning in a route of type ${type}`);
    }
    return;
  }
  if (route.nextHops) checkNextHops(route, route.nextHops, report);
  else checkHop(route, destination, report);
  const family = familyOfText(destination);
  if (source !== undefined && familyOfText(source) !== family) {
    report(['source'], `${source} is IPv${familyOfText(source)}, but destination ${destination} is IPv${family}`);
  }
  if (mtu !== undefined && mtu < 1280 && family === 6) report(['mtu'], `must be at least 1280 for IPv6, not ${mtu}`);
}

export const routeEntry = routeFields.check(({ value, issues }) =>
  checkRoute(value, (path, message) => issues.push({ code: 'custom', path: [...path], message, input: value })),
);

export const routingTableSchema = z.strictObject({
  apiVersion: z.literal(DECKHOUSE_API_VERSION),
  kind: z.literal('RoutingTable'),
  metadata: objectMeta,
  spec: z.strictObject({
    ipRoutingTableID: integer(1, U32_MAX).optional(),
    nodeSelector: stringMap(),
    routes: z
      .array(routeEntry)
      .min(1, 'must list at least one route: to remove them all, remove the RoutingTable or run cleanup'),
  }),
  status: z.object({ ipRoutingTableID: integer(0, U32_MAX).optional() }).optional(),
});

export type RoutingTable = z.infer<typeof routingTableSchema>;
