import { expect, test } from 'vitest';
import { clusterOf, NOW, settled } from '../../../test/lab/cluster-view.ts';
import { routingTable, via } from '../../../test/lab/routing.ts';
import { judgeCluster } from './cluster.ts';

const EDGE = routingTable('edge', [via('10.1.0.0/16')]);
const NO_SHARDS = { now: NOW, controllers: 'absent', leader: [], routes: 'absent' };
const NO_ROUTERS = { summaries: [], labels: [], failures: [] };

function judge(routing, shards = {}, routers = {}) {
  const view = { server: 'api:6443', routing, shards: { ...NO_SHARDS, ...shards } };
  const { status, final } = judgeCluster(view, { ...NO_ROUTERS, ...routers });
  return { ...status, final, codes: status.concerns.map(({ severity, code }) => `${severity} ${code}`) };
}

test('a thousand nodes that fail alike are one problem, which ends a watch', () => {
  const edge = settled(EDGE, 1000);
  for (const { object } of edge.children.slice(1))
    object.status.conditions = [{ type: 'Ready', status: 'False', reason: 'ReconciliationFailed', message: 'no way' }];
  const { concerns, ...rest } = judge(clusterOf(1000, [edge]));
  expect(rest).toMatchObject({ inForce: false, final: true });
  expect(concerns).toMatchObject([{ code: 'failed', message: 'no way', nodes: { length: 999 } }]);
});

test('an absent agent or controller is a warning until something waits for it', () => {
  const edge = settled(EDGE, 2);
  const deserted = () => judge({ ...clusterOf(2, [edge]), now: NOW + 60_000 });
  expect(deserted()).toMatchObject({ inForce: true, codes: ['warning no-leader', 'warning agent-away'] });
  edge.object.metadata.generation++;
  edge.object.spec = { ...EDGE.spec, routes: [via('10.2.0.0/16')] };
  expect(deserted()).toMatchObject({
    final: false,
    codes: ['problem no-leader', 'problem agent-away', 'pending unseen'],
  });
});

test('a watch that starts just after a retry does not end at the old halt', () => {
  const edge = settled(EDGE, 2);
  edge.object.status.rollout = { id: 'a', state: 'Halted', wave: 1, silentNode: 'node-1' };
  expect(judge(clusterOf(2, [edge]))).toMatchObject({ final: true, codes: ['problem halted'] });
  edge.object.metadata.annotations = { 'fairlead.io/retry': '1' };
  expect(judge(clusterOf(2, [edge]))).toMatchObject({ final: false, codes: ['pending unseen'] });
});

test("without the right to list nodes, the controller's condition stands in", () => {
  const edge = settled(EDGE, 2);
  edge.object.status.conditions = [{ type: 'Ready', status: 'False', reason: 'ReconciliationFailed', message: 'x' }];
  expect(judge({ ...clusterOf(2, [edge]), nodes: 'forbidden' })).toMatchObject({
    codes: ['problem failed'],
    unread: ['you may not list nodes, so there is no detail by node'],
  });
});

test('a certificate near expiry is a warning, an expired one a problem, and a refusal is told once', () => {
  const day = (days: number) => new Date(NOW + days * 86_400_000).toISOString();
  const place = { namespace: 'a', name: 'b', host: 'h', path: '', reason: 'HostAlreadyClaimed', message: 'taken' };
  const summary = (days: number, refused = []) => ({
    router: { name: 'default', addresses: [], ports: {} },
    counts: { served: 1, refused: refused.length, withoutEndpoints: 0, pending: 0 },
    refused,
    withoutEndpoints: [],
    certificates: [{ names: ['h'], notBefore: day(-90), notAfter: day(days) }],
  });
  const codes = (each, routes = []) => judge(clusterOf(1, []), { routes }, { summaries: [each] }).codes;
  expect([15, 13, -1].map((days) => codes(summary(days)))).toEqual([[], ['warning expiring'], ['problem expired']]);

  const conditions = [{ type: 'Admitted', status: 'False', reason: place.reason, message: place.message }];
  const route = { metadata: { namespace: 'a', name: 'b' }, status: [{ routerName: 'default', conditions }] };
  const refused = ['Route', 'Ingress'].map((kind) => ({ ...place, kind }));
  expect(codes(summary(90, refused), [route])).toEqual(['problem refused', 'problem refused']);
});

test('a degraded shard and an old Route in no shard are problems', () => {
  const conditions = [{ type: 'Degraded', status: 'True', message: '0 of 2 replicas available' }];
  const controllers = [{ metadata: { name: 'dmz', generation: 1 }, status: { observedGeneration: 1, conditions } }];
  const routes = [{ metadata: { namespace: 'a', name: 'b', creationTimestamp: '2020-01-01T00:00:00Z' }, status: [] }];
  expect(judge(clusterOf(1, []), { controllers, routes })).toMatchObject({
    codes: ['problem shard-degraded', 'problem no-shard', 'warning no-leader'],
    shards: [{ name: 'dmz', state: 'failed' }],
  });
});
