/** Clusters as plain data, in the form that `status` and `plan --cluster` read them in. */
import { nodeObjectName, RULE_SETS, TABLES, UPLINKS } from '../../src/kube/routing.ts';
import { revisionOf } from '../../src/operators/routing/node-spec.ts';

export const NOW = Date.parse('2030-01-01T00:00:00Z');

const namesOf = (count: number) => Array.from({ length: count }, (_, index) => `node-${index + 1}`);
const ready = () => ({ observedGeneration: 1, conditions: [{ type: 'Ready', status: 'True' }] });

function lease(holderIdentity: string) {
  return { spec: { holderIdentity, renewTime: new Date(NOW).toISOString(), leaseDurationSeconds: 30 } };
}

/** A manifest that names its table's ID, in force on the first `count` nodes. */
export function settled({ kind, metadata, spec }, count: number) {
  const children = namesOf(count).map((nodeName) => {
    const object = {
      metadata: { name: nodeObjectName(metadata.name, nodeName), generation: 1 },
      spec: { ...spec, nodeSelector: undefined, addresses: spec.addresses?.[nodeName], nodeName },
      status: ready(),
    };
    return { metadata: object.metadata, object, revision: revisionOf(object.spec) };
  });
  const object = { metadata: { ...metadata, uid: 'u', resourceVersion: '1', generation: 1 }, spec, status: ready() };
  return { kind, object, children };
}

/** Every agent is alive, and a controller leads. */
export function clusterOf(count: number, objects: ReturnType<typeof settled>[]) {
  return {
    now: NOW,
    nodes: namesOf(count).map((name) => ({ metadata: { name, labels: { name } } })),
    agents: namesOf(count).map(lease),
    leader: [lease('controller')],
    families: [UPLINKS, TABLES, RULE_SETS].map((kinds) => {
      const own = objects.filter(({ kind }) => kind === kinds.public.kind);
      return { kinds, objects: own.map(({ object }) => object), children: own.flatMap(({ children }) => children) };
    }),
  };
}
