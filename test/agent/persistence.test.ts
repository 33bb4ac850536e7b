import { cpSync, existsSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { apiOn, OK, startAgent } from '../lab/agent.ts';
import { runBootScript } from '../lab/boot.ts';
import { crashRounds } from '../lab/crashes.ts';
import { BINARY, ROOT, standardHost } from '../lab/host.ts';
import { CUT_OFF, HARMLESS, PROBE, remoteHost } from '../lab/remote.ts';
import { eventsDuring, routesIn, wholeState } from '../lab/routing.ts';

const unmarked = { routes: [{ ...HARMLESS, protocol: 'static' }] };
const inForce = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 4'];

test('the posted config outlives a restart, which writes nothing, and a reboot; a cleanup outlives them too', async () => {
  const [host, rebooted] = [await standardHost(), await standardHost()];
  const agent = await startAgent(host);
  await apiOn(host).call('POST /update', unmarked);
  await agent.stop();
  expect(await eventsDuring(host, async () => (await startAgent(host)).stop())).toEqual([]);
  const again = await startAgent(rebooted, { FAIRLEAD_STATE_DIR: host.stateDir });
  expect(await routesIn(rebooted)).toEqual(inForce);
  await apiOn(rebooted).call('POST /cleanup');
  await again.stop();
  await startAgent(rebooted, { FAIRLEAD_STATE_DIR: host.stateDir });
  expect(await routesIn(rebooted)).toEqual([]);
});

test('a stored desired state of format 1 opens whole', async () => {
  const host = await standardHost();
  cpSync(path.join(ROOT, 'test/fixtures/state-1'), host.stateDir, { recursive: true });
  await startAgent(host);
  expect(await routesIn(host)).toEqual(inForce);
});

test('12 kills at random moments, each followed by a restart with another config, leak nothing and lose nothing', async () => {
  await crashRounds(12, 1);
});

test('on a full disk an update is refused whole, while repairs, a restart and a rollback go on', async () => {
  const host = await standardHost();
  const disk = host.start([
    'unshare',
    '--mount',
    'sh',
    '-ec',
    'mkdir state; mount -t tmpfs -o size=256k disk state; echo mounted; exec cat',
  ]);
  await disk.printed('mounted');
  const onDisk = ['nsenter', '--target', String(disk.pid), '--mount', '--wd'];
  const start = async () => {
    const started = host.start([...onDisk, process.execPath, BINARY, 'agent']);
    await started.printed('ready: ');
    return started;
  };
  const { call } = apiOn(host);
  const agent = await start();
  await call('POST /update', { routes: [{ ...HARMLESS, via: '192.0.2.2', protocol: 'boot' }] });
  await call('POST /update', unmarked);
  await host.run([...onDisk, 'sh', '-c', 'cat /dev/zero >state/filler']);

  const refused = await call('POST /update', { routes: [{ ...HARMLESS, to: '11.0.0.0/8', protocol: 'static' }] });
  expect(refused).toMatchObject({ status: 500, body: { message: expect.stringMatching(/no space left/) } });
  await host.sh('ip route flush table 100');
  await expect.poll(() => routesIn(host)).toEqual(inForce);
  await agent.stop('SIGKILL');
  await host.sh('ip route flush table 100');
  const restarted = await start();
  expect(await routesIn(host)).toEqual(inForce);
  expect(await call('POST /update', unmarked)).toEqual(OK);
  expect((await host.run([...onDisk, process.execPath, BINARY, 'rollback', '--owner-id', '217'])).status).toBe(0);
  expect(await routesIn(host)).toEqual(['10.0.0.0/8 via 192.0.2.2 dev eth0 proto 3']);

  await restarted.stop('SIGKILL');
  await host.sh('ip route flush table 100');
  await start();
  expect(await routesIn(host)).toEqual(['10.0.0.0/8 via 192.0.2.2 dev eth0 proto 3']);

  await host.run([...onDisk, 'rm', 'state/filler']);
  expect(await call('POST /cleanup')).toEqual(OK);
  expect(await routesIn(host)).toEqual([]);
});

describe('the boot script', () => {
  const ODD = `e'$(x)"#;`;
  const addOddLink = (host) =>
    host.run(['sh', '-ec', 'ip link add "$0" type veth peer name far2; ip link set "$0" up; ip link set far2 up', ODD]);
  const config = {
    routes: [
      { to: '10.1.0.0/16', via: '203.0.113.1', table: 100, protocol: 'static' },
      { to: '203.0.113.1', dev: ODD, scope: 'link', table: 100 },
      { to: '10.2.0.0/16', dev: 'eth1', table: 70_000 },
      { to: 'default', via: '192.0.2.1', 'on-link': true, table: 100 },
      { to: 'default', via: '2001:db8::1', table: 100 },
    ],
    rules: [
      { from: '192.0.2.0/25', table: 100 },
      { from: '192.0.2.0/24', table: 70_000 },
      { from: '2001:db8::/64', table: 100 },
      { from: '10.5.0.0/16', table: 100 },
    ],
  };

  test.each(['api', 'ConfigBased'])(
    'in %s mode it gives an empty kernel the same state, marks included, once every link is there',
    async (MODE) => {
      const [host, booted] = [await standardHost(), await standardHost()];
      const script = path.join(host.dir, 'routable.d/00-ipruler');
      await addOddLink(host);
      await host.sh('ip rule add priority 77 from 10.5.0.0/16 lookup 100');
      const agent = await startAgent(host, {
        MODE,
        CONFIG_PATH: host.write('config.yaml', config),
        ENABLE_PERSISTENCE: 'true',
        BOOT_SCRIPT_PATH: script,
      });
      if (MODE === 'api') expect(await apiOn(host).call('POST /update', config)).toEqual(OK);
      await expect.poll(() => existsSync(script)).toBe(true);
      expect(statSync(script).mode & 0o777).toBe(0o755);
      await agent.stop();

      expect(await runBootScript(booted, script)).toEqual({ status: 1, done: false });
      await addOddLink(booted);
      expect(await runBootScript(booted, script)).toEqual({ status: 0, done: true });
      expect(await wholeState(booted)).toBe(await wholeState(host));
      const plan = await booted.fairlead(
        `plan -f ${host.dir}/config.yaml --owner-id 217 --state-dir ${host.stateDir} --exit-code`,
      );
      expect(plan).toMatchObject({ status: 0, stdout: 'No changes.\n' });
    },
  );

  test('it never holds a change that was rolled back, and goes at a cleanup', async () => {
    const { host } = await remoteHost();
    const script = path.join(host.dir, '00-ipruler');
    await startAgent(host, { ENABLE_PERSISTENCE: '1', BOOT_SCRIPT_PATH: script, PROBES: PROBE });
    const { call } = apiOn(host);
    await call('POST /update', unmarked);
    const good = readFileSync(script, 'utf8');
    expect((await call('POST /update', { routes: [CUT_OFF] })).status).toBe(409);
    expect(readFileSync(script, 'utf8')).toBe(good);
    await call('POST /cleanup');
    expect(existsSync(script)).toBe(false);
  });
});

test('ConfigBased restores its last good state after a reboot, although its file has turned bad', async () => {
  const host = await standardHost();
  const env = { MODE: 'ConfigBased', CONFIG_PATH: host.write('config.yaml', unmarked) };
  await (await startAgent(host, env)).stop();
  await host.sh('ip route flush table 100; echo "routes: [" >config.yaml');
  await host.startFairlead('agent', { env }).printed('not valid');
  expect(await routesIn(host)).toEqual(inForce);
});

test('a config that was rolled back by hand does not return at a restart, whatever failed in between', async () => {
  const { host } = await remoteHost();
  const agent = await startAgent(host, { PROBES: PROBE });
  const { call } = apiOn(host);
  for (const config of [unmarked, { routes: [{ ...HARMLESS, to: '11.0.0.0/8' }] }]) await call('POST /update', config);
  await host.fairlead('rollback --owner-id 217');
  expect((await call('POST /update', { routes: [CUT_OFF] })).status).toBe(409);
  await agent.stop();
  await startAgent(host);
  expect(await routesIn(host)).toEqual(inForce);
});

test('a route that can go in only later is probed then, undone if it cuts the host off, and kept out of the boot script', async () => {
  const { host, isCutOff, reachable } = await remoteHost();
  const script = path.join(host.dir, '00-ipruler');
  const env = { PROBES: PROBE, ENABLE_PERSISTENCE: 'true', BOOT_SCRIPT_PATH: script };
  const agent = await startAgent(host, env);
  const late = [
    { ...CUT_OFF, dev: 'late0', 'on-link': true },
    { to: '11.0.0.0/8', dev: 'late1', table: 100 },
  ];
  expect((await apiOn(host).call('POST /update', { routes: [...unmarked.routes, ...late] })).status).toBe(409);
  await host.sh('ip link add late1 up type veth peer name far1');
  await expect.poll(() => readFileSync(script, 'utf8')).toContain('11.0.0.0/8');
  await host.sh('ip link add late0 up type veth peer name far0');
  await agent.printed('it went in late, and was rolled back');
  expect([await isCutOff(), await reachable()]).toEqual([false, true]);
  await agent.stop();
  const events = await eventsDuring(host, async () => (await startAgent(host, env)).stop());
  expect(events.join() + readFileSync(script, 'utf8')).not.toContain('192.0.2.99');
  expect(await routesIn(host)).toHaveLength(2);
});

test("a node's stored specs of format 1 open whole, with no API server in reach", async () => {
  const host = await standardHost();
  cpSync(path.join(ROOT, 'test/fixtures/state-1'), host.stateDir, { recursive: true });
  const KUBECONFIG = host.write('kubeconfig', {
    'current-context': 'c',
    clusters: [{ name: 'c', cluster: { server: 'https://127.0.0.1:6443' } }],
    users: [{ name: 'c', user: { token: 'none' } }],
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'c' } }],
  });
  host.startFairlead('agent', { env: { MODE: 'kubernetes', NODE_NAME: 'node-1', KUBECONFIG } });
  await expect
    .poll(() => wholeState(host))
    .toMatch(/10.0.0.0\/8 via 192.0.2.1 .*table 100 proto 216[^]*from 192.0.2.0\/24 lookup 100 proto 216/);
});
