import { expect, test } from 'vitest';
import { CUT_OFF, routedCluster } from '../lab/routed-cluster.ts';
import { routingTable, rule, ruleSet, via } from '../lab/routing.ts';

const [METRICS, HEALTH, POD_UID] = ['127.0.0.1:9401', '127.0.0.1:9402', 'the-pod'];
const FETCH = `fetch(process.argv[1], { headers: { 'fairlead-pod-uid': process.argv[2] } })
  .then(async (answer) => console.log(JSON.stringify({ status: answer.status, body: await answer.json() })))`;

test("an agent tells its kernel's ways and what is not in force, also in the middle of a change", async () => {
  const cluster = await routedCluster();
  const [host] = cluster.hosts;
  const KUBECONFIG = await cluster.kubeconfigFor('fairlead', 'agent');
  const env = {
    MODE: 'kubernetes',
    NODE_NAME: 'node-1',
    KUBECONFIG,
    POD_UID,
    METRICS_ADDRESS_PORT: METRICS,
    PROBE_ADDRESS_PORT: HEALTH,
  };
  const agent = host.startFairlead('agent', { env });
  await Promise.all([agent.printed('ready: '), cluster.startController().printed('ready: ')]);
  const ask = async (to: string, address = METRICS, uid = POD_UID) => {
    const url = `http://${address}/inspect/kernel?question=${encodeURIComponent(JSON.stringify({ packets: [{ to }] }))}`;
    return JSON.parse((await host.run([process.execPath, '-e', FETCH, url, uid])).stdout);
  };

  await cluster.put(routingTable('site', [via('10.0.0.0/8'), via('172.16.0.0/12', '198.18.0.1')]));
  await cluster.put(ruleSet('site', [rule(100, { to: ['10.0.0.0/8'] })]));
  await agent.printed('added rule 100');
  await agent.printed('not in force');
  expect((await ask('10.1.1.1')).body).toMatchObject({
    node: 'node-1',
    ways: [
      { table: 100, gateway: '192.0.2.1', rule: { owner: 'IPRuleSet/site' }, route: { owner: 'RoutingTable/site' } },
    ],
    differences: [expect.stringMatching(/^not in force: RoutingTable\/site: route 172.16.0.0\/12 /)],
  });
  expect(
    await Promise.all([ask('10.1.1.1', METRICS, 'another'), ask('10.1.1.1', HEALTH), ask('nowhere')]),
  ).toMatchObject([
    { status: 403 },
    { status: 404 },
    { status: 422, body: { message: 'packets.0.to: must be an IP address' } },
  ]);

  // The route is in the kernel only while the guard holds the change, so an answer that has it did not wait.
  await cluster.put(routingTable('cut', [CUT_OFF], { ipRoutingTableID: 254 }));
  await expect.poll(async () => (await ask('203.0.113.5')).body.ways[0].gateway).toBe(CUT_OFF.gateway);
  await agent.printed('the change was rolled back');
  expect((await ask('203.0.113.5')).body.differences[0]).toMatch(/^the change of \S+ was rolled back: /);
});
