import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { expect, test } from 'vitest';
import { bareHost, ROOT, standardHost, type Host } from '../lab/host.ts';
import { addressesOn, apply, eventsDuring, routesIn, routingTable, ruleLines, run } from '../lab/routing.ts';
import { uplink, via, wholeState } from '../lab/routing.ts';
import { Sockets } from '../lab/sockets.ts';
import { startStream } from '../lab/stream.ts';

const NODE = '--node-name edge';
const [CLIENT, CLIENT6] = ['203.0.113.7', '2001:db8:c::7'];

function dmz(addresses?: string[], spec: object = {}) {
  const gateways = ['198.51.100.1'];
  return uplink('dmz', { interface: 'eth1', gateways, addresses: addresses && { edge: addresses }, ...spec });
}

/** The client is behind the second provider, and the default routes lead to the first, which forwards nothing. */
async function twoNetworks(onEth1: string[] = []) {
  const host = await bareHost();
  await host.sh('cd /proc/sys/net/ipv4/conf; echo 0 | tee all/rp_filter >default/rp_filter');
  const first = await host.connect('eth0', ['192.0.2.10/24', '2001:db8::10/64'], ['192.0.2.1/24', '2001:db8::1/64']);
  const second = await host.connect('eth1', onEth1, ['198.51.100.1/24', '2001:db8:1::1/64']);
  await second.sh(`ip address add ${CLIENT}/32 dev lo; ip address add ${CLIENT6}/128 dev lo`);
  await host.sh('ip route add default via 192.0.2.1; ip route add default via 2001:db8::1');
  return { host, first, second, client: new Sockets(second) };
}

async function echoOn(host: Host, port = 7) {
  (await new Sockets(host).listen({ port, host: '::' })).on('connection', (socket) => socket.pipe(socket));
}

function readState(host: Host) {
  return JSON.parse(readFileSync(path.join(host.stateDir, 'owners/218/state.json'), 'utf8'));
}

