import { expect, test } from 'vitest';
import { BINARY } from '../../lab/host.ts';
import { nodes } from '../nodes.ts';
import { routeOf, routerPods } from '../routers.ts';
import { apply, get, save, sh } from '../site.ts';
import { visit } from '../traffic.ts';

const CLIENT = '203.0.113.7';
const ACCOUNT = '--serviceaccount default:tracer';

/** Runs Fairlead with only the roles of examples/cluster/trace.yaml. */
async function fairlead(args: string) {
  const config = JSON.parse(await sh('kubectl config view --minify --flatten -o json'));
  config.users[0].user = { token: (await sh('kubectl create token tracer')).trim() };
  const lines = await sh(
    `node ${BINARY} ${args} --kubeconfig ${save('tracer.json', config)} 2>&1 && echo 0 || echo $?`,
  );
  const [, output, status] = /^([^]*)^(\d+)\n$/m.exec(lines)!;
  return { output, status: Number(status) };
}

async function trace(args: string) {
  const { output, status } = await fairlead(`trace ${args} -o json`);
  return { status, ...JSON.parse(output) };
}

test("a trace takes the caller's own rights, and the pods answer nobody else", async () => {
  await sh('kubectl create serviceaccount tracer && kubectl apply -f examples/cluster/trace.yaml');
  expect(await fairlead('trace shop.dmz.example.net')).toMatchObject({
    status: 1,
    output: expect.stringContaining('forbidden'),
  });
  const [{ status, spec }] = await routerPods('dmz');
  const port = spec.containers[0].ports[0].containerPort;
  expect(await visit('router', { host: status.hostIP, port, path: '/inspect/router' })).toBe(403);
  expect(await visit('agent', { host: status.hostIP, port: 9240, path: '/inspect/kernel' })).toBe(403);

  await sh(`kubectl create clusterrolebinding tracer --clusterrole fairlead-trace ${ACCOUNT}`);
  for (const namespace of ['openshift-ingress', 'd8-static-routing-manager'])
    await sh(`kubectl -n ${namespace} create rolebinding tracer --clusterrole fairlead-trace-pods ${ACCOUNT}`);
  await expect.poll(async () => (await fairlead('trace shop.dmz.example.net')).status).toBe(0);
});

test('a cluster trace follows a request through its shard and uplink on each node, and back', async () => {
  const { status, spec } = await get('uplink/dmz');
  const found = await trace(`https://shop.dmz.example.net --from ${CLIENT}`);
  expect(found).toMatchObject({ status: 0, verdict: { ok: true } });
  const { endpoints } = (await get('endpointslices -l kubernetes.io/service-name=hello')).items[0];
  const pods = endpoints.map(({ addresses: [address] }) =>
    expect.objectContaining({ address, port: 8080, share: 0.5 }),
  );
  expect(found.paths).toMatchObject(
    status.nodes.map(({ name, addresses: [address] }) => ({
      node: name,
      listener: { address, port: 443, uplink: 'dmz' },
      request: {
        router: { name: 'dmz' },
        route: { namespace: 'default', name: 'dmz' },
        endpoints: expect.arrayContaining(pods),
      },
      back: { gateway: spec.gateways[0], rule: { owner: 'Uplink/dmz' }, table: status.ipRoutingTableID },
      differences: [],
    })),
  );

  const [{ name, address }] = await nodes();
  const drawn = await fairlead(`trace https://shop.office.example.net --from ${CLIENT} --node ${name} --send`);
  expect(drawn).toMatchObject({ status: 0, output: expect.stringMatching(/✓ sent +from this machine: 200/) });
  expect((await trace(`shop.dmz.example.net --to ${address}`)).verdict.faults).toMatchObject([{ code: 'other-shard' }]);
  expect((await trace(`192.168.7.1 --node ${name}`)).paths).toMatchObject([
    { ways: [{ rule: { priority: 500, owner: 'IPRuleSet/office' }, route: { owner: 'RoutingTable/office' } }] },
  ]);
});

test('trace and status both name a Route that is in no shard', async () => {
  await sh('kubectl delete route hello own internal');
  await expect.poll(() => fairlead('status')).toMatchObject({ status: 0 });
  expect(JSON.parse((await fairlead('status -o json')).output).unread).toEqual([]);
  await apply(routeOf('lost'));
  await expect
    .poll(async () => (await trace('shop.lost.example.net')).verdict.faults[0])
    .toMatchObject({ code: 'no-shard' });
  const status = await fairlead('status');
  expect(status).toMatchObject({ status: 1, output: expect.stringContaining('default/lost') });
});
