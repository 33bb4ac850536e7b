import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { replyWith } from '../lab/echo.ts';
import { certificate } from '../lab/pki.ts';
import { haproxy, route, service, tls } from './manifests.ts';
import { newSite, procFile, RUN } from './site.ts';

const APP = 'app.example.com';
const EDGE = tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' });
const get = (path: string) => `GET ${path} HTTP/1.1\r\nHost: ${APP}\r\n\r\n`;

async function siteWith(env: Record<string, string>, args = RUN) {
  const site = await newSite();
  const pod = await site.pod('pod');
  const objects = [service('web', pod), route('web', APP, 'web', EDGE)];
  return { ...site, pod, objects, fairlead: await site.run(objects, args, env) };
}

test('a bad value ends the command with status 2, and names its variable', async () => {
  const { host, write } = await newSite();
  write([route('web', APP, 'web')]);
  const { status, stderr } = await host.fairlead(RUN, { env: { ROUTER_THREADS: 'x', ROUTER_BUF_SIZE: '1' } });
  expect(status).toBe(2);
  expect(stderr).toMatch(/ROUTER_THREADS is invalid.*\n.*ROUTER_BUF_SIZE is invalid/);
});

test.for([
  ['v4', '127.0.0.1', '::1'],
  ['v6', '::1', '127.0.0.1'],
])('%s opens the named ports in one family', async ([mode, open, closed]) => {
  const env = { ROUTER_IP_V4_V6_MODE: mode, ROUTER_SERVICE_HTTP_PORT: '8080', ROUTER_SERVICE_HTTPS_PORT: '8443' };
  const { client, https, fairlead } = await siteWith({ ...env, RELOAD_INTERVAL: '5s' }, 'run -f site.yaml');
  for (const port of [client, https]) {
    expect(await port.with({ address: open }).who(APP)).toBe('pod');
    await expect(port.with({ address: closed }).who(APP)).rejects.toThrow('ECONNREFUSED');
  }
  const { echo } = await client.with({ address: open }).get(APP);
  expect(echo!.headers.forwarded[0]).toContain(mode === 'v6' ? 'for="[::1]";' : 'for=127.0.0.1;');
  expect(fairlead.stderr.match(/RELOAD_INTERVAL has no effect/g)).toHaveLength(1);
});

test('the PROXY protocol works on both ports in both families, and readiness speaks it', async () => {
  const env = { ROUTER_IP_V4_V6_MODE: 'v4v6', ROUTER_USE_PROXY_PROTOCOL: 'true', STATS_PORT: '1936' };
  const { client, https } = await siteWith(env, 'run -f site.yaml --http-port 8080 --https-port 8443');
  for (const port of [client, https]) {
    for (const address of ['127.0.0.1', '::1']) {
      for (const [proxy, shown] of [
        ['192.0.2.7', '192.0.2.7'],
        ['2001:db8::1', '"[2001:db8::1]"'],
      ]) {
        const { headers } = (await port.with({ address, proxy }).get(APP)).echo!;
        expect(headers['x-forwarded-for']).toEqual([proxy]);
        expect(headers.forwarded[0]).toContain(`for=${shown};`);
      }
      expect(await port.with({ address }).outcome(APP)).toBe('closed');
    }
  }
  await expect.poll(() => client.with({ port: 1936 }).who('localhost/healthz/ready')).toBe(200);
});

test('each timeout ends what it is for', async () => {
  const env = {
    ROUTER_DEFAULT_SERVER_TIMEOUT: '1s',
    ROUTER_DEFAULT_TUNNEL_TIMEOUT: '1s',
    ROUTER_DEFAULT_CONNECT_TIMEOUT: '100',
    ROUTER_DEFAULT_CLIENT_TIMEOUT: '1h',
    ROUTER_SLOWLORIS_TIMEOUT: '1s',
    ROUTER_SLOWLORIS_HTTP_KEEPALIVE: '500ms',
    ROUTER_SYSLOG_ADDRESS: 'stdout',
    ROUTER_SYSLOG_FORMAT: '%HP %tsc',
  };
  const { client, host, objects, write, answers, fairlead } = await siteWith(env);
  // Packets to this neighbour vanish.
  await host.sh(`ip link add eth0 type veth peer name far; ip link set far up; ip link set eth0 up
    ip address add 192.0.2.1/24 dev eth0; ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev eth0`);
  write([...objects, service('lost', { address: '192.0.2.2', port: 80 }), route('lost', `${APP}/lost`, 'lost', EDGE)]);
  await answers(`${APP}/lost`, 503);
  await fairlead.printed('/lost sC');
  const [late, tunnel, slow, idle] = await Promise.all([
    client.who(`${APP}/hold`),
    client.websocket(APP).then(({ closed }) => closed),
    client.raw('GET / HTTP/1.1\r\n'),
    client.raw(get('/')),
  ]);
  expect([late, tunnel]).toEqual([504, 'closed']);
  expect(slow).toMatch(/^HTTP\/1.1 408/);
  expect(idle.match(/HTTP\/1.1 \d+/g)).toEqual(['HTTP/1.1 200']);
});

