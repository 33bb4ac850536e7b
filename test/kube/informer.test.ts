import { expect, test } from 'vitest';
import { NODES } from '../../src/kube/kinds.ts';
import { clientOn, startInformer, widget, widgetCluster, WIDGETS } from './widgets.ts';

test('an informer lists in pages, follows changes once each, and never takes a bad object for a deleted one', async () => {
  const { admin } = await widgetCluster();
  const labels = { role: 'edge' };
  await Promise.all(
    Array.from({ length: 520 }, (_, n) => admin.create(NODES, { metadata: { name: `n${n}`, labels } })),
  );
  await admin.create(NODES, { metadata: { name: 'other' } });
  const nodes = startInformer(admin, { metadataOnly: true, labelSelector: 'role=edge' }, NODES);
  expect(nodes.informer.hasSynced).toBe(false);
  await nodes.informer.synced;
  expect(nodes.counts).toEqual(Array(520).fill(520));
  await admin.patch(NODES, { name: 'n0' }, { metadata: { labels: null } });
  await expect.poll(() => nodes.informer.get('n0')).toBeUndefined();

  const { informer, changes, logged } = startInformer(admin);
  await informer.synced;
  const created = await admin.create(WIDGETS, widget('a'));
  informer.observe(created);
  expect(informer.get('a')).toEqual(created);
  const edited = await admin.patch(WIDGETS, { name: 'a' }, { spec: { size: 2 } });
  informer.observe(edited);
  informer.observe(created);
  expect(informer.get('a')).toEqual(edited);

  await expect(admin.patch(WIDGETS, { name: 'a' }, { spec: { size: 'big' } })).rejects.toThrow('spec.size');
  await expect(admin.create(WIDGETS, widget('b', 'big'))).rejects.toThrow('spec.size');
  await expect.poll(() => logged('not a valid Widget: spec.size')).toHaveLength(2);
  expect(informer.list()).toEqual([edited]);
  expect(informer.unreadable()).toEqual(['b']);

  await admin.delete(WIDGETS, { name: 'a' });
  await expect.poll(() => informer.get('a')).toBeUndefined();
  informer.observe(edited);
  expect(changes).toEqual(['a >1', 'a 1>2', 'a 2>']);
});

test('an informer notices dropped packets, and after a restart of the API server reports just what it missed', async () => {
  const { cluster, admin } = await widgetCluster();
  for (const name of ['edited', 'gone', 'kept']) await admin.create(WIDGETS, widget(name));
  const remote = await clientOn(await cluster.addHost(1), cluster.kubeconfig);
  const { informer, changes, counts, logged } = startInformer(remote);
  await informer.synced;
  await admin.patch(WIDGETS, { name: 'edited' }, { spec: { size: 2 } });
  await expect.poll(() => changes).toContain('edited 1>2');
  changes.length = counts.length = 0;

  await cluster.hub.sh('ip route add blackhole 192.0.2.11/32');
  await admin.patch(WIDGETS, { name: 'edited' }, { spec: { size: 3 } });
  await admin.delete(WIDGETS, { name: 'gone' });
  await admin.create(WIDGETS, widget('new'));
  await expect.poll(() => logged('cannot watch widgets'), { timeout: 25_000 }).toHaveLength(1);

  // A restarted server has no history, so it answers the old version with 410.
  await cluster.stopApiServer();
  await cluster.startApiServer();
  await cluster.hub.sh('ip route del blackhole 192.0.2.11/32');
  await expect.poll(() => changes).toEqual(['edited 2>3', 'new >1', 'gone 1>']);
  expect(counts).toEqual([3, 3, 3]);
  expect(logged('listing widgets again')).toHaveLength(1);

  await admin.delete(WIDGETS, { name: 'new' });
  await expect.poll(() => changes).toContain('new 1>');
  expect(logged('no answer')).toHaveLength(1);
  expect(logged('can watch widgets again')).toHaveLength(1);
});
