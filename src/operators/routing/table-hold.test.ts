import { expect, test } from 'vitest';
import { TABLES, UPLINKS, type KindPair } from '../../kube/routing.ts';
import type { Known } from './children.ts';
import { holdForUplinks } from './table-hold.ts';
import type { Liveness } from './waves.ts';

interface Scene {
  readonly pinned?: number;
  /** The ID in the NodeUplink's spec. Its agent last applied 100. */
  readonly sent?: number;
  readonly reason?: string;
  readonly agent?: Liveness;
  readonly deletionTimestamp?: string;
  readonly nodeSelector?: Record<string, string>;
  /** The ID that the RoutingTable already has on the node. */
  readonly present?: number;
}

const META = { name: 'x', uid: 'u', resourceVersion: '1', generation: 1 };

function onNode({ perNode }: KindPair, id: number, metadata = {}, status = {}): Map<string, Known> {
  const spec = { nodeName: 'n', ipRoutingTableID: id };
  return new Map([
    ['n', { object: perNode.schema.parse({ metadata: { ...META, ...metadata }, spec, status }), revision: '' }],
  ]);
}

function hold({ pinned, sent = 100, reason, agent = 'alive', deletionTimestamp, nodeSelector = {}, present }: Scene) {
  const conditions = reason && [{ type: 'Ready', status: 'False', reason }];
  const status = { observedGeneration: 1, conditions, appliedSpec: { ipRoutingTableID: 100 } };
  return holdForUplinks(TABLES.public.schema.parse({ metadata: META, spec: { nodeSelector } }), 100, {
    tables: { of: () => (present === undefined ? new Map() : onNode(TABLES, present)) },
    uplinks: { owners: ['dmz'], of: () => onNode(UPLINKS, sent, { deletionTimestamp }, status) },
    uplink: () => UPLINKS.public.schema.parse({ metadata: META, spec: { nodeSelector: {}, ipRoutingTableID: pinned } }),
    labels: () => ({ role: 'edge' }),
    liveness: () => agent,
  })?.held;
}

test.each<[string, Scene, string | undefined]>([
  ['is refused an ID that an Uplink asked for', { pinned: 100 }, 'taken'],
  ['is refused it as a new ID too', { pinned: 100, present: 7 }, 'taken'],
  ['may have it on other nodes', { pinned: 100, nodeSelector: { role: 'core' } }, undefined],
  ['that was there first goes on', { pinned: 100, present: 100 }, undefined],
  ['waits for an Uplink to move', {}, 'waiting'],
  ['waits for the agent to answer the move', { sent: 101 }, 'waiting'],
  ['waits when the move was undone', { sent: 101, reason: 'RolledBack' }, 'waiting'],
  ['follows an uplink that has moved, ready or not', { sent: 101, reason: 'ReconciliationFailed' }, undefined],
  ['does not wait for a node that is down to move', { sent: 101, agent: 'down' }, undefined],
  ['does not wait for it to delete', { agent: 'down', deletionTimestamp: '2026-01-01T00:00:00Z' }, undefined],
])('a RoutingTable %s', (_, scene, held) => {
  expect(hold(scene)).toBe(held);
});