test('a client on the second network is answered by it in both families, and cleanup leaves the host as it was', async () => {
  const { host, client } = await twoNetworks();
  const before = await wholeState(host);
  const both = dmz(['198.51.100.11/24', '2001:db8:1::11/64'], { gateways: ['198.51.100.1', '2001:db8:1::1'] });
  const documents = [both, routingTable('other', [via('10.0.0.0/8')], {})];
  const plan = JSON.parse((await host.fairlead(`plan -f ${host.write('a.yaml', documents)} ${NODE} -o json`)).stdout);
  expect(plan.changes.filter(({ kind }) => kind === 'address')).toMatchObject([
    { action: 'add', address: '198.51.100.11/24', dev: 'eth1', resource: 'Uplink/dmz' },
    { action: 'add', address: '2001:db8:1::11/64', dev: 'eth1' },
  ]);
  await apply(host, documents, NODE);
  expect(await ruleLines(host)).toEqual([
    '32100: from 198.51.100.11 lookup 254 suppress_prefixlength 0 proto 218',
    '32101: from 198.51.100.11 lookup 10000 proto 218',
  ]);
  expect(await routesIn(host, 10001)).toEqual(['10.0.0.0/8 via 192.0.2.1 dev eth0 proto 218']);
  await echoOn(host);
  await client.connect({ host: '198.51.100.11', port: 7, localAddress: CLIENT });
  await client.connect({ host: '2001:db8:1::11', port: 7, localAddress: CLIENT6 });
  expect((await apply(host, documents)).stdout).toBe('No changes.\n');

  // A RoutingTable that asks for the uplink's ID gets it, and an IPv6 address can change its length.
  const longer = dmz(['198.51.100.11/25', '2001:db8:1::11/80'], { gateways: both.spec['gateways'] });
  await apply(host, [longer, routingTable('other', [via('10.0.0.0/8')], { ipRoutingTableID: 10000 })]);
  expect(await addressesOn(host, 'eth1')).toEqual(['198.51.100.11/25', '2001:db8:1::11/80']);
  expect(await routesIn(host, 10002)).toEqual([
    'default via 198.51.100.1 dev eth1 proto 218',
    'default via 2001:db8:1::1 dev eth1 proto 218',
  ]);

  const { stdout } = await host.fairlead('cleanup');
  expect(stdout).toMatch(/- rule 32100: from 198.51.100.11\/32 .*# was in Uplink\/dmz/);
  expect([await wholeState(host), await addressesOn(host, 'eth1')]).toEqual([before, []]);
});

test("others' addresses outlive every change, also as secondaries of ours, and ours are known without the state", async () => {
  const { host } = await twoNetworks();
  await host.sh('cd /proc/sys/net/ipv4/conf; echo 0 | tee all/promote_secondaries >eth1/promote_secondaries');
  await apply(host, dmz(['198.51.100.11/24']), NODE);
  await host.sh(
    'ip address add 198.51.100.20/24 dev eth1; ip route add 10.9.0.0/16 via 198.51.100.1 src 198.51.100.11',
  );
  await apply(host, dmz(['198.51.100.12/24', '198.51.100.20/24']), '--adopt');
  expect(await addressesOn(host, 'eth1')).toEqual(['198.51.100.12/24', '198.51.100.20/24']);
  expect(await host.sh('cat /proc/sys/net/ipv4/conf/eth1/promote_secondaries')).toBe('0\n');

  expect(await host.fairlead('rollback')).toMatchObject({ status: 0, stderr: '' });
  expect(await addressesOn(host, 'eth1')).toEqual(['198.51.100.11/24', '198.51.100.20/24']);
  expect(await host.ip('route show 10.9.0.0/16')).toMatchObject([{ prefsrc: '198.51.100.11' }]);

  const env = { SSH_CONNECTION: `${CLIENT} 50000 198.51.100.11 22` };
  expect((await host.fairlead('cleanup', { env })).stderr).toContain('198.51.100.11 would be deleted');
  expect(readState(host)).toMatchObject({ version: 1 });
  rmSync(host.stateDir, { recursive: true });
  await host.fairlead('cleanup');
  expect([await addressesOn(host, 'eth1'), await ruleLines(host)]).toEqual([['198.51.100.20/24'], []]);
});

test('an address with no mark is ours if the state of this very boot lists it', async () => {
  const host = await standardHost();
  const stored = readFileSync(path.join(ROOT, 'test/fixtures/state-2.json'), 'utf8');
  const cleanUpWith = async (bootId: string) => {
    mkdirSync(path.join(host.stateDir, 'owners/218'), { recursive: true });
    writeFileSync(path.join(host.stateDir, 'owners/218/state.json'), stored.replace('BOOT', bootId));
    expect(await host.fairlead('cleanup')).toMatchObject({ status: 0 });
    return addressesOn(host, 'eth1');
  };
  const all = ['198.18.0.10/24', '198.18.0.11/24', '2001:db8:1::10/64'];
  await host.sh('ip address add 198.18.0.11/24 dev eth1');
  expect(await cleanUpWith('an earlier one')).toEqual(all);
  expect(await cleanUpWith(readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim())).toEqual([all[0], all[2]]);
  await host.fairlead('rollback');
  expect(await addressesOn(host, 'eth1')).toEqual(all);
});

test("on the primary interface, no packet to a pod, a neighbour or the world is lost, and the node's connections last", async () => {
  const host = await bareHost();
  const router = await host.connect('eth0', ['192.0.2.10/24', '2001:db8::10/64'], ['192.0.2.1/24', '2001:db8::1/64']);
  const pod = await host.connect('pod0', ['10.244.0.1/24'], ['10.244.0.2/24']);
  await pod.sh('ip route add default via 10.244.0.1');
  await router.sh('ip address add 203.0.113.5/32 dev lo');
  await host.sh('ip route add default via 192.0.2.1');
  await echoOn(router);
  const connection = await new Sockets(host).connect({ host: '203.0.113.5', port: 7 });
  const streams = [
    await startStream(host, pod, '10.244.0.2', '192.0.2.10'),
    await startStream(host, router, '203.0.113.5', '192.0.2.10'),
  ];
  const primary = (spec = {}) =>
    uplink('primary', { interface: 'eth0', gateways: ['192.0.2.1', '2001:db8::1'], ...spec });

  await apply(host, primary(), NODE);
  for (const [to, dev] of Object.entries({ '10.244.0.2': 'pod0', '192.0.2.77': 'eth0' })) {
    expect(await host.sh(`ip route get ${to} from 192.0.2.10`)).toContain(`${to} from 192.0.2.10 dev ${dev} `);
  }
  const addresses = { edge: ['192.0.2.10/24', '192.0.2.11/24', '2001:db8::11/64'] };
  await apply(host, primary({ addresses, ipRoutingTableID: 77 }));
  expect(await host.ip('route get 2001:db8::1')).toMatchObject([{ prefsrc: '2001:db8::10' }]);
  // The gap would be too short for a stream to fall into.
  const events = await eventsDuring(host, () => host.fairlead('cleanup'));
  expect(events.filter((line) => /from 192.0.2.10 /.test(line)).join()).toMatch(/32101.*32100/);

  for (const stream of streams) expect(await stream.stop()).toEqual({ lost: 0 });
  connection.write('still here');
  expect(String(await once(connection, 'data'))).toBe('still here');
  expect(await addressesOn(host, 'eth0')).toEqual(['192.0.2.10/24', '2001:db8::10/64']);
});

test('what cannot work is said plainly, and a misspelt interface takes nothing away', async () => {
  const { host, second } = await twoNetworks();
  const failure = async (documents: object) => (await apply(host, documents, NODE, 1)).stderr;
  expect(await failure(dmz())).toContain('eth1 has no IPv4 address, and the Uplink gives this node none');
  expect(await failure(dmz(['192.0.2.10/24'], { gateways: ['192.0.2.1'] }))).toContain('192.0.2.10 is already on eth0');
  expect(await failure(dmz(undefined, { interface: 'eth0' }))).toContain('198.51.100.1 is outside 192.0.2.0/24');
  expect(await ruleLines(host)).toEqual([]);

  await apply(host, dmz(['198.51.100.11/24']));
  const working = await wholeState(host);
  expect(await failure(dmz(['198.51.100.11/24'], { interface: 'eht1' }))).toContain('there is no interface eht1');
  expect([await wholeState(host), await addressesOn(host, 'eth1')]).toEqual([working, ['198.51.100.11/24']]);

  await host.sh('ip link property add dev eth1 altname wan');
  const twin = uplink('twin', { interface: 'wan', gateways: ['198.51.100.1'] });
  expect(await failure([dmz(['198.51.100.11/24']), twin])).toContain('Uplink/dmz is already on eth1');
  await second.sh('ip link set eth0 down');
  expect(await failure(dmz(['198.51.100.11/24']))).toContain('eth1 has no carrier');
  await host.sh('ip link set eth1 down');
  expect(await failure(dmz(['198.51.100.11/24']))).toContain('eth1 is down');
});

test('a strict rp_filter is reported, and drops just what the report says', async () => {
  const { host, second, client } = await twoNetworks(['198.51.100.10/24']);
  const pod = await host.connect('pod0', ['10.244.0.1/24'], ['10.244.0.2/24']);
  await second.sh('ip route add 10.244.0.0/24 via 198.51.100.10; ip address add 10.9.0.7/32 dev lo');
  await host.sh('echo 1 >/proc/sys/net/ipv4/ip_forward; ip route add 10.9.0.0/16 via 192.0.2.1');
  const daemon = await run(host, dmz());
  const setFilter = (dev: string, value: number) => host.sh(`echo ${value} >/proc/sys/net/ipv4/conf/${dev}/rp_filter`);
  const warnings = async (documents = dmz()) =>
    (await host.fairlead(`plan -f ${host.write('b.yaml', documents)}`)).stderr;
  expect(daemon.stderr).not.toContain('rp_filter');
  await setFilter('all', 1);
  await daemon.printed('rp_filter is strict on eth1');
  expect(await warnings()).toMatch(/^warning: Uplink\/dmz: rp_filter is strict on eth1, .* forwarded/);
  expect(await warnings(dmz(undefined, { interface: 'eth0', gateways: ['192.0.2.1'] }))).toBe('');

  const drops = async () => {
    const lines = (await host.sh('grep TcpExt /proc/net/netstat')).split('\n').map((line) => line.split(' '));
    return Number(lines[1][lines[0].indexOf('IPReversePathFilter')]);
  };
  const send = (from: string, to: string) => {
    const script = `const s = require('dgram').createSocket('udp4').bind(0, '${from}'); s.send('x', 9, '${to}', () => s.close())`;
    return second.run([process.execPath, '-e', script]);
  };
  await echoOn(host);
  await client.connect({ host: '198.51.100.10', port: 7, localAddress: CLIENT });
  expect(await drops()).toBe(0);
  // DNAT comes before routing, so a packet for a NodePort looks like this one.
  await send(CLIENT, '10.244.0.2');
  await expect.poll(drops).toBe(1);
  await send('10.9.0.7', '198.51.100.10');
  await expect.poll(drops).toBe(2);

  await setFilter('eth1', 2);
  expect(await warnings()).toBe('');
  await send(CLIENT, '10.244.0.2');
  await expect.poll(() => pod.sh('grep Udp: /proc/net/snmp')).toMatch(/Udp: 0 1 /);
  expect(await drops()).toBe(2);

  await setFilter('eth1', 1);
  await host.sh('ip route add 198.51.100.0/25 dev eth0');
  expect(await warnings()).toContain('drops ARP from 198.51.100.1');
  await second.sh('ip neighbour flush dev eth0; echo 100 >/proc/sys/net/ipv4/neigh/eth0/retrans_time_ms');
  await send('198.51.100.1', '198.51.100.10');
  await expect.poll(() => second.sh('ip neighbour show 198.51.100.10')).toContain('FAILED');
});

test('run --uplink serves on the uplink alone, follows its addresses, repairs them, and restores them at a start', async () => {
  const { host, client } = await twoNetworks();
  const lease = (action: string, n: number) =>
    host.sh(`ip address ${action} 198.51.100.${n}/24 dev eth1 valid_lft 600 preferred_lft 600`);
  const backend = createServer((_, response) => response.end('shop'));
  const sockets = new Sockets(host);
  (await sockets.listen({ host: '127.0.0.1', port: 3000 })).on('connection', (each) =>
    backend.emit('connection', each),
  );
  const shop = `-f ${path.join(ROOT, 'examples/quickstart/shop.yaml')} ${NODE}`;
  const answered = (address: string) =>
    expect
      .poll(async () => {
        const socket = await client.connect({ host: address, port: 80, localAddress: CLIENT });
        socket.write('GET / HTTP/1.0\r\nHost: shop.example.com\r\n\r\n');
        return (await socket.toArray()).join('');
      })
      .toMatch(/200 OK.*shop$/s);

  await lease('add', 50);
  const typo = await host.fairlead(`run -f ${host.write('host.yaml', dmz())} ${shop} --uplink dnz`);
  expect(typo).toMatchObject({ status: 2, stderr: expect.stringContaining('did you mean dmz?') });
  const daemon = await run(host, dmz(), `${shop} --uplink dmz`);
  await answered('198.51.100.50');
  await expect(sockets.connect({ host: '192.0.2.10', port: 80 })).rejects.toThrow('ECONNREFUSED');

  await host.sh('ip address flush dev eth1 scope global');
  await expect.poll(() => ruleLines(host)).toEqual([]);
  await lease('add', 51);
  await answered('198.51.100.51');

  host.write('host.yaml', dmz(['198.51.100.11/24']));
  await expect.poll(() => addressesOn(host, 'eth1')).toContain('198.51.100.11/24');
  await answered('198.51.100.11');
  for (const drift of ['ip address flush dev eth1', 'ip link set eth1 down; ip link set eth1 up']) {
    await host.sh(drift);
    await expect.poll(() => routesIn(host, 10000)).toEqual(['default via 198.51.100.1 dev eth1 proto 218']);
  }
  await daemon.stop();
  await host.sh('ip address flush dev eth1; ip rule del priority 32100; ip rule del priority 32101');
  await run(host, dmz(['198.51.100.11/24']), `${shop} --uplink dmz`);
  await answered('198.51.100.11');
});

test('an Uplink that cuts the host off is undone, also after a kill, and also when its interface comes late', async () => {
  const { host, first } = await twoNetworks();
  await first.sh('ip address add 203.0.113.5/32 dev lo');
  await echoOn(first, 22);
  const before = await wholeState(host);
  const probe = `${NODE} --probe 203.0.113.5:22`;
  // Its subnet swallows the probe's address.
  const greedy = (dev: string) => dmz(['203.0.113.11/24'], { interface: dev, gateways: ['203.0.113.1'] });
  const killed = host.startFairlead(`apply -f ${host.write('a.yaml', greedy('eth1'))} ${probe}`);
  await expect.poll(() => ruleLines(host)).toHaveLength(2);
  await killed.stop('SIGKILL');

  const daemon = await run(host, greedy('late0'), probe);
  expect([await wholeState(host), await addressesOn(host, 'eth1')]).toEqual([before, []]);
  await host.sh('ip link add late0 type veth peer name far0; ip link set far0 up; ip link set late0 up');
  await daemon.printed('it went in late, and was rolled back');
  expect([await addressesOn(host, 'late0'), await ruleLines(host)]).toEqual([[], []]);
});
