import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { BINARY, ROOT, standardHost } from '../lab/host.ts';
import {
  allRoutes,
  apply,
  eventsDuring,
  routesIn,
  routingTable,
  rule,
  ruleLines,
  ruleSet,
  run,
  via,
} from '../lab/routing.ts';

const staticRoute = (to, gateway = '192.0.2.1') => ({ to, via: gateway, table: 100, protocol: 'static' });

describe("other people's entries", () => {
  test.each([
    ['10.0.0.0/8', '192.0.2.1', '192.0.2.9'],
    ['2001:db8:a::/48', '2001:db8::1', '2001:db8::9'],
  ])('a foreign route to %s is a conflict, and is not overwritten', async (destination, ours, theirs) => {
    const host = await standardHost();
    await host.sh(`ip route add ${destination} via ${theirs} table 100 proto bird`);
    const { stderr } = await apply(
      host,
      routingTable('a', [via(destination, ours), via('172.16.0.0/12')]),
      '--adopt',
      1,
    );
    expect(stderr).toMatch(/RoutingTable\/a.*protocol bird has its place/);
    await host.fairlead('cleanup');
    expect(await routesIn(host)).toEqual([`${destination} via ${theirs} dev eth0 proto 12`]);
  });

  test('a foreign route put in front of ours is reported and is not the one replaced', async () => {
    const host = await standardHost();
    await apply(host, routingTable('a', [via('10.0.0.0/8')]));
    await host.sh('ip route prepend 10.0.0.0/8 via 192.0.2.9 table 100');
    await apply(host, routingTable('a', [via('10.0.0.0/8')]), '', 1);
    await apply(host, routingTable('a', [via('10.0.0.0/8', '192.0.2.2')]), '', 1);
    expect(await routesIn(host)).toEqual([
      '10.0.0.0/8 via 192.0.2.1 dev eth0 proto 218',
      '10.0.0.0/8 via 192.0.2.9 dev eth0 proto 3',
    ]);
  });

  test('a foreign IPv6 route that the kernel has merged into ours is not overwritten', async () => {
    const host = await standardHost();
    await apply(host, routingTable('a', [via('::/0', '2001:db8::1')]));
    await host.sh('ip route append ::/0 via 2001:db8:1::1 table 100 proto static');
    expect((await apply(host, routingTable('a', [via('::/0', '2001:db8::1')]), '', 1)).stderr).toMatch(
      /someone else's route via 2001:db8:1::1/,
    );
    await host.fairlead('cleanup');
    expect(await routesIn(host)).toEqual(['default via 2001:db8:1::1 dev eth1 proto 4']);
  });

  test('a route that the kernel refused does not become ours when someone adds it by hand', async () => {
    const host = await standardHost();
    await apply(host, { routes: [staticRoute('10.0.0.0/8', '203.0.113.1')] }, '', 1);
    await host.sh(
      'ip address add 203.0.113.10/24 dev eth0; ip route add 10.0.0.0/8 via 203.0.113.1 table 100 proto static',
    );
    await host.fairlead('cleanup');
    expect(await routesIn(host)).toHaveLength(1);
  });

  test('owners leave each other alone', async () => {
    const host = await standardHost();
    await apply(
      host,
      [routingTable('a', [via('10.1.0.0/16')]), ruleSet('r', [rule(5, { from: ['10.0.0.0/8'] })])],
      '--owner-id 219',
    );
    await apply(host, [routingTable('a', [via('10.2.0.0/16')]), ruleSet('r', [rule(5, { from: ['10.0.0.0/8'] })])]);
    await host.fairlead('cleanup');
    expect(await routesIn(host)).toEqual(['10.1.0.0/16 via 192.0.2.1 dev eth0 proto 219']);
    expect(await ruleLines(host)).toEqual(['5: from 10.0.0.0/8 lookup 100 proto 219']);
  });

  test('a route with its own protocol is ours by the record, and its foreign neighbour is not', async () => {
    const host = await standardHost();
    await host.sh('ip route add 10.2.0.0/16 via 192.0.2.1 table 100 proto static');
    await apply(host, { routes: [staticRoute('10.1.0.0/16'), staticRoute('10.2.0.0/16')] }, '', 1);
    await apply(host, { routes: [staticRoute('10.1.0.0/16', '192.0.2.2')] });
    await host.fairlead('cleanup');
    expect(await routesIn(host)).toEqual(['10.2.0.0/16 via 192.0.2.1 dev eth0 proto 4']);
    expect(JSON.parse(readFileSync(path.join(host.stateDir, 'owners/218/state.json'), 'utf8')).ledger).toEqual([]);
  });
});

