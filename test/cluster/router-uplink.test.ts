import { expect, test } from 'vitest';
import { nodeObjectName } from '../../src/kube/routing.ts';
import { Client } from '../lab/client.ts';
import { routerCluster } from '../lab/router-cluster.ts';
import { ingress, labelled, route, rule, service, slice, tls } from '../router/manifests.ts';

const NODE_UPLINKS = '/apis/fairlead.io/v1alpha1/nodeuplinks';
const [DMZ, DMZ_NEXT, DMZ_6, DMZ_PEER] = ['198.51.100.11', '198.51.100.21', '2001:db8:1::11', '198.51.100.12'];
const [OFFICE, NODE_6] = ['198.18.0.11', '2001:db8::1'];
const LOW_PORTS = { ROUTER_SERVICE_HTTP_PORT: '80', ROUTER_SERVICE_HTTPS_PORT: '443' };

test("routers on two uplinks share ports 80 and 443, and follow their node's addresses", async () => {
  const cluster = await routerCluster();
  const { hub, sockets, request, put, listed } = cluster;
  await cluster.kubectl('apply -f -', (await hub.fairlead('crds --only routing')).stdout);
  await expect.poll(async () => (await request('GET', NODE_UPLINKS)).status).toBe(200);
  // With no carrier, an IPv6 address stays tentative.
  await hub.sh(`
    for address in ${DMZ} ${OFFICE} ${NODE_6}; do ip address add $address dev lo; done
    ip link add dmz up type veth peer name far
    ip address add ${DMZ_6}/64 dev dmz`);
  await put(
    service('web', await cluster.pod('web')),
    ['dmz', 'office'].map((shard) =>
      labelled(
        route(shard, `${shard}.test`, 'web', tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' })),
        { shard },
      ),
    ),
    labelled(ingress('shop', [rule('shop.test', 'web')]), { shard: 'dmz' }),
  );

  async function report(uplink: string, addresses: string[], nodeName = 'edge-1') {
    const name = nodeObjectName(uplink, nodeName);
    const spec = { nodeName, ipRoutingTableID: 10_000, interface: uplink, gateways: ['198.51.100.1'] };
    await request('POST', NODE_UPLINKS, {
      apiVersion: 'fairlead.io/v1alpha1',
      kind: 'NodeUplink',
      metadata: { name },
      spec,
    });
    const { status, body } = await request('PATCH', `${NODE_UPLINKS}/${name}/status`, { status: { addresses } });
    expect(status, body.message).toBe(200);
  }
  function launch(uplink: string, address: string, port: number) {
    const env = { ...LOW_PORTS, NODE_NAME: 'edge-1', ROUTER_LISTEN_ADDR: `[${address}]:${port}` };
    const stats = new Client(sockets, { address, port });
    const ask = (page: string) => stats.get(`router/${page}`).then(({ body }) => body, String);
    const router = cluster.launch(`--name ${uplink} --labels shard=${uplink} --uplink ${uplink}`, env);
    return Object.assign(router, {
      ask,
      says: (text: string) => expect.poll(() => ask('healthz/ready')).toContain(text),
    });
  }
  const listeners = async () =>
    (await hub.sh('ss -Hltn sport = :80 or sport = :443')).match(/\S+:(80|443)\b/g)?.sort() ?? [];
  const bothPorts = (...addresses: string[]) =>
    addresses.flatMap((address) => [`${address}:80`, `${address}:443`]).sort();
  const who = (address: string, host: string) =>
    Promise.all(
      [{ port: 80 }, { port: 443, tls: {} }].map((to) => new Client(sockets, { address, ...to }).who(`${host}/`)),
    );

  // A router on every address, started first.
  const everywhere = await cluster.start('--update-status=false', LOW_PORTS);
  await report('office', [OFFICE]);
  expect(await launch('office', NODE_6, 1951).done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${OFFICE} port 80: the port is in use`),
  });
  await everywhere.stop();

  const [dmz, office] = [launch('dmz', '192.0.2.1', 1950), launch('office', NODE_6, 1951)];
  await office.says('ok');
  await dmz.says('unready until the uplink dmz has an address: it does not exist');
  await report('dmz', ['0.0.0.0', '::']);
  await dmz.says('the agent on edge-1 has reported none');
  expect(await dmz.ask('healthz')).toBe('ok');
  expect(await listeners()).toEqual(bothPorts(OFFICE));
  expect(await cluster.admissions('dmz')).toEqual({});

  await report('dmz', [DMZ, DMZ_6]);
  await dmz.says(`the HTTP port does not answer on ${DMZ_6}`);
  expect(await listeners()).toEqual(bothPorts(OFFICE, DMZ, `[${DMZ_6}]`));
  expect(await who(DMZ, 'dmz.test')).toEqual(['web', 'web']);
  await hub.sh('ip link set far up');
  await dmz.says('ok');
  expect(await who(DMZ_6, 'dmz.test')).toEqual(['web', 'web']);
  expect(await who(OFFICE, 'office.test')).toEqual(['web', 'web']);
  expect([await who(DMZ, 'office.test'), await who(OFFICE, 'dmz.test')].flat()).toEqual([503, 503, 503, 503]);
  await listed('shop', { ip: DMZ }, { ip: DMZ_6 });

  // And started last.
  expect(await cluster.launch('--update-status=false', LOW_PORTS).done).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('0.0.0.0 port 80: the port is in use'),
  });

  // A new address that another router has changes nothing. One that is missing is served once it comes.
  await report('dmz', [DMZ, OFFICE]);
  await dmz.printed(`${OFFICE} port 80: the port is in use`);
  expect(await who(DMZ_6, 'dmz.test')).toEqual(['web', 'web']);
  const lost: unknown[] = [];
  await report('dmz', [DMZ, DMZ_NEXT]);
  await expect
    .poll(async () => ({
      answers: await who(DMZ, 'dmz.test').catch((error) => void lost.push(error)),
      now: await listeners(),
    }))
    .toEqual({ answers: ['web', 'web'], now: bothPorts(OFFICE, DMZ, DMZ_NEXT) });
  expect(lost).toEqual([]);
  await dmz.says(`does not answer on ${DMZ_NEXT}`);
  await hub.sh(`ip address add ${DMZ_NEXT} dev lo`);
  await dmz.says('ok');
  expect(dmz.stderr.match(/HAProxy is reloaded.*?"/g)).toEqual([
    `HAProxy is reloaded, since its uplink's addresses have changed"`,
  ]);
  await listed('shop', { ip: DMZ }, { ip: DMZ_NEXT });

  // A replica on another node leaves. The other shard's replica there is not it.
  const replicas = (name: string, statsPort: number, ...nodes: number[]) => ({
    ...slice(
      name,
      name,
      [],
      [
        { name: 'http', port: 80 },
        { name: 'metrics', port: statsPort },
      ],
    ),
    endpoints: nodes.map((n) => ({ addresses: [`192.0.2.${n}`], nodeName: `edge-${n}` })),
  });
  await report('dmz', [DMZ_PEER], 'edge-2');
  await put(replicas('dmz', 1950, 1, 2), replicas('office', 1951, 1, 2), replicas('office', 1951, 1));
  await cluster.setStatus('Ingress', 'shop', { loadBalancer: { ingress: [{ ip: DMZ_PEER }] } });
  await listed('shop', { ip: DMZ }, { ip: DMZ_NEXT }, { ip: DMZ_PEER });
  await put(replicas('dmz', 1950, 1));
  await listed('shop', { ip: DMZ }, { ip: DMZ_NEXT });

  await request('DELETE', `${NODE_UPLINKS}/${nodeObjectName('office', 'edge-1')}`);
  await office.says('unready until the uplink office has an address');
  await cluster.stopApiServer();
  await dmz.printed('cannot watch nodeuplinks');
  expect(await dmz.ask('healthz/ready')).toBe('ok');
  expect(await who(DMZ_NEXT, 'dmz.test')).toEqual(['web', 'web']);
  expect(await listeners()).toEqual(bothPorts(OFFICE, DMZ, DMZ_NEXT));
});
