import { expect, test } from 'vitest';
import { kubernetesProgram } from '../../scripts/setup/kubernetes.js';
import { BINARY, bareHost, standardHost, type Host } from '../lab/host.ts';
import { eventsDuring, wholeState } from '../lab/routing.ts';
import { startStream } from '../lab/stream.ts';

/** Runs `import` with no capabilities, and with /etc/iproute2 and /run as the host's scratch folder has them. */
function importOn(host: Host, flags = '') {
  const script = `mkdir -p iproute2 run; mount --bind iproute2 /etc/iproute2; mount --bind run /run
    exec setpriv --bounding-set=-all --inh-caps=-all '${process.execPath}' '${BINARY}' import --node-name edge-1 ${flags}`;
  return host.run(['unshare', '--mount', 'sh', '-ec', script]);
}

async function adopt(host: Host, manifests: string) {
  host.write('host.yaml', manifests);
  expect(await host.fairlead('apply -f host.yaml --adopt --node-name edge-1')).toMatchObject({ status: 0, stderr: '' });
  expect(await host.fairlead('plan -f host.yaml --exit-code')).toMatchObject({ status: 0 });
}

test('import writes what a person would, and adopting it loses no packet', async () => {
  const host = await bareHost();
  const peer = await host.connect('eth0', ['192.0.2.10/24', '2001:db8::10/64'], ['192.0.2.1/24', '203.0.113.9/32']);
  host.write('iproute2/rt_tables', '# local\r\n254\tmain\r\n  0x64 ISP_2 # the second line\r\n');
  host.write('iproute2/rt_tables.d/drop.conf', '200 drop\n');
  await host.sh(`
    ip route add default via 192.0.2.1 table 100
    ip route add 2001:db8:a::/48 table 100 mtu 1400 nexthop via 2001:db8::1 weight 3 nexthop via 2001:db8::2
    ip route add blackhole default table 200 proto static metric 5
    ip rule add priority 10 from 192.0.2.10 lookup 100
    ip rule add priority 10 from 192.0.2.11 lookup 100
    ip rule add priority 10 to 203.0.113.0/24 lookup 200
    ip -6 rule add priority 15 iif eth0 lookup 100
    for family in 4 6; do ip -$family rule add priority 20 fwmark 0x10/0xf0 ipproto tcp dport 443 lookup 300; done`);
  const { stdout, stderr, status } = await importOn(host);
  const head = (kind: string, name: string) =>
    `apiVersion: network.deckhouse.io/v1alpha1\nkind: ${kind}\nmetadata:\n  name: edge-1-${name}\nspec:`;
  expect({ status, stdout }, stderr).toEqual({
    status: 0,
    stdout: `${head('RoutingTable', 'isp-2')}
  ipRoutingTableID: 100
  nodeSelector:
    kubernetes.io/hostname: edge-1
  routes:
    - destination: 0.0.0.0/0
      gateway: 192.0.2.1
      dev: eth0
    - destination: 2001:db8:a::/48
      mtu: 1400
      nextHops:
        - {gateway: '2001:db8::1', dev: eth0, weight: 3}
        - {gateway: '2001:db8::2', dev: eth0}
---
${head('RoutingTable', 'drop')}
  ipRoutingTableID: 200
  nodeSelector:
    kubernetes.io/hostname: edge-1
  routes:
    - destination: 0.0.0.0/0
      type: blackhole
      metric: 5
---
${head('IPRuleSet', 'rules')}
  nodeSelector:
    kubernetes.io/hostname: edge-1
  rules:
    - priority: 10
      selectors:
        from: [192.0.2.10/32, 192.0.2.11/32]
      actions:
        lookup: {routingTableName: edge-1-isp-2}
    - priority: 10
      selectors:
        to: [203.0.113.0/24]
      actions:
        lookup: {routingTableName: edge-1-drop}
    - priority: 15
      selectors:
        from: ['::/0']
        iif: eth0
      actions:
        lookup: {routingTableName: edge-1-isp-2}
    - priority: 20
      selectors:
        fwMark: 0x10/0xf0
        ipProto: 6
        dportRange: {start: 443}
      actions:
        lookup: {ipRoutingTableID: 300}
`,
  });
  expect(stderr).toContain('Imported 3 routes and 6 rules.');
  const { items } = JSON.parse((await importOn(host, '-o json')).stdout);
  const reread = [kubernetesProgram('kubectl'), 'label', '--local', '-f', '-', 'a=b', '-o', 'jsonpath={.spec}{"\\n"}'];
  const specs = (await host.run(reread, { input: stdout, env: { KUBECONFIG: '/dev/null' } })).stdout.trim().split('\n');
  expect(specs.map((line) => JSON.parse(line))).toEqual(items.map(({ spec }) => spec));

  const stream = await startStream(host, peer, '203.0.113.9', '192.0.2.10');
  const events = await eventsDuring(host, () => adopt(host, stdout));
  expect(await stream.stop()).toEqual({ lost: 0 });
  // The stream would seldom hit the moment in which the rule for the blackhole came first.
  const deleted = events.filter((line) => line.startsWith('Deleted 10:')).map((line) => /lookup (\d+)/.exec(line)![1]);
  expect(deleted).toEqual(['200', '100', '100']);

  expect(await importOn(host)).toMatchObject({ stdout, stderr: expect.not.stringContaining('warning') });
  const one = await importOn(host, '--table drop');
  expect(one.stderr).toMatch(/^warning: owner 218 has more than this.*\nImported 1 route and 1 rule\./);
  expect(await importOn(host, '--table dorp')).toMatchObject({ status: 2, stderr: expect.stringContaining('"dorp"') });

  // With nothing to import, neither format is an order to remove everything.
  const before = await wholeState(host);
  for (const format of ['yaml', 'json']) {
    const nothing = await importOn(host, `--table 7 -o ${format}`);
    expect(nothing).toMatchObject({ status: 0, stderr: 'Nothing to import.\n' });
    expect(await host.fairlead('apply -f -', { input: nothing.stdout })).toMatchObject({ status: 2 });
  }
  expect(await wholeState(host)).toBe(before);
});

