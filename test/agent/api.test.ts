import { describe, expect, test } from 'vitest';
import { apiOn, OK, startAgent } from '../lab/agent.ts';
import { bareHost, standardHost } from '../lab/host.ts';
import { CUT_OFF, HARMLESS, PROBE, remoteHost } from '../lab/remote.ts';
import { eventsDuring, routesIn, routingTable, ruleLines, via } from '../lab/routing.ts';
import { startStream } from '../lab/stream.ts';

const config = { routes: [HARMLESS], rules: [{ from: '192.0.2.0/24', table: 100 }] };
const inForce = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 217'];

async function agentOn(host, env = {}) {
  return { agent: await startAgent(host, env), ...apiOn(host) };
}

test("ipruler's three requests give ipruler's answers", async () => {
  const host = await standardHost();
  const { call } = await agentOn(host);
  expect(await call('GET /health')).toEqual({ status: 200, body: { message: expect.any(String) } });
  expect(await call('POST /cleanup')).toEqual(OK);
  const yaml =
    'routes:\r\n- {to: 10.0.0.0/8, via: 192.0.2.1, table: 100, note: x}\r\nsettings: {table-hard-sync: [100]}\r\nvlans:\r\n';
  expect(await call('POST /update', `\ufeff${yaml}`, { 'content-type': 'text/plain' })).toEqual(OK);
  expect(await routesIn(host)).toEqual(inForce);
  expect(await call('POST /update', { rules: [], routes: [], vlans: [], settings: { 'table-hard-sync': [] } })).toEqual(
    {
      status: 400,
      body: { status: 'failed', message: expect.stringMatching(/empty/) },
    },
  );
  for (const route of ['GET /', 'GET /update', 'POST /health', 'DELETE /cleanup'])
    expect((await call(route)).status).toBe(404);
  expect(await call('POST /cleanup')).toEqual(OK);
  await host.sh('ip route add 10.9.0.0/16 via 192.0.2.1 table 100');
  expect(await call('POST /cleanup')).toEqual(OK);
  expect(await routesIn(host)).toEqual(['10.9.0.0/16 via 192.0.2.1 dev eth0 proto 3']);
});

test('bad input gets 400 with its position, a huge body 413, and neither changes anything', async () => {
  const host = await standardHost();
  const { call, metric } = await agentOn(host);
  await call('POST /update', config);
  const events = await eventsDuring(host, async () => {
    expect(
      await call('POST /update', 'routes:\n  - {to: 11.0.0.0/8, via: 192.0.2.1}\n  - {to: 12.0.0.0/8, via: nope}'),
    ).toMatchObject({
      status: 400,
      body: {
        status: 'failed',
        error: expect.stringMatching(/^request:3:27: via must be/),
        errors: [{ line: 3, column: 27 }],
      },
    });
    for (const body of [
      '',
      '{}',
      'routes: [',
      Buffer.from([0xff, 0xfe]),
      routingTable('a', [via('11.0.0.0/8')]),
      { settings: { 'table-hard-sync': [254] } },
    ]) {
      expect(await call('POST /update', body)).toMatchObject({ status: 400, body: { error: expect.any(String) } });
    }
    for (const query of ['dryrun=true', 'dryRun=ture']) expect((await call(`POST /cleanup?${query}`)).status).toBe(400);
    const huge = `rules: []\n#${'x'.repeat(16 * 1024 * 1024)}`;
    expect((await call('POST /update', huge, { connection: 'keep-alive' })).status).toBe(413);
    expect(
      (await call('POST /update', huge, { connection: 'keep-alive', 'transfer-encoding': 'chunked' })).status,
    ).toBe(413);
  });
  expect(events).toEqual([]);
  expect(await metric('fairlead_apply_failures_total{reason="invalid"}')).toBe(6);
});

test('a config large enough for a thread of its own is applied, and its errors keep their positions', async () => {
  const host = await standardHost();
  const { call } = await agentOn(host);
  const lines = Array.from(
    { length: 20_000 },
    (_, i) => `- {to: 10.${i >> 8}.${i & 255}.0/24, via: 192.0.2.1, table: 100}\n`,
  ).join('');
  expect(await call('POST /update', `routes:\n${lines}`)).toEqual(OK);
  for (const last of ['- {to: x, dev: eth0}', '- {to: 10.0.0.0/24, dev: eth0, table: 100}']) {
    expect((await call('POST /update', `routes:\n${lines}${last}`)).body.errors).toMatchObject([
      { line: 20_002, column: 8 },
    ]);
  }
  expect(Number(await host.sh('ip route show table 100 | wc -l'))).toBe(20_000);
});

test('a dry run returns the plan, and neither applies nor stores it', async () => {
  const host = await standardHost();
  const { call, agent } = await agentOn(host);
  expect(await call('POST /update?dryRun=true', config)).toMatchObject({
    status: 200,
    body: {
      changes: [
        { action: 'add', kind: 'route', destination: '10.0.0.0/8' },
        { action: 'add', kind: 'rule' },
      ],
    },
  });
  await agent.stop();
  await startAgent(host);
  expect(await routesIn(host)).toEqual([]);
});

