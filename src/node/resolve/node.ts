/** The node that selectors are matched against, when there is no cluster to ask. */
import type { Selector } from './declaration.ts';

export interface NodeIdentity {
  readonly name: string;
  /** Absent if nobody has ever said which labels the node has, which is not the same as having none. */
  readonly labels?: Selector | undefined;
}

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';

const GO_ARCHITECTURES: Readonly<Record<string, string>> = { x64: 'amd64', ia32: '386', ppc64: 'ppc64le' };

/** With the labels that a kubelet would add. */
export function labelsOf({ name, labels }: NodeIdentity): Selector {
  return {
    [HOSTNAME_LABEL]: name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': GO_ARCHITECTURES[process.arch] ?? process.arch,
    ...labels,
  };
}

/** The pairs of the selector that the labels lack. */
export function unmatched(selector: Selector, labels: Selector): [string, string][] {
  return Object.entries(selector).filter(([key, value]) => labels[key] !== value);
}

/** Flags change single labels, as `kubectl label` does, so that forgetting one of them changes nothing. */
export function updateIdentity(
  known: NodeIdentity,
  name: string | undefined,
  edits: ReadonlyMap<string, string | undefined>,
): NodeIdentity {
  if (edits.size === 0) return { name: name ?? known.name, labels: known.labels };
  const labels = [...new Map([...Object.entries(known.labels ?? {}), ...edits])];
  return {
    name: name ?? known.name,
    labels: Object.fromEntries(labels.flatMap(([key, value]) => (value === undefined ? [] : [[key, value]]))),
  };
}
