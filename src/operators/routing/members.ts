/** The nodes that a public object's rollout concerns, and where each stands. */
import { isDeepStrictEqual } from 'node:util';
import { addressesFor } from '../../api/uplink.ts';
import type { Informer } from '../../kube/informer.ts';
import type { KubeObject } from '../../kube/kind.ts';
import { answerOf, isTerminating, turnOf, type PublicObject } from '../../kube/routing.ts';
import { unmatched } from '../../node/resolve/node.ts';
import type { Agents } from './agents.ts';
import type { Known } from './children.ts';
import type { Member } from './waves.ts';

const CONTROL_PLANE_LABELS = ['node-role.kubernetes.io/control-plane', 'node-role.kubernetes.io/master'];

export function membersOf(
  { metadata, spec, status }: PublicObject,
  known: ReadonlyMap<string, Known>,
  nodes: Pick<Informer<KubeObject>, 'get' | 'list'>,
  agents: Pick<Agents, 'liveness'>,
): Member[] {
  const lastGood = status?.rollout?.lastGood?.nodeSelector;
  const names = new Set([...nodes.list().map((node) => node.metadata.name), ...known.keys()]);
  return [...names].flatMap((name) => {
    const [node, { object, revision } = {}] = [nodes.get(name), known.get(name)];
    const labels = node?.metadata.labels ?? {};
    const selects = (selector: typeof lastGood): boolean =>
      node !== undefined && selector !== undefined && unmatched(selector, labels).length === 0;
    const [matches, matchesLastGood] = [selects(spec.nodeSelector), selects(lastGood)];
    if (!object && !matches && !matchesLastGood) return [];
    const turn = object && turnOf(object);
    const isOurs = object?.metadata.ownerReferences?.every(({ uid }) => uid === metadata.uid) ?? true;
    const hasItsAddresses = isDeepStrictEqual(object?.spec.addresses, addressesFor(spec, name));
    const child = turn && {
      revision: isOurs && hasItsAddresses && !turn.removal ? revision : undefined,
      terminating: isTerminating(object.metadata),
      turn,
      answer: answerOf(object),
    };
    const controlPlane = CONTROL_PLANE_LABELS.some((label) => label in labels);
    return [
      {
        name,
        exists: node !== undefined,
        matches,
        matchesLastGood,
        controlPlane,
        agent: agents.liveness(name),
        child,
      },
    ];
  });
}
