import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { Client } from '../lab/client.ts';
import { BINARY } from '../lab/host.ts';
import { route, service } from './manifests.ts';
import { haproxiesOf, isRunning, newSite, procFile, RUN, SERVING } from './site.ts';

async function siteWithRoute() {
  const site = await newSite();
  const [pod] = await site.pods('pod');
  const objects = [service('web', pod), route('web', 'app.example.com', 'web')];
  site.write(objects);
  /** Runs Fairlead under a command that execs it. */
  const under = (command: string, args = RUN) =>
    site.host.start([...command.split(' '), process.execPath, BINARY, ...args.split(' ')]);
  return { ...site, pod, objects, under };
}

test.for(['SIGTERM', 'Ctrl-C'])('%s drains requests in flight, and idle connections do not hold it up', async (how) => {
  const { client, sockets, pod, under } = await siteWithRoute();
  const fairlead = under('setsid', `${RUN} --drain-timeout 600s`);
  await fairlead.printed(SERVING);
  const [haproxy] = haproxiesOf(fairlead.pid);
  await new Client(sockets, { keepAlive: true }).get('app.example.com');
  const inFlight = client.who('app.example.com/hold');
  await expect.poll(() => pod.held).toHaveLength(1);

  // A terminal signals the whole process group.
  if (how === 'Ctrl-C') process.kill(-fairlead.pid, 'SIGINT');
  else process.kill(fairlead.pid, 'SIGTERM');
  await expect.poll(() => client.who('app.example.com').catch(String)).toMatch('ECONNREFUSED');
  const released = performance.now();
  pod.release();
  expect(await inFlight).toBe('pod');
  expect((await fairlead.done).status).toBe(0);
  expect(performance.now() - released).toBeLessThan(3000);
  expect(isRunning(haproxy)).toBe(false);
});

async function stoppableSite(objects: (site) => object[] | Promise<object[]> = () => []) {
  const site = await siteWithRoute();
  const fairlead = await site.run([...site.objects, ...(await objects(site))], `${RUN} --drain-timeout 600s`);
  return {
    ...site,
    fairlead,
    /** Resolves once HAProxy has accepted the connection, as it has when a later one is answered. */
    async open(bytes = '') {
      const socket = await site.sockets.connect({ host: '127.0.0.1', port: 8080 });
      socket.write(bytes);
      await site.client.who('app.example.com');
      return socket;
    },
    async beginStop() {
      process.kill(fairlead.pid, 'SIGTERM');
      await expect.poll(() => site.client.who('app.example.com').catch(String)).toMatch('ECONNREFUSED');
    },
    async endsPromptly() {
      const since = performance.now();
      expect((await fairlead.done).status).toBe(0);
      expect(performance.now() - since).toBeLessThan(3000);
    },
  };
}

test.for(['current', 'replaced'])('a silent connection to the %s HAProxy does not hold up a stop', async (which) => {
  const site = await stoppableSite();
  await site.open();
  if (which === 'replaced') {
    site.write([...site.objects, Array.from({ length: 200 }, (_, i) => route(`r${i}`, `r${i}.example.com`, 'web'))]);
    await site.fairlead.printed('HAProxy is reloaded');
  }
  const haproxies = site.fairlead.haproxies();
  expect(haproxies).toHaveLength(which === 'replaced' ? 2 : 1);
  await site.beginStop();
  await site.endsPromptly();
  expect(haproxies.filter(isRunning)).toEqual([]);
});

