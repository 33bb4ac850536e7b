import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { apiOn } from '../lab/agent.ts';
import { BINARY, standardHost } from '../lab/host.ts';
import { need } from '../lab/process.ts';
import { CUT_OFF, HARMLESS, PROBE, remoteHost } from '../lab/remote.ts';
import { apply, eventsDuring, routesIn, routingTable, rule, ruleSet, run, via, wholeState } from '../lab/routing.ts';

const good = { routes: [HARMLESS] };
const bad = { routes: [CUT_OFF] };
const harmlessInForce = ['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 218'];
const WITHIN_10_S = { timeout: 10_000 };

describe('probes', () => {
  test('a change that cuts the host off is undone within 10 s', async () => {
    const { host, reachable, isCutOff } = await remoteHost();
    await apply(host, good, `--probe ${PROBE}`);
    const before = await wholeState(host);
    const applying = apply(host, bad, `--probe ${PROBE}`, 1);
    await expect.poll(isCutOff).toBe(true);
    expect(await reachable()).toBe(false);
    await expect.poll(reachable, { timeout: 9500 }).toBe(true);
    expect((await applying).stderr).toMatch(`rolled back: probe ${PROBE} passed before it and failed after it`);
    expect(await wholeState(host)).toBe(before);
    expect((await host.fairlead('rollback')).stderr).toMatch(/already been rolled back/);
  });

  test('after a kill between the write and the probe, the next start undoes it and does not try it again', async () => {
    const { host, reachable, isCutOff } = await remoteHost();
    const first = await run(host, good, `--probe ${PROBE}`);
    host.write('host.yaml', bad);
    await expect.poll(isCutOff).toBe(true);
    await first.stop('SIGKILL');
    expect(await reachable()).toBe(false);
    const second = host.startFairlead('run -f host.yaml');
    await expect.poll(reachable, WITHIN_10_S).toBe(true);
    await second.printed(/not tried again[^]*ready: /);
    await host.sh('ip route flush table 100');
    await expect.poll(() => routesIn(host)).toEqual(harmlessInForce);
    expect(await isCutOff()).toBe(false);
  });

  test('an outage that began before the change causes no rollback', async () => {
    const { host, gateway } = await remoteHost();
    await gateway.sh('ip address del 203.0.113.5/32 dev eth0');
    expect((await apply(host, good, `--probe ${PROBE}`)).stderr).toMatch(/fails already/);
    expect(await routesIn(host)).toEqual(harmlessInForce);
  });

  test('run goes back to its last good input, repairs only to that, and tries again when the routing changes', async () => {
    const { host, isCutOff } = await remoteHost();
    const daemon = await run(host, good, `--probe ${PROBE} --metrics-address 127.0.0.1:9302`);
    const { metric } = apiOn(host, '127.0.0.1', 9302);
    host.write('host.yaml', bad);
    await daemon.printed('was rolled back');
    const events = await eventsDuring(host, async () => {
      host.write('host.yaml', `# Only a comment is new.\n${JSON.stringify(bad)}`);
      await daemon.printed('not tried again');
      await host.sh('ip route flush table 100');
      await expect.poll(() => routesIn(host)).toEqual(harmlessInForce);
    });
    expect(events.join()).not.toContain('192.0.2.99');
    expect([await metric('fairlead_rollbacks_total{cause="probe"}'), await metric('fairlead_rolled_back')]).toEqual([
      1, 1,
    ]);
    host.write('host.yaml', { routes: [{ ...CUT_OFF, via: '192.0.2.2' }] });
    await expect.poll(() => routesIn(host, 254)).toContain('203.0.113.5 via 192.0.2.2 dev eth0 proto 218');
    await expect.poll(() => metric('fairlead_rolled_back')).toBe(0);
    expect(await isCutOff()).toBe(false);
  });

  test.each(['SIGHUP', 'SIGTERM'] as const)('%s while the probe is failing does not stop the undo', async (signal) => {
    const { host, isCutOff } = await remoteHost();
    host.write('host.yaml', bad);
    const applying = host.startFairlead(`apply -f host.yaml --probe ${PROBE}`);
    await expect.poll(isCutOff).toBe(true);
    expect((await applying.stop(signal)).status).toBe(1);
    expect(await isCutOff()).toBe(false);
  });
});

