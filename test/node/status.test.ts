import { expect, test } from 'vitest';
import { standardHost } from '../lab/host.ts';
import { certificate } from '../lab/pki.ts';
import { apply, routesIn, routingTable, run, uplink, via } from '../lab/routing.ts';
import { route, service, tls } from '../router/manifests.ts';

const EDGE = routingTable('edge', [via('10.1.0.0/16')]);
const DMZ = uplink('dmz', { interface: 'eth1', gateways: ['198.18.0.1'] });
const ELSEWHERE = routingTable('lab', [via('10.9.0.0/16')], { ipRoutingTableID: 109, nodeSelector: { role: 'lab' } });

test("status says what of a host's files is not in force, and why", async () => {
  const host = await standardHost();
  const status = async () => {
    const { stdout, status: exit } = await host.fairlead('status -f host.yaml -o json');
    const { concerns, ...rest } = JSON.parse(stdout);
    const wrong = concerns.filter(({ severity }) => severity !== 'warning');
    return { ...rest, exit, wrong: wrong.map(({ code, subject }) => `${code} ${subject}`) };
  };
  await apply(host, [EDGE, DMZ, ELSEWHERE], '--node-label role=edge');
  const well = await host.fairlead('status -f host.yaml');
  expect(well).toMatchObject({ status: 0, stderr: '' });
  expect(well.stdout).toMatch(
    /with no daemon\n[^]*✓ Uplink\/dmz +table 10000 +198\.18\.0\.10 on eth1 via 198\.18\.0\.1/,
  );
  expect(well.stdout).toMatch(/- RoutingTable\/lab +skipped: its nodeSelector asks for role=lab\n\nAll is in force/);

  const more = [routingTable('edge', [via('10.1.0.0/16'), via('10.2.0.0/16')]), DMZ];
  await apply(host, more, '--confirm-within 60s');
  const watch = host.startFairlead('status -f host.yaml --watch');
  await watch.printed(/on trial.*\n.*fairlead confirm/);
  await host.fairlead('rollback');
  expect(await watch.done).toMatchObject({ status: 1, stdout: expect.stringContaining('it was rolled back') });
  expect(watch.stdout).toContain('RoutingTable/edge: route 10.2.0.0/16 via 192.0.2.1 table 100 is missing');
  expect(await routesIn(host)).toHaveLength(1);

  const web = service('web', { address: '127.0.0.1', port: 9000 });
  const good = [EDGE, DMZ, ...web, route('shop', 'shop.example.com', 'web')];
  const bad = [
    route('other/thief', 'shop.example.com', 'web'),
    route('empty', 'empty.example.com', 'none'),
    route('old', 'old.example.com', 'web', tls('edge', certificate('old.example.com', { expired: true }))),
  ];
  host.write('host.yaml', [...good, ...bad]);
  await host.sh('ip link set far1 down');
  expect(await status()).toMatchObject({ exit: 1, wrong: ['conflict Uplink/dmz', 'no-daemon the routes'] });

  await host.sh('ip link set far1 up');
  await run(host, [...good, ...bad], '--bind-address 127.0.0.1 --http-port 8080 --https-port 8443');
  expect((await status()).wrong).toEqual([
    'refused Route other/thief',
    'no-endpoint Route default/empty',
    'expired the certificate of default/old (old.example.com)',
  ]);

  host.write('next.yaml', good);
  const until = host.startFairlead('status -f next.yaml --watch -o json');
  await until.printed('other-content');
  host.write('host.yaml', good);
  expect(await until.done).toMatchObject({ status: 0 });
  const last = JSON.parse(until.stdout.trim().split('\n').at(-1)!);
  expect(last).toMatchObject({ inForce: true, shards: [{ served: 1, listens: ['127.0.0.1:8080', '127.0.0.1:8443'] }] });
});

test('status and plan refuse the flags of the other mode, and say what to do with no cluster', async () => {
  const host = await standardHost();
  host.write('host.yaml', EDGE);
  const env = { KUBECONFIG: undefined, KUBERNETES_SERVICE_HOST: undefined, HOME: host.dir };
  for (const [args, message] of [
    ['status', 'For this host, run fairlead status -f PATH'],
    ['status -f host.yaml --node edge-1', '--node is for a cluster'],
    ['plan -f host.yaml --cluster --no-prune', '--no-prune is for one host'],
    ['plan -f host.yaml --context edge', '--context needs --cluster'],
  ]) {
    expect(await host.fairlead(args, { env })).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
});