test('concurrent updates are applied one at a time, so the kernel ends with exactly one of them', async () => {
  const host = await standardHost();
  const { call } = await agentOn(host);
  const numbered = (n) => ({
    routes: [1, 2, 3].map((i) => ({ ...HARMLESS, to: `10.${n}.${i}.0/24` })),
    rules: [{ from: `10.${n}.0.0/16`, table: 100 }],
  });
  const answers = await Promise.all(Array.from({ length: 30 }, (_, n) => call('POST /update', numbered(n))));
  expect(answers).toEqual(Array(30).fill(OK));
  const winners = [...(await routesIn(host)), ...(await ruleLines(host))].map((line) => /10\.(\d+)/.exec(line)![1]);
  expect(winners).toEqual(Array(4).fill(winners[0]));
});

test('status, metrics and logs tell what is in force, what is not, and what was repaired', async () => {
  const host = await standardHost();
  const { call, metric, agent } = await agentOn(host);
  const late = { to: '11.0.0.0/8', dev: 'late0', table: 100 };
  expect(await call('POST /update', { ...config, routes: [HARMLESS, late] })).toMatchObject({
    status: 409,
    body: { reason: 'NotInForce' },
  });
  expect((await call('GET /status')).body).toMatchObject({
    status: 'failed',
    entries: { vlans: 0, routes: 2, rules: 1 },
    notInForce: [{ destination: '11.0.0.0/8', reason: 'there is no interface late0' }],
  });
  expect(await metric('fairlead_entries_not_in_force')).toBe(1);
  await host.sh('ip link add late0 type veth peer name late1; ip link set late0 up');
  await expect.poll(async () => (await call('GET /status')).body.status).toBe('ok');
  await host.sh('ip rule del priority 32000');
  await expect.poll(() => metric('fairlead_drift_repairs_total{kind="rule"}')).toBe(1);
  expect(await metric('fairlead_managed_entries{kind="route"}')).toBe(2);
  expect(await metric('fairlead_apply_duration_seconds_count{trigger="input"}')).toBe(1);
  await call('POST /update', {
    routes: Array.from({ length: 200 }, (_, i) => ({ ...HARMLESS, to: `12.0.${i}.0/24` })),
  });
  const lines = (await agent.stop()).stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ trigger }) => trigger === 'input')).toMatchObject([
    { action: 'add', kind: 'route' },
    { action: 'add', kind: 'rule' },
    { changes: 203 },
  ]);
});

test('the OpenAPI description lists exactly the requests that are served, and the config', async () => {
  const { call } = await agentOn(await bareHost());
  const { body } = await call('GET /openapi.json');
  const routes = Object.entries(body.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { responses }]) => [`${method.toUpperCase()} ${path}`, responses]),
  );
  expect(routes).toHaveLength(6);
  for (const [route, responses] of routes) expect(responses).toHaveProperty(String((await call(route)).status));
  expect(body.components.schemas.Config.properties.vlans.items.properties.id).toMatchObject({
    type: 'integer',
    maximum: 4094,
  });
});

test('an update that cuts the host off is undone, is not stored, and is not tried again unless asked', async () => {
  const { host, reachable } = await remoteHost();
  const { call, agent } = await agentOn(host, { PROBES: PROBE });
  await call('POST /update', config);
  const bad = { routes: [CUT_OFF] };
  expect(await call('POST /update', bad)).toMatchObject({
    status: 409,
    body: { status: 'failed', reason: 'RolledBack' },
  });
  expect([await reachable(), await routesIn(host)]).toEqual([true, inForce]);
  await agent.stop('SIGKILL');
  await host.sh('ip route flush table 100');
  await startAgent(host);
  expect(await routesIn(host)).toEqual(inForce);
  expect((await call('GET /status')).body).toMatchObject({
    status: 'failed',
    rolledBack: { changeAt: expect.any(String) },
  });
  expect(await eventsDuring(host, async () => expect((await call('POST /update', bad)).status).toBe(409))).toEqual([]);
  expect(await call('POST /update?retry=true', bad)).toEqual(OK);
  expect((await host.fairlead('rollback --owner-id 217')).status).toBe(0);
  expect(await reachable()).toBe(true);
});