describe('adoption', () => {
  test('--adopt marks equal routes in place, and copies a rule before it deletes the original', async () => {
    const host = await standardHost();
    await host.sh(`ip route add 10.0.0.0/8 via 192.0.2.1 table 100
      ip route add 2001:db8:a::/48 via 2001:db8::1 table 100 proto static
      ip rule add priority 32765 from 192.0.2.0/24 lookup 100`);
    const config = {
      routes: [
        { to: '10.0.0.0/8', via: '192.0.2.1', table: 100 },
        { to: '2001:db8:a::/48', via: '2001:db8::1', table: 100 },
      ],
      rules: [{ from: '192.0.2.0/24', table: 100 }],
    };
    host.write('host.yaml', config);
    expect((await host.fairlead('plan -f host.yaml')).stdout).toMatch(/--adopt takes it over/);
    const events = await eventsDuring(host, () => apply(host, config, '--adopt'));
    expect(events.map((event) => event.startsWith('Deleted'))).toEqual([false, false, false, true]);
    expect((await allRoutes(host)).map(({ protocol }) => protocol)).toEqual(['218', '218']);
    expect(await ruleLines(host)).toEqual(['32765: from 192.0.2.0/24 lookup 100 proto 218']);
    expect((await apply(host, config)).stdout).toBe('No changes.\n');
  });

  test("--adopt takes no daemon's route, no route that differs, and none of another owner", async () => {
    const host = await standardHost();
    await apply(host, { routes: [staticRoute('10.3.0.0/16')] }, '--owner-id 217');
    await host.sh(`ip route add 10.1.0.0/16 via 192.0.2.1 table 100 proto dhcp
      ip route add 10.2.0.0/16 via 192.0.2.1 table 100 advmss 1200`);
    const table = routingTable('a', [via('10.1.0.0/16'), via('10.2.0.0/16'), via('10.3.0.0/16')]);
    expect(await eventsDuring(host, () => apply(host, table, '--adopt', 1))).toEqual([]);
  });

  test("adopting a rule never deletes someone's more specific rule ahead of it", async () => {
    const host = await standardHost();
    await host.sh(
      'ip rule add priority 9 from 10.0.0.0/8 iif eth0 lookup 100; ip rule add priority 9 from 10.0.0.0/8 lookup 100 proto 0 || true',
    );
    await apply(host, ruleSet('r', [rule(9, { from: ['10.0.0.0/8'] })]), '--adopt');
    expect((await ruleLines(host))[0]).toMatch(/iif eth0/);
    expect((await ruleLines(host)).at(-1)).toBe('9: from 10.0.0.0/8 lookup 100 proto 218');
  });
});

describe('hard sync', () => {
  test("it clears a table of all that is undeclared, but for rules with no source and Fairlead's other owners", async () => {
    const host = await standardHost();
    await apply(
      host,
      { routes: [staticRoute('10.7.0.0/16')], rules: [{ from: '10.7.0.0/16', table: 100 }] },
      '--owner-id 230',
    );
    await host.sh(`ip route add 10.0.0.0/8 via 192.0.2.8 table 100 proto bgp
      ip route append 10.0.0.0/8 via 192.0.2.9 table 100
      ip route add 10.1.0.0/16 tos 0x10 via 192.0.2.1 table 100 realm 5 advmss 1200
      ip route add 10.2.0.0/16 table 100 nexthop via 192.0.2.1 nexthop via inet6 2001:db8::1 dev eth0
      ip route add local 10.3.0.0/16 dev lo table 100
      ip nexthop add id 1 via 192.0.2.1 dev eth0; ip route add 10.4.0.0/16 nhid 1 table 100
      ip route add unreachable 2001:db8:a::/48 table 100
      ip route add 10.6.0.0/16 via 192.0.2.1 table 100 proto 216
      ip route add 10.8.0.0/16 via 192.0.2.1 table 101
      ip rule add priority 1 from 10.1.0.0/16 lookup 100
      ip rule add priority 2 fwmark 1 lookup 100`);
    await apply(host, {
      routes: [{ to: '10.0.0.0/8', via: '192.0.2.1', table: 100 }],
      settings: { 'table-hard-sync': [100] },
    });
    expect(await routesIn(host)).toEqual([
      '10.0.0.0/8 via 192.0.2.1 dev eth0 proto 218',
      '10.6.0.0/16 via 192.0.2.1 dev eth0 proto 216',
      '10.7.0.0/16 via 192.0.2.1 dev eth0 proto 4',
    ]);
    expect(await routesIn(host, 101)).toHaveLength(1);
    expect(await ruleLines(host)).toEqual([
      '2: from all fwmark 0x1 lookup 100 proto 0',
      '32000: from 10.7.0.0/16 lookup 100 proto 230',
    ]);
  });

  test('the main table takes a flag, and keeps its connected routes even then', async () => {
    const host = await standardHost();
    await host.sh('ip route add 10.0.0.0/8 via 192.0.2.1');
    const config = { settings: { 'table-hard-sync': [254] } };
    expect((await apply(host, config, '', 2)).stderr).toMatch(/--allow-main-table-sync/);
    expect(await routesIn(host, 254)).toHaveLength(1);
    await apply(host, config, '--allow-main-table-sync');
    expect((await host.ip('route')).map(({ dst }) => dst)).toEqual(['192.0.2.0/24', '198.18.0.0/24']);
  });
});

