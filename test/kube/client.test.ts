import { createServer } from 'node:http';
import { expect, test } from 'vitest';
import { recordEvent } from '../../src/kube/events.ts';
import { LEASES, NODES } from '../../src/kube/kinds.ts';
import { withCondition, writeStatus } from '../../src/kube/status.ts';
import { bareHost } from '../lab/host.ts';
import { Sockets } from '../lab/sockets.ts';
import { clientOn, startInformer, widget, widgetCluster, WIDGETS } from './widgets.ts';

test('objects are written and read, and a refusal carries the status and the words of the server', async () => {
  const { cluster, admin } = await widgetCluster();
  const a = { name: 'a' };
  expect(admin).toMatchObject({ namespace: 'default', address: { host: '203.0.113.5', port: 6443 } });
  expect(await admin.get(WIDGETS, a)).toBeUndefined();

  const created = await admin.create(WIDGETS, widget('a'));
  expect(created.metadata).not.toHaveProperty('managedFields');
  await expect(admin.create(WIDGETS, widget('a'))).rejects.toMatchObject({
    status: 409,
    message: 'widgets.lab.example "a" already exists',
  });
  await admin.apply(WIDGETS, a, { spec: { size: 2, colour: 'red' } }, { fieldManager: 'test' });
  expect((await admin.apply(WIDGETS, a, { spec: { size: 3 } }, { fieldManager: 'test' })).spec).toEqual({ size: 3 });

  await admin.patch(WIDGETS, a, { metadata: { finalizers: ['lab.example/hold'] } });
  await expect(admin.delete(WIDGETS, a, { uid: 'another' })).rejects.toMatchObject({ status: 409 });
  await expect(admin.delete(WIDGETS, { name: '' })).rejects.toThrow('needs a name');
  expect((await admin.delete(WIDGETS, a, created.metadata)).metadata.deletionTimestamp).toBeDefined();
  await admin.patch(WIDGETS, a, { metadata: { finalizers: null } });
  expect(await admin.delete(WIDGETS, a)).toBeUndefined();
  await admin.create(NODES, { metadata: a });
  expect(await admin.delete(NODES, a)).toBeUndefined();

  // A lease overtakes the writes that wait, and an abort drops them.
  const bulk = new AbortController();
  let written = 0;
  const writes = Promise.allSettled(
    Array.from({ length: 2000 }, (_, n) => admin.create(WIDGETS, widget(`w${n}`), bulk.signal).then(() => written++)),
  );
  await admin.create(LEASES, { metadata: a });
  expect(written).toBeLessThan(1000);
  bulk.abort();
  expect((await writes).at(-1)).toMatchObject({ reason: { name: 'AbortError' } });
  expect(await admin.get(LEASES, a)).toBeDefined();

  // A token file is read again when it changes.
  const tokenFile = cluster.hub.write('token', 'expired-secret');
  const rotating = await clientOn(cluster.hub, cluster.writeKubeconfig('rotating', { tokenFile }, 'edge'));
  expect(rotating.namespace).toBe('edge');
  await expect(rotating.get(NODES, a)).rejects.toMatchObject({ status: 401, message: 'Unauthorized' });
  cluster.hub.write('token', `${await cluster.tokenFor('edge', 'agent')}\n`);
  await expect(rotating.get(NODES, a)).rejects.toThrow('"system:serviceaccount:edge:agent" cannot get');

  await cluster.stopApiServer();
  await expect(admin.get(NODES, a)).rejects.toMatchObject({ status: 0, message: expect.stringMatching('203.0.113.5') });
});

test('status is written only on a change and only to the object meant, and kubectl describes its events', async () => {
  const { cluster, admin } = await widgetCluster();
  const first = await admin.create(WIDGETS, widget('a'));
  const ready = { type: 'Ready', status: 'True', reason: 'Applied', message: '' } as const;
  const write = (object, count, now = new Date()) => {
    const conditions = withCondition(object.status?.conditions, ready, now);
    return writeStatus(admin, WIDGETS, object, { conditions, count }, 'test');
  };

  const written = await write(first, undefined);
  expect(written.status.conditions).toMatchObject([ready]);
  expect(await write(written, undefined, new Date(2100, 1))).toBeUndefined();
  await expect.poll(() => cluster.writes().filter(({ resource }) => resource === 'widgets/status')).toHaveLength(1);

  await admin.patch(WIDGETS, first.metadata, { spec: { size: 2 } });
  expect(await write(written, 5)).toMatchObject({ spec: { size: 2 }, status: { count: 5 } });

  await admin.delete(WIDGETS, first.metadata);
  expect(await write(written, 6)).toBeUndefined();
  expect(await admin.get(WIDGETS, first.metadata)).toBeUndefined();
  const second = await admin.create(WIDGETS, widget('a'));
  expect(await write(written, 7)).toBeUndefined();
  expect(await admin.get(WIDGETS, first.metadata)).toEqual(second);

  const event = { type: 'Warning', reason: 'Halted', message: 'edge-1 rolled back', component: 'fairlead' } as const;
  await recordEvent(admin, WIDGETS, second, event);
  expect((await cluster.kubectl('describe widget a')).stdout).toMatch(
    /Warning +Halted .* fairlead +edge-1 rolled back/,
  );
  await recordEvent(admin, WIDGETS, await admin.create(WIDGETS, widget('a.'.repeat(126) + 'a')), event);
});

async function clientOfProxy(handler) {
  const host = await bareHost();
  const proxy = createServer(handler);
  (await new Sockets(host).listen({ port: 8001 })).on('connection', (socket) => proxy.emit('connection', socket));
  const kubeconfig = host.write('kubeconfig', {
    'current-context': 'proxy',
    contexts: [{ name: 'proxy', context: { cluster: 'proxy' } }],
    clusters: [{ name: 'proxy', cluster: { server: 'http://127.0.0.1:8001/prefix/' } }],
  });
  return clientOn(host, kubeconfig);
}

test('a request that gets 429 is sent again after the time that the server names', async () => {
  const times: number[] = [];
  const client = await clientOfProxy((request, response) => {
    if (times.push(performance.now()) === 1) response.writeHead(429, { 'retry-after': '2' }).end('slow down');
    else response.end(JSON.stringify({ metadata: { name: request.url, uid: '1', resourceVersion: '1' } }));
  });
  expect((await client.get(NODES, { name: 'a' })).metadata.name).toBe('/prefix/api/v1/nodes/a');
  expect(times[1] - times[0]).toBeGreaterThan(1900);
});

test('a watch that a live proxy holds open in silence is given up, and resumed from its last bookmark', async () => {
  const watchedFrom: string[] = [];
  const client = await clientOfProxy((request, response) => {
    const query = new URL(request.url, 'http://proxy').searchParams;
    if (!query.has('watch')) return response.end('{"metadata": {"resourceVersion": "5"}, "items": []}');
    watchedFrom.push(query.get('resourceVersion'));
    response.write('{"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "9"}}}\n');
  });
  const { logged } = startInformer(client);
  await expect.poll(() => watchedFrom).toEqual(['5', '9']);
  expect(logged('silent for 30 s')).toHaveLength(1);
});
