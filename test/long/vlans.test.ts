import { expect, test } from 'vitest';
import { startAgent } from '../lab/agent.ts';
import { runBootScript } from '../lab/boot.ts';
import { vlanHost } from '../lab/guest.ts';
import { addressesOn, apply, routesIn, ruleLines, run, uplink } from '../lab/routing.ts';
import { startStream } from '../lab/stream.ts';

async function vlansOf(host) {
  return (await host.ip('-d link show type vlan'))
    .filter(({ ifname }) => ifname)
    .map(({ ifname, link, linkinfo: { info_data: tag }, ifalias, flags }) =>
      [ifname, 'on', link, tag.protocol, tag.id, ifalias, flags.includes('UP') ? 'up' : 'down']
        .filter(Boolean)
        .join(' '),
    )
    .sort();
}

test("a config in the shape of ipruler's own example applies, settles and is cleaned up", async () => {
  const host = await vlanHost();
  const config = {
    rules: [{ from: '192.168.1.0/24', table: 100 }],
    settings: { 'table-hard-sync': [100, 200] },
    routes: [
      {
        to: '10.0.0.0/8',
        via: '192.168.1.1',
        table: 100,
        dev: 'eth0',
        protocol: 'static',
        'on-link': true,
        scope: 'global',
      },
    ],
    vlans: [{ name: 'vlan10', link: 'eth0', id: 10, protocol: '802.1q' }],
  };
  await apply(host, config);
  expect(await vlansOf(host)).toEqual(['vlan10 on eth0 802.1Q 10 fairlead:218 up']);
  expect(await routesIn(host)).toEqual(['10.0.0.0/8 via 192.168.1.1 dev eth0 proto 4']);
  expect(await ruleLines(host)).toEqual(['32000: from 192.168.1.0/24 lookup 100 proto 218']);
  expect((await apply(host, config)).stdout).toBe('No changes.\n');
  await host.fairlead('cleanup');
  expect([await vlansOf(host), await routesIn(host), await ruleLines(host)]).toEqual([[], [], []]);
});

test('a changed ID recreates our VLAN with its addresses, its routes and the VLANs on it, and a rename frees its tag', async () => {
  const host = await vlanHost();
  const config = (id, routes, inner = 'inner') => ({
    vlans: [
      { name: inner, link: 'v11', id: 5 },
      { name: 'v11', link: 'eth0', id, protocol: '802.1ad' },
    ],
    routes: [{ to: '10.1.0.0/16', dev: inner, table: 100 }, ...routes],
  });
  const throughGateway = [{ to: 'default', via: '203.0.113.1', table: 100 }];
  await apply(host, config(11, []));
  await host.sh(
    'ip link set v11 mtu 1400; ip address add 203.0.113.10/24 dev v11; ip route add default via 203.0.113.1 table 100 proto 218',
  );
  await apply(host, config(12, throughGateway, 'renamed'));
  expect(await vlansOf(host)).toEqual([
    'renamed on v11 802.1Q 5 fairlead:218 up',
    'v11 on eth0 802.1ad 12 fairlead:218 up',
  ]);
  expect(await routesIn(host)).toEqual([
    '10.1.0.0/16 dev renamed proto 218',
    'default via 203.0.113.1 dev v11 proto 218',
  ]);
  expect(await host.ip('-4 address show v11')).toMatchObject([
    { mtu: 1400, addr_info: [{ local: '203.0.113.10', prefixlen: 24 }] },
  ]);
  await apply(host, config(12, throughGateway));
  expect(await vlansOf(host)).toEqual([
    'inner on v11 802.1Q 5 fairlead:218 up',
    'v11 on eth0 802.1ad 12 fairlead:218 up',
  ]);
});

test('a foreign link of the same name or tag is a conflict, only an equal VLAN is adopted, and a foreign link on ours keeps it', async () => {
  const host = await vlanHost();
  await host.sh('for id in 11 12 13; do ip link add link eth0 name v$id type vlan id $id; done');
  const vlans = [
    { name: 'v11', link: 'eth0', id: 11 },
    { name: 'v12', link: 'eth0', id: 22 },
    { name: 'mine', link: 'eth0', id: 13 },
  ];
  const [{ ifindex }] = await host.ip('link show v11');
  const { stderr } = await apply(host, { vlans }, '--adopt', 1);
  expect(stderr).toMatch(/not ours has the name v12\n.*v13 already has this ID/);
  expect(await host.ip('link show v11')).toMatchObject([{ ifindex }]);
  await host.sh('ip link add link v11 name theirs type vlan id 7');
  expect((await apply(host, { vlans: [] }, '', 1)).stderr).toMatch(/theirs is stacked on it/);
  expect(await vlansOf(host)).toEqual([
    'theirs on v11 802.1Q 7 down',
    'v11 on eth0 802.1Q 11 fairlead:218 up',
    'v12 on eth0 802.1Q 12 down',
    'v13 on eth0 802.1Q 13 down',
  ]);
});

test('run makes a VLAN when its parent appears, and again, with its routes, when it is deleted or set down', async () => {
  const host = await vlanHost();
  await run(host, {
    vlans: [{ name: 'v11', link: 'late0', id: 11 }],
    routes: [{ to: '10.1.0.0/16', dev: 'v11', table: 100 }],
  });
  for (const disturbance of [
    'ip link add late0 type veth peer name late1; ip link set late0 up',
    'ip link del v11',
    'ip link set v11 down',
  ]) {
    await host.sh(disturbance);
    await expect.poll(() => routesIn(host)).toEqual(['10.1.0.0/16 dev v11 proto 218']);
  }
  expect(await vlansOf(host)).toEqual(['v11 on late0 802.1Q 11 fairlead:218 up']);
});

