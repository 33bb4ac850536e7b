import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/host.ts';
import { CUT_OFF, NAMES, runningCluster } from '../lab/routed-cluster.ts';
import { routingTable, rule, ruleSet, uplink, via } from '../lab/routing.ts';
import { route } from '../router/manifests.ts';

const BINDING = {
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind: 'ClusterRoleBinding',
  metadata: { name: 'reader' },
  roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'fairlead-trace' },
  subjects: [{ kind: 'ServiceAccount', namespace: 'people', name: 'reader' }],
};

test('plan --cluster foretells what the agents do, status follows it, and neither writes', async () => {
  const cluster = await runningCluster();
  const { hub, hosts, kubectl } = cluster;
  const env = { KUBECONFIG: await cluster.kubeconfigFor('people', 'reader') };
  expect(await hub.fairlead('status', { env })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('may list none'),
  });
  const roles = readFileSync(path.join(ROOT, 'examples/cluster/trace.yaml'), 'utf8');
  await kubectl('apply -f -', `${roles}\n---\n${JSON.stringify(BINDING)}`);
  const json = async (args: string) => {
    const { stdout, stderr, status } = await hub.fairlead(`${args} -o json`, { env });
    expect(stderr).toBe('');
    return { ...JSON.parse(stdout), exit: status };
  };

  /** The witness: each node's entries with the agents' mark. */
  const entries = (n: number) =>
    Promise.all([hosts[n].ip('route show table all proto 216'), hosts[n].ip('rule'), hosts[n].ip('-4 address')]).then(
      ([routes, rules, links]) => [
        ...routes.map(({ dst, gateway, table }) => `${dst.replace('default', '0.0.0.0/0')} ${gateway} ${table}`),
        ...rules.map(({ priority, src, table }) => `${priority} ${src} ${table.replace('main', '254')}`),
        ...links.flatMap(({ addr_info }) => addr_info.map(({ local, prefixlen }) => `${local}/${prefixlen}`)),
      ],
    );
  const line = ({ kind, destination, gateway, table, priority, from, address }) =>
    ({
      route: `${destination} ${gateway} ${table}`,
      rule: `${priority} ${from?.split('/')[0]} ${table}`,
      address,
    })[kind];

  async function planAndApply(objects: object[]) {
    hub.write('next.yaml', objects);
    const plan = await json('plan -f next.yaml --cluster --exit-code');
    const before = await Promise.all([0, 1, 2].map(entries));
    expect(await kubectl('apply -f next.yaml')).toMatchObject({ status: 0 });
    const watch = await hub.fairlead('status --watch', { env });
    expect(watch, watch.stdout).toMatchObject({ status: 0, stderr: '' });
    for (const [n, node] of NAMES.entries()) {
      const changes = plan.changes.filter(({ group }) => plan.groups[group].nodes.includes(node));
      const gone = changes
        .flatMap((each) => (each.action === 'delete' ? each : (each.previous ?? [])))
        .map((each) => line({ kind: 'route', ...each }));
      const added = changes.filter(({ action }) => action !== 'delete').map(line);
      expect(before[n]).toEqual(expect.arrayContaining(gone));
      expect((await entries(n)).sort()).toEqual([...before[n].filter((each) => !gone.includes(each)), ...added].sort());
    }
    return plan;
  }

  const wan = (spec: object) => uplink('wan', { interface: 'eth0', gateways: ['192.0.2.1'], ...spec });
  const rules = ruleSet('marks', [rule(500, { from: ['10.5.0.0/16'] }, 'edge')]);
  const first = await planAndApply([
    routingTable('edge', [via('10.1.0.0/16'), via('10.2.0.0/16')], {}),
    rules,
    wan({ ipRoutingTableID: 200, addresses: Object.fromEntries(NAMES.map((name, n) => [name, [`192.0.2.5${n}/24`]])) }),
  ]);
  expect(first).toMatchObject({ exit: 3, conflicts: [] });
  expect(first.objects[0]).toMatchObject({ action: 'create', table: 10000, waves: [['node-2'], ['node-3', 'node-1']] });
  const { items } = await cluster.get('SDNInternalNodeRoutingTable');
  for (const { metadata, spec } of items)
    expect(first.objects[0].waves[metadata.annotations['fairlead.io/rollout'].split('/')[1] - 1]).toContain(
      spec.nodeName,
    );
  expect(await json('plan -f next.yaml --cluster --exit-code')).toMatchObject({ exit: 0, changes: [] });

  const controlPlane = { 'node-role.kubernetes.io/control-plane': '' };
  const second = await planAndApply([
    routingTable('edge', [via('10.1.0.0/16', '192.0.2.2'), via('10.3.0.0/16')], { ipRoutingTableID: 150 }),
    wan({ ipRoutingTableID: 200, nodeSelector: controlPlane, addresses: { 'node-1': ['192.0.2.50/24'] } }),
  ]);
  expect(second.objects).toMatchObject([
    { action: 'change', table: 150 },
    { dropped: ['node-2', 'node-3'] },
    { resource: 'IPRuleSet/marks', action: 'follow' },
  ]);

  await cluster.put(routingTable('cut', [CUT_OFF], { ipRoutingTableID: 254 }));
  const shop = '/apis/route.openshift.io/v1/namespaces/default/routes';
  for (const name of ['shop', 'stray']) await cluster.request('POST', shop, route(name, `${name}.example.com`, 'web'));
  const conditions = [{ type: 'Admitted', status: 'False', reason: 'HostAlreadyClaimed', message: 'a/b has it' }];
  await cluster.request('PATCH', `${shop}/shop/status`, {
    status: { ingress: [{ routerName: 'default', conditions }] },
  });
  await cluster.agents[2].stop();
  const halted = await hub.fairlead('status --watch', { env });
  expect(halted.status).toBe(1);
  expect(halted.stdout).toMatch(
    /RoutingTable\/cut: the rollout is halted in wave 1: on node-2, .*rolled back.*\n.*fairlead.io\/retry/,
  );
  expect(halted.stdout).toContain('the agent on node-3: it is away');
  expect(halted.stdout).toContain('Route default/shop: the router default refuses it: a/b has it');
  expect(halted.stdout).toMatch(/Route default\/stray: .*in no shard/);
  expect(halted.stdout).toContain("you may not list the routers' pods");

  const narrowed = await json('status --node node-2');
  expect(narrowed.routing.map(({ resource, nodes }) => [resource, nodes.map(({ state }) => state)])).toEqual([
    ['RoutingTable/cut', ['rolled-back']],
    ['RoutingTable/edge', ['in-force']],
    ['IPRuleSet/marks', ['in-force']],
  ]);
  expect(cluster.writes().filter(({ user }) => user.includes('reader'))).toEqual([]);
});
