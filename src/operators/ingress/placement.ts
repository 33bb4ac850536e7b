/** Which nodes a shard's pods may run on, as the scheduler will judge it. */
import type { Toleration } from '../../api/ingress-controller.ts';
import type { LabelSelector, Requirement } from '../../api/ingress-publishing.ts';
import type { Node } from './kinds.ts';
import { listed } from './problem.ts';
import { matchesAll, requirementsOf, selectorText, type Labels } from '../../kube/selectors.ts';
import type { Shard } from './shard.ts';

const LINUX = { 'kubernetes.io/os': 'linux' };
const WORKER = 'node-role.kubernetes.io/worker';
const CORDON = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
/** Kubernetes puts these on a node for a time. */
const PASSING_TAINT = /^node\.(cloudprovider\.)?kubernetes\.io\//;

type Taint = NonNullable<NonNullable<Node['spec']>['taints']>[number];

export interface Placement {
  readonly matchLabels: Labels;
  readonly matchExpressions: readonly Requirement[];
  readonly tolerations: readonly Toleration[];
  /** Where its pods may come to run, if not now, then after an outage or a cordon. */
  readonly reach: ReadonlySet<string>;
  /** Where a pod can be scheduled now. */
  readonly eligible: readonly string[];
  /** Why the other nodes are not eligible. */
  readonly excluded: string;
}

function tolerates({ key, operator, value, effect }: Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  return operator === 'Exists' || (!!key && (value ?? '') === (taint.value ?? ''));
}

function repelling({ spec }: Node, tolerations: readonly Toleration[]): Taint[] {
  return [...(spec?.unschedulable ? [CORDON] : []), ...(spec?.taints ?? [])].filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && !tolerations.some((each) => tolerates(each, taint)),
  );
}

function defaultSelector(nodes: readonly Node[]): LabelSelector {
  const values = nodes.flatMap(({ metadata }) => metadata.labels?.[WORKER] ?? []);
  // Some installers give the label a value.
  if (values.some(Boolean)) return { matchLabels: LINUX, matchExpressions: [{ key: WORKER, operator: 'Exists' }] };
  return { matchLabels: values.length > 0 ? { ...LINUX, [WORKER]: '' } : LINUX };
}

function selectedBy(selector: LabelSelector, nodes: readonly Node[]): Node[] {
  const requirements = requirementsOf(selector);
  return nodes.filter(({ metadata }) => matchesAll(requirements, metadata.labels));
}

/** An earlier choice stays while it selects a node, since one node's new label must not move every router. */
export function withDefaultSelector(
  shard: Shard,
  earlier: LabelSelector | undefined,
  nodes: readonly Node[],
  uplinkSelector: Labels = {},
): Shard {
  if (shard.spec.nodePlacement?.nodeSelector) return shard;
  const candidates = selectedBy({ matchLabels: uplinkSelector }, nodes);
  const fresh = defaultSelector(candidates);
  const selects = (selector: LabelSelector): boolean => selectedBy(selector, candidates).length > 0;
  return { ...shard, defaultSelector: earlier && (selects(earlier) || !selects(fresh)) ? earlier : fresh };
}

export function placementOf(shard: Shard, nodes: readonly Node[], uplinkSelector: Labels = {}): Placement {
  const { nodeSelector = shard.defaultSelector, tolerations = [] } = shard.spec.nodePlacement ?? {};
  const onUplink = requirementsOf({ matchLabels: uplinkSelector });
  const { matchLabels = {}, matchExpressions: own = [] } = nodeSelector ?? {};
  const selector = { matchLabels, matchExpressions: [...own, ...onUplink] };

  const requirements = requirementsOf(selector);
  const reach = new Set<string>();
  const eligible: string[] = [];
  const others = new Map<string, string[]>();
  const exclude = (why: string, name: string): unknown => others.get(why)?.push(name) ?? others.set(why, [name]);
  const unselected = `not selected by ${selectorText(selector)}`;
  for (const node of nodes) {
    const { name, labels } = node.metadata;
    if (!matchesAll(requirements, labels)) {
      exclude(unselected, name);
      continue;
    }
    const taints = repelling(node, tolerations);
    if (taints.every(({ key }) => PASSING_TAINT.test(key))) reach.add(name);
    if (!taints[0]) eligible.push(name);
    else exclude(taints[0].key === CORDON.key ? 'cordoned' : `tainted ${taints[0].key}`, name);
  }
  const excluded = [...others].map(([why, names]) => `${why}: ${listed(names)}`).sort();
  return { ...selector, tolerations, reach, eligible, excluded: excluded.join('; ') };
}

export function hasIpv6(nodes: readonly Node[]): boolean {
  return nodes.some(({ status }) =>
    status?.addresses?.some(({ type, address }) => type === 'InternalIP' && address.includes(':')),
  );
}