test('a client that stalls is cut off, and a silent one gets no answer with ROUTER_HTTP_IGNORE_PROBES', async () => {
  const { client, sockets, fairlead } = await siteWith({
    ROUTER_SYSLOG_ADDRESS: 'stdout',
    ROUTER_SYSLOG_FORMAT: '%HP %ts',
    ROUTER_DEFAULT_CLIENT_TIMEOUT: '500ms',
    ROUTER_DEFAULT_SERVER_TIMEOUT: '1h',
    ROUTER_SLOWLORIS_TIMEOUT: '500ms',
    ROUTER_INSPECT_DELAY: '100ms',
    ROUTER_HTTP_IGNORE_PROBES: 'true',
  });
  // It never reads the answer, which is more than the kernel's buffers hold.
  const stalled = (await client.connect()).pause().on('error', () => {});
  const body = 'x'.repeat(2 ** 24);
  stalled.write(`POST /big HTTP/1.1\r\nHost: ${APP}\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
  const [silent, noHello] = await Promise.all([
    client.raw(''),
    sockets.connect({ host: '127.0.0.1', port: 8443 }).then(buffer),
    fairlead.printed('/big cD'),
  ]);
  expect([silent, noHello.length]).toEqual(['', 0]);
});

test('past the most connections, a client waits for another to leave', async () => {
  const { client, host, pod } = await siteWith({ ROUTER_MAX_CONNECTIONS: '2', ROUTER_THREADS: '1' });
  const held = [client.who(`${APP}/hold`), client.who(`${APP}/hold`)];
  await expect.poll(() => pod.held).toHaveLength(2);
  const third = await client.connect();
  third.write(`GET / HTTP/1.0\r\nHost: ${APP}\r\n\r\n`);
  const waiting = buffer(third);
  // Recv-Q of a listening socket is the connections that have not been accepted.
  await expect.poll(() => host.sh('ss -Hltn sport = 8080')).toMatch(/^LISTEN +1 /);
  pod.release();
  expect(await Promise.all(held)).toEqual(['pod', 'pod']);
  expect(String(await waiting)).toMatch(/^HTTP\/1.. 200/);
});

test('the HTTP settings shape requests and responses', async () => {
  const site = await newSite();
  const { client, https } = site;
  const [a, b] = await site.pods('a', 'b');
  const secure = await Promise.all(['c', 'd'].map((name) => site.pod(name, { tls: certificate(name) })));
  const objects = [
    service('web', a, b),
    service('secure', ...secure),
    route('web', APP, 'web', tls('edge', certificate(APP), { insecureEdgeTerminationPolicy: 'Allow' })),
    route('cased', 'cased.example.com', 'web', {}, haproxy({ 'h1-adjust-case': 'true' })),
    route('through', 'through.example.com', 'secure', tls('passthrough')),
  ];
  const fairlead = await site.run(objects, RUN, {
    ROUTER_THREADS: '3',
    ROUTER_BUF_SIZE: '65536',
    ROUTER_MAX_REWRITE_SIZE: '16384',
    ROUTER_LOAD_BALANCE_ALGORITHM: 'source',
    ROUTER_TCP_BALANCE_SCHEME: 'roundrobin',
    ROUTER_COOKIE_NAME: 'stay',
    ROUTER_SET_FORWARDED_HEADERS: 'replace',
    ROUTER_DISABLE_HTTP2: 'true',
    ROUTER_ENABLE_COMPRESSION: 'true',
    ROUTER_COMPRESSION_MIME: 'application/json "text/css; charset=utf-8"',
    ROUTER_H1_CASE_ADJUST: 'X-MiXed',
    ROUTER_UNIQUE_ID_HEADER_NAME: 'X-Id',
    ROUTER_UNIQUE_ID_FORMAT: String.raw`"\"%ci\" #$HOME %rt"`,
    ROUTER_HTTP_REQUEST_HEADERS: `X-Copy:${encodeURIComponent("it's %[req.hdr(X-From),lower]")}:Set,X-Drop:Delete`,
    ROUTER_HTTP_RESPONSE_HEADERS: 'X-Frame-Options:DENY:Set,X-Powered-By:Delete',
  });
  expect.soft(procFile(fairlead.haproxies().at(-1)!, 'status')).toMatch(/^Threads:\s+3$/m);
  expect.soft(await client.who(APP, { big: 'x'.repeat(40_000) })).toMatch(/^[ab]$/);
  expect.soft(await client.outcome(APP, { big: 'x'.repeat(70_000) })).toBeOneOf([400, 431, 'closed']);

  const many = async (ask: () => Promise<unknown>) => new Set(await Promise.all(Array.from({ length: 12 }, ask))).size;
  expect.soft(await many(() => client.who(APP))).toBe(1);
  expect.soft(await many(() => https.who('through.example.com'))).toBe(2);
  expect.soft((await https.handshake(APP)).alpn).not.toBe('h2');

  const sent = { 'x-forwarded-for': '192.0.2.9', 'x-from': 'ME', 'x-drop': '1', 'x-mixed': '1' };
  for (const port of [client, https]) {
    const reply = await port.get(APP, { ...sent, ...replyWith({ 'x-powered-by': 'php', 'x-mixed': '1' }) });
    expect.soft(reply.echo!.headers).toMatchObject({
      'x-forwarded-for': ['127.0.0.1'],
      'x-copy': ["it's me"],
      'x-id': [expect.stringMatching(/^"127.0.0.1" #\$HOME \d+$/)],
    });
    expect.soft(reply.echo!.headers).not.toHaveProperty('x-drop');
    expect.soft(reply.echo!.rawNames).toContain('x-mixed');
    expect.soft(reply.rawHeaders).toContain('X-MiXed');
    expect.soft(reply.headers['set-cookie']![0]).toMatch(/^stay=/);
    expect.soft(reply.headers['x-frame-options']).toBe('DENY');
    expect.soft(reply.headers).not.toHaveProperty('x-powered-by');

    const as = (type: string) => port.get(APP, { 'accept-encoding': 'gzip', ...replyWith({ 'content-type': type }) });
    expect.soft((await as('text/html')).headers['content-encoding']).toBeUndefined();
    expect.soft((await as('text/css; charset=utf-8')).headers['content-encoding']).toBe('gzip');
    expect(gunzipSync((await as('application/json')).bytes).toString()).toMatch(/^{"name"/);
  }
  expect((await client.get('cased.example.com', sent)).echo!.rawNames).toContain('X-MiXed');
});

test('ROUTER_ABORT_ON_CLOSE drops the request of a client that has gone', async () => {
  const env = { ROUTER_ABORT_ON_CLOSE: 'true', ROUTER_SYSLOG_ADDRESS: 'stdout', ROUTER_SYSLOG_FORMAT: '%HP %ts' };
  const { client, pod, fairlead } = await siteWith({ ...env, ROUTER_DEFAULT_SERVER_TIMEOUT: '1h' });
  const socket = await client.connect();
  socket.write(get('/hold'));
  await expect.poll(() => pod.held).toHaveLength(1);
  socket.destroy();
  await fairlead.printed(/\/hold (CH|SH)/);
});

test('ROUTER_IDLE_CLOSE_ON_RESPONSE lets an idle connection send one more request after a stop', async () => {
  const { client, fairlead } = await siteWith({ ROUTER_IDLE_CLOSE_ON_RESPONSE: 'true' });
  const socket = await client.connect();
  socket.write(get('/'));
  await once(socket, 'data');
  const stopped = fairlead.stop();
  await expect.poll(() => client.who(APP).catch(String)).toMatch('ECONNREFUSED');
  socket.write(get('/last'));
  expect(String(await buffer(socket))).toMatch(/connection: close.*"url":"\/last"/is);
  expect((await stopped).status).toBe(0);
});
