import { expect, test } from 'vitest';
import { nodes, onEachNode, watchKernels, type Node } from '../nodes.ts';
import { get, REGISTRY, save, sh } from '../site.ts';

/** ipruler's documented values and config. */
const values = (mode: string) => `
agent-config: { mode: ${mode}, api-port: 9301, config-reload-duration-seconds: 15, enable-persistence: false }
image: { repository: plutocholia/ipruler-agent, tag: ~, pullPolicy: IfNotPresent }
resources: {}`;

const config = (dev: string, from: string) => ({
  rules: [{ from, table: 100 }],
  settings: { 'table-hard-sync': [100, 200] },
  routes: [
    { to: '10.0.0.0/8', via: '192.168.1.1', table: 100, dev, protocol: 'static', 'on-link': true, scope: 'global' },
  ],
});

const install = (text: string) =>
  sh(
    `helm -n kube-system upgrade --install ipruler-agent oci://${REGISTRY}/charts/ipruler-agent --wait -f ${save('ipruler.yaml', text)}`,
  );

async function routing(node: Node) {
  const [routes, rules] = await Promise.all([node.ip('route show table all'), node.ip('rule show table 100')]);
  return [
    ...routes.filter(({ table }) => table === '100').map(({ dst, gateway }) => `${dst} via ${gateway}`),
    ...rules.map(({ src, srclen }) => `from ${src}/${srclen}`),
  ];
}

async function expectEverywhere(entries: string[]) {
  await expect.poll(() => onEachNode(routing)).toEqual((await nodes()).map(() => entries));
}

test("the ipruler chart, given ipruler's values, routes the nodes in both modes", async () => {
  const { dev } = await (await nodes())[0].primary();
  // A kernel without 802.1Q refuses the VLAN, which must hold nothing else back.
  const vlans = [{ name: 'vlan10', link: dev, id: 10, protocol: '802.1q' }];
  await install(
    `${values('ConfigBased')}\nipruler-config: ${JSON.stringify({ ...config(dev, '192.168.1.0/24'), vlans })}`,
  );
  await expectEverywhere(['10.0.0.0/8 via 192.168.1.1', 'from 192.168.1.0/24']);

  // The new pods find the old ones' state on the host.
  const changes = await watchKernels();
  await install(values('api'));
  await sh('kubectl -n kube-system rollout status daemonset/ipruler-agent --timeout 3m');
  expect(changes()).toEqual([]);

  const token = atob((await get('secret/ipruler-agent -n kube-system')).data.token);
  const post = (path: string, authorization: string, body?: string) =>
    onEachNode(async ({ address }) => {
      const response = await fetch(`http://${address}:9301${path}`, {
        method: 'POST',
        headers: { authorization },
        body,
      });
      return response.status;
    }).then((statuses) => [...new Set(statuses)]);
  const update = JSON.stringify(config(dev, '192.168.2.0/24'));
  expect(await post('/update', 'Bearer guessed', update)).toEqual([401]);
  expect(await post('/update', `Bearer ${token}`, update)).toEqual([200]);
  await expectEverywhere(['10.0.0.0/8 via 192.168.1.1', 'from 192.168.2.0/24']);
  expect(await post('/cleanup', `Bearer ${token}`)).toEqual([200]);
  await expectEverywhere([]);
  await sh('helm -n kube-system uninstall ipruler-agent');
});
