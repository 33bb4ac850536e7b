import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { nodes, watchKernels } from '../nodes.ts';
import { controller, readyRouters, removeShard, routeOf, routerCa, shard, SITE } from '../routers.ts';
import { apply, becomes, get, save, setting, sh } from '../site.ts';
import { HELLO, load, visit } from '../traffic.ts';

const uplink = (name: string, spec: object) => ({
  apiVersion: 'fairlead.io/v1alpha1',
  kind: 'Uplink',
  metadata: { name },
  spec: { nodeSelector: {}, ...spec },
});

const boundShard = (name: string, replicas: number) => shard(name, { replicas }, { 'fairlead.io/uplink': name });

/** The body and the status that the client behind the second network gets. */
function visitFromSecond(scheme: string, site: string, address: string, ca: Buffer) {
  const curl = `curl -s -m 10 --cacert /dev/stdin -w '%{http_code}' --connect-to ::${address}: ${scheme}://${site}`;
  return sh(`${setting('E2E_UPLINK_CLIENT')} ${curl} <${save('ca.crt', String(ca))}`);
}

test("an Uplink on the nodes' primary interface fails no request", async () => {
  const { dev, gateway } = await (await nodes())[0].primary();
  const end = load(
    SITE,
    (await readyRouters('default', 2)).map(({ status }) => ({ host: status.hostIP })),
  );
  const changes = await watchKernels();
  const second = JSON.parse(readFileSync(setting('E2E_UPLINK'), 'utf8'));
  await apply(uplink('office', { interface: dev, gateways: [gateway] }), uplink('dmz', second));
  await becomes('uplink/office', 'Ready');
  await becomes('uplink/dmz', 'Ready');
  expect((await end()).failures).toEqual([]);
  // This also shows that the other steps' watches would have seen a change.
  expect(changes().join('\n')).toMatch(/default via .* proto 216/);
  expect((await get('uplink/office')).status.nodes).toMatchObject(
    (await nodes()).map(({ name, address }) => ({ name, ready: true, addresses: [address] })),
  );
});

test('a shard on an Uplink is told that it clashes with one on every address', async () => {
  await apply(boundShard('dmz', (await nodes()).length));
  const message = expect.stringMatching(/default.*every address|every address.*default/);
  await becomes(controller('dmz'), 'Degraded', { status: 'True', message });
});

test('two shards share nodes and ports by Uplinks, and a client on the second network is answered by that network', async () => {
  const all = await nodes();
  await removeShard('default');
  await apply(boundShard('office', all.length), routeOf('office'), routeOf('dmz'));
  await readyRouters('dmz', all.length);
  await readyRouters('office', all.length);
  const ca = await routerCa();
  const { status } = await get('uplink/dmz');
  for (const { name, address: host } of all) {
    expect(await visit('shop.office.example.net', { host })).toMatch(HELLO);
    expect(await visit('shop.office.example.net', { host, ca })).toMatch(HELLO);
    expect(await visit('shop.dmz.example.net', { host })).toBe(503);

    // The first network has no way to this client, so an answer has come by the second.
    const [second] = status.nodes.find((each) => each.name === name).addresses;
    expect(await visitFromSecond('http', 'shop.dmz.example.net', second, ca)).toMatch(HELLO);
    expect(await visitFromSecond('https', 'shop.dmz.example.net', second, ca)).toMatch(HELLO);
    expect(await visitFromSecond('http', 'shop.office.example.net', second, ca)).toMatch(/503$/);
  }
  await becomes(controller('dmz'), 'Degraded', { status: 'False' });
});
