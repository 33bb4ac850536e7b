import { closeSync, mkdirSync, openSync, renameSync, rmSync, symlinkSync, writeFileSync, writeSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { standardHost } from '../lab/host.ts';
import { eventsDuring, routesIn, routingTable, run, via } from '../lab/routing.ts';

const config = (...thirds: number[]) =>
  `routes:\n${thirds.map((n) => `  - {to: 10.0.${n}.0/24, via: 192.0.2.1, table: 100}\n`).join('')}`;
const inForce = (...thirds: number[]) => thirds.map((n) => `10.0.${n}.0/24 via 192.0.2.1 dev eth0 proto 218`);
const deletions = (events: string[]) => events.filter((event) => event.startsWith('Deleted'));

describe('following edits', () => {
  test('a write in place, a rename over the file, and a move aside before the write are all followed', async () => {
    const host = await standardHost();
    const file = path.join(host.dir, 'host.yaml');
    await run(host, config(1));
    writeFileSync(file, config(2));
    await expect.poll(() => routesIn(host)).toEqual(inForce(2));
    host.write('host.yaml', config(3));
    await expect.poll(() => routesIn(host)).toEqual(inForce(3));
    renameSync(file, `${file}~`);
    writeFileSync(file, config(4));
    await expect.poll(() => routesIn(host)).toEqual(inForce(4));
  });

  test.each(['volume', 'volume/config.yaml'])(
    "a ConfigMap's symlink swap is followed through -f %s, twice",
    async (argument) => {
      const host = await standardHost();
      const volume = path.join(host.dir, 'volume');
      const publish = (version: number) => {
        host.write(`volume/..${version}/config.yaml`, config(version));
        symlinkSync(`..${version}`, `${volume}/..data_tmp`);
        renameSync(`${volume}/..data_tmp`, `${volume}/..data`);
        rmSync(`${volume}/..${version - 1}`, { recursive: true, force: true });
      };
      mkdirSync(volume);
      publish(1);
      symlinkSync('..data/config.yaml', `${volume}/config.yaml`);
      await host.startFairlead(`run -f ${argument}`).printed('ready');
      for (const version of [2, 3]) {
        publish(version);
        await expect.poll(() => routesIn(host)).toEqual(inForce(version));
      }
    },
  );

  test('files come and go in a folder, beside a pipe that is read once', async () => {
    const host = await standardHost();
    host.write('in/a.yaml', config(1));
    const daemon = host.startFairlead('run -f in -f -');
    daemon.child.stdin!.end(config(9));
    await daemon.printed('ready');
    host.write('in/b.YML', config(2));
    await expect.poll(() => routesIn(host)).toEqual(inForce(1, 2, 9));
    rmSync(path.join(host.dir, 'in/a.yaml'));
    await expect.poll(() => routesIn(host)).toEqual(inForce(2, 9));
  });

  test.each([
    [
      'turns bad',
      (file) => writeFileSync(file, config(1).replace('192.0.2.1', '192.0.2')),
      /host.yaml:2:28: via must be an IP address/,
    ],
    ['is emptied', (file) => writeFileSync(file, ''), /is empty/],
    ['is deleted', (file) => rmSync(file), /cannot be read/],
  ])('when the file %s, the last good state stays and is still repaired', async (_, spoil, message) => {
    const host = await standardHost();
    const daemon = await run(host, config(1, 2));
    spoil(path.join(host.dir, 'host.yaml'));
    await daemon.printed(message);
    await host.sh('ip route flush table 100');
    await expect.poll(() => routesIn(host)).toEqual(inForce(1, 2));
    host.write('host.yaml', config(3));
    await expect.poll(() => routesIn(host)).toEqual(inForce(3));
  });

  test('a valid first half is not applied while its writer has the file open', async () => {
    const host = await standardHost();
    const daemon = await run(host, config(1, 2));
    const events = await eventsDuring(host, async () => {
      const fd = openSync(path.join(host.dir, 'host.yaml'), 'w');
      writeSync(fd, config(1));
      await daemon.printed('still open for writing');
      writeSync(fd, config(2, 3).replace('routes:\n', ''));
      closeSync(fd);
      await expect.poll(() => routesIn(host)).toEqual(inForce(1, 2, 3));
    });
    expect(deletions(events)).toEqual([]);
  });

  test('a valid first half that its writer left in the middle of a line is refused', async () => {
    const host = await standardHost();
    const whole =
      'routes:\n  - to: 10.0.1.0/24\n    via: 192.0.2.1\n    table: 100\n  - {to: 10.0.2.0/24, via: 192.0.2.1, table: 100}\n';
    const daemon = await run(host, whole);
    writeFileSync(path.join(host.dir, 'host.yaml'), whole.slice(0, whole.indexOf('100') + 2));
    await daemon.printed('breaks off in the middle of a line');
    expect(await routesIn(host)).toEqual(inForce(1, 2));
  });

  test('bad input at the start is an error, and stopping leaves the routes', async () => {
    const host = await standardHost();
    expect((await (await run(host, config(1))).stop()).status).toBe(0);
    host.write('host.yaml', 'routes: [');
    expect((await host.fairlead('run -f host.yaml')).status).toBe(2);
    expect(await routesIn(host)).toEqual(inForce(1));
  });
});

// The safety net comes round once a minute, far later than these tests wait: only an event can make them pass.
describe('repairing drift', () => {
  test('deleted routes of both families come back, marked or not', async () => {
    const host = await standardHost();
    const routes = [
      { to: '10.0.0.0/8', via: '192.0.2.1', table: 100, protocol: 'static' },
      { to: 'default', via: '192.0.2.1', table: 100, protocol: 'static' },
      { to: '2001:db8:a::/48', via: '2001:db8::1', table: 100, protocol: 'boot' },
      { to: '2001:db8:b::/48', via: '2001:db8::1', table: 100 },
    ];
    await run(host, { routes });
    const before = await routesIn(host);
    for (const { to } of routes) {
      await host.sh(`ip route del ${to} table 100`);
      await expect.poll(() => routesIn(host)).toEqual(before);
    }
  });

  test('a foreign replace is reported and left, and our route returns when that one goes', async () => {
    const host = await standardHost();
    const daemon = await run(host, config(1));
    await host.sh('ip route replace 10.0.1.0/24 via 192.0.2.9 table 100');
    await daemon.printed(/protocol boot has its place/);
    expect(await routesIn(host)).toEqual(['10.0.1.0/24 via 192.0.2.9 dev eth0 proto 3']);
    await host.sh('ip route del 10.0.1.0/24 table 100');
    await expect.poll(() => routesIn(host)).toEqual(inForce(1));
  });

  test('a route added to a table under hard sync, or with our mark, is removed', async () => {
    const host = await standardHost();
    await run(host, `${config(1)}settings: {table-hard-sync: [100]}`);
    await host.sh('ip route add 10.9.0.0/16 via 192.0.2.1 table 100');
    await expect.poll(() => routesIn(host)).toEqual(inForce(1));
    await host.sh('ip route add 10.9.0.0/16 via 192.0.2.1 table 200 proto 218');
    await expect.poll(() => routesIn(host, 200)).toEqual([]);
  });

  test('a lost address, whose routes go unannounced, and a late interface both end in the desired state', async () => {
    const host = await standardHost();
    const daemon = await run(
      host,
      routingTable('a', [via('10.0.1.0/24'), { destination: '10.0.2.0/24', dev: 'late0' }]),
    );
    await host.sh('ip link add late0 type veth peer name late1; ip link set late0 up');
    await daemon.printed('everything is in force again');
    await host.sh('ip address del 192.0.2.10/24 dev eth0');
    await daemon.printed(/not in force.*10.0.1.0/);
    await host.sh('ip address add 192.0.2.10/24 dev eth0');
    await expect.poll(() => routesIn(host)).toEqual([...inForce(1), '10.0.2.0/24 dev late0 proto 218']);
  });

  test('events that overflow the socket still end in the desired state', async () => {
    const host = await standardHost();
    const routes = Array.from({ length: 30_000 }, (_, i) => via(`10.${i >> 8}.${i & 255}.0/24`));
    const daemon = await run(host, routingTable('a', routes));
    const count = async () => Number(await host.sh('ip route show table 100 | wc -l'));
    daemon.child.kill('SIGSTOP');
    await host.sh('ip route flush table 100');
    const drops = await host.sh("awk 'NR > 1 { sum += $9 } END { print sum }' /proc/net/netlink");
    expect(Number(drops)).toBeGreaterThan(0);
    daemon.child.kill('SIGCONT');
    await expect.poll(count).toBe(30_000);
    await host.sh('ip route del 10.0.7.0/24 table 100');
    await expect.poll(count).toBe(30_000);
  });

  test('a daemon that keeps deleting a route is named and backed off from, while other routes are still repaired', async () => {
    const host = await standardHost();
    const daemon = await run(host, config(1, 2));
    const rival = host.start([
      'sh',
      '-c',
      'for i in $(seq 5000); do echo route del 10.0.1.0/24 table 100; sleep 0.01; done | ip -force -batch -',
    ]);
    await daemon.printed(/not in force.*10.0.1.0\/24.*conflict with .*keeps undoing/);
    await host.sh('ip route del 10.0.2.0/24 table 100');
    await expect.poll(() => routesIn(host)).toContain(inForce(2)[0]);
    await host.sh(`kill $(cat /proc/${rival.pid}/task/${rival.pid}/children)`);
    await expect.poll(() => routesIn(host)).toEqual(inForce(1, 2));
    expect(daemon.stderr.match(/added route 10.0.1.0/g)!.length).toBeLessThan(16);
  });
});