describe('rollback', () => {
  test('it restores exactly what was there: ours, the adopted, and all that hard sync removed or overwrote', async () => {
    const host = await standardHost();
    const sources = ['10.1.0.0/16', '10.2.0.0/16', '10.3.0.0/16'].map((from) => ({ from, table: 200 }));
    await apply(host, { routes: [{ ...HARMLESS, table: 200, protocol: 'static' }], rules: sources });
    await host.sh(`ip route add 10.0.0.0/8 via 192.0.2.8 table 100 proto bgp
      ip route append 10.0.0.0/8 via 192.0.2.9 table 100
      ip route add 203.0.113.1 dev eth1 table 100 src 198.18.0.10
      ip route add 10.1.0.0/16 tos 0x10 via 203.0.113.1 table 100 realm 5 advmss 1200 mtu lock 1300 metric 9
      ip route add 10.2.0.0/16 table 100 nexthop via 192.0.2.1 weight 7 nexthop via inet6 2001:db8::1 dev eth0
      ip route add local 10.3.0.0/16 dev lo table 100
      ip nexthop add id 1 via 192.0.2.1 dev eth0; ip route add 10.4.0.0/16 nhid 1 table 100
      ip route add unreachable 2001:db8:a::/48 table 100
      ip route add 2001:db8:b::/48 from 2001:db8:c::/48 via 2001:db8::1 table 100 pref high
      ip route add 2001:db8:d::/48 table 100 nexthop via 2001:db8::1 nexthop via 2001:db8:1::1
      ip route add 10.9.0.0/16 via 192.0.2.1 table 300
      ip rule add priority 7 from 10.1.0.0/16 iif eth0 sport 5-9 lookup 100 suppress_prefixlength 0 realms 3 proto 77
      ip rule add priority 8 from 10.9.0.0/16 lookup 300`);
    const before = await wholeState(host);
    const change = {
      routes: [
        HARMLESS,
        { to: '10.9.0.0/16', via: '192.0.2.1', table: 300 },
        { to: '2001:db8:d::/48', dev: 'eth0', table: 100 },
      ],
      rules: [sources[0], { from: '10.9.0.0/16', table: 300 }],
      settings: { 'table-hard-sync': [100] },
    };
    await apply(host, change, '--adopt');
    expect(await routesIn(host)).toHaveLength(2);
    expect((await apply(host, change, '--adopt')).stdout).toBe('No changes.\n');
    expect(await host.fairlead('rollback')).toMatchObject({ status: 0, stderr: '' });
    expect(await wholeState(host)).toBe(before);
    await host.fairlead('cleanup');
    expect([(await routesIn(host, 200)).length, (await routesIn(host, 300)).length]).toEqual([0, 1]);
  });

  test('it undoes a cleanup and a relabelling, and has nothing to do on a new host', async () => {
    const host = await standardHost();
    expect(await host.fairlead('rollback')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/no change to roll back/),
    });
    const table = routingTable('a', [via('10.0.0.0/8')], { ipRoutingTableID: 100, nodeSelector: { role: 'edge' } });
    await apply(host, table, '--node-label role=edge');
    for (const slip of ['cleanup', 'apply -f host.yaml --node-label role=core']) {
      await host.fairlead(slip);
      expect(await routesIn(host)).toEqual([]);
      expect((await host.fairlead('rollback')).status).toBe(0);
      expect((await apply(host, table)).stdout).toBe('No changes.\n');
    }
  });

  test('a running daemon does it, and keeps the earlier state, also through a restart', async () => {
    const host = await standardHost();
    const daemon = await run(host, good);
    host.write('host.yaml', { routes: [{ ...HARMLESS, via: '192.0.2.2' }] });
    await daemon.printed('replaced route');
    expect(await host.fairlead('rollback')).toMatchObject({ status: 0, stdout: expect.stringMatching(/1 replaced/) });
    await host.sh('ip route flush table 100');
    await expect.poll(() => routesIn(host)).toEqual(harmlessInForce);
    await daemon.stop();
    await host.sh('ip route flush table 100');
    host.startFairlead('run -f host.yaml');
    await expect.poll(() => routesIn(host)).toEqual(harmlessInForce);
  });

  test('Ctrl-C in the middle of a long apply undoes its part', async () => {
    const host = await standardHost();
    await apply(host, good);
    const before = await wholeState(host);
    host.write(
      'big.yaml',
      routingTable(
        'big',
        Array.from({ length: 65_536 }, (_, i) => via(`11.${i >> 8}.${i & 255}.0/24`)),
      ),
    );
    const script = `'${process.execPath}' '${BINARY}' apply -f big.yaml &
      until ip route show table 100 11.0.0.0/24 | grep -q .; do :; done; kill -INT $!; wait $!`;
    expect(await host.run(['sh', '-c', script])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/interrupted/),
    });
    expect(await wholeState(host)).toBe(before);
  });

  test('a journal of format 1 opens whole', async () => {
    const host = await standardHost();
    const bootId = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
    const stored = readFileSync(path.join(import.meta.dirname, '../fixtures/undo-1.json'), 'utf8');
    host.write('state/owners/218/undo-confirmed.json', stored.replace('BOOT', bootId));
    expect((await host.fairlead('rollback')).status).toBe(0);
    expect(await routesIn(host)).toEqual([
      '10.0.0.0/8 via 192.0.2.1 dev eth0 proto 4',
      '10.9.0.0/16 via 192.0.2.9 dev eth0 proto 12',
      '2001:db8:a::/48 via 2001:db8::1 dev eth0 proto 218',
    ]);
    expect(await wholeState(host)).toMatch(/100:\s+from 192.0.2.10 fwmark 0x1 lookup 100 proto 218/);
  });
});

