import { X509Certificate } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import type { Client } from '../lab/client.ts';
import { certificate } from '../lab/pki.ts';
import { ingress, route, rule, service, tls } from './manifests.ts';
import { newSite, procFile, RUN } from './site.ts';

const APP = 'app.example.com';
const STATS = `${RUN} --stats-port 1936`;
const LOGIN = { STATS_USERNAME: 'prometheus', STATS_PASSWORD: 'first' };
const basic = (password: string) => ({ authorization: `Basic ${btoa(`prometheus:${password}`)}` });

/** Values by series, none of which may appear twice. */
async function scrape(client: Client) {
  const { body, status } = await client.with({ port: 1936 }).get('localhost/metrics', basic('first'));
  expect(status).toBe(200);
  const samples = [...body.matchAll(/^(\w.*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value)] as const);
  expect(new Map(samples).size).toBe(samples.length);
  return { body, values: Object.fromEntries(samples) };
}

const answered = (name: string, backend = 'http') =>
  `haproxy_backend_http_responses_total{backend="${backend}",namespace="default",route="${name}",code="2xx"}`;

test("metrics have OpenShift's names, name the route, and count on across slots and reloads", async () => {
  const { client, https, host, pods, run, write, answers } = await newSite();
  const [pod, other] = await pods('pod', 'other');
  const [own, byDefault] = [certificate('edge.example.com'), certificate('default', { expired: true })];
  const kept = [
    service('web', pod),
    route('web', APP, 'web'),
    route('edge', 'edge.example.com', 'web', tls('edge', own)),
    ingress('shop', [rule('shop.example.com/a', 'web'), rule('shop.example.com/b', 'web')]),
  ];
  host.write('503.http', 'HTTP/1.0 503 Away\n\nfirst');
  const env = { DEFAULT_CERTIFICATE: byDefault.pem, ROUTER_ERRORFILE_503: '503.http', ...LOGIN };
  const objects = [...kept, route('brief', 'brief.example.com', 'web')];
  const fairlead = await run(objects, STATS, { ...env, ROUTER_METRICS_HAPROXY_SERVER_THRESHOLD: '6' });
  for (const target of [APP, APP, 'shop.example.com/a', 'shop.example.com/b', 'brief.example.com']) {
    await client.get(target);
  }
  await https.get('edge.example.com');
  const expiry = ({ cert }: typeof own) => Date.parse(new X509Certificate(cert).validTo) / 1000;
  const server = `namespace="default",route="web",pod="",server="127.0.0.1:${pod.port}",service="web"`;
  const totals = {
    [answered('web')]: 2,
    [answered('shop')]: 2,
    [answered('edge', 'https-edge')]: 1,
    [`haproxy_server_http_responses_total{${server},code="2xx"}`]: 2,
  };
  await expect
    .poll(async () => (await scrape(client)).values)
    .toMatchObject({
      ...totals,
      [`haproxy_server_up{${server}}`]: 1,
      haproxy_up: 1,
      template_router_reload_failure: 0,
      'haproxy_exporter_server_threshold{type="current"}': 5,
      'haproxy_exporter_server_threshold{type="limit"}': 6,
      'fairlead_router_certificate_expiry_timestamp_seconds{host="edge.example.com",namespace="default",route="edge"}':
        expiry(own),
      fairlead_router_default_certificate_expiry_timestamp_seconds: expiry(byDefault),
    });
  const { body } = await scrape(client);
  const everywhere =
    'current_sessions max_sessions current_session_rate max_session_rate bytes_in_total bytes_out_total connections_total http_responses_total';
  const towardsPods = `${everywhere} up current_queue connection_errors_total response_errors_total connections_reused_total ${['queue', 'connect', 'response'].map((phase) => `http_average_${phase}_latency_milliseconds`).join(' ')}`;
  const names = {
    haproxy_frontend: everywhere,
    haproxy_backend: towardsPods,
    haproxy_server: towardsPods,
    haproxy: 'max_connections process_cpu_seconds_total process_resident_memory_bytes process_start_time_seconds',
  };
  for (const [prefix, list] of Object.entries(names)) {
    for (const name of list.split(' ')) {
      expect.soft(body).toContain(`# TYPE ${prefix}_${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}\n`);
    }
  }
  for (const name of ['reload', 'write_config'])
    expect(body).toContain(`# TYPE template_router_${name}_seconds summary`);

  // The next route takes the slot that this one leaves.
  write(kept);
  await answers('brief.example.com', 503);
  write([...kept, route('next', 'next.example.com', 'web')]);
  await answers('next.example.com', 'pod');
  await expect.poll(async () => (await scrape(client)).values).toMatchObject({ ...totals, [answered('next')]: 1 });
  expect((await scrape(client)).body).not.toContain('route="brief"');

  // A new error page takes a new process.
  const before = fairlead.haproxies();
  host.write('503.http', 'HTTP/1.0 503 Away\n\nsecond');
  await expect.poll(async () => (await client.get('none.example.com')).body).toBe('second');
  expect(fairlead.haproxies()).not.toEqual(before);
  await client.get(APP);
  await expect
    .poll(async () => (await scrape(client)).values)
    .toMatchObject({ [answered('web')]: 3, [answered('shop')]: 2 });

  write([service('web', pod, other), ...kept.slice(1)]);
  await expect.poll(async () => (await scrape(client)).body).toContain('{type="current"} 8');
  expect((await scrape(client)).body).not.toContain('haproxy_server_');
});

