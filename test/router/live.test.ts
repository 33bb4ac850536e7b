import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Client } from '../lab/client.ts';
import { ask, socketOf } from './admin-socket.ts';
import { route, service } from './manifests.ts';
import { newSite } from './site.ts';

const many = (prefix: string, count: number, to: string) =>
  Array.from({ length: count }, (_, i) => route(`${prefix}${i}`, `${prefix}${i}.example.com`, to));

test('adding, changing and removing a Route takes effect with the same HAProxy process', async () => {
  const site = await newSite();
  const [blue, green] = await site.pods('blue', 'green');
  const base = [service('blue', blue), service('green', green), route('old', 'old.example.com', 'blue')];
  const fairlead = await site.run(base);
  const before = fairlead.haproxies();
  expect(before).toHaveLength(1);

  site.write([...base, route('new', 'new.example.com', 'blue')]);
  await site.answers('new.example.com', 'blue');
  site.write([...base, route('new', 'new.example.com', 'green')]);
  await site.answers('new.example.com', 'green');
  site.write([...base, route('new', 'moved.example.com/a', 'blue')]);
  await site.answers('moved.example.com/a', 'blue');
  await site.answers('new.example.com', 503);
  site.write(base);
  await site.answers('moved.example.com/a', 503);

  await fairlead.printed('Route default/new is removed');
  expect(await site.client.who('old.example.com')).toBe('blue');
  expect(fairlead.haproxies()).toEqual(before);
});

test('a rollout under load fails no request, and moves kept-alive clients', async () => {
  const site = await newSite();
  const pods = await site.pods('p0', 'p1', 'p2', 'p3', 'p4');
  const web = route('web', 'app.example.com', 'web');
  const fairlead = await site.run([service('web', pods[0]), web]);
  const before = fairlead.haproxies();
  const keptAlive = new Client(site.sockets, { keepAlive: true });
  expect(await keptAlive.who('app.example.com')).toBe('p0');
  const names = pods.map(({ name }) => name);
  const endLoad = site.load('app.example.com', names);

  for (const [i, step] of [[0, 1], [1, 2], [0, 1, 2], [2], [2, 3], [3, 4], [4]].entries()) {
    site.write([service('web', ...step.map((n) => pods[n])), web]);
    await expect.poll(() => fairlead.stderr.split('has changed').length).toBe(i + 2);
  }
  expect(await keptAlive.who('app.example.com')).toBe('p4');
  expect(await endLoad()).toEqual([]);
  expect(fairlead.haproxies()).toEqual(before);
});

/** Each server that is in service, as `port up|down checked|unchecked`. */
async function serversOf(site) {
  const rows = (await ask(site, 'show servers state')).split('\n').map((row) => row.split(' '));
  const ready = rows.filter((row) => row[6] === '0' && row[1].startsWith('slot_'));
  // A check's state has the bits 4 for enabled and 8 for paused.
  const checks = (row) => ((Number(row[13]) & 12) === 4 ? 'checked' : 'unchecked');
  return ready.map((row) => `${row[18]} ${row[5] === '2' ? 'up' : 'down'} ${checks(row)}`);
}

test('a Service with many routes scales between one pod and two in place', async () => {
  const site = await newSite();
  const [a, b] = await site.pods('a', 'b');
  const routes = many('r', 70, 'web');
  const fairlead = await site.run([service('web', a), routes]);
  const before = fairlead.haproxies();
  const backends = () => ask(site, 'show map routes.map');
  const placed = await backends();
  const endLoad = site.load('r0.example.com', ['a', 'b']);

  for (const pods of [[a, b], [b], [a, b], [a], [b], [a, b], [a]]) {
    site.write([service('web', ...pods), routes]);
    const states = pods.map(({ port }) => `${port} up ${pods.length > 1 ? 'checked' : 'unchecked'}`);
    await expect.poll(async () => (await serversOf(site)).sort()).toEqual(routes.flatMap(() => states).sort());
    for (const { name } of pods) await site.answers('r69.example.com', name);
  }
  expect(await endLoad()).toEqual([]);
  expect(await backends()).toBe(placed);
  expect(fairlead.haproxies()).toEqual(before);
});

test.for(['at the start', 'live'])('a lone pod added %s is checked only while it has company', async (when) => {
  const site = await newSite();
  const [lone, other] = await site.pods('lone', 'other');
  const witness = [service('pair', other, { ...other, address: '127.0.0.2' }), route('z', 'z.example.com', 'pair')];
  const web = (...pods) => [service('web', ...pods), route('web', 'app.example.com', 'web'), ...witness];
  const fairlead = await site.run(when === 'live' ? witness : web(lone));
  const before = fairlead.haproxies();
  site.write(web(lone));
  await expect.poll(() => serversOf(site)).toContain(`${lone.port} up unchecked`);
  // The first checks run in the order of the servers, and this one is the last.
  await expect.poll(() => serversOf(site)).toContain(`${other.port} down checked`);
  expect(lone.connections).toBe(0);

  lone.stopListening();
  site.write(web(lone, other));
  await expect.poll(() => serversOf(site)).toContain(`${lone.port} down checked`);
  expect(await site.client.who('app.example.com')).toBe('other');

  site.write(web(lone));
  await expect.poll(() => serversOf(site)).toContain(`${lone.port} up unchecked`);
  const revived = await site.sockets.listen({ host: lone.address, port: lone.port });
  revived.on('connection', (socket) => socket.once('data', () => socket.end('HTTP/1.1 204 No Content\r\n\r\n')));
  expect(await site.client.who('app.example.com')).toBe(204);
  expect(fairlead.haproxies()).toEqual(before);
});

