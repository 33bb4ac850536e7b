import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { routingTable, rule, ruleSet, uplink } from '../lab/routing.ts';
import { haproxy, labelled, route, service, slice, tls } from '../router/manifests.ts';
import { CLIENT, edge, FIRST, RUN, SECOND } from './edge.ts';

const FROM_OUTSIDE = `--from ${CLIENT} --to ${SECOND} -f site.yaml`;
const second = uplink('second', { interface: 'eth1', gateways: ['198.51.100.1'] });

const faultsOf = ({ verdict }) => verdict.faults.map(({ code, message }) => `${code}: ${message}`);

test('a reply by the wrong uplink names both interfaces, and the printed manifest mends it', async () => {
  const site = await edge();
  const { host, trace, traceText } = site;
  const pod = await site.pod('shop');
  const objects = [
    route('web', 'shop.example.com/cart', 'web'),
    route('all', 'shop.example.com', 'web'),
    service('web', pod),
  ];
  await site.run(objects, RUN);

  const wrong = await traceText(`shop.example.com/cart?id=1 ${FROM_OUTSIDE}`);
  expect(wrong.status).toBe(1);
  expect(wrong.stdout).toContain(
    `✗ The request comes in on eth1, but the reply to the client ${CLIENT} leaves by eth0.`,
  );
  expect(wrong.stdout).toMatch(/✓ route +Route default\/web: shop.example.com\/cart\n.*not Route default\/all/);
  expect(wrong.stdout).toMatch(/✗ way back .*\n.*rule 32766: .*\n.*table main: 0.0.0.0\/0 via 192.0.2.1 dev eth0/);
  expect(wrong.stdout).not.toContain('\x1b');
  expect(pod.connections).toBe(0);
  // With no --to, the address that works is followed, and the other is pointed out.
  expect((await trace(`shop.example.com --from ${CLIENT}`)).verdict).toMatchObject({
    ok: true,
    warnings: [{ code: 'wrong-return-uplink', message: expect.stringContaining(`--to ${SECOND}`) }],
  });

  const mend = async (manifest: string) => {
    host.write('site.yaml', [...objects.flat().map((each) => JSON.stringify(each)), manifest].join('\n---\n'));
    await expect.poll(async () => (await host.ip(`route get ${CLIENT} from ${SECOND}`))[0].dev).toBe('eth1');
    expect(await site.visitor().who('shop.example.com/cart')).toBe('shop');
  };
  const manifest = wrong.stdout.split('This would mend it:\n')[1];
  await mend(manifest);
  const { verdict, paths } = await trace(`shop.example.com/cart ${FROM_OUTSIDE} --send`);
  expect(verdict).toMatchObject({ ok: true, warnings: [] });
  expect(paths).toMatchObject([
    {
      node: 'edge-1',
      listener: { dev: 'eth1', port: 80, uplink: 'edge-1-eth1' },
      request: { endpoints: [{ address: pod.address, port: pod.port, share: 1 }] },
      ways: [{ dev: 'pods' }],
      back: {
        rule: { priority: 32101, owner: 'Uplink/edge-1-eth1' },
        table: 10000,
        gateway: '198.51.100.1',
        dev: 'eth1',
      },
      sent: { status: 200 },
      differences: [],
    },
  ]);

  // The main table's own routes beat an Uplink, so this takes a rule that comes before it.
  await host.sh('ip route add 203.0.113.0/24 via 192.0.2.1');
  const again = await trace(`${CLIENT} --to ${SECOND} -f site.yaml`);
  expect(again.verdict.faults).toMatchObject([{ code: 'wrong-return-uplink' }]);
  await mend(`${manifest}\n---\n${again.verdict.faults[0].mend}`);
});