describe('writers', () => {
  test('two with one owner ID exclude each other, whatever their state folders, until one is killed', async () => {
    const host = await standardHost();
    const daemon = await run(host, routingTable('a', [via('10.0.0.0/8')]));
    for (const command of ['apply -f host.yaml', 'cleanup', 'run -f host.yaml', 'cleanup --state-dir other']) {
      expect(await host.fairlead(command)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining(`process ${daemon.pid}`),
      });
    }
    expect((await host.fairlead('plan -f host.yaml --exit-code')).status).toBe(0);
    expect((await host.fairlead('cleanup --owner-id 219')).status).toBe(0);
    await daemon.stop('SIGKILL');
    expect((await host.fairlead('cleanup')).status).toBe(0);
  });

  test('without CAP_NET_ADMIN the message names it, and validate and plan still work', async () => {
    const host = await standardHost();
    host.write('host.yaml', routingTable('a', [via('10.0.0.0/8')]));
    const unprivileged = (args) =>
      host.run(['setpriv', '--bounding-set=-all', '--inh-caps=-all', process.execPath, BINARY, ...args.split(' ')]);
    for (const command of ['apply -f host.yaml', 'run -f host.yaml', 'cleanup']) {
      expect(await unprivileged(command)).toMatchObject({
        status: 1,
        stderr: expect.stringContaining('CAP_NET_ADMIN'),
      });
    }
    expect((await unprivileged('validate -f host.yaml')).status).toBe(0);
    expect((await unprivileged('plan -f host.yaml --exit-code')).status).toBe(3);
  });
});

describe('the state folder', () => {
  test('one of format 1 opens whole: its labels, table IDs and unmarked routes', async () => {
    const host = await standardHost();
    cpSync(path.join(ROOT, 'test/fixtures/state-1'), host.stateDir, { recursive: true });
    await host.sh(
      'ip route add 10.5.0.0/16 via 192.0.2.1 table 100 proto static; ip route add 10.6.0.0/16 dev eth0 table 100',
    );
    const { stdout } = await apply(
      host,
      routingTable('dmz', [via('10.0.0.0/8')], { nodeSelector: { role: 'edge', 'kubernetes.io/hostname': 'edge-1' } }),
    );
    expect(stdout).toMatch(/10.5.0.0\/16.*was in ipruler.yaml/);
    expect(await allRoutes(host)).toMatchObject([{ dst: '10.0.0.0/8', table: '10007' }]);
  });

  test.each([
    ['{"version": 1, "tab', /cannot read .*state.json/],
    ['{"version": 1, "tables": 5}', /damaged at tables/],
    ['{"version": 99}', /later release/],
  ])('the record %s stops a change', async (text, message) => {
    const host = await standardHost();
    mkdirSync(path.join(host.stateDir, 'owners/218'), { recursive: true });
    writeFileSync(path.join(host.stateDir, 'owners/218/state.json'), text);
    expect((await apply(host, routingTable('a', [via('10.0.0.0/8')]), '', 1)).stderr).toMatch(message);
    expect(await allRoutes(host)).toEqual([]);
  });
});