test('the servers of pods that have gone are deleted, and such a pod can come back', async () => {
  const site = await newSite();
  const [a, b, c] = await site.pods('a', 'b', 'c');
  const web = route('web', 'app.example.com', 'web');
  const fairlead = await site.run([service('web', a, b), web]);
  site.write([service('web', b, c), web]);
  await fairlead.printed('has changed');
  await expect.poll(() => ask(site, 'show servers conn')).not.toContain(` ${a.port} `);
  site.write([service('web', a, c), web]);
  await site.answers('app.example.com', 'a');
  expect(fairlead.stderr).not.toContain('live change failed');
});

test('slots are reused without a reload, but not one that a websocket still holds', async () => {
  const site = await newSite();
  const pods = await site.pods('ws', 'even', 'odd');
  const services = pods.flatMap((pod) => service(pod.name, pod));
  const fairlead = await site.run([services, route('ws', 'ws.example.com', 'ws')]);
  const before = fairlead.haproxies();
  const say = await site.client.websocket('ws.example.com');

  for (let round = 0; round < 8; round++) {
    const to = round % 2 ? 'odd' : 'even';
    const routes = many(`round${round}-`, 45, to);
    site.write([services, routes]);
    for (const { spec } of routes) await site.answers(spec.host, to);
    expect(await say('hello')).toBe('ws:hello');
  }
  expect(await site.client.who('ws.example.com')).toBe(503);
  expect(fairlead.haproxies()).toEqual(before);
});

test('thousands of routes change at once in the same process, and the others never miss a request', async () => {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const base = [service('web', pod), route('web', 'app.example.com', 'web')];
  const under = (path: string) => many('r', 1100, 'web').map((each) => ({ ...each, spec: { ...each.spec, path } }));
  const fairlead = await site.run([...base, under('/a')]);
  const before = fairlead.haproxies();
  const endLoad = site.load('app.example.com', ['pod']);

  for (const [from, to] of ['ab', 'bc']) {
    site.write([...base, under(`/${to}`)]);
    await site.answers(`r1099.example.com/${to}`, 'pod');
    expect(await site.client.who(`r0.example.com/${from}`)).toBe(503);
  }
  site.write([...base, under('/c').slice(1), route('new', 'new.example.com', 'web')]);
  await site.answers('new.example.com', 'pod');
  await site.answers('r0.example.com/c', 503);
  expect(await endLoad()).toEqual([]);
  expect(fairlead.haproxies()).toEqual(before);
});

test('a pool grows by a reload that fails no request, drops no websocket and loses no change', async () => {
  const site = await newSite();
  const [pod, late] = await site.pods('pod', 'late');
  const base = [service('web', pod), service('late', late), route('web', 'app.example.com', 'web')];
  const fairlead = await site.run(base);
  const say = await site.client.websocket('app.example.com');
  const endLoad = site.load('app.example.com', ['pod']);

  // The first still fits, and the pool doubles ahead of need. The second does not fit.
  for (const [i, count] of [120, 1000].entries()) {
    site.write([...base, many('r', count, 'web')]);
    await expect.poll(() => fairlead.haproxies().length, { interval: 2 }).toBeGreaterThan(1);
    site.write([...base, many('r', count, 'web'), route('late', `late${i}.example.com`, 'late')]);
    await site.answers(`late${i}.example.com`, 'late');
    await expect.poll(() => fairlead.stderr.split('HAProxy is reloaded').length).toBe(i + 2);
    await site.answers(`r${count - 1}.example.com`, 'pod');
  }
  expect(fairlead.stderr).toContain('room for 256 random routes');
  expect(await endLoad()).toEqual([]);
  expect(await say('hello')).toBe('pod:hello');
  await expect.poll(() => fairlead.haproxies()).toHaveLength(2);
});

test('a command that HAProxy refuses ends in the right state, and fails no other request', async () => {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const base = [service('web', pod), route('web', 'app.example.com', 'web')];
  const fairlead = await site.run([...base, route('other', 'other.example.com', 'web')]);
  const endLoad = site.load('app.example.com', ['pod']);

  await ask(site, 'del map routes.map other.example.com/');
  site.write([...base, route('other', 'moved.example.com', 'web')]);
  await fairlead.printed(/A live change failed[^]*HAProxy is reloaded/);
  expect(await site.client.who('moved.example.com')).toBe('pod');
  expect(await endLoad()).toEqual([]);
});

test('a HAProxy that cannot be reached for a reload is replaced', async () => {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const fairlead = await site.run([service('web', pod), many('r', 1, 'web')]);
  rmSync(socketOf(site));
  site.write([service('web', pod), many('r', 200, 'web')]);
  await fairlead.printed('HAProxy is restarted');
  expect(await site.client.who('r199.example.com')).toBe('pod');
  expect(fairlead.haproxies()).toHaveLength(1);
});

test('a reload that fails leaves the old process serving, and is tried again', async () => {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const wrapper = site.host.write('wrapper', '#!/bin/sh\n[ -e "$0.broken" ] && exit 1\nexec haproxy "$@"\n');
  await site.host.sh('chmod +x wrapper');
  const fairlead = await site.run(
    [service('web', pod), many('r', 1, 'web')],
    'run -f site.yaml --http-port 8080 --haproxy ./wrapper',
    { PATH: `${process.env.PATH}:/usr/sbin` },
  );
  const endLoad = site.load('r0.example.com', ['pod']);

  site.host.write('wrapper.broken', '');
  site.write([service('web', pod), many('r', 200, 'web')]);
  await fairlead.printed('HAProxy exited with status 1 while it was starting');
  rmSync(`${wrapper}.broken`);
  await site.answers('r199.example.com', 'pod');
  expect(await endLoad()).toEqual([]);
});
