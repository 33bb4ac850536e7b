import { expect, test } from 'vitest';
import { nodes } from '../nodes.ts';
import { controller, POD_LABEL, readyRouters, removeShard, routeOf, routerCa, shard, SITE } from '../routers.ts';
import { apply, becomes, get, list, sh } from '../site.ts';
import { HELLO, visit } from '../traffic.ts';

const onPorts = (hostNetwork: object) => ({ endpointPublishingStrategy: { type: 'HostNetwork', hostNetwork } });

test('two shards share nodes by ports, and each serves only its own routes', async () => {
  const count = (await nodes()).length;
  const site = 'shop.internal.example.net';
  await apply(shard('internal', { replicas: count, ...onPorts({ httpPort: 8080 }) }), routeOf('internal'));
  const clash = { status: 'True', message: expect.stringMatching(/443.*default|default.*443/) };
  await becomes(controller('internal'), 'Degraded', clash);

  const ports = onPorts({ httpPort: 8080, httpsPort: 8443, statsPort: 8936 });
  await apply(
    shard('internal', { replicas: count, ...ports, logging: { access: { destination: { type: 'Container' } } } }),
  );
  await readyRouters('internal', count);
  const ca = await routerCa();
  for (const { hostIP: host } of (await readyRouters('default', 2)).map(({ status }) => status)) {
    expect(await visit(site, { host, port: 8080 })).toMatch(HELLO);
    expect(await visit(site, { host, port: 8443, ca })).toMatch(HELLO);
    expect(await visit(SITE, { host, port: 8080 })).toBe(503);
    expect(await visit(SITE, { host })).toMatch(HELLO);
    expect(await visit(site, { host })).toBe(503);
  }
  await expect
    .poll(() => sh(`kubectl -n openshift-ingress logs -l ${POD_LABEL}=internal -c logs`))
    .toContain(':default:internal');
});

test('kubectl scale works, and more replicas than nodes are explained', async () => {
  const count = (await nodes()).length;
  await sh(`kubectl scale ${controller('internal')} --replicas ${count + 1}`);
  const message = expect.stringContaining(`${count + 1} replicas, but ${count} eligible nodes`);
  await becomes(controller('internal'), 'PodsScheduled', { status: 'False', message });
});

test("a deleted shard leaves no object, and no entry in a Route's status", async () => {
  const routers = async () => (await get('route/internal')).status.ingress?.map(({ routerName }) => routerName) ?? [];
  await expect.poll(routers).toEqual(['internal']);
  await removeShard('internal');
  const left = await list('deployments,services,secrets,poddisruptionbudgets,ingressclasses -n openshift-ingress');
  expect(left.map(({ metadata }) => metadata.name).filter((name) => name.endsWith('-internal'))).toEqual([]);
  expect(await routers()).toEqual([]);
});
