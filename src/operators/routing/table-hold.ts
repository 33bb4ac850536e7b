/** A RoutingTable's routes in an uplink's table would take its replies elsewhere, so the RoutingTable waits. */
import { answerOf, isTerminating, UPLINKS, type NodeObject, type PublicObject } from '../../kube/routing.ts';
import { unmatched } from '../../node/resolve/node.ts';
import { uplinkKey } from '../../node/resolve/tables.ts';
import type { Children } from './children.ts';
import type { Resolved } from './node-spec.ts';
import type { Liveness } from './waves.ts';

export interface Tenancy {
  readonly tables: Pick<Children, 'of'>;
  readonly uplinks: Pick<Children, 'of' | 'owners'>;
  readonly uplink: (name: string) => PublicObject | undefined;
  /** Nothing for a node that is gone. */
  readonly labels: (node: string) => Readonly<Record<string, string>> | undefined;
  readonly liveness: (node: string) => Liveness;
}

/** An agent that returns takes its uplinks first, so one that is down is judged by what it will find. */
function occupies(child: NodeObject, id: number, agent: Liveness): boolean {
  if (agent === 'down' && isTerminating(child.metadata)) return false;
  if (child.spec.ipRoutingTableID === id) return true;
  const { is } = answerOf(child);
  const lags = is === 'rolled-back' || (is === 'none' && agent !== 'down');
  return lags && UPLINKS.lastApplied(child)?.ipRoutingTableID === id;
}

/** Nothing, unless the table would come to a node on which an uplink has its ID. */
export function holdForUplinks({ metadata, spec }: PublicObject, id: number, tenancy: Tenancy): Resolved | undefined {
  const isComingTo = (node: string): boolean => {
    const labels = tenancy.labels(node);
    if (!labels || unmatched(spec.nodeSelector, labels).length > 0) return false;
    const there = tenancy.tables.of(metadata.name).get(node)?.object;
    return !there || isTerminating(there.metadata) || there.spec.ipRoutingTableID !== id;
  };
  for (const owner of tenancy.uplinks.owners) {
    for (const [node, { object }] of tenancy.uplinks.of(owner)) {
      if (!occupies(object, id, tenancy.liveness(node)) || !isComingTo(node)) continue;
      const stays = tenancy.uplink(owner)?.spec.ipRoutingTableID === id;
      const problem = stays
        ? `${uplinkKey(owner)} has table ${id} on node ${node}: give one of the two another ipRoutingTableID`
        : `${uplinkKey(owner)} has yet to leave table ${id} on node ${node}`;
      return { spec: undefined, problems: [problem], held: stays ? 'taken' : 'waiting' };
    }
  }
  return undefined;
}