test('a rollback brings back a deleted VLAN with all that was on it, and lets go of an adopted one', async () => {
  const host = await vlanHost();
  await apply(host, {
    vlans: [{ name: 'v11', link: 'eth0', id: 11 }],
    routes: [{ to: '10.1.0.0/16', dev: 'v11', table: 100 }],
  });
  await host.sh(`ip link add link eth0 name v12 up type vlan id 12
    ip address add 203.0.113.10/24 dev v11; ip route add 10.2.0.0/16 via 203.0.113.1 table 100 proto bird`);
  const before = [await vlansOf(host), await routesIn(host)];
  await apply(host, { vlans: [{ name: 'v12', link: 'eth0', id: 12 }] }, '--adopt');
  expect([await vlansOf(host), await routesIn(host)]).toEqual([['v12 on eth0 802.1Q 12 fairlead:218 up'], []]);
  expect(await host.fairlead('rollback')).toMatchObject({ status: 0, stderr: '' });
  expect([await vlansOf(host), await routesIn(host)]).toEqual(before);
});

test("the agent adopts ipruler's VLAN with no packet lost, and its boot script makes the same on an empty kernel", async () => {
  const [host, booted] = [await vlanHost(), await vlanHost()];
  const peer = await host.connect('eth2', [], []);
  const tagged = (dev, address) =>
    `ip link add link ${dev} name v30 up type vlan protocol 802.1ad id 30; ip address add ${address} dev v30`;
  await peer.sh(`${tagged('eth0', '198.51.100.1/24')}; ip address add 203.0.113.5/32 dev lo`);
  await host.sh(`${tagged('eth2', '198.51.100.10/24')}
    ip route add default via 198.51.100.1 dev v30 onlink table 100; ip rule add from 198.51.100.0/24 lookup 100`);
  const config = host.write('config.yaml', {
    vlans: [{ name: 'v30', link: 'eth2', id: 30, protocol: '802.1ad' }],
    routes: [{ to: 'default', via: '198.51.100.1', dev: 'v30', 'on-link': true, table: 100 }],
    rules: [{ from: '198.51.100.0/24', table: 100 }],
  });
  const script = `${host.dir}/00-ipruler`;
  const stream = await startStream(host, peer, '203.0.113.5', '198.51.100.10', 50);
  const agent = await startAgent(host, {
    MODE: 'ConfigBased',
    CONFIG_PATH: config,
    ENABLE_PERSISTENCE: 'true',
    BOOT_SCRIPT_PATH: script,
  });
  await expect.poll(() => host.sh('ls')).toContain('00-ipruler');
  expect(await stream.stop()).toEqual({ lost: 0 });
  await agent.stop();
  expect(await vlansOf(host)).toEqual(['v30 on eth2 802.1ad 30 fairlead:217 up']);

  await booted.sh('ip link add eth2 up type veth peer name far2');
  expect(await runBootScript(booted, script)).toEqual({ status: 0, done: true });
  expect(await booted.fairlead(`plan -f ${config} --owner-id 217 --exit-code`)).toMatchObject({ status: 0 });
});

test('an Uplink makes its VLAN, uses one that is there without owning it, and a rollback brings its own back', async () => {
  const host = await vlanHost();
  await host.sh(`ip link add link eth0 name netplan40 up type vlan id 40; ip address add 10.40.0.5/24 dev netplan40
    ip link add enp129s0f1np1 up type veth peer name far2; ip link set far2 up`);
  const tagged = (name, dev, id, addresses?) =>
    uplink(name, { interface: dev, vlan: { id }, gateways: [`10.${id}.0.1`], addresses });
  const uplinks = [
    tagged('a', 'eth1', 30, { edge: ['10.30.0.5/24'] }),
    tagged('b', 'eth0', 40),
    tagged('c', 'enp129s0f1np1', 50, { edge: ['10.50.0.5/24'] }),
  ];
  await apply(host, uplinks, '--node-name edge');
  const state = async () => [await vlansOf(host), await addressesOn(host, 'eth1.30'), await routesIn(host, 10000)];
  const before = await state();
  expect(before).toEqual([
    [
      'eth1.30 on eth1 802.1Q 30 fairlead:218 up',
      'netplan40 on eth0 802.1Q 40 up',
      expect.stringMatching(/^up[\da-f]{8}\.50 on enp129s0f1np1 /),
    ],
    ['10.30.0.5/24'],
    ['default via 10.30.0.1 dev eth1.30 proto 218'],
  ]);
  expect(await routesIn(host, 10001)).toEqual(['default via 10.40.0.1 dev netplan40 proto 218']);

  await apply(host, { ...uplinks[0], spec: { ...uplinks[0].spec, vlan: { id: 31 } } });
  expect(await vlansOf(host)).toEqual(['eth1.31 on eth1 802.1Q 31 fairlead:218 up', 'netplan40 on eth0 802.1Q 40 up']);
  expect(await routesIn(host, 10000)).toEqual(['default via 10.30.0.1 dev eth1.31 proto 218']);
  expect(await addressesOn(host, 'netplan40')).toEqual(['10.40.0.5/24']);
  expect(await host.fairlead('rollback')).toMatchObject({ status: 0, stderr: '' });
  expect(await state()).toEqual(before);
  expect((await apply(host, uplinks)).stdout).toBe('No changes.\n');
});