describe('a change on trial', () => {
  const watcherOf = (host) =>
    host.sh(`grep -las '[w]atch-trial.*${host.stateDir}' /proc/[0-9]*/cmdline | cut -d/ -f3`).then(Number);

  test('it is undone when its time is up, although its terminal is gone', async () => {
    need('script', 'bsdutils');
    const { host, reachable, isCutOff } = await remoteHost();
    host.write('host.yaml', bad);
    const command = `'${process.execPath}' '${BINARY}' apply -f host.yaml --confirm-within 3s; sleep 60`;
    const terminal = host.start(['script', '-qec', command, '/dev/null']);
    await terminal.printed('fairlead confirm');
    await terminal.stop('SIGKILL');
    expect(await isCutOff()).toBe(true);
    await expect.poll(reachable, WITHIN_10_S).toBe(true);
    await expect.poll(() => watcherOf(host)).toBe(0);
    expect(await host.fairlead('confirm')).toMatchObject({ status: 1, stderr: expect.stringMatching(/too late/) });
  });

  test.each([
    ['confirm', harmlessInForce],
    ['rollback', []],
  ])('it admits no other change until %s ends it, and then its watcher goes', async (command, left) => {
    const host = await standardHost();
    await apply(host, good, '--confirm-within 2m');
    expect(await watcherOf(host)).toBeGreaterThan(0);
    for (const other of ['apply -f host.yaml', 'run -f host.yaml', 'cleanup']) {
      expect(await host.fairlead(other)).toMatchObject({ status: 1, stderr: expect.stringMatching(/on trial/) });
    }
    expect((await host.fairlead(command)).status).toBe(0);
    await expect.poll(() => watcherOf(host)).toBe(0);
    expect(await routesIn(host)).toEqual(left);
  });

  test('if its watcher is killed, the next start undoes it', async () => {
    const host = await standardHost();
    await apply(host, good, '--confirm-within 2m');
    process.kill(await watcherOf(host), 'SIGKILL');
    await expect.poll(() => watcherOf(host)).toBe(0);
    expect((await apply(host, { routes: [{ ...HARMLESS, table: 200 }] }, '--no-prune')).stderr).toMatch(
      /never confirmed/,
    );
    expect(await routesIn(host)).toEqual([]);
  });
});

describe('over SSH', () => {
  const env = { SSH_CONNECTION: '203.0.113.5 50000 192.0.2.10 22' };
  const elsewhere = (selectors, route: object = via('0.0.0.0/0', '192.0.2.2')) => [
    routingTable('a', [route]),
    ruleSet('r', [rule(100, selectors)]),
  ];

  test.each([
    ['a more specific route', bad, 1],
    ['a rule on the source', elsewhere({ from: ['192.0.2.10/32'] }), 1],
    ['a rule on the port', elsewhere({ ipProto: 6, sportRange: { start: 22 } }), 1],
    ['a rule on unmarked packets', elsewhere({ not: true, fwMark: '0x1' }), 1],
    ['a blackhole', elsewhere({ to: ['203.0.113.0/24'] }, { destination: '0.0.0.0/0', type: 'blackhole' }), 1],
    ['a rule on another source', elsewhere({ from: ['192.0.2.11/32'] }), 0],
    ['a rule on marked packets', elsewhere({ fwMark: '0x1' }), 0],
    ['a table that throws', elsewhere({ iif: 'lo' }, { destination: '0.0.0.0/0', type: 'throw' }), 0],
    ['another route with the same gateway', elsewhere({ iif: 'lo' }, via('0.0.0.0/0')), 0],
  ])('%s exits with the status that the kernel bears out', async (_, documents, status) => {
    const { host } = await remoteHost();
    const wayBack = () =>
      host.sh(
        'ip route get 203.0.113.5 from 192.0.2.10 ipproto tcp sport 22 dport 50000 2>&1 | grep -o "via [0-9.]*" || true',
      );
    const [way, state] = [await wayBack(), await wholeState(host)];
    host.write('host.yaml', documents);
    const result = await host.fairlead('apply -f host.yaml', { env });
    expect(result.status, result.stderr).toBe(status);
    expect((await wholeState(host)) === state).toBe(status === 1);
    await apply(host, documents);
    expect((await wayBack()) !== way).toBe(status === 1);
  });

  test('a trial or a passing probe allows it, a failing probe does not, and sudo hides nothing', async () => {
    const { host } = await remoteHost();
    host.write('host.yaml', { routes: [{ ...CUT_OFF, via: '192.0.2.2' }] });
    const asSudo = `env -u SSH_CONNECTION SUDO_USER=ops '${process.execPath}' '${BINARY}' apply -f host.yaml; exit`;
    expect((await host.run(['sh', '-c', asSudo], { env })).stderr).toMatch(
      /way back to your SSH session.*via 192.0.2.1.*via 192.0.2.2/,
    );
    expect((await host.fairlead('apply -f host.yaml --probe 203.0.113.5:1', { env })).status).toBe(1);
    expect((await host.fairlead('apply -f host.yaml --confirm-within 1m', { env })).status).toBe(0);
    expect((await host.fairlead('confirm', { env })).status).toBe(0);
    expect((await host.fairlead('cleanup', { env })).status).toBe(1);
    expect((await host.fairlead(`cleanup --probe ${PROBE}`, { env })).status).toBe(0);
  });
});
