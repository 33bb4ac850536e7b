/** What an object in the cluster becomes when `kubectl apply` is given its manifest. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { ipRuleSetSchema, type IPRuleSet } from '../../api/ip-rule-set.ts';
import { routingTableSchema, type RoutingTable } from '../../api/routing-table.ts';
import { uplinkSchema, type Uplink } from '../../api/uplink.ts';
import { parseObject } from '../../kube/kind.ts';
import type { KindPair, PublicObject } from '../../kube/routing.ts';
import { isMapping } from '../../manifests/check.ts';

export type ClusterResource = RoutingTable | IPRuleSet | Uplink;

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
const SPECS = {
  RoutingTable: routingTableSchema.shape.spec,
  IPRuleSet: ipRuleSetSchema.shape.spec,
  Uplink: uplinkSchema.shape.spec,
};

const lastApplied = z.object({ metadata: z.object({ annotations: z.unknown().optional() }), spec: z.unknown() });

function readLastApplied({ metadata }: PublicObject): z.infer<typeof lastApplied> | undefined {
  try {
    return lastApplied.parse(JSON.parse(metadata.annotations?.[LAST_APPLIED] ?? ''));
  } catch {
    return undefined; // It was made some other way.
  }
}

/** A key that the manifest lacks goes only if the last apply had it. Lists are replaced whole. */
function threeWay(live: unknown, last: unknown, wanted: unknown): unknown {
  if (!isMapping(live) || !isMapping(wanted)) return wanted;
  const earlier = isMapping(last) ? last : {};
  return Object.fromEntries([
    ...Object.entries(live).filter(([key]) => !Object.hasOwn(earlier, key)),
    ...Object.entries(wanted).map(([key, value]) => [key, threeWay(live[key], earlier[key], value)]),
  ]);
}

/** With the one default that the CRDs have, which is part of what the controller compares. */
function asStored({ spec }: ClusterResource): object {
  if (!('rules' in spec)) return spec;
  return { ...spec, rules: spec.rules.map((rule) => ({ ...rule, selectors: { not: false, ...rule.selectors } })) };
}

/** A manifest's own status counts for nothing. With no record of a last apply, its spec replaces the one that is there. */
export function afterApply(kinds: KindPair, resource: ClusterResource, live: PublicObject | undefined): PublicObject {
  const { name, annotations = {} } = resource.metadata;
  if (!live) {
    const metadata = { name, annotations, uid: '', resourceVersion: '' };
    return parseObject(kinds.public, { metadata, spec: asStored(resource) });
  }
  const last = readLastApplied(live);
  const spec = threeWay(live.spec, last ? last.spec : live.spec, asStored(resource));
  // Reading a manifest tidies it, so the two are compared as read.
  const asRead = (each: unknown): unknown => SPECS[resource.kind].safeParse(each).data ?? each;
  return parseObject(kinds.public, {
    metadata: {
      ...live.metadata,
      annotations: threeWay(live.metadata.annotations, last?.metadata.annotations, annotations),
    },
    spec: isDeepStrictEqual(asRead(spec), asRead(live.spec)) ? live.spec : spec,
    status: live.status,
  });
}
