import { createHash } from 'node:crypto';
import { createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { Client } from '../lab/client.ts';
import { startEcho } from '../lab/echo.ts';
import { tally } from './answers.ts';
import { route, service, slice } from './manifests.ts';
import { newSite } from './site.ts';

const md5 = (text: string) => createHash('md5').update(text).digest('hex');

test('the pod learns who asked, over IPv4 and IPv6, and never sees headers that only a proxy may set', async () => {
  const site = await newSite();
  const pod = await startEcho(site.sockets, 'pod', '::1');
  await site.run([service('web', pod), route('web', 'app.example.com', 'web')], 'run -f site.yaml --http-port 8080');

  const { echo } = await site.client.get('App.Example.com:8080/a?b', {
    'x-forwarded-for': '203.0.113.9',
    proxy: 'http://203.0.113.9',
    'x-ssl': '1',
    'x-ssl-client-dn': '/CN=admin',
  });
  expect(echo!.url).toBe('/a?b');
  expect({ ...echo!.headers, connection: undefined }).toEqual({
    host: ['app.example.com:8080'],
    'x-forwarded-for': ['203.0.113.9', '127.0.0.1'],
    'x-forwarded-host': ['app.example.com:8080'],
    'x-forwarded-port': ['8080'],
    'x-forwarded-proto': ['http'],
    forwarded: ['for=127.0.0.1;host=app.example.com:8080;proto=http'],
  });

  const ipv6 = await new Client(site.sockets, { address: '::1' }).get('app.example.com');
  expect(ipv6.echo!.headers).toMatchObject({
    'x-forwarded-for': ['::1'],
    forwarded: ['for="[::1]";host=app.example.com;proto=http'],
  });

  const emptyLength = 'POST / HTTP/1.1\r\nHost: app.example.com\r\nContent-Length:\r\nConnection: close\r\n\r\n';
  expect(await site.client.raw(emptyLength)).toMatch(/^HTTP\/1.1 400/);
});

test('weights split traffic by Service whatever the number of pods, and change live', async () => {
  const site = await newSite();
  const [a, b1, b2] = await site.pods('a', 'b', 'b');
  const split = (first: number, second: number) => [
    service('a', a),
    service('b', b1, b2),
    route('ab', 'ab.example.com', 'a', {
      to: { name: 'a', weight: first },
      alternateBackends: [{ name: 'b', weight: second }],
    }),
  ];
  const fairlead = await site.run(split(10, 90));
  const before = fairlead.haproxies();
  const client = new Client(site.sockets, { keepAlive: true });
  expect(Math.abs((await tally(client, 'ab.example.com', 568)).a - 56)).toBeLessThan(5);

  site.write(split(75, 25));
  await fairlead.printed('Route default/ab has changed');
  expect(Math.abs((await tally(client, 'ab.example.com', 680)).a - 512)).toBeLessThan(20);
  expect(fairlead.haproxies()).toEqual(before);
});

test('pods that are added live share the traffic, and their connections are reused', async () => {
  const site = await newSite();
  const pods = await site.pods('a', 'b', 'c');
  const web = route('web', 'app.example.com', 'web');
  const fairlead = await site.run([service('web'), web]);
  site.write([service('web', ...pods), web]);
  await fairlead.printed('with 3 endpoints');

  const counts = await tally(new Client(site.sockets, { keepAlive: true }), 'app.example.com', 600);
  for (const pod of pods) {
    expect(counts[pod.name]).toBeGreaterThan(80);
    expect(pod.connections).toBeLessThan(20);
  }
});

test("OpenShift's sticky cookie keeps a client on its pod, also at weight 0, until the pod goes", async () => {
  const site = await newSite();
  const [a, b] = await site.pods('a', 'b');
  const spec = { to: { name: 'a', weight: 0 }, alternateBackends: [{ name: 'b' }] };
  const rest = [service('shop/a'), service('shop/b', b), route('shop/web', 'app.example.com', 'a', spec)];
  const pod = { targetRef: { kind: 'Pod', name: 'a-0' } };
  await site.run([...rest, slice('shop/a', 'a', [a.address], [{ name: 'http', port: a.port }], pod)]);
  const name = md5(' shop:web');

  expect((await site.client.get('app.example.com')).headers).toMatchObject({
    'set-cookie': [`${name}=${md5(`ept:b:http:127.0.0.1:${b.port}`)}; path=/; HttpOnly`],
    'cache-control': 'private',
  });
  const cookie = `x=1; ${name}=${md5(`pod:a-0:a:http:127.0.0.1:${a.port}`)}; y=2`;
  expect(await tally(site.client, 'app.example.com', 20)).toEqual({ b: 20 });
  expect(await tally(site.client, 'app.example.com', 20, { cookie })).toEqual({ a: 20 });
  expect((await site.client.get('app.example.com', { cookie })).headers).not.toHaveProperty('set-cookie');
  const lines = [...cookie.split('; '), 'z=3'].map((each) => `Cookie: ${each}\r\n`).join('');
  const split = await site.client.raw(`GET / HTTP/1.1\r\nHost: app.example.com\r\n${lines}Connection: close\r\n\r\n`);
  expect(split).toContain('"name":"a"');
  expect(split).not.toMatch(/^set-cookie/im);

  site.write(rest);
  await expect.poll(() => site.client.who('app.example.com', { cookie })).toBe('b');
  expect((await site.client.get('app.example.com', { cookie })).headers).toHaveProperty('set-cookie');
});

test('targetPort picks a port of an Endpoints object by name or by number', async () => {
  const site = await newSite();
  const pods = await site.pods('web', 'admin');
  await site.run([
    service('app'),
    {
      apiVersion: 'v1',
      kind: 'Endpoints',
      metadata: { name: 'app' },
      subsets: [{ addresses: [{ ip: '127.0.0.1' }], ports: pods.map(({ name, port }) => ({ name, port })) }],
    },
    route('name', 'name.example.com', 'app', { port: { targetPort: 'admin' } }),
    route('number', 'number.example.com', 'app', { port: { targetPort: pods[0].port } }),
    route('all', 'all.example.com', 'app'),
  ]);
  expect(await tally(site.client, 'name.example.com', 10)).toEqual({ admin: 10 });
  expect(await tally(site.client, 'number.example.com', 10)).toEqual({ web: 10 });
  expect(Object.keys(await tally(site.client, 'all.example.com', 60)).sort()).toEqual(['admin', 'web']);
});

test('a pod that refuses connections costs no request while another is up', async () => {
  const site = await newSite();
  const [up, down] = await site.pods('up', 'down');
  await site.run([service('web', up, down), route('web', 'app.example.com', 'web')]);
  down.stopListening();
  expect(await tally(site.client, 'app.example.com', 30)).toEqual({ up: 30 });
});

test('a port with the appProtocol h2c is spoken to in HTTP/2', async () => {
  const site = await newSite();
  const http2 = createServer(({ httpVersion }, response) => response.end(JSON.stringify({ name: httpVersion })));
  const listener = await site.sockets.listen({ host: '127.0.0.1', port: 0 });
  listener.on('connection', (socket) => http2.emit('connection', socket));
  const port = { port: (listener.address() as AddressInfo).port, appProtocol: 'kubernetes.io/h2c' };
  const base = [service('web'), route('web', 'app.example.com', 'web')];
  await site.run(base);
  site.write([...base, slice('web', 'web', ['127.0.0.1'], [port])]);
  await site.answers('app.example.com', '2.0');
});