test('each fault is named, and a real request fails as it says', async () => {
  const site = await edge();
  const { host, trace } = site;
  const [pod, far, deaf] = [await site.pod('shop'), await site.pod('far', '10.244.0.6'), await site.pod('deaf')];
  deaf.stopListening();
  const inShard = (object) => labelled(object, { shard: 'edge' });
  const objects = [
    second,
    ...[
      route('first/home', 'claimed.test/home', 'web'),
      route('late/shop', 'claimed.test/shop', 'web'),
      route('unready', 'unready.test', 'unready'),
      route('port', 'port.test', 'web', { port: { targetPort: 'web' } }),
      route('deaf', 'deaf.test', 'deaf'),
      route('old', 'old.test', 'web', tls('edge', certificate('old.test', { expired: true }))),
      route('closed', 'closed.test', 'web', {}, haproxy({ ip_allowlist: '203.0.113.128/25' })),
      route('far', 'far.test', 'far'),
    ].map(inShard),
    route('stray', 'stray.test', 'web'),
    service('web', pod),
    service('far', far),
    service('deaf', deaf, { address: '10.244.0.6', port: deaf.port }),
    service('unready'),
    slice('unready', 'unready', [pod.address], [{ name: 'http', port: pod.port }], { conditions: { ready: false } }),
    routingTable('drops', [{ destination: '10.244.0.6/32', type: 'blackhole' }]),
    ruleSet('drops', [rule(900, { dportRange: { start: far.port }, ipProto: 6 })]),
  ];
  await site.run(objects, `${RUN} --labels shard=edge`, {
    ROUTER_BACKEND_CHECK_INTERVAL: '200ms',
    ROUTER_DEFAULT_CONNECT_TIMEOUT: '200ms',
  });
  await expect.poll(async () => faultsOf(await trace(`deaf.test ${FROM_OUTSIDE}`))).toHaveLength(2);

  const cases = [
    ['claimed.test/shop', /^host-claimed: Route late\/shop .*first\/home/, 503],
    ['unready.test', /^no-ready-endpoint: .*unready/, 503],
    ['port.test', /^wrong-target-port: .*web.*http/, 503],
    ['deaf.test', new RegExp(`^wrong-target-port: nothing listens on 10.244.0.[56]:${deaf.port}`), 503],
    ['stray.test', /^no-shard: Route default\/stray .*shard=edge/, 503],
    ['closed.test', new RegExp(`^allowlist: .*default/closed does not admit ${CLIENT}`), 'closed'],
    ['far.test', /^blackhole: the endpoint 10.244.0.6:\d+ .*RoutingTable\/drops/, 503],
    ['nowhere.test', /^no-http-route: no route takes nowhere.test\/, so the answer is 503/, 503],
  ] as const;
  await Promise.all(
    cases.map(async ([target, fault, answer]) => {
      expect(faultsOf(await trace(`${target} ${FROM_OUTSIDE}`))[0], target).toMatch(fault);
      expect(await site.visitor().outcome(target), target).toBe(answer);
    }),
  );
  expect(faultsOf(await trace(`https://old.test ${FROM_OUTSIDE}`))).toEqual([
    expect.stringMatching(/^expired-certificate: the certificate of default\/old expired on \d{4}-/),
  ]);
  expect(faultsOf(await trace(`closed.test:8080 --from 203.0.113.200 --to ${SECOND}`))).toEqual([
    'no-listener: the router serves no HTTP on port 8080: it does on port 80',
  ]);

  // Files that the daemon does not follow.
  host.write('other.yaml', [second, routingTable('new', [{ destination: '10.9.0.0/16', gateway: '192.0.2.1' }])]);
  const [{ differences }] = (await trace(`closed.test --to ${FIRST} -f other.yaml`)).paths;
  expect(differences).toContain(
    'route 10.9.0.0/16 via 192.0.2.1 table 100 (RoutingTable/new) is declared, but not there',
  );
  expect(differences).toContain('the running router follows other routes or Services than these files have');

  host.write('typo.yaml', [second, { ...second, spec: {} }]);
  const despite = await trace(`closed.test --from 203.0.113.200 --to ${SECOND} -f typo.yaml`);
  expect([despite.verdict.ok, despite.paths[0].differences[0]]).toEqual([
    true,
    expect.stringMatching(/typo.yaml:3:\d+/),
  ]);

  const admitted = `closed.test --from 203.0.113.200 --to ${SECOND} -f site.yaml`;
  await site.provider.sh('ip link set eth0 down');
  await expect
    .poll(async () => faultsOf(await trace(admitted)))
    .toEqual(['uplink-down: eth1, the interface of Uplink/second, has no carrier']);
  await host.sh('ip link set eth1 down');
  expect(faultsOf(await trace(admitted))).toEqual(['uplink-down: eth1, the interface of Uplink/second, is down']);
});

test('an address alone needs no daemon, and a URL says that none runs', async () => {
  const { host, trace, traceText } = await edge();
  await host.sh('ip route add prohibit 10.9.0.0/16');
  const [way, refused, none, mixed] = await Promise.all([
    traceText('2001:db8::1 --from ::1 --node edge-1'),
    trace('10.9.1.1'),
    trace('shop.example.com'),
    traceText(`2001:db8::1 --from ${CLIENT}`),
  ]);
  expect(way).toMatchObject({ status: 1, stderr: expect.stringContaining('found no cluster') });
  expect(refused.verdict.faults).toMatchObject([{ code: 'prohibit' }]);
  expect(none.verdict.faults).toMatchObject([{ code: 'no-router' }]);
  expect(mixed).toMatchObject({ status: 2, stderr: expect.stringContaining('must both be IPv4 or both be IPv6') });
  expect((await traceText('10.20.0.5')).stdout).toContain('✓ Packets to 10.20.0.5 leave by eth0 through 192.0.2.1.');
});