test('one port speaks HTTP and HTTPS, and its password and certificate can be rotated', async () => {
  const { client, host, run } = await newSite();
  const [first, second] = [certificate('first'), certificate('second')];
  const files = { user: 'prometheus\n', password: 'first\r\n', crt: first.cert, key: first.key };
  for (const [name, text] of Object.entries(files)) host.write(name, text);
  const env = { STATS_USERNAME_FILE: 'user', ROUTER_METRICS_TLS_CERT_FILE: 'crt', ROUTER_METRICS_TLS_KEY_FILE: 'key' };
  const fairlead = await run([service('web')], `${STATS} --stats-password-file password`, env);
  const plain = client.with({ port: 1936 });
  const secure = plain.with({ tls: {} });
  for (const stats of [plain, secure]) {
    expect(await stats.get('localhost/healthz')).toMatchObject({ status: 200, body: 'ok' });
    expect(await stats.who('localhost/metrics', basic('first'))).toBe(200);
    for (const headers of [{}, basic('firs'), basic(''), { authorization: 'Bearer first' }]) {
      const { status, body } = await stats.get('localhost/metrics', headers);
      expect([status, body.includes('haproxy')]).toEqual([401, false]);
    }
    expect(await stats.who('localhost/other')).toBe(404);
  }
  const zipped = await plain.get('localhost/metrics', { ...basic('first'), 'accept-encoding': 'gzip' });
  expect(gunzipSync(zipped.bytes).toString()).toContain('haproxy_up 1');
  await plain.raw('\x16\x03\x01\x00\x01no handshake').catch(String);

  expect(await secure.handshake()).toMatchObject({ name: 'first' });
  host.write('crt', second.cert);
  host.write('key', second.key);
  host.write('password', 'second');
  await expect.poll(() => secure.handshake()).toMatchObject({ name: 'second' });
  expect(await plain.who('localhost/metrics', basic('first'))).toBe(401);
  expect(await plain.who('localhost/metrics', basic('second'))).toBe(200);
  host.write('password', '');
  expect(await plain.who('localhost/metrics', basic(''))).toBe(503);

  await plain.connect();
  expect((await fairlead.stop()).status).toBe(0);
});

test('health and readiness follow HAProxy, and SIGTERM turns unready while requests are still served, on connections that then close', async () => {
  const { client, pod, run } = await newSite();
  const objects = [service('web', await pod('pod')), route('web', APP, 'web')];
  const fairlead = await run(objects, STATS, { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '3s' });
  const stats = client.with({ port: 1936 });
  const probes = () => Promise.all([stats.who('localhost/healthz'), stats.who('localhost/healthz/ready')]);
  await expect.poll(probes).toEqual([200, 200]);
  expect(await stats.get('localhost/metrics')).toMatchObject({
    status: 403,
    body: expect.stringContaining('STATS_USERNAME'),
  });

  const [haproxy] = fairlead.haproxies();
  process.kill(haproxy, 'SIGSTOP');
  const frozen = await probes().finally(() => process.kill(haproxy, 'SIGCONT'));
  expect(frozen).toEqual([500, 500]);
  await expect.poll(probes).toEqual([200, 200]);

  const connection = async () => (await client.with({ keepAlive: true }).get(APP)).headers.connection;
  expect(await connection()).not.toBe('close');
  const stopped = fairlead.stop();
  await expect.poll(probes).toEqual([200, 500]);
  await expect.poll(connection).toBe('close');
  expect(await client.who(APP)).toBe('pod');
  expect((await stopped).status).toBe(0);
});

test("HAProxy is not given the router's password or key", async () => {
  const { run } = await newSite();
  const env = { ...LOGIN, DEFAULT_CERTIFICATE: certificate('default').pem };
  const fairlead = await run([route('web', APP, 'web')], STATS, env);
  const variables = procFile(fairlead.haproxies()[0], 'environ');
  expect(variables).toContain('PATH=');
  expect(variables).not.toMatch(/STATS_PASSWORD|PRIVATE KEY/);
});