test("what is someone else's, or cannot be written exactly, is counted by its reason and left untouched", async () => {
  const host = await standardHost();
  host.write('run/flannel/subnet.env', 'FLANNEL_NETWORK=10.244.0.0/16\nFLANNEL_SUBNET=10.244.0.1/24\n');
  const bgp = Array.from({ length: 2000 }, (_, i) => `route add 11.${i >> 8}.${i & 255}.0/24 dev eth0 proto bgp\n`);
  host.write('bgp', bgp.join(''));
  await host.sh(`
    n=0; for dev in flannel.1 cali0123456789a cilium_host kube-bridge veth0123abcd docker0; do
      n=$((n + 1)); ip link add $dev up type veth peer name end$n; ip route add 172.16.$n.0/24 dev $dev
    done
    ip -batch bgp
    ip address add 100.64.0.9/24 dev eth1 valid_lft 600 preferred_lft 600
    ip route add default via 100.64.0.1
    ip route add 10.1.0.0/16 via 192.0.2.1 proto dhcp
    ip route add default via 2001:db8::1 proto ra
    ip route add 10.244.1.0/24 via 192.0.2.11
    ip route add blackhole 10.2.0.0/26 proto 80
    ip rule add priority 9 fwmark 0xe00/0xf00 lookup 200
    ip rule add priority 30 from 10.3.0.0/24 lookup 77
    ip route add 10.4.0.0/16 via 192.0.2.1 proto 216
    ip route add 10.5.0.0/16 via 192.0.2.1 realm 216
    ip route add 10.6.0.0/16 via 192.0.2.1 mtu lock 1300
    ip route add local 10.7.0.0/16 dev lo table 100
    ip route append 11.0.0.0/24 via 192.0.2.1
    ip rule add priority 40 from 10.8.0.0/16 lookup 100
    ip rule add priority 40 from 10.0.0.0/8 prohibit
    ip rule add priority 50 lookup main suppress_prefixlength 0
    ip route add 172.16.6.0/24 dev docker0 table 100
    ip route add 10.9.0.0/16 via 100.64.0.1`);
  const { stdout, stderr } = await importOn(host);
  const lines = stderr.split('\n');
  expect(lines.filter((line) => line.includes(' made by '))).toEqual(
    expect.arrayContaining([
      '  2,000 routes made by a daemon (protocol bgp)',
      expect.stringMatching(/^ {2}\d+ routes and 5 rules made by the kernel$/),
      ...['DHCP', 'flannel', 'Calico'].map((maker) => `  2 routes made by ${maker}`),
      ...['Cilium', 'kube-router'].map((maker) => `  1 route and 1 rule made by ${maker}`),
      ...['router advertisements', "Fairlead's owner 216", 'Deckhouse', 'a CNI plugin', 'Docker'].map(
        (maker) => `  1 route made by ${maker}`,
      ),
    ]),
  );
  expect(lines.filter((line) => !line.includes(' made by '))).toEqual([
    'Left out (--full lists each):',
    '  1 route: manifests cannot express the type local',
    '      route 10.7.0.0/16 local dev lo scope host proto boot table 100',
    '  1 route: manifests cannot express a locked mtu, advmss, initcwnd or the like',
    '      route 10.6.0.0/16 via 192.0.2.1 dev eth0 mtu 1300 proto boot table main',
    '  1 route: another route has the same destination and metric',
    '      route 11.0.0.0/24 via 192.0.2.1 dev eth0 proto boot table main',
    '  1 rule: manifests cannot express an action other than lookup',
    expect.stringContaining('rule 40: from 10.0.0.0/8'),
    '  1 rule: manifests cannot express suppress_prefixlength',
    expect.stringContaining('rule 50: from all lookup main'),
    '  1 rule: adoption would upset the order beside a rule of the same priority that stays',
    '      rule 40: from 10.8.0.0/16 lookup 100',
    'Imported 2 routes. To take them over, apply the manifests with --adopt.',
    '',
  ]);
  const full = await importOn(host, '--full');
  expect([full.stdout, full.stderr.match(/proto bgp/g)?.length]).toEqual([stdout, 2000]);

  const before = (await wholeState(host)).split('\n');
  await adopt(host, stdout);
  const after = (await wholeState(host)).split('\n');
  expect(after.map((line) => line.replace('proto 218', 'proto 3'))).toEqual(before);
  expect(after.filter((line) => line.includes('proto 218')).map((line) => line.split(' ')[1])).toEqual([
    '172.16.6.0/24',
    '10.9.0.0/16',
  ]);
});