test('a connection that opened just before a stop still gets its answer', async () => {
  const site = await stoppableSite();
  const socket = await site.open();
  await site.beginStop();
  socket.write('GET / HTTP/1.1\r\nHost: app.example.com\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200 /);
  await site.endsPromptly();
});

/** Waits until a stop is past its grace: a second router, stopped later, has given up on its silent connection. */
async function laterStop() {
  const clock = await stoppableSite();
  await clock.open();
  return async () => {
    await clock.beginStop();
    await clock.endsPromptly();
  };
}

test('a stop waits for a half-received request', async () => {
  const [site, graceOver] = await Promise.all([stoppableSite(), laterStop()]);
  await site.open();
  const socket = await site.open('GET / HTTP/1.1\r\nHo');
  await site.beginStop();
  await graceOver();
  socket.write('st: app.example.com\r\n\r\n');
  expect(await text(socket)).toMatch(/^HTTP\/1.1 200 /);
  await site.endsPromptly();
});

test('a stop waits for a websocket', async () => {
  const [site, graceOver] = await Promise.all([stoppableSite(), laterStop()]);
  await site.open();
  const say = await site.client.websocket('app.example.com');
  await site.beginStop();
  await graceOver();
  expect(await say('hello')).toBe('pod:hello');
});

// The smaller one fits in the kernel's buffers, so HAProxy ends before the client has read it.
test.for([300_000, 30_000_000])('a stop cuts nothing from a stalled download of %i bytes', async (size) => {
  const graceOver = await laterStop();
  const site = await stoppableSite(async ({ sockets }) => {
    const files = await sockets.listen({ host: '127.0.0.1', port: 0 });
    const response = `HTTP/1.1 200 OK\r\nContent-Length: ${size}\r\n\r\n${'x'.repeat(size)}`;
    files.on('connection', (socket) => socket.once('data', () => socket.end(response)));
    return [service('files', files.address() as AddressInfo), route('files', 'files.example.com', 'files')];
  });
  await site.open();
  const socket = await site.open('GET / HTTP/1.1\r\nHost: files.example.com\r\n\r\n');
  await once(socket, 'readable');
  await site.beginStop();
  await graceOver();
  const received = await buffer(socket);
  expect(received.length - received.indexOf('\r\n\r\n') - 4).toBe(size);
  await site.endsPromptly();
});

test('the drain timeout cuts a websocket that stays open', async () => {
  const site = await siteWithRoute();
  const fairlead = await site.run(site.objects, `${RUN} --drain-timeout 1s`);
  const say = await site.client.websocket('app.example.com');
  expect(await fairlead.stop()).toMatchObject({ status: 0, stderr: expect.stringContaining('drain timeout') });
  expect(await say('hello')).toBe('closed');
});

test('HAProxy ends when Fairlead is killed, and the next run starts', async () => {
  const site = await siteWithRoute();
  const fairlead = await site.run(site.objects);
  const [haproxy] = fairlead.haproxies();
  await fairlead.stop('SIGKILL');
  await expect.poll(() => isRunning(haproxy)).toBe(false);
  await site.run(site.objects);
  expect(await site.client.who('app.example.com')).toBe('pod');
});

test('a HAProxy that dies in the middle of a change comes back with all routes', async () => {
  const site = await siteWithRoute();
  const fairlead = await site.run(site.objects);
  const live = [...site.objects, route('live', 'live.example.com', 'web')];
  site.write(live);
  await site.answers('live.example.com', 'pod');

  const [haproxy] = fairlead.haproxies();
  process.kill(haproxy, 'SIGSTOP');
  site.write([...live, route('cut', 'cut.example.com', 'web')]);
  await expect.poll(() => site.host.sh('ss -xH')).toMatch(/ESTAB +[1-9]\d* .*admin-/);
  process.kill(haproxy, 'SIGKILL');

  await fairlead.printed('Route default/cut is admitted');
  for (const name of ['app', 'live', 'cut']) expect(await site.client.who(`${name}.example.com`)).toBe('pod');
});

test('HAProxy gives up root where there is another user to become', async () => {
  const site = await siteWithRoute();
  const fairlead = await site.run(site.objects, 'run -f site.yaml');
  const uid = /^Uid:\s+(\d+)/m.exec(procFile(fairlead.haproxies()[0], 'status'))![1];
  expect(Number(uid)).toBe(process.getuid!() || 65_534);
  expect(await new Client(site.sockets, { port: 80 }).who('app.example.com')).toBe('pod');
});

test('it serves in a user namespace with one user', async () => {
  const { host, write, objects } = await siteWithRoute();
  write(objects);
  const script = 'ip link set lo up && exec "$@"';
  const fairlead = host.start([
    'unshare',
    '-Urn',
    'sh',
    '-c',
    script,
    'sh',
    process.execPath,
    BINARY,
    ...RUN.split(' '),
  ]);
  await fairlead.printed(SERVING);
  expect((await fairlead.stop()).status).toBe(0);
});

test('it serves under a small file limit, with more health checks than files', async () => {
  const { client, write, objects, pod, under } = await siteWithRoute();
  const routes = Array.from({ length: 200 }, (_, i) => route(`r${i}`, `r${i}.example.com`, 'pair'));
  write([...objects, service('pair', pod, { address: '127.0.0.2', port: pod.port }), routes]);
  await under('prlimit --nofile=256:256').printed(SERVING);
  expect(await client.who('app.example.com')).toBe('pod');
});

test('the state folder may have a long path with odd characters', async () => {
  const site = await siteWithRoute();
  const stateDir = path.join(site.host.dir, `a b#"'$HOME,;\\é`, 'x'.repeat(150));
  const fairlead = await site.run(site.objects, RUN, { FAIRLEAD_STATE_DIR: stateDir });
  site.write([...site.objects, Array.from({ length: 200 }, (_, i) => route(`r${i}`, `r${i}.example.com`, 'web'))]);
  await fairlead.printed('HAProxy is reloaded');
  expect(await site.client.who('r199.example.com')).toBe('pod');
});

test('a port that another HAProxy of the same user holds is an error', async () => {
  const { host, client } = await siteWithRoute();
  host.write('other.cfg', 'frontend other\n mode http\n bind 127.0.0.1:8080\n http-request return status 410\n');
  host.start(['haproxy', '-db', '-f', 'other.cfg'], { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  await expect.poll(() => client.who('app.example.com')).toBe(410);
  expect(await host.fairlead(RUN)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('cannot listen on 127.0.0.1 port 8080: the port is in use'),
  });
});

test('a start that cannot work says why', async () => {
  const { host, under } = await siteWithRoute();
  host.write('old', '#!/bin/sh\necho "HAProxy version 2.4.22-0ubuntu0.22.04.3 2023/12/04"\n');
  await host.sh('chmod +x old');
  const failsWith = (text: RegExp) => ({ status: 1, stderr: expect.stringMatching(text) });

  for (const address of ['192.0.2.77', '2001:db8::77']) {
    expect(await host.fairlead(`run -f site.yaml --bind-address ${address}`)).toMatchObject(
      failsWith(new RegExp(`${address} port 80: the address is not on this host`)),
    );
  }
  expect(await host.fairlead(`${RUN} --haproxy no-such-haproxy`)).toMatchObject(
    failsWith(/install the package haproxy/),
  );
  expect(await host.fairlead(`${RUN} --haproxy ./old`)).toMatchObject(failsWith(/2\.4\.22.* is too old/));
  expect(await under('setpriv --bounding-set -net_bind_service', 'run -f site.yaml').done).toMatchObject(
    failsWith(/CAP_NET_BIND_SERVICE/),
  );
});