test('on a kernel as ipruler leaves it, the agent adopts the routes and rules with no packet lost', async () => {
  const { host, gateway } = await remoteHost();
  await host.sh(`ip route del default
    ip route add default via 192.0.2.1 table 100
    ip route add 10.0.0.0/8 via 192.168.1.1 dev eth0 onlink proto static table 100
    for copy in 1 2 3; do ip rule add from 192.0.2.0/24 lookup 100; done`);
  const stream = await startStream(host, gateway, '203.0.113.5', '192.0.2.10');
  const { call } = await agentOn(host);
  const routes = [
    { to: 'default', via: '192.0.2.1', table: 100 },
    { to: '10.0.0.0/8', via: '192.168.1.1', dev: 'eth0', 'on-link': true, protocol: 'static', table: 100 },
  ];
  expect(await call('POST /update', { ...config, routes })).toEqual(OK);
  expect(await routesIn(host)).toEqual([
    '10.0.0.0/8 via 192.168.1.1 dev eth0 proto 4',
    'default via 192.0.2.1 dev eth0 proto 217',
  ]);
  expect(await ruleLines(host)).toEqual(['32763: from 192.0.2.0/24 lookup 100 proto 217']);
  expect(await stream.stop()).toEqual({ lost: 0 });
  await call('POST /cleanup');
  expect([await routesIn(host), await ruleLines(host)]).toEqual([[], []]);
});

describe('access', () => {
  test.each(['0.0.0.0', '::'])(
    'with no token, an agent on %s serves loopback and the listed addresses, and /health to all',
    async (API_BIND_ADDRESS) => {
      const host = await bareHost();
      const friend = apiOn(await host.connect('eth0', ['192.0.2.10/24'], ['192.0.2.1/24']), '192.0.2.10', 8000);
      const stranger = apiOn(await host.connect('eth1', ['198.18.0.10/24'], ['198.18.0.1/24']), '198.18.0.10', 8000);
      const agent = await startAgent(host, {
        API_BIND_ADDRESS,
        API_PORT: '8000',
        API_ALLOW_FROM: '10.0.0.0/8, 192.0.2.0/24',
      });
      const local = apiOn(host, '127.0.0.1', 8000);
      expect([await local.call('POST /update', config), await friend.call('POST /update', config)]).toEqual([OK, OK]);
      for (const route of ['POST /cleanup', 'GET /status'])
        expect((await stranger.call(route, '', { 'x-forwarded-for': '127.0.0.1' })).status).toBe(403);
      expect((await local.call('POST /cleanup', '', { origin: 'https://example.com' })).status).toBe(403);
      expect((await stranger.call('GET /health')).status).toBe(200);
      expect(await routesIn(host)).toEqual(inForce);
      expect([
        await local.metric('fairlead_api_refusals_total{reason="address"}'),
        await local.metric('fairlead_api_refusals_total{reason="origin"}'),
      ]).toEqual([2, 1]);
      await agent.printed(/refused POST \/cleanup from .*198.18.0.1/);
    },
  );

  test('a token is demanded of loopback too, follows its file, and never reaches the log', async () => {
    const host = await standardHost();
    const { call, agent } = await agentOn(host, {
      API_TOKEN_FILE: host.write('token', 'first-secret\n'),
      LOG_LEVEL: 'DEBUG',
    });
    const status = async (token) =>
      (await call('POST /cleanup', '', token === undefined ? {} : { authorization: `Bearer ${token}` })).status;
    expect([await status(undefined), await status('wrong-secret'), await status('first-secret')]).toEqual([
      401, 401, 200,
    ]);
    host.write('token', 'second-secret');
    expect([await status('first-secret'), await status('second-secret')]).toEqual([401, 200]);
    host.write('token', '');
    expect([await status(''), await status(undefined)]).toEqual([500, 500]);
    expect((await agent.stop()).stderr).not.toMatch(/-secret/);
    await startAgent(host, { API_TOKEN: 'third-secret' });
    expect([await status(undefined), await status('third-secret')]).toEqual([401, 200]);
  });
});

test.each([
  { MODE: 'other' },
  { API_PORT: 'x' },
  { ENABLE_PERSISTENCE: 'maybe' },
  { CONFIG_RELOAD_DURATION_SECONDS: '-1' },
  { PROBES: 'host' },
  { API_ALLOW_FROM: 'all' },
  { API_TOKEN_FILE: 'nope' },
])('the setting %j stops the start, and is named', async (env) => {
  expect(await (await bareHost()).fairlead('agent', { env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(Object.keys(env)[0]),
  });
});

test('ConfigBased waits for its file, follows it, keeps the last state when it is blank, and cleans up at empty lists', async () => {
  const host = await standardHost();
  const agent = host.startFairlead('agent', {
    env: { MODE: 'ConfigBased', API_PORT: '', ENABLE_PERSISTENCE: 'False' },
  });
  await agent.printed('config.yaml: cannot be read');
  host.write('config/config.yaml', config);
  await agent.printed('ready: ');
  expect(await host.sh('ss -Hltn')).toBe('');
  host.write('config/config.yaml', '# nothing\n');
  await agent.printed('is empty');
  expect(await routesIn(host)).toEqual(inForce);
  host.write('config/config.yaml', { rules: [], routes: [], vlans: [] });
  await expect.poll(async () => [await routesIn(host), await ruleLines(host)]).toEqual([[], []]);
  expect((await agent.stop()).status).toBe(0);
});
